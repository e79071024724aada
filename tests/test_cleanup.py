import signal

import pytest
from support.project import eventually

STACK = """
    tasks:
      - {id: db, run: echo db >> log; echo db-1, cleanup: {run: 'echo "-$X" >> log', env: {X: "{{ output }}"}}}
      - {id: web, for_each: [w], run: echo web >> log, cleanup: {run: [bash, -c, 'echo "-$0" >> log', "{{ item }}"]}}
      - {id: test, run: "echo test >> log; TEST"}
      - {id: late, run: echo late >> log, cleanup: {run: echo -late >> log}}
"""
TORN_DOWN = ["db", "web", "test", "-w", "-db-1"]


def test_last_started_is_cleaned_first(project):
    assert project.run(STACK.replace("TEST", "true")).code == 0
    assert (project.resume().code, project.lines("log")) == (0, ["db", "web", "test", "late", "-late", "-w", "-db-1"])


@pytest.mark.parametrize("how", ["failure", "timeout", "signal", "stop"])
def test_it_runs_however_the_run_ends_and_a_resume_sets_up_again(project, how):
    project.write("ditto.yaml", "drain_timeout: 0")
    workflow = STACK.replace("TEST", "test -e pass" + " || sleep 60" * (how != "failure")) + "    timeout: 1\n" * (
        how == "timeout"
    )
    running = project.start(workflow)
    eventually(lambda: "test" in project.lines("log"))
    if how == "signal":
        running.signal(signal.SIGTERM)
    elif how == "stop":
        project.ditto("stop", "r")
    assert (running.wait().code in (1, 130), project.lines("log")) == (True, TORN_DOWN)
    if how != "stop":
        project.write("pass", "")
        project.write("w.yaml", workflow.replace("timeout: 1", "timeout: 60"))
        assert (project.resume().code, project.lines("log")[5:]) == (
            0,
            ["db", "web", "test", "late", "-late", "-w", "-db-1"],
        )


def test_after_kill_9_the_resume_cleans_up(project):
    running = project.start(STACK.replace("TEST", "test ! -e fail && sleep 60"))
    eventually(lambda: "test" in project.lines("log"))
    running.signal(signal.SIGKILL)
    running.wait()
    project.write("fail", "")
    assert (project.resume().code, project.lines("log")) == (1, ["db", "web", "test", "test", "-w", "-db-1"])


@pytest.mark.parametrize("then", ["approve", "stop"])
def test_a_run_that_only_waits_has_not_ended(project, then):
    project.run("""
        tasks:
          - id: g
            tasks:
              - {id: up, run: echo up >> log, cleanup: {run: echo down >> log}}
              - {id: ship, run: echo ship >> log, approval: true, cleanup: {run: echo unship >> log}}
    """)
    assert project.lines("log") == ["up"]
    if then == "stop":
        assert (project.ditto("stop", "r").code, project.lines("log")) == (0, ["up", "down"])
        assert project.show()["status"] == "stopped"
    else:
        project.ditto("approve", "r", "g.ship")
        assert (project.resume().code, project.lines("log")) == (0, ["up", "ship", "unship", "down"])


def test_a_task_that_nothing_unfinished_needs_is_not_repeated(project):
    project.run("""
        on_failure: continue
        tasks:
          - {id: up, run: echo up >> log, cleanup: {run: echo down >> log}}
          - {id: other, run: test -e pass, dependencies: []}
    """)
    project.write("pass", "")
    assert (project.resume().code, project.lines("log")) == (0, ["up", "down"])


def test_a_failed_cleanup_is_reported_and_tried_again(project):
    done = project.run("tasks: [{id: up, run: echo up >> log, cleanup: {run: test -e pass}}]")
    assert (done.code, done.failures) == (3, {"up": "CLEANUP_FAILED"})
    project.write("pass", "")
    assert (project.resume().code, project.lines("log")) == (0, ["up"])


WAITING = """
    tasks:
      - {id: first, run: test ! -e fail}
      - id: g
        tasks:
          - {id: up, for_each: [a, b], run: [bash, -c, 'echo $0 >> log; wc -l < log', "{{ item }}"], concurrency: 1,
             cleanup: {run: [bash, -c, 'echo -$0 >> log', "{{ item }}{{ output }}"]}}
          - {id: ship, value: 1, approval: true}
"""


@pytest.mark.parametrize(("change", "rest"), [("from", "-a1 a -a4 -b2"), ("edit", "-b2 -a1"), ("failure", "-b2 -a1")])
def test_what_was_set_up_is_cleaned_whatever_becomes_of_its_task(project, change, rest):
    project.run(WAITING)
    if change == "edit":
        project.edit("[a, b]", "[a]")
    if change == "failure":
        project.write("fail", "")
    project.resume(*{"from": ["--from", "g.up[a]"], "edit": [], "failure": ["--from", "first"]}[change])
    project.ditto("stop", "r")
    assert project.lines("log")[2:] == rest.split()


def test_each_secret_that_is_made_is_revoked(project):
    project.run("""
        tasks:
          - {id: token, run: 'echo token-$RANDOM | tee -a made', secret: true, cleanup: {run: [bash, -c, 'echo $0 >> revoked', "{{ output }}"]}}
          - {id: up, run: "true", cleanup: {run: [bash, -c, 'echo $0 > used', "{{ tasks.token.output }}"]}}
          - {id: ship, value: 1, approval: true}
    """)
    project.resume()
    project.ditto("stop", "r")
    assert project.lines("made") == project.lines("revoked") and project.lines("used") == project.lines("made")[-1:]


