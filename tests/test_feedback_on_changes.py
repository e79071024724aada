"""What an agent that changed files is told after feedback, and what `show` says of its work."""

import signal
import sqlite3
from contextlib import closing

import pytest
from support.project import eventually
from support.servers import shell, working

OLD_WORDING = "Revise your answer for this feedback, and reply with the whole of it:\nMore."


def workflow(**keys):
    task = {"id": "fix", "agent": "coder", "prompt": "Fix it.", "write_scope": ["src/"], **keys}
    return {"agents": {"coder": {"tools": ["shell"]}}, "tasks": [task]}


def told(model):
    return [each["content"] for each in model.requests[-1].messages if each["role"] == "user"][-1]


@pytest.fixture(autouse=True)
def agent(project, model):
    project.write("src/a.txt", "old\n")
    model.answer = working([shell("echo good > src/a.txt")], [shell("echo more >> src/a.txt")])


@pytest.mark.parametrize("approval", [True, False])
def test_the_agent_is_shown_its_diff_and_show_keeps_its_earlier_commands(project, model, approval):
    done = project.run(workflow(approval=approval))
    assert not approval or "done\n\nChanges to 1 file:\n" in "\n".join(map(str.strip, done.err.splitlines()))
    project.ditto("feedback", "r", "fix", "More.")
    project.resume()
    assert "-old\n+good\n" in told(model)
    assert "still in place. Change the files as needed" in told(model) and told(model).endswith("\nMore.")
    earlier, _, latest = project.ditto("show", "r", "fix").out.partition("\nEvidence\n")
    assert "Evidence before feedback 1\n  The agent ran `echo good" in earlier
    assert "ran `echo more" in latest and "ran `echo good" not in latest


def test_after_a_reset_the_agent_is_told_that_its_changes_are_gone(project, model):
    project.run(workflow(approval=True, resets=1, verify=[{"run": "! grep -A1 good src/a.txt | grep more"}]))
    project.ditto("feedback", "r", "fix", "More.")
    assert project.resume().code == 4
    assert "have been discarded" in told(model) and "still in place" not in told(model)


def test_the_wording_stays_for_an_agent_that_changed_nothing(project, model):
    model.answer = working([shell("true")])
    project.run(workflow(approval=True))
    project.ditto("feedback", "r", "fix", "More.")
    project.resume()
    assert told(model) == OLD_WORDING


def test_feedback_stored_without_a_diff_keeps_the_wording_that_its_replies_are_kept_under(project, model):
    project.run(workflow(approval=True))
    project.ditto("feedback", "r", "fix", "More.")
    with closing(sqlite3.connect(next((project / ".ditto").glob("*.db")))) as journal, journal:
        journal.execute("UPDATE decisions SET body = json_remove(body, '$[1].diff') WHERE type = 'feedback_given'")
    assert ("+more" in project.resume().err, told(model)) == (True, OLD_WORDING)


def test_show_says_that_a_killed_task_was_interrupted(project):
    running = project.start("tasks: [{id: a, run: sleep 60}]")
    eventually(lambda: "in_progress" in project.ditto("show", "r", "a").out)
    running.signal(signal.SIGKILL)
    running.wait()
    assert "interrupted: the run ended before this task finished" in project.ditto("show", "r", "a").out
    row = next(line for line in project.ditto("show", "r").out.splitlines() if "■ a " in line)
    assert "interrupted" in row and "the run ended before" in row
