"""Installed as a user would, away from the checkout."""

import shutil
import subprocess
import sys

import pytest
from support.project import REPOSITORY

pytestmark = pytest.mark.live


def sh(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_ditto_runs_a_workflow(project, tmp_path, origin):
    source = tmp_path / "source"
    shutil.copytree(REPOSITORY, source, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    if origin == "wheel":
        sh(sys.executable, "-m", "build", cwd=source)
        (target,) = (source / "dist").glob("*.whl")
    else:
        sh("git", "init", cwd=source)
        sh("git", "add", ".", cwd=source)
        sh("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All", cwd=source)
        target = f"git+{source.as_uri()}"
    sh(sys.executable, "-m", "venv", tmp_path / "env")
    sh(tmp_path / "env/bin/pip", "install", target)
    shutil.rmtree(source)
    project.write("w.yaml", "tasks: [{id: a, run: [echo, '{{ 6 * 7 }}']}]")
    for command in ([tmp_path / "env/bin/ditto"], [tmp_path / "env/bin/python", "-m", "ditto"]):
        assert sh(*command, "run", "w.yaml", cwd=project.folder) == "42\n"
    project.write("w.yaml", "tasks: [{id: a, prompt: hi, model: local/some/model}]")
    refused = subprocess.run([*command, "run", "w.yaml"], cwd=project.folder, capture_output=True, text=True)
    assert refused.returncode == 2 and "`local` extra" in refused.stderr
