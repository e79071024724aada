"""Which failures a resume tries again, and what it never repeats."""

import signal

import pytest
from support.project import eventually

FAILS_ONCE = "echo flaky >> log; test -e tried || { touch tried; false; }"
CHARGE = "{id: charge, run: echo charge >> log, recoverable: false}"


@pytest.mark.parametrize(
    "first",
    [
        f"{{id: flaky, run: '{FAILS_ONCE}', optional: true}}",
        f"{{id: flaky, for_each: [a, b], concurrency: 1, run: '{FAILS_ONCE}', on_failure: continue}}",
        f"{{id: flaky, tasks: [{{id: in, run: '{FAILS_ONCE}', optional: true}}, {{id: v, value: 1}}]}}",
        f"{{id: flaky, run: '{FAILS_ONCE}', optional: true, cleanup: {{run: 'true'}}}}",
    ],
)
@pytest.mark.parametrize("break_by", ["approval", "kill"])
def test_a_failure_that_later_work_went_past_stands_until_the_run_ends(project, first, break_by):
    last = "value: 1, approval: true" if break_by == "approval" else "run: 'test -e up || { touch up; sleep 60; }'"
    running = project.start(f"tasks: [{first}, {CHARGE}, {{id: last, {last}}}]")
    if break_by == "kill":
        project.await_file("up")
        running.signal(signal.SIGKILL)
    running.wait()
    before = project.lines("log")
    if break_by == "approval":
        project.ditto("approve", "r", "last")
    done = project.resume()
    assert (done.statuses["last"], len(done.failures), project.lines("log")) == ("completed", 1, before)
    assert before.count("charge") == 1


def test_a_failure_with_nothing_started_behind_it_is_retried(project):
    project.run(f"""
        on_failure: continue
        tasks:
          - {{id: gate, value: 1, approval: true, parallel: true}}
          - {{id: flaky, run: '{FAILS_ONCE}'}}
          - {CHARGE}
    """)
    assert project.resume().statuses == {"gate": "awaiting_approval", "flaky": "completed", "charge": "completed"}
    assert project.lines("log") == ["flaky", "flaky", "charge"]


def test_an_ended_run_retries_every_failure_and_repeats_only_what_rests_on_a_change(project):
    project.run("""
        on_failure: continue
        tasks:
          - {id: each, for_each: [a, b], run: 'test $N = a -o -e mended || { date +%N >&2; false; }', env: {N: "{{ item }}"}}
          - {id: sum, run: [bash, -c, 'echo sum >> log', "{{ tasks.each.output }}"]}
          - {id: group, tasks: [{id: extra, run: echo extra >> log; false, optional: true}], dependencies: []}
    """)
    assert (project.resume().code, sorted(project.lines("log"))) == (3, ["extra", "extra", "sum"])
    project.write("mended", "")
    assert (project.resume().code, project.lines("log").count("sum")) == (0, 2)


def test_a_resume_of_an_ended_run_that_is_cut_off_still_owes_its_retries(project):
    project.run(f"""
        on_failure: continue
        concurrency: 1
        tasks:
          - {{id: slow, run: 'test -e second && {{ test -e up || {{ touch up; sleep 60; }}; }}', parallel: true}}
          - {{id: flaky, run: '{FAILS_ONCE}', optional: true}}
          - {{id: after, value: "{{{{ tasks.flaky.status }}}}"}}
    """)
    project.write("second", "")
    running = project.spawn("resume", "r")
    project.await_file("up")
    running.signal(signal.SIGKILL)
    running.wait()
    assert project.resume().output == "completed"


@pytest.mark.parametrize(
    "keys",
    [
        "run: 'echo charge >> log; sleep 60', timeout: 0.3",
        "run: 'echo charge >> log; false'",
        "run: 'echo charge >> log; false', retries: 2",
        "run: 'echo charge >> log; exit 75'",
        "run: 'echo charge >> log', verify: [{that: 'false'}]",
    ],
)
def test_an_unrecoverable_task_is_not_started_again_however_it_ended(project, keys):
    assert project.run(f"tasks: [{{id: charge, recoverable: false, {keys}}}]").code in (1, 4)
    for _ in range(2):
        blocked = project.resume()
        assert (blocked.code, blocked.statuses, project.lines("log")) == (4, {"charge": "blocked"}, ["charge"])
    assert "`recoverable: false`" in blocked.json["tasks"]["charge"]["reason"] and "--from charge" in blocked.err
    project.resume("--from", "charge")
    assert project.lines("log") == ["charge", "charge"]


