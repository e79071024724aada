"""The command that a failed run suggests is one that helps."""

import re
import shlex

import pytest

SHOUT = """
tasks:
  - {id: a, value: "{{ read('in.txt') }}", write: out.txt}
"""


def suggested(done):
    found = re.findall(r"^  ([A-Z][\w ,]*): +ditto (resume .*)", done.err, re.MULTILINE)
    return {label: shlex.split(command) for label, command in found}


def test_a_task_that_is_not_recoverable_is_named_once_it_has_acted(project):
    workflow = """
    on_failure: continue
    tasks:
      - {id: pay, run: echo x >> log; test -e ready, recoverable: false, parallel: true}
      - {id: other, run: test -e ready, parallel: true}
    """
    commands = suggested(project.run(workflow))
    assert commands["Retry only what is safe to repeat"] == ["resume", "r"]
    project.write("ready", "")
    assert project.ditto(*commands["Check what it already did, then"]).code == 0
    assert project.lines("log") == ["x", "x"]


def test_rounds_that_are_not_recoverable_are_named(project):
    task = "{id: poll, run: cat state, recoverable: false, repeat: {until: output == 'done', max: 2}}"
    project.write("state", "busy")
    [command] = suggested(project.run(f"tasks: [{task}]")).values()
    project.write("state", "done")
    assert project.ditto(*command).code == 0


def test_one_that_failed_before_it_acted_needs_no_naming(project):
    done = project.run("""tasks: [{id: pay, run: [echo, "{{ read('sum') }}"], recoverable: false}]""")
    assert suggested(done) == {"Fix the cause, then": ["resume", "r"]}


@pytest.mark.parametrize(("label", "content"), [("Keep your edits", "mine"), ("Discard your edits", "new")])
def test_a_conflict_offers_both_choices_and_the_path_of_the_new_content(project, label, content):
    project.write("in.txt", "old")
    project.run(SHOUT, "--run-id", "first")
    project.write("in.txt", "new")
    project.write("out.txt", "mine")
    done = project.run(SHOUT)
    assert project.read(re.search(r"the new content is the file (\S+)\.", done.err)[1]).strip() == "new"
    assert len(suggested(done)) == 2
    assert project.ditto(*suggested(done)[label]).code == 0
    assert project.read("out.txt").strip() == content


def test_a_file_that_changed_after_it_was_read_is_read_again(project):
    workflow = """
    tasks:
      - {id: look, value: "{{ read('doc.txt') }}"}
      - {id: wait, run: test -e ready || exit 75}
      - {id: save, value: "{{ tasks.look.output | upper }}", write: doc.txt}
    """
    project.write("doc.txt", "old")
    project.run(workflow)
    project.write("doc.txt", "mine")
    project.write("ready", "")
    [command] = suggested(project.resume("--keep-completed")).values()
    assert project.ditto(*command).code == 0
    assert project.read("doc.txt").strip() == "MINE"


def test_a_reply_that_is_missing_from_the_recording_is_recorded(project, model):
    project.run("tasks: [{id: a, prompt: one}]", "--record", "--run-id", "first")
    commands = suggested(project.run("tasks: [{id: a, prompt: two}]", "--replay"))
    assert project.ditto(*commands["Record what is missing"]).code == 0


def test_a_spent_budget_must_be_changed_first(project, model):
    done = project.run("budget: {calls: 1}\ntasks: [{id: a, prompt: one}, {id: b, prompt: two}]")
    assert suggested(done) == {"Change the budget, then": ["resume", "r"]}
