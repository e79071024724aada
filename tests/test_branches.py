"""`--branch`: a run works in a worktree of its own, commits what it changed, and leaves the checkout alone."""

import shutil
import signal
import sys
import threading
import venv

import pytest
from support.project import EXAMPLES, eventually
from support.servers import Say, shell, working
from support.temporal import ProjectWithWorkers
from support.walls import UNPRIVILEGED, sh, walled

FIX = """
    inputs: {name: string}
    agents: {x: {tools: [shell]}}
    tasks:
      - id: fix
        agent: x
        prompt: "{{ inputs.name }}"
        write_scope: src/
        verify: [{run: .venv/bin/python -c 'import thing; assert thing.FIXED'}]
"""
LOOK = "git rev-parse HEAD; git status --short --ignored; git stash list; cat src/*"


@pytest.fixture
def repository(project):
    project.write("src/a.txt", "old\n")
    project.write(".gitignore", "w.yaml\nditto.yaml\n*.log\n")
    sh("git init -qb main; git add -A; git commit -qm Start", project.folder)
    return lambda script: sh(script, project.folder)


@pytest.mark.parametrize("choice", UNPRIVILEGED)
def test_three_runs_at_once_make_three_commits_through_a_kill(project, model, choice):
    together, has_been_killed = threading.Barrier(3, timeout=60), threading.Event()

    def answer(asked):
        name = asked.prompt.split()[0]
        if asked.messages[-1]["role"] != "tool":
            together.wait()
            return Say(calls=[shell(f"echo 'FIXED = \"{name}\"' > src/thing.py")])
        if name == "b":
            has_been_killed.wait(60)
        return f"Fix it for {name}\n\nIt was broken."

    model.answer = answer
    with walled(project, model, choice) as box:
        venv.create(project / ".venv", symlinks=True)
        project.write(f".venv/lib/python3.{sys.version_info.minor}/site-packages/thing.pth", str(project / "src"))
        project.write("src/thing.py", "FIXED = None\n")
        project.write(".gitignore", ".venv/\n")
        project.write("w.yaml", FIX)
        box.commit_all()
        box.sh(
            "echo '# draft' >> src/thing.py; printf '#!/bin/sh\\nexit 1\\n' | tee .git/hooks/p{re-commit,ost-checkout}; chmod +x .git/hooks/p*"
        )
        before = box.sh(LOOK)
        runs = {
            name: box.spawn("run", "w.yaml", "-i", f"name={name}", "--branch", f"fix/{name}", "--run-id", name)
            for name in "abc"
        }
        eventually(lambda: len(model.requests) == 6, 60)
        runs["b"].signal(signal.SIGKILL)
        runs["b"].wait()
        has_been_killed.set()
        finished = [runs["a"].wait(), runs["c"].wait(), box.spawn("resume", "b").wait()]
        assert [each.code for each in finished] == [0, 0, 0], finished
        assert "Your uncommitted changes are not on the branch fix/a" in finished[0].err
        for name in "abc":
            assert (
                box.sh(f"git show fix/{name}:src/thing.py; git diff --name-only main fix/{name}")
                == f'FIXED = "{name}"\nsrc/thing.py\n'
            )
            assert box.sh(f"git log --format=%B main..fix/{name}").strip() == (
                f"Fix it for {name}\n\nIt was broken.\n\nChecks that passed:\n"
                f"- fix: .venv/bin/python -c 'import thing; assert thing.FIXED'\n\nDitto-Run: {name}"
            )
        assert box.sh(LOOK).replace("!! .ditto/\n", "") == before
        assert box.sh("git worktree list | wc -l") == "1\n"


def test_commands_writes_inputs_and_delivery_use_the_worktree(project, repository):
    project.write("issue.md", "Untracked")
    project.write("inner.yaml", "tasks: [{id: a, run: echo inner > src/inner.txt}]")
    repository("git add inner.yaml; git commit -qm Inner")
    workflow = """
        inputs: {issue: path, target: path}
        tasks:
          - {id: a, run: 'echo new > "$F"', env: {F: "{{ inputs.target }}"}, write_scope: "{{ inputs.target }}"}
          - {id: b, workflow: inner.yaml}
          - {id: c, value: "{{ read(inputs.issue) }}", write: run.log}
        deliver: {run: git status -sb; git log -1 --format=%s}
    """
    done = project.run(workflow, "--branch", "work", "-i", "issue=issue.md", "-i", "target=src/a.txt")
    assert done.json["branch"] == {"name": "work", "commit": repository("git rev-parse work").strip()}, done.err
    assert repository("git diff --name-only main work") == "run.log\nsrc/a.txt\nsrc/inner.txt\n"
    assert (done.json["delivery"]["receipt"], repository("git status -s; cat src/*")) == (
        "## work\nUntracked",
        "?? issue.md\nold\n",
    )
    assert project.resume().json["branch"] == done.json["branch"]
    assert "different --branch" in project.run(workflow, "-i", "issue=issue.md", "-i", "target=src/a.txt").err