SHOP = f"""
    tasks:
      - {{id: build, run: echo build >> log}}
      - {{id: order, tasks: [{CHARGE}]}}
      - {{id: gate, run: test -e open}}
"""


@pytest.mark.parametrize("change", ["from above", "from around", "edit", "rename", "edit above"])
def test_an_unrecoverable_task_is_not_started_again_whatever_changed(project, change):
    project.run(SHOP)
    project.write("open", "")
    edits = {
        "edit": ("echo charge", "echo  charge"),
        "rename": ("id: charge", "id: pay"),
        "edit above": ("o b", "o  b"),
    }
    if change in edits:
        project.edit(*edits[change])
    blocked = project.resume(*{"from above": ["--from", "build"], "from around": ["--from", "order"]}.get(change, []))
    assert (blocked.code, blocked.statuses["gate"] == "completed", project.lines("log").count("charge")) == (
        4,
        False,
        1,
    )
    assert project.resume("--from", "order.pay" if change == "rename" else "order.charge").code == 0
    assert project.lines("log").count("charge") == 2


def test_its_result_can_be_kept_or_the_task_left_out(project):
    project.run(SHOP.replace("echo charge >> log", "echo charge | tee -a log"))
    project.write("open", "")
    assert "--keep-completed" in project.resume("--from", "build").err
    assert project.resume("--keep-completed").json["tasks"]["order"]["output"] == "charge"
    assert "ditto skip r order.charge" in project.resume("--from", "order").err
    project.ditto("skip", "r", "order.charge")
    assert (project.resume().code, project.lines("log")) == (0, ["build", "charge", "build"])


def test_undoing_an_edit_lets_the_result_stand(project):
    project.run(SHOP)
    project.edit("echo charge", "echo  charge")
    assert project.resume().code == 4
    project.edit("echo  charge", "echo charge")
    project.write("open", "")
    assert (project.resume().code, project.lines("log")) == (0, ["build", "charge"])


def test_retries_of_a_list_do_not_repeat_it(project):
    done = project.run(f"tasks: [{{id: order, retries: 1, tasks: [{CHARGE}, {{id: mail, run: 'false'}}]}}]")
    assert (done.code, project.lines("log")) == (4, ["charge"])


def test_setting_up_again_does_not_repeat_it(project):
    project.write("ditto.yaml", "drain_timeout: 0")
    running = project.start(f"""
        tasks:
          - {{id: up, run: 'true', cleanup: {{run: 'true'}}}}
          - {CHARGE}
          - {{id: last, run: 'test -e began || {{ touch began; sleep 60; }}'}}
    """)
    project.await_file("began")
    running.signal(signal.SIGINT)
    running.wait()
    assert (project.resume().statuses["charge"], project.resume("--keep-completed").code) == ("blocked", 0)
    assert project.lines("log") == ["charge"]


def test_a_row_that_moves_down_its_list_is_not_charged_again(project):
    project.write("rows.csv", "who,sum\nann,5\nbob,6\n")
    project.run("""
        tasks:
          - {id: charge, for_each: "{{ load('rows.csv') }}", recoverable: false, concurrency: 1,
             run: [bash, -c, 'echo $0 >> log; test $0 != bob', "{{ item.who }}"]}
    """)
    project.write("rows.csv", "who,sum\ncat,4\ndan,1\nann,5\nbob,6\n")
    assert (project.resume().code, project.lines("log")) == (4, ["ann", "bob", "cat", "dan"])


