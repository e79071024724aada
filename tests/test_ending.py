"""`end` completes its list, and skips what has not started."""

import signal

import pytest
from support.project import eventually

GUARDED = """
    tasks:
      - {id: look, value: "{{ read('inbox.txt', default='') }}"}
      - {id: guard, when: not tasks.look.output, end: Nothing new.}
      - {id: work, run: echo work >> log; echo worked}
"""


def test_it_gives_the_output_and_skips_the_rest(project):
    done = project.run(GUARDED + "    output: '{{ tasks.work.output | upper }}'")
    assert (done.output, done.statuses["work"], project.lines("log")) == ("Nothing new.", "skipped", [])
    assert project.show("work")["reason"] == "the task `guard` ended the list"


def test_the_list_goes_on_if_its_condition_is_false(project):
    project.write("inbox.txt", "mail")
    done = project.run(GUARDED)
    assert (done.output, done.statuses["guard"]) == ("worked", "skipped")


@pytest.mark.parametrize("keys", ["parallel: true", "dependencies: []", "dependencies: [guard]", "join: settled"])
@pytest.mark.parametrize(("stop", "log"), [("true", []), ("false", ["work"])])
def test_every_task_below_it_waits_for_it(project, keys, stop, log):
    done = project.run(f"""
        tasks:
          - {{id: look, run: sleep 0.1; echo {stop}, parallel: true}}
          - {{id: guard, when: tasks.look.output, end: early, parallel: true}}
          - {{id: work, run: echo work >> log, {keys}}}
    """)
    assert (done.code, project.lines("log")) == (0, log)


def test_a_task_that_it_needs_may_be_listed_below_it(project):
    done = project.run("""
        tasks:
          - {id: first, when: tasks.look.output == 1, end: one}
          - {id: second, end: two}
          - {id: work, value: work, parallel: true}
          - {id: look, value: 1, dependencies: []}
    """)
    assert (done.output, done.statuses) == (
        "one",
        {"first": "completed", "second": "skipped", "work": "skipped", "look": "completed"},
    )


def test_a_last_end_that_is_skipped_leaves_the_usual_output(project):
    assert project.run("tasks: [{id: a, value: kept}, {id: guard, when: 1 > 2, end: early}]").output == "kept"


BESIDE = """
    tasks:
      - {id: slow, run: 'touch began; until test -e go; do sleep 0.02; done; echo slow >> log', parallel: true}
      - {id: next, run: echo next >> log, dependencies: [slow], parallel: true}
      - {id: look, run: 'until test -e began; do sleep 0.02; done; cat flag', parallel: true}
      - {id: guard, when: tasks.look.output, end: early, parallel: true}
"""


def start_until_it_ends(project):
    project.write("flag", "true")
    running = project.start(BESIDE)
    project.await_file("began")
    eventually(lambda: project.show("guard")["status"] == "completed")
    return running


def test_started_tasks_finish(project):
    running = start_until_it_ends(project)
    project.write("go", "")
    done = running.wait()
    assert (done.output, done.statuses["next"], project.lines("log")) == ("early", "skipped", ["slow"])


def test_a_resume_after_a_kill_agrees(project):
    running = start_until_it_ends(project)
    running.signal(signal.SIGKILL)
    running.wait()
    project.write("go", "")
    done = project.resume()
    assert (done.output, done.statuses["slow"], done.statuses["next"]) == ("early", "completed", "skipped")


def test_what_it_skipped_runs_once_it_no_longer_ends_the_list(project):
    running = start_until_it_ends(project)
    project.write("go", "")
    running.wait()
    project.write("flag", "false")
    done = project.resume("--from", "look")
    assert (done.code, done.statuses["guard"], project.lines("log")) == (0, "skipped", ["slow", "next"])


def test_a_resume_may_end_a_list_that_had_gone_on(project):
    project.write("inbox.txt", "mail")
    project.run(GUARDED)
    (project / "inbox.txt").unlink()
    done = project.resume("--from", "look")
    assert (done.output, done.statuses["work"], project.lines("log")) == ("Nothing new.", "skipped", ["work"])


def test_it_ends_only_its_own_item_and_cleanups_run(project):
    done = project.run("""
        tasks:
          - id: each
            for_each: [a, b]
            tasks:
              - {id: open, value: "{{ item }}", cleanup: {run: [touch, "closed-{{ item }}"]}}
              - {id: guard, when: item == 'a', end: short}
              - {id: work, value: long, cleanup: {run: [touch, "worked-{{ item }}"]}}
          - {id: after, value: "{{ tasks.each.output }}"}
    """)
    assert done.output == ["short", "long"]
    assert sorted(path.name for path in project.folder.glob("*ed-?")) == ["closed-a", "closed-b", "worked-b"]


