"""A command in a worktree or a dry copy loads the code that is there, however the project is installed."""

import sys
import venv

import pytest
from support.servers import shell, working
from support.walls import UNPRIVILEGED, sh, walled

PACKAGES = f"lib/python3.{sys.version_info.minor}/site-packages"
EDIT = {"id": "edit", "run": "sed -i s/old/newer/ src/*.*"}
IMPORT = "python -B -c 'import thing'"


def install(project, place):
    """Makes an environment with an editable install of `src`, and a script that imports it."""
    folder = (project / place).resolve()
    venv.create(folder, symlinks=True)
    project.write(f"{place}/{PACKAGES}/thing.pth", str(project / "src"))
    project.write(f"{place}/bin/tool", f"#!{folder}/bin/python -B\nimport thing\n").chmod(0o755)
    return folder


def start(project):
    project.write("src/thing.py", "print('old')\n")
    project.write("src/tool.sh", "#!/bin/sh\necho old\n").chmod(0o755)
    project.write("src/index.js", "old\n")
    project.write(".gitignore", "w.yaml\nditto.yaml\n")
    sh("git init -qb main; git add -A; git commit -qm Start", project.folder)


def output_in(mode, project, task, env):
    workflow = {"defaults": {"safe": True}, "tasks": [EDIT, {"id": "use", **task}]}
    if mode == "branch":
        done = project.run(workflow, "--branch", "work", env=env)
        assert done.code == 0, done.err
        assert sh("git diff --name-only main work; git worktree list | wc -l", project.folder).split() == [
            *("src/index.js", "src/thing.py", "src/tool.sh", "1")
        ]
        return done.output
    workflow["tasks"][-1]["write"] = "said.txt"
    project.write("w.yaml", workflow)
    done = project.ditto("run", "w.yaml", "--check", "--json", env=env)
    assert done.failures == {}, done.err
    return done.json["output"]


@pytest.mark.parametrize("mode", ["branch", "check"])
@pytest.mark.parametrize(
    ("place", "on_path", "task"),
    [
        (".venv", True, {"run": IMPORT}),
        (".venv", False, {"run": ".venv/bin/tool"}),
        ("../env", True, {"run": ["tool"], "env": {"PYTHONPATH": "tests"}}),
        ("../env", True, {"run": "true", "verify": [{"run": "tool | grep newer"}]}),
    ],
)
def test_an_editable_install_leads_to_the_changed_code(project, mode, place, on_path, task):
    start(project)
    folder = install(project, place)
    env = {"PATH": f"{folder}/bin:{project.env['PATH']}"} if on_path else {}
    assert output_in(mode, project, task, env) == ("" if "verify" in task else "newer")


@pytest.mark.parametrize("mode", ["branch", "check"])
def test_search_paths_and_workspace_links_lead_to_the_changed_code(project, mode):
    start(project)
    project.write("node_modules/other/index.js", "other\n")
    sh(
        "cd node_modules; mkdir @my .bin; ln -s ../../src @my/a; ln -s $PWD/../src b; ln -s ../b/tool.sh .bin/c",
        project.folder,
    )
    env = {"PYTHONPATH": str(project / "src"), "PATH": f"{project / 'src'}:{project.env['PATH']}"}
    script = f"{sys.executable} -B -c 'import thing'; tool.sh; cd node_modules; .bin/c; cat {{@my/a,b,other}}/index.js"
    assert output_in(mode, project, {"run": script}, env).split() == [*["newer"] * 5, "other"]


def test_a_variable_keeps_a_path_that_the_worktree_lacks_and_data_is_left_alone(project):
    start(project)
    key, source = project.write("untracked.txt", "key"), str(project / "src")
    task = {"run": 'cat "$KEY"; echo " $TEXT"', "env": {"TEXT": source}}
    assert output_in("branch", project, task, {"KEY": str(key)}) == f"key {source}"


def test_a_check_that_the_branch_breaks_fails(project):
    start(project)
    install(project, "../env")
    (project / ".venv").symlink_to("../env")
    task = {
        "id": "a",
        "run": "echo 'raise SystemExit(\"broken\")' > src/thing.py",
        "verify": [{"run": ".venv/bin/tool"}],
    }
    done = project.run({"tasks": [task]}, "--branch", "work")
    assert (done.failures, "failed: broken" in done.err) == ({"a": "VERIFICATION_FAILED"}, True)


@pytest.mark.parametrize("choice", UNPRIVILEGED)
@pytest.mark.parametrize("installs", [False, True])
def test_an_agent_sees_its_own_code_and_what_the_run_installed(project, model, choice, installs):
    model.answer = working([shell("sed -i s/old/newer/ src/thing.py")])
    with walled(project, model, choice) as box:
        start(project)
        install(project, ".venv")
        extra = f".venv/{PACKAGES}/extra.py"
        check = {"run": ".venv/bin/tool | grep newer" + f"; test -e {extra}" * installs}
        tasks = [
            {"id": "prepare", "run": f"touch {extra}" if installs else "true", "write_scope": "./"},
            {"id": "fix", "agent": "x", "prompt": "go", "write_scope": "src/", "verify": [check], "approval": True},
            {"id": "test", **check},
        ]
        done = box.run({"agents": {"x": {"tools": ["shell"]}}, "tasks": tasks}, "--branch", "work")
        assert done.code == 4, done.err
        box.spawn("approve", "r", "fix").wait()
        done = box.spawn("resume", "r").wait()
        assert done.code == 0, done.err
        assert (box.sh("git diff --name-only main work"), (project / extra).exists()) == ("src/thing.py\n", False)


def test_a_commands_own_python_path_does_not_hide_the_copy_under_landlock(project, model):
    with walled(project, model, "landlock") as box:
        start(project)
        folder = install(project, "../home/env")
        task = EDIT | {"run": f"{EDIT['run']}; tool", "env": {"PYTHONPATH": "tests"}, "write_scope": "src/"}
        done = box.run({"tasks": [task | {"verify": [{"run": "true"}]}]}, env={"PATH": f"{folder}/bin:/usr/bin:/bin"})
        assert done.output == "newer", done.err