def test_a_candidate_that_lost_is_not_paid_for_again(project, model):
    def answer(asked):
        if "2" in asked.prompt and len(model.requests) <= 2:
            model.closing.wait()
        return asked.prompt

    model.answer = answer
    running = project.start(
        """tasks: [{id: a, prompt: "{{ candidate }}", verify: [{that: "output == '2'"}], best_of: {count: 2}}]"""
    )
    eventually(lambda: "failed" in running.err and len(model.requests) == 2)
    running.signal(signal.SIGKILL)
    running.wait()
    assert (project.resume().output, sorted(model.prompts)) == ("2", ["1", "2", "2"])


def test_a_completed_run_says_that_nothing_ran(project):
    workflow = "tasks: [{id: a, run: echo a | tee -a log}]"
    assert "othing ran" not in project.run(workflow).err
    again = project.run(workflow)
    assert (again.output, project.lines("log")) == ("a", ["a"]) and "nothing ran" in again.err


INNER = "[{id: up, run: echo up >> log, cleanup: {run: [bash, -c, 'echo $0 >> log', 'down-NAME']}}, {id: ok, value: 1, approval: true}]"
PLANNED = {"tasks": [{"id": "up", "operation": "up", "item": "x"}, {"id": "ok", "operation": "ok"}]}


@pytest.mark.parametrize("then", ["fail earlier", "stop", "stop with a broken file"])
@pytest.mark.parametrize(
    ("around", "name"),
    [
        ("workflow: inner.yaml, with: {n: x}", "x"),
        (f"repeat: {{until: 'true', max: 2}}, tasks: {INNER.replace('NAME', '{{ round }}')}", "1"),
        ("for_each: [x], workflow: inner.yaml, with: {n: '{{ item }}'}", "x"),
        (
            "plan: {agent: lead, objective: go, operations: {ok: {value: 1, approval: true}, up: {each: [x], "
            "run: echo up >> log, cleanup: {run: [bash, -c, 'echo $0 >> log', 'down-{{ item }}']}}}}",
            "x",
        ),
    ],
)
def test_a_cleanup_that_is_owed_runs_from_inside_any_kind(project, model, around, name, then):
    model.script(PLANNED)
    project.write("inner.yaml", f"inputs: {{n: string}}\ntasks: {INNER.replace('NAME', '{{ inputs.n }}')}")
    held = project.run(
        f"agents: {{lead: {{role: Lead}}}}\ntasks: [{{id: first, run: test ! -e fail}}, {{id: g, {around}}}]"
    )
    assert (held.code, project.lines("log")) == (4, ["up"])
    if then == "fail earlier":
        project.write("fail", "")
        assert project.resume("--from", "first").code == 1
    else:
        for file in ("w.yaml", "inner.yaml") if "broken" in then else ():
            project.write(file, "tasks: [")
        assert project.ditto("stop", "r").code == 0
    assert project.lines("log") == ["up", f"down-{name}"]


def test_stop_tries_a_failed_cleanup_again(project):
    project.run(
        "tasks: [{id: up, run: 'true', cleanup: {run: test -e pass && touch down}}, {id: ok, value: 1, approval: true}]"
    )
    assert "CLEANUP_FAILED" in project.ditto("stop", "r").err
    project.write("pass", "")
    assert (project.ditto("stop", "r").code, (project / "down").exists()) == (0, True)
    assert project.ditto("stop", "r").code == 2


def test_items_that_may_write_the_same_files_take_turns_in_list_order(project):
    project.run(
        """tasks: [{id: a, for_each: "{{ range(30) | list }}", write_scope: [log], run: [bash, -c, 'echo $0 >> log', "{{ item }}"]}]"""
    )
    assert project.lines("log") == [str(number) for number in range(30)]


ROWS = """
    tasks:
      - id: charge
        for_each: "{{ load('rows.csv') }}"
        concurrency: 1
        recoverable: false
        run: [sh, -c, 'echo "$0" >> log', "{{ item.name }}"]
      - {id: gate, run: test -e open}
"""


