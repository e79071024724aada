"""Approval, feedback, pause and stop, from another process."""

import pytest
from support.project import eventually, is_alive

SIGN_OFF = """
    tasks:
      - {id: draft, prompt: draft, approval: true, write: draft.txt}
      - {id: free, run: echo free >> log, dependencies: []}
      - {id: send, run: [echo, "sent {{ tasks.draft.output }}"]}
"""


def test_a_result_is_held_until_it_is_approved(project, model):
    held = project.run(SIGN_OFF)
    assert (held.code, held.json["status"], held.json["output"]) == (4, "blocked", None)
    assert held.statuses == {"draft": "awaiting_approval", "free": "completed", "send": "pending"}
    assert "re: draft" in held.err and "ditto approve r draft" in held.err
    assert project.resume().code == 4
    assert not (project / "draft.txt").exists()
    assert "ditto resume r" in project.ditto("approve", "r", "draft").err
    assert project.resume().output == "sent re: draft"
    assert (project.read("draft.txt"), project.lines("log"), len(model.requests)) == ("re: draft", ["free"], 1)


def test_the_job_after_an_approval_needs_no_key(project, model):
    project.edit("    base_url", "    api_key_env: LAB_KEY\n    base_url", "ditto.yaml")
    project.run(SIGN_OFF, env={"LAB_KEY": "k"})
    project.ditto("approve", "r", "draft")
    assert project.resume().output == "sent re: draft"


def test_a_corrected_result_must_fit_the_schema(project):
    project.run("tasks: [{id: a, value: {n: 1}, fields: {n: integer}, approval: true}]")
    project.write("fixed.json", {"n": "two"})
    assert "does not match" in project.ditto("approve", "r", "a", "--output", "fixed.json").err
    project.write("fixed.json", {"n": 2})
    project.ditto("approve", "r", "a", "--output", "fixed.json")
    assert project.resume().output == {"n": 2}


def test_a_command_is_shown_before_it_runs_and_again_if_it_changes(project):
    held = project.run("tasks: [{id: deploy, run: [touch, \"{{ 'staging' }}\"], approval: true}]")
    assert "run: touch staging" in held.err
    project.ditto("approve", "r", "deploy")
    project.edit("staging", "production")
    assert project.resume().statuses == {"deploy": "awaiting_approval"}
    assert not list(project.folder.glob("*[gn]"))
    project.ditto("approve", "r", "deploy")
    assert (project.resume().code, (project / "production").exists()) == (0, True)


def test_an_approval_does_not_outlive_the_build_before_it(project):
    project.run("tasks: [{id: build, run: 'true'}, {id: deploy, run: touch deployed, approval: true}]")
    project.ditto("approve", "r", "deploy")
    assert project.resume("--from", "build").statuses["deploy"] == "awaiting_approval"


def test_two_approvals_are_independent(project):
    held = project.run(
        "on_failure: continue\ntasks: [{id: a, for_each: [x, y, z], value: '{{ item }}', approval: true}]",
        "--concurrency",
        1,
    )
    assert held.statuses == {"a": "blocked"}
    project.ditto("approve", "r", "a[y]")
    assert [each["status"] for each in project.resume().json["tasks"]["a"]["results"]] == [
        "awaiting_approval",
        "completed",
        "awaiting_approval",
    ]
    project.ditto("reject", "r", "a[x]", "--reason", "too dull")
    project.ditto("approve", "r", "a[z]")
    done = project.resume()
    assert (done.code, done.json["output"], done.json["failures"]) == (
        3,
        ["y", "z"],
        [{"task": "a[x]", "code": "REJECTED", "message": "rejected: too dull"}],
    )


def test_a_failure_ends_a_run_that_is_waiting(project):
    done = project.run(
        "defaults: {parallel: true}\ntasks: [{id: a, value: 1, approval: true}, {id: b, run: sleep 0.1; false}]",
        "--wait",
    )
    assert (done.code, done.statuses) == (1, {"a": "awaiting_approval", "b": "failed"})


def test_a_waiting_runner_takes_up_feedback_and_approval(project, model):
    model.script("first", "second")
    running = project.start(SIGN_OFF, "--wait")
    eventually(lambda: "for approval" in running.err)
    assert project.ditto("feedback", "r", "draft", "Shorter.").code == 0
    eventually(lambda: running.err.count("for approval") == 2)
    assert "--subject" in project.ditto("approve", "r", "draft").err  # whoever typed it may have seen only the first
    project.ditto("approve", "r", "draft", "--subject", project.show("draft")["subject"])
    assert running.wait().output == "sent second"
    assert [message["content"].splitlines()[-1] for message in model.requests[1].messages] == [
        "draft",
        "first",
        "Shorter.",
    ]


REVIEWED = """
    defaults: {parallel: true}
    tasks:
      - {id: group, tasks: [{id: draft, prompt: draft, artifact: draft.txt}]}
      - {id: other, prompt: other}
      - {id: hold, run: "echo hold >> log; until [ -e release ]; do sleep 0.01; done"}
      - {id: use, value: "used {{ tasks.group.output }}"}
"""


