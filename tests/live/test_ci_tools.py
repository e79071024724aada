"""Other people's tools accept what ditto gives them."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from support.github import obeyed, step_environment, step_outputs
from support.project import EXAMPLES, REPOSITORY

pytestmark = pytest.mark.live

BLOCKS = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/guides/ci.md").read_text(), re.DOTALL)
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
COMMIT = "git init -q && git add . && git -c user.name=test -c user.email=test@example.org commit -qm All"


def sh(*command, expect=0, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == expect, done.stdout
    return done.stdout


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    shutil.copytree(REPOSITORY, folder, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    shutil.copy(REPOSITORY / ".pre-commit-hooks.yaml", folder)
    return folder


def test_actionlint_accepts_the_documented_pipelines(project):
    pipelines = [block for block in BLOCKS if "\njobs:" in block]
    assert len(pipelines) >= 4
    # As a local action, its inputs and outputs are checked too.
    project.write("ditto/action.yml", (REPOSITORY / "action.yml").read_bytes())
    for number, pipeline in enumerate(pipelines):
        project.write(f".github/workflows/{number}.yml", pipeline.replace("OWNER/ditto@main", "./ditto"))
    sh("git", "init", cwd=project.folder)
    assert sh("actionlint", cwd=project.folder) == ""


def test_check_jsonschema_accepts_the_action_and_every_example():
    check = (sys.executable, "-m", "check_jsonschema")
    sh(*check, "--builtin-schema", "vendor.github-actions", REPOSITORY / "action.yml")
    workflows = [path for path in EXAMPLES.rglob("*.yaml") if "tasks" in yaml.safe_load(path.read_text())]
    sh(*check, "--schemafile", REPOSITORY / "schemas/workflow.schema.json", *workflows)
    sh(*check, "--schemafile", REPOSITORY / "schemas/eval.schema.json", *EXAMPLES.rglob("*.eval.yaml"))
    sh(*check, "--schemafile", REPOSITORY / "schemas/settings.schema.json", *EXAMPLES.rglob("ditto.yaml"))


@pytest.fixture
def moved_python(tmp_path):
    """A Python that starts only with its `lib` on LD_LIBRARY_PATH, as setup-python's does in a container."""
    home = tmp_path / "tool cache"
    for name in ("bin", "lib"):
        (home / name).mkdir(parents=True)
    library = f'#include <unistd.h>\nint start(char **argv) {{ return execv(*argv = "{sys.executable}", argv); }}'
    sh("cc", "-xc", "-", "-shared", "-fPIC", "-o", home / "lib/libpythonmoved.so", input=library)
    program = "int start(char **); int main(int count, char **argv) { return start(argv); }"
    sh("cc", "-xc", "-", f"-L{home / 'lib'}", "-lpythonmoved", "-o", home / "bin/python", input=program)
    assert "libpythonmoved" in sh(home / "bin/python", "-V", expect=127)
    return home / "bin/python"


def test_the_actions_scripts_install_ditto_and_take_inputs_literally(project, source, tmp_path, moved_python):
    env = os.environ | step_environment(project.folder)
    env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(source), "GITHUB_PATH": str(tmp_path / "path")}

    def step(name, given, expect=0):
        (spec,) = (each for each in ACTION["runs"]["steps"] if each["id"] == name)
        assert "${{" not in spec["run"]
        known = {f"inputs.{key}": given.get(key, each.get("default", "")) for key, each in ACTION["inputs"].items()}
        known["steps.python.outputs.python-path"] = str(moved_python)
        own = {key: known[expression.strip("${} ")] for key, expression in spec["env"].items()}
        return sh("bash", "-eo", "pipefail", "-c", spec["run"], cwd=project.folder, env=env | own, expect=expect)

    step("install", {})
    env["PATH"] = f"{(tmp_path / 'path').read_text().strip()}:{env['PATH']}"
    project.write("a b.yaml", "inputs: {x: string, y: string}\ntasks: [{id: a, value: '{{ inputs.x }}{{ inputs.y }}'}]")
    given = {"workflow": "a b.yaml", "inputs": "x: '::error::`touch a`'", "arguments": "-i\ny= $(touch b) *\n"}
    assert obeyed(step("run", given)) == []
    assert step_outputs(project.folder)["output"] == "::error::`touch a` $(touch b) *"
    project.write("library.yaml", "tasks: [{id: a, run: printenv LD_LIBRARY_PATH}]")
    assert str(moved_python.parents[1] / "lib") in step("run", {"workflow": "library.yaml"})
    project.write("gate.yaml", "tasks: [{id: a, value: 1, approval: true}]")
    step("run", {"workflow": "gate.yaml"}, expect=4)
    step("run", {"workflow": "gate.yaml", "exit": "0 4"})
    assert step_outputs(project.folder).keys() == ACTION["outputs"].keys()


def test_pre_commit_runs_the_hook_as_documented(project, source, tmp_path):
    revision = sh("sh", "-c", f"{COMMIT} && git rev-parse HEAD", cwd=source).strip()
    (config,) = (block for block in BLOCKS if block.startswith("repos:"))
    config = config.replace("https://github.com/OWNER/ditto", str(source)).replace("COMMIT", revision)
    project.write(".pre-commit-config.yaml", config)
    project.write("workflows/w.yaml", "tasks: [{id: a, value: 1}]")
    project.write("workflows/w.test.yaml", "cases: []")
    project.write("other.yaml", "not: ours")
    sh("sh", "-c", COMMIT, cwd=project.folder)
    hooks = (sys.executable, "-m", "pre_commit", "run", "--all-files")
    options = {"cwd": project.folder, "env": os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "cache")}}
    assert "Passed" in sh(*hooks, **options)
    project.edit("value", "valeu", "workflows/w.yaml")
    assert "workflows/w.yaml:1:" in sh(*hooks, expect=1, **options)