def test_naming_a_fan_out_runs_its_new_items_and_none_that_must_run_once(project):
    project.write("rows.csv", "id,name\n1,Ada\n2,Bob\n")
    project.run(ROWS)
    project.append("rows.csv", "3,Cy\n")
    project.write("open", "")
    assert "--from charge" in project.resume().err
    assert (project.resume("--from", "charge").code, project.lines("log")) == (0, ["Ada", "Bob", "Cy"])
    assert (project.resume("--from", "charge[2]").code, project.lines("log")) == (0, ["Ada", "Bob", "Cy", "Bob"])


def test_rows_that_must_run_once_are_followed_to_their_new_positions_and_keys(project):
    project.write("rows.csv", "name,sum\nAda,1\nBob,2\nCy,3\n")
    project.run(ROWS)
    project.write("rows.csv", "name,sum\nDee,4\nAda,1\nCy,3\nEd,5\nBob,2\n")
    assert (project.resume("--from", "charge").code, project.lines("log")) == (1, ["Ada", "Bob", "Cy", "Dee", "Ed"])
    assert project.show("charge[4]")["status"] == "completed"
    project.edit("concurrency: 1", 'key: "{{ item.name }}"')
    project.edit('echo "$0"', 'echo  "$0"')
    project.write("open", "")
    assert (project.resume().code, project.resume("--keep-completed").code, len(project.lines("log"))) == (4, 0, 5)


def test_a_result_is_not_kept_for_a_row_that_has_taken_anothers_position(project):
    project.write("rows.csv", "name,sum\nAda,1\n")
    project.run(ROWS)
    project.write("rows.csv", "name,sum\nBob,2\n")
    project.write("open", "")
    project.resume("--from", "charge")
    blocked = project.resume("--keep-completed")
    assert (blocked.code, project.lines("log")) == (4, ["Ada"])
    assert "another item at this position" in blocked.err and "--keep-completed" not in blocked.err


def test_naming_a_fan_out_whose_list_changed_pays_only_for_what_is_new(project, model):
    project.write("rows.csv", "id\na\nb\n")
    project.write("a.txt", "one")
    project.run("""
        tasks:
          - {id: ask, for_each: "{{ load('rows.csv') }}", prompt: "{{ item.id }} {{ read(item.id ~ '.txt', '') }}"}
    """)
    project.append("rows.csv", "c\n")
    project.write("a.txt", "two")
    assert (project.resume("--from", "ask").code, len(model.requests)) == (0, 4)
    project.resume("--from", "ask")
    assert len(model.requests) == 7


def test_keeping_completed_work_names_the_sources_that_changed(project):
    project.write("rows.csv", "id,name\n1,Ada\n")
    project.run(ROWS)
    project.append("rows.csv", "2,Bob\n")
    assert "although rows.csv changed" in project.resume("--keep-completed").err


def test_a_result_that_must_not_be_repeated_outlasts_naming_the_list_around_it(project):
    project.run(SHOP.replace("echo charge >> log", "echo charge | tee -a log"))
    project.write("open", "")
    assert project.resume("--from", "order").code == 4
    kept = project.resume("--keep-completed")
    assert (kept.code, kept.json["tasks"]["order"]["output"], project.lines("log")) == (
        0,
        "charge",
        ["build", "charge"],
    )


def test_a_failure_is_not_offered_as_a_result_to_keep(project):
    project.run("tasks: [{id: charge, run: 'false', recoverable: false}]")
    hints = project.resume().err
    assert "ditto skip r charge" in hints and "--keep-completed" not in hints


def test_show_says_why_each_task_ran_again(project):
    project.run("""
        tasks:
          - {id: build, run: echo 1}
          - {id: after, run: 'true'}
          - {id: copy, value: "{{ tasks.build.output }}"}
          - {id: gate, run: test -e open, dependencies: []}
    """)
    project.edit("echo 1", "echo 2")
    project.resume()
    project.resume("--from", "after")
    assert project.show("after")["reruns"] == ["it comes after build, which ran again", "you named it with --from"]
    shown = project.ditto("show", "r").out
    assert "ran again: its definition has changed" in shown
    assert "a value that it uses has changed" in project.ditto("show", "r", "copy").out