@pytest.mark.parametrize("live", [False, True])
def test_feedback_on_a_finished_task_runs_again_only_what_used_it(project, model, live):
    running = project.start(REVIEWED)
    eventually(lambda: "completed  use" in running.err and "completed  other" in running.err)
    if not live:
        project.write("release", "")
        running.wait()
    project.ditto("feedback", "r", "group.draft", "Warmer.")
    assert project.show("group.draft")["status"] == "revising"
    if live:
        eventually(lambda: "Warmer" in running.err)
        project.write("release", "")
    done = running.wait() if live else project.resume()
    assert (done.output, done.json["stats"]["calls"], project.lines("log")) == ("used re: Warmer.", 3, ["hold"])
    assert (project.read(".ditto/runs/r/draft.txt"), project.read(".ditto/runs/r/superseded/1/draft.txt")) == (
        "re: Warmer.",
        "re: draft",
    )
    assert project.artifact("report.json")["output"] == done.output


HOLD = """
    tasks:
      - {id: hold, run: "echo $$ >> pids; until [ -e release ]; do sleep 0.01; done"}
      - {id: next, value: 1}
"""


def test_pause_lets_work_in_flight_finish(project):
    running = project.start(HOLD)
    project.await_file("pids")
    assert project.ditto("pause", "last").code == 0
    project.write("release", "")
    done = running.wait()
    assert (done.code, done.json["status"], done.statuses) == (4, "paused", {"hold": "completed", "next": "pending"})
    assert (project.resume().output, len(project.lines("pids"))) == (1, 1)


def test_pause_parks_an_agent_between_turns(project, model):
    def answer(asked):
        if len(asked.messages) > 1:
            return {"n": 1}
        eventually(lambda: "pause" in running.err)
        return "not JSON"

    model.answer = answer
    running = project.start("tasks: [{id: a, prompt: go, fields: {n: integer}}]")
    eventually(lambda: model.requests)
    project.ditto("pause", "r")
    assert (running.wait().statuses, len(model.requests)) == ({"a": "paused"}, 1)
    assert (project.resume().output, len(model.requests)) == ({"n": 1}, 2)


def test_stop_cancels_and_is_final(project):
    running = project.start(HOLD)
    (pid,) = eventually(lambda: project.lines("pids"))
    project.ditto("stop", "r")
    done = running.wait()
    assert (done.code, done.json["status"], set(done.statuses.values()), is_alive(pid)) == (
        130,
        "stopped",
        {"pending"},
        False,
    )
    for refused in (project.resume(), project.run(HOLD), project.ditto("stop", "r")):
        assert refused.code == 2 and "was stopped" in refused.err


def test_a_run_with_no_runner_can_be_stopped(project, model):
    project.run(SIGN_OFF)
    project.ditto("stop", "r")
    assert (project.show()["status"], project.show("draft")["status"]) == ("stopped", "pending")
    assert project.ditto("list", "--json").json[0]["status"] == "stopped"
    assert project.resume().code == project.ditto("approve", "r", "draft").code == 2


def test_decisions_in_the_wrong_state_say_why(project, model):
    project.run(SIGN_OFF)
    for arguments, said in {
        ("approve", "r", "free"): "it is completed; awaiting approval: draft",
        ("reject", "r", "send"): "it is pending",
        ("approve", "r", "darft"): "did you mean 'draft'",
        ("approve", "other", "draft"): "there is no run 'other'",
        ("feedback", "r", "free", "x"): "only a prompt",
        ("feedback", "r", "draft", " "): "empty",
        ("pause", "r"): "it is blocked",
    }.items():
        refused = project.ditto(*arguments)
        assert refused.code == 2 and said in refused.err
    project.ditto("approve", "r", "draft")
    assert "approved" in project.ditto("reject", "r", "draft").err
    project.resume()
    assert "already ended" in project.ditto("stop", "r").err


def test_an_edit_to_the_file_that_a_result_would_replace_is_asked_about(project, model):
    assert "will create draft.txt" in project.run(SIGN_OFF).err
    project.write("draft.txt", "mine")
    project.ditto("approve", "r", "draft")
    again = project.resume()
    assert (again.code, project.read("draft.txt")) == (4, "mine") and "will replace draft.txt" in again.err


@pytest.mark.parametrize(
    "failing", ["optional: true", "for_each: [0, 1], on_failure: continue, env: {N: '{{ item }}'}"]
)
def test_an_approval_survives_a_tolerated_failure_that_is_retried(project, failing):
    project.run(f"""
        tasks:
          - {{id: lint, run: 'test "$N" = 1 || {{ date +%N; false; }}', {failing}}}
          - {{id: build, run: echo build >> log}}
          - {{id: ship, run: echo ship >> log, approval: true, dependencies: [lint, build]}}
    """)
    project.ditto("approve", "r", "ship")
    assert (project.resume().code in (0, 3), project.lines("log")) == (True, ["build", "ship"])