def test_an_unrecoverable_task_stays_blocked_after_its_cleanup(project):
    project.write("ditto.yaml", "drain_timeout: 0")
    running = project.start(
        "tasks: [{id: pay, run: echo pay >> log; sleep 60, recoverable: false, cleanup: {run: echo down >> log}}]"
    )
    eventually(lambda: project.lines("log"))
    running.signal(signal.SIGTERM)
    running.wait()
    assert (project.resume().code, project.lines("log")) == (4, ["pay", "down"])


def test_a_task_that_is_done_again_while_it_owes_a_cleanup_owes_another(project):
    project.run("""
        tasks:
          - {id: up, run: echo up >> log, cleanup: {run: echo down >> log}}
          - {id: wait, run: test -e open || exit 75}
    """)
    project.write("open", "")
    assert (project.resume("--from", "up").code, project.lines("log")) == (0, ["up", "down", "up", "down"])


def test_a_run_that_owes_a_cleanup_is_not_deleted_until_it_is_stopped(project):
    project.run("tasks: [{id: up, run: 'true', cleanup: {run: echo down >> log}}, {id: b, value: 1, approval: true}]")
    assert "ditto stop r" in project.ditto("clean", "r").err
    project.ditto("stop", "r")
    assert (project.ditto("clean", "r").code, project.lines("log")) == (0, ["down"])


@pytest.mark.parametrize("first", ["echo up-a >> log", "echo up-a >> log; exit 75"])
@pytest.mark.parametrize(
    ("edits", "log"), [(["down-a"], "down-b"), (["down-a", "up-a"], "down-a up-b down-b")], ids=["repair", "new work"]
)
def test_an_edited_cleanup_is_for_the_old_work_only_if_the_task_is_the_same(project, first, edits, log):
    project.run(f"""
        tasks:
          - {{id: up, run: "{first}", cleanup: {{run: echo down-a >> log}}}}
          - {{id: ship, value: 1, approval: true}}
    """)
    for text in edits:
        project.edit(text, text.replace("-a", "-b"))
    project.resume()
    project.ditto("stop", "r")
    assert [line for line in project.lines("log") if line != "up-a"] == log.split()


def test_stop_fails_until_the_cleanup_has_worked(project):
    project.run("tasks: [{id: up, run: 'true', cleanup: {run: test -e pass}}, {id: ship, value: 1, approval: true}]")
    done = project.ditto("stop", "r")
    assert done.code == 1 and "To try it again, repeat this command" in done.err
    project.write("pass", "")
    assert project.ditto("stop", "r").code == 0


@pytest.mark.parametrize("is_nested", [False, True])
def test_the_summary_names_the_finished_work_that_a_resume_repeats(project, is_nested):
    up = "{id: up, run: 'true', cleanup: {run: 'true'}}"
    first = f"{{id: build, tasks: [{up}]}}" if is_nested else up
    done = project.run(f"tasks: [{first}, {{id: post, run: echo post >> log}}, {{id: tag, run: test -e pass}}]")
    assert ("up was cleaned up, so a resume repeats it, and then post." in done.err) != is_nested
    project.write("pass", "")
    assert (project.resume().code, len(project.lines("log"))) == (0, 1 if is_nested else 2)


def test_a_completed_run_does_not_make_its_secret_again(project):
    project.run(
        "tasks: [{id: token, run: echo up >> log; echo token-123456, secret: true, cleanup: {run: echo down >> log}}]"
    )
    assert (project.resume().code, project.lines("log")) == (0, ["up", "down"])


def test_a_cleanup_runs_even_if_an_edit_renames_what_it_used(project):
    project.run("""
        tasks:
          - {id: old, value: down}
          - {id: up, run: echo up >> log, cleanup: {run: [bash, -c, 'echo $0 >> log', "{{ tasks.old.output }}"]}}
          - {id: ship, value: 1, approval: true}
    """)
    project.write("w.yaml", project.read("w.yaml").replace("old", "new").replace("echo up", "echo UP"))
    project.resume()
    project.ditto("stop", "r")
    assert project.lines("log") == ["up", "down", "UP", "down"]


@pytest.mark.parametrize("around", ["repeat: {until: round == 2, max: 2}", "optional: true"])
def test_a_failed_cleanup_in_an_earlier_round_or_an_optional_list_is_tried_again(project, around):
    done = project.run(
        f"""
        tasks:
          - id: outer
            {around}
            tasks:
              - id: up
                run: echo up >> log
                cleanup: {{run: "test -e tried || ! touch tried && echo down >> log"}}
          - {{id: after, run: echo after >> log}}
        """
    )
    assert (done.code, [each["code"] for each in done.json["failures"]]) == (3, ["CLEANUP_FAILED"])
    before = project.lines("log")
    again = project.resume()
    assert (again.code, again.json["failures"], project.lines("log")) == (0, [], [*before, "down"])


def test_a_cleanup_that_failed_is_tried_again_before_its_task_is(project):
    project.write("take", "mkdir lock && echo took >> log && test -e fixed")
    project.run("tasks: [{id: a, run: sh take, cleanup: {run: test -e fixed && rmdir lock && echo freed >> log}}]")
    project.write("fixed", "")
    assert (project.resume().code, project.lines("log")) == (0, ["took", "freed", "took", "freed"])