def test_it_ends_one_round(project):
    done = project.run("""
        tasks:
          - id: loop
            repeat: {until: output == 'done', max: 5}
            tasks:
              - {id: guard, when: round == 3, end: done}
              - {id: work, run: echo work >> log}
    """)
    assert (done.output, project.lines("log")) == ("done", ["work", "work"])


def test_it_ends_an_included_file_and_not_its_caller(project):
    project.write("inner.yaml", GUARDED)
    done = project.run("tasks: [{id: inner, workflow: inner.yaml}, {id: after, value: '{{ tasks.inner.output }}!'}]")
    assert done.output == "Nothing new.!"


def test_the_lists_schema_applies_to_its_value(project):
    done = project.run("tasks: [{id: list, fields: {n: integer}, tasks: [{id: guard, end: nothing}]}]")
    assert done.failures == {"list": "INVALID_OUTPUT"}


def test_it_does_not_hide_a_failure(project):
    done = project.run("""
        on_failure: continue
        tasks:
          - {id: try, run: "false"}
          - {id: guard, join: settled, when: tasks.try.status == 'failed', end: gave up}
          - {id: work, join: settled, run: echo work >> log}
    """)
    assert (done.code, done.json["output"], project.lines("log")) == (3, "gave up", [])


def test_a_person_may_correct_its_value(project):
    assert project.run("tasks: [{id: guard, end: early, approval: true}, {id: work, run: echo work >> log}]").code == 4
    project.write("mine.txt", "mine")
    project.ditto("approve", "r", "guard", "--output", "mine.txt")
    assert (project.resume().output, project.lines("log")) == ("mine", [])


def test_the_files_of_the_tasks_that_it_skips_are_not_orphans(project, run):
    project.write("inbox.txt", "mail")
    project.write("w.yaml", GUARDED + "      - {id: save, value: text, write: out.txt}")
    run()
    (project / "inbox.txt").unlink()
    assert (run("--delete-orphans").output, project.read("out.txt")) == ("Nothing new.", "text")


def test_a_plan_counts_no_call_behind_it(project, model):
    project.write("w.yaml", GUARDED + "      - {id: ask, prompt: Hello}")
    assert "0 to make" in project.ditto("plan", "w.yaml").out


@pytest.mark.parametrize(
    ("workflow", "message"),
    [
        ("tasks: [{id: a, end: 1, for_each: [1]}]", "`end` cannot have `for_each`"),
        ("tasks: [{id: a, end: 1, repeat: {until: 'true', max: 1}}]", "`end` cannot have `repeat`"),
        (
            "tasks: [{id: a, plan: {objective: x, operations: {b: {end: 1}}}}]",
            "'end' cannot be used in a plan's operation",
        ),
        (
            "tasks: [{id: a, prompt: x}, {id: b, tasks: [{id: c, end: '{{ tasks.a.output }}'}]}, "
            "{id: d, when: tasks.b.output, value: 1}]",
            "free text",
        ),
    ],
)
def test_mistakes(project, model, workflow, message):
    done = project.run(workflow)
    assert done.code == 2 and message in done.err, done.err


def test_a_file_that_its_condition_reads_is_replaced_after_a_person_sets_it_back(project, run):
    guarded = GUARDED.replace("not tasks.look.output", "tasks.look.output == 'v2'")
    project.write("w.yaml", guarded + "      - {id: remember, value: v2, write: inbox.txt}")
    run()
    project.write("inbox.txt", "v1")
    assert (run().output, run().output, project.lines("log")) == ("v2", "Nothing new.", ["work", "work"])


def test_a_recording_keeps_the_replies_of_the_tasks_that_it_skips(project, model, run):
    project.write("w.yaml", GUARDED + "      - {id: draft, prompt: go}")
    for mail, mode in (("mail", "--record"), ("", "--record"), ("mail", "--replay")):
        project.write("inbox.txt", mail)
        done = run(mode)
    assert (done.output, len(model.requests)) == ("re: go", 1)


def test_skipping_a_question_does_not_open_the_way(project):
    project.run("""
        tasks:
          - {id: look, ask: Publish, choices: ["yes", "no"]}
          - {id: guard, when: not tasks.look.output, end: Nothing new.}
          - {id: work, run: echo work >> log}
    """)
    assert project.ditto("skip", "r", "look").code == 0
    assert (project.resume().output, project.lines("log")) == ("Nothing new.", [])
