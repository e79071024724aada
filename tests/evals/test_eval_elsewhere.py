"""An eval in a batch, in the documented pipeline, and as the example's replay."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from batches.setting import quickly, serving
from support.project import EXAMPLES, REPOSITORY


def test_a_batch_is_collected_by_a_resume(project, inside):
    project.write("w.yaml", "tasks: [{id: ask, for_each: [], prompt: '{{ item.text }}'}]")
    cases = "[{text: a, label: 're: a'}, {text: b, label: c}]"
    project.write(
        "w.eval.yaml",
        f"{{workflow: w.yaml, task: ask, cases: {cases}, variants: {{one: {{model: priced}}, two: {{model: priced}}}}, scores: {{right: output == case.label}}}}",
    )
    with serving("responses", project):
        sent = project.ditto("eval", "w.eval.yaml", "--batch", "--run-id", "r", setup=quickly)
        assert (sent.code, sent.out) == (4, "")
        collected = project.resume("--wait", setup=quickly)
        live = project.ditto("eval", "w.eval.yaml", "--json", "--no-cache").json["variants"]["two"]
        cached = project.ditto("eval", "w.eval.yaml", "--json", "--batch", setup=quickly)
    assert collected.code == cached.code == 0
    batched = collected.json["variants"]["two"]
    assert batched["scores"] == live["scores"]
    assert batched["scores"]["right"]["mean"] == 0.5
    assert cached.json["variants"]["two"]["cost_usd"] == batched["cost_usd"] == live["cost_usd"] / 2 > 0


def test_the_pipeline_comments_and_fails_on_a_regression(sorting):
    """Runs the documented steps under bash, with a `gh` that notes what it is given."""
    project = sorting.project
    blocks = re.findall(r"```yaml\n(name: Eval\n.*?)```", (REPOSITORY / "docs/guides/ci.md").read_text(), re.DOTALL)
    steps = {step["id"]: step["run"] for step in yaml.safe_load(blocks[0])["jobs"]["eval"]["steps"] if "id" in step}
    sorting.drop_variants()
    sorting.write_cases(12)
    sorting.edit("w.yaml\n", "../w.yaml\n")
    sorting.edit("cases.csv", "../cases.csv")
    project.write("workflows/triage.eval.yaml", project.read("w.eval.yaml"))
    project.write("bin/gh", '#!/bin/sh\necho "$1 $2 $3" > comment; cat "$7" >> comment\n').chmod(0o755)
    path = f"{project / 'bin'}:{Path(sys.executable).parent}:{project.env['PATH']}"
    env = project.env | {"PATH": path, "GITHUB_BASE_REF": "main", "NUMBER": "7", "PYTHONPATH": str(REPOSITORY)}

    def bash(script):
        return subprocess.run(["bash", "-ec", script], cwd=project.folder, env=env, capture_output=True).returncode

    assert not bash(
        "git init -q; git add .; git -c user.name=t -c user.email=t@example.org commit -qm m; git update-ref refs/remotes/origin/main HEAD"
    )
    project.edit("lab/m", "lab/small", "ditto.yaml")
    assert (bash(steps["eval"]), bash(steps["comment"])) == (1, 0)
    assert project.read("comment").startswith("pr comment 7\n### ✗ triage")
    assert "right is worse than at origin/main, by more than chance explains" in project.read("comment")


def test_the_example_replays_as_the_manual_shows_it(project):
    shutil.copytree(EXAMPLES / "evals", project / "evals")
    done = project.ditto("eval", "evals/support.eval.yaml", "--replay")
    shown = re.search(r"```text\n(.*?)```", (REPOSITORY / "docs/guides/evals.md").read_text(), re.DOTALL)[1]
    assert done.code == 0
    assert done.out.startswith(shown)
    assert done.out.endswith("passed: 52 cases\n")
