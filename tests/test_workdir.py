"""`--workdir` runs a workflow on another folder."""

import pytest
from support.walls import sh

from ditto import DittoError, Team


@pytest.fixture
def other(project):
    project.write("../other/notes.txt", "theirs")
    project.write("notes.txt", "ours")
    return project.folder.parent / "other"


def test_files_are_the_other_folders_while_settings_and_state_stay(project, other, model):
    project.write(".env", "WHOSE=ours")
    project.write("../other/.env", "WHOSE=theirs")
    project.write("../other/ditto.yaml", "not: valid")
    project.write("say.sh", "cat notes.txt")
    project.write("lib/part.yaml", """tasks: [{id: a, run: 'sh "$DITTO_WORKFLOW_DIR/../say.sh"', write: part.txt}]""")
    workflow = """
        workdir: missing
        defaults: {safe: true}
        inputs: {notes: {type: path, default: notes.txt}, given: path}
        tasks:
          - {id: ask, prompt: "{{ read(inputs.notes) }} {{ read(inputs.given) }} {{ env.WHOSE }}"}
          - {id: script, run: 'sh "$DITTO_WORKFLOW_DIR/say.sh"', write: main.txt}
          - {id: part, workflow: lib/part.yaml}
    """
    assert project.run(workflow, "--workdir", "../other", "-i", "given=notes.txt", "--record").output == "theirs"
    assert "theirs ours ours" in model.requests[0].prompt
    assert sorted(each.name for each in other.glob("*")) == [".env", "ditto.yaml", "main.txt", "notes.txt", "part.txt"]
    assert (project / "w.recording.yaml").exists()
    assert project.ditto("run", "w.yaml", "--workdir", other, "-i", "given=notes.txt", "--check").code == 0


def test_a_resume_remembers_it(project, other):
    workflow = "tasks: [{id: held, value: 1, approval: true}, {id: a, run: cat notes.txt}]"
    assert project.run(workflow, "--workdir", "../other").code == 4
    assert "with a different --workdir" in project.run(workflow).err
    assert project.run(workflow, "--workdir", other).code == 4
    project.ditto("approve", "r", "held")
    (project / "sub").mkdir()
    assert project.resume("--state", "../.ditto", cwd="sub").output == "theirs"


def test_a_workdir_inside_the_project_moves_with_it(project):
    project.write("sub/notes.txt", "inside")
    project.run("tasks: [{id: a, run: 'test -e ok; cat notes.txt'}]", "--workdir", "sub")
    project.folder = project.folder.rename(project.folder.with_name("moved"))
    project.write("sub/ok", "")
    assert project.resume().output == "inside"


def test_plan_counts_the_other_folders_files(project, other, model):
    project.write("../other/more.txt", "more")
    project.write("w.yaml", """tasks: [{id: a, for_each: "{{ files('*.txt') }}", prompt: "{{ item.text }}"}]""")
    assert "2 to make" in (done := project.ditto("plan", "w.yaml", "--workdir", other)).out, done.out


def test_the_branch_is_made_in_the_other_folders_repository(project, other):
    sh("git init -q; git add -A; git commit -qm Start; git config user.name A; git config user.email a@b", other)
    project.write("say.sh", "echo made > made")
    workflow = """tasks: [{id: a, run: 'sh "$DITTO_WORKFLOW_DIR/say.sh"'}]"""
    assert project.run(workflow, "--workdir", other, "--branch", "work").code == 0
    assert sh("git show work:made", other) == "made\n" and not (other / "made").exists()


def test_a_sandboxed_check_sees_the_workflows_scripts_but_not_its_keys(project, other, model):
    project.write(".env", "KEY=canary")
    project.write("check.sh", '! grep canary "$DITTO_WORKFLOW_DIR/.env"')
    workflow = """
        agents: {x: {tools: [write_file]}}
        tasks: [{id: a, agent: x, prompt: go, write_scope: [./], verify: [{run: 'sh "$DITTO_WORKFLOW_DIR/check.sh"'}]}]
    """
    assert (done := project.run(workflow, "--workdir", other)).code == 0, done.err


def test_a_workflow_in_the_home_folder_does_not_open_that_folder_to_a_sandbox(project, other, model):
    workflow = """
        agents: {x: {tools: [write_file]}}
        tasks: [{id: a, agent: x, prompt: go, write_scope: [./], verify: [{run: '! cat $DITTO_WORKFLOW_DIR/w.yaml'}]}]
    """
    assert (done := project.run(workflow, "--workdir", other, env={"HOME": str(project.folder)})).code == 0, done.err


def test_from_python(project, other, inside):
    workflow = {"tasks": [{"id": "a", "value": "{{ read('notes.txt') }}"}]}
    assert Team(workflow, workdir=other).run().output == "theirs"
    with pytest.raises(DittoError, match="the workdir missing is not a folder"):
        Team(workflow, workdir="missing").run()
