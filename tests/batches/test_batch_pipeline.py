"""The scheduled pipeline in docs/ci.md, with a new folder for each job. The live tests give it to actionlint."""

import re
import shlex
import shutil

import yaml
from batches.setting import replies
from support.github import step_environment, step_outputs
from support.project import REPOSITORY


def test_the_documented_pipeline_submits_waits_collects_and_then_sends_only_new_rows(project, openai, tmp_path):
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/ci.md").read_text())
    (pipeline,) = (yaml.safe_load(block) for block in blocks if "schedule:" in block)
    (steps,) = (job["steps"] for job in pipeline["jobs"].values())
    (given,) = (step["with"] for step in steps if step.get("id") == "ditto")
    (clean,) = (shlex.split(step["run"]) for step in steps if "run" in step)
    (kept,) = {step["with"]["path"] for step in steps if step.get("uses", "").startswith("actions/cache")}

    def job(number, rows):
        for name in ("ditto.yaml", ".env"):
            project.write(f"{number}/{name}", project.read(name))
        project.write(f"{number}/rows.json", list(rows))
        task = {"id": "ask", "for_each": "{{ load('rows.json') }}", "prompt": "{{ item }}"}
        project.write(f"{number}/{given['workflow']}", {"workdir": "..", "tasks": [task]})
        if number:
            shutil.move(project / f"{number - 1}/{kept}", project / str(number))
        options = {"cwd": str(number), "env": step_environment(project / str(number))}
        done = project.ditto("run", given["workflow"], *given["arguments"].split(), **options)
        assert str(done.code) in given["exit"].split(), done.err
        if (status := step_outputs(project / str(number))["status"]) == "completed":
            assert done.json == replies(rows) and project.ditto(*clean[1:], **options).code == 0
        return status

    openai.holding = True
    assert [job(0, "ab"), job(1, "ab")] == ["blocked"] * 2
    assert "2 calls waiting at openai" in project.read("1/summary")
    openai.holding = False
    assert [job(2, "ab"), job(3, "abc"), job(4, "abc")] == ["completed", "blocked", "completed"]
    assert openai.batches == [["a", "b"], ["c"]]