def test_a_recording_and_a_persons_edit_go_along_on_the_branch(project, model, repository):
    model.answer = lambda asked: asked.prompt.upper()
    project.write("src/a.txt", "one\n\ntwo\n\nthree\n")
    project.write("src/b.txt", "b\n")
    project.write(
        "t.yaml",
        "tasks: [{id: t, for_each: \"{{ files('src/*') }}\", prompt: '{{ item.text }}', write: 'out/{{ item.name }}'}]",
    )
    repository("git add -A; git commit -qm Pages")
    assert project.ditto("run", "t.yaml", "--record", "--branch", "first").code == 0
    assert repository("git status -s; git diff --name-only main first") == "out/a.txt\nout/b.txt\nt.recording.yaml\n"
    repository(
        "git merge -q first; sed -i s/ONE/Uno/ out/a.txt; sed -i s/three/four/ src/a.txt; git rm -q src/b.txt; git commit -qam Edits"
    )
    shutil.rmtree(project / ".ditto")
    done = project.ditto("run", "t.yaml", "--record", "--delete-orphans", "--branch", "second")
    assert (done.code, repository("git status -s; git show second:out/a.txt").strip()) == (0, "Uno\n\nTWO\n\nFOUR"), (
        done.err
    )
    assert repository("git diff --name-status main second") == "M\tout/a.txt\nD\tout/b.txt\nM\tt.recording.yaml\n"
    assert repository("git worktree list | wc -l") == "1\n"


@pytest.mark.live
def test_workers_that_share_the_folder_work_on_the_branch(project, model, repository, temporal):
    cluster = ProjectWithWorkers(project.folder, temporal)
    cluster.started = project.started
    project.write("node_modules/word", "new\n")
    model.answer = working([shell("cat node_modules/word > src/a.txt")])
    workflow = "{agents: {x: {tools: [shell]}}, tasks: [{id: a, agent: x, prompt: go, write_scope: src/, verify: [{run: git status}]}]}"
    done = cluster.run(workflow, "--branch", "work")
    assert (done.code, repository("git show work:src/a.txt; cat src/a.txt")) == (0, "new\nold\n"), done.err
    assert done.json["tasks"]["a"]["workers"]


def test_a_second_run_adds_to_the_branch_and_one_that_changes_nothing_commits_nothing(project, repository):
    project.write("w.yaml", "tasks: [{id: a, run: echo more >> src/a.txt}]")
    assert [project.ditto("run", "w.yaml", "--branch", "work").code for _ in range(2)] == [0, 0]
    done = project.run("tasks: [{id: a, run: cat src/a.txt}]", "--branch", "work")
    assert (done.output, done.json["branch"]["commit"], "the run changed nothing" in done.err) == (
        "old\nmore\nmore",
        None,
        True,
    )


def test_a_failed_run_keeps_its_work_frees_the_branch_and_is_cleaned(project, repository):
    workflow = "tasks: [{id: a, run: echo more >> src/a.txt}, {id: b, run: 'test -n \"$GO\"'}]"
    assert project.run(workflow, "--branch", "work").code == 1
    assert repository("git switch -q work; git log --format=%s; git switch -q main") == "Start\n"
    assert (project.resume(env={"GO": "1"}).code, repository("git show work:src/a.txt")) == (0, "old\nmore\n")
    assert project.ditto("run", "w.yaml", "--branch", "other", "--run-id", "s").code == 1
    project.ditto("clean", "s")
    assert (repository("git worktree list | wc -l"), list((project / ".ditto/worktrees").iterdir())) == ("1\n", [])


def test_a_waiting_run_resumes_in_another_clone(project, repository):
    workflow = "tasks: [{id: a, run: echo more >> src/a.txt}, {id: b, run: echo end >> src/a.txt, approval: true}]"
    assert project.run(workflow, "--branch", "work").code == 4
    repository(
        "echo later > b.txt; git add -A; git commit -qm Later; git clone -q --no-local --single-branch . ../clone; cp -a .ditto w.yaml ../clone"
    )
    shutil.rmtree(project.folder)
    project.folder = project.folder.parent / "clone"
    project.ditto("approve", "r", "b")
    assert project.resume().code == 0
    assert repository("git show work:src/a.txt; git diff --name-only work~ work") == "old\nmore\nend\nsrc/a.txt\n"


def test_a_worktree_that_a_kill_left_half_made_is_made_again(project, repository):
    repository("git worktree add -q --detach --no-checkout --lock .ditto/worktrees/r/files")
    assert project.run("tasks: [{id: a, run: touch new}]", "--branch", "work").code == 0
    assert repository("git diff --name-only main work") == "new\n"


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("main", "cannot use main, because you have it checked out"),
        ("--orphan", "cannot be the name"),
        ("a b", "cannot be the name"),
        ("", "cannot be the name"),
        ("@{-1}", "cannot be the name"),
    ],
)
def test_a_branch_that_cannot_be_used_is_refused(project, repository, name, complaint):
    done = project.run("tasks: [{id: a, run: touch new}]", f"--branch={name}")
    assert (done.code, complaint in done.err, (project / ".ditto").exists()) == (2, True, False), done.err


def test_a_folder_that_is_no_repository_is_refused(project):
    done = project.run("tasks: [{id: a, run: touch new}]", "--branch", "work")
    assert done.code == 2 and "needs the workdir to be in a git repository" in done.err


def test_the_example_takes_an_issue_to_a_checked_branch(project, model):
    shutil.copytree(EXAMPLES / "coding", project / "coding")
    sh("git init -qb main; git add coding; git commit -qm Start", project.folder)
    model.answer = working(
        [shell("sed -i 's/[*] percent/* (100 - percent)/' prices/__init__.py")], say="```\nSubtract the discount\n```"
    )
    done = project.ditto("run", "coding/issue.yaml", "--branch", "fix", "-i", "issue=Discounts are wrong: $(touch x)")
    assert (done.code, "$(touch x)" in model.requests[0].prompt) == (0, True), done.err
    assert (
        sh("git log -1 --format=%s --name-only fix", project.folder)
        == "Subtract the discount\n\ncoding/shop/prices/__init__.py\n"
    )
