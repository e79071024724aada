"""The scheduled pipeline in docs/guides/ci.md, with a new folder for each job. The live tests give it to actionlint."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from batches.setting import replies
from providers.fakes.base import Turn
from support.github import step_environment, step_outputs
from support.project import REPOSITORY

ASK = {"id": "ask", "for_each": "{{ load('rows.json') }}", "prompt": "{{ item }}", "on_failure": "continue"}


class Pipeline:
    def __init__(self, project):
        blocks = re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/guides/ci.md").read_text())
        (pipeline,) = (yaml.safe_load(block) for block in blocks if "schedule:" in block)
        (self.steps,) = (job["steps"] for job in pipeline["jobs"].values())
        self.project, self.jobs, self.published = project, 0, []

    def job(self, rows, tasks=(ASK,)):
        """Runs on a commit with these rows. Returns the run's status, or None if the job had nothing to do."""
        project, number = self.project, self.jobs
        self.jobs, folder = number + 1, project / str(number)
        for name in ("ditto.yaml", ".env"):
            project.write(f"{number}/{name}", project.read(name))
        project.write(f"{number}/rows.json", list(rows))
        project.write(f"{number}/workflows/triage.yaml", {"workdir": "..", "tasks": list(tasks)})
        env, outputs = step_environment(folder) | {"GITHUB_SHA": f"<{rows}>"}, {}
        for step in self.steps:
            if not _holds(step.get("if", "always()"), outputs):
                continue
            (folder / "outputs").write_text("")
            action, given = step.get("uses", ""), step.get("with")
            if action.startswith("actions/cache/restore") and number:
                shutil.move(project / f"{number - 1}/{given['path']}", folder)
            elif action.startswith("actions/upload-artifact"):
                self.published.append(self.last.json)
            elif "run" in step:
                path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
                subprocess.run(["bash", "-ec", step["run"]], cwd=folder, env=env | path, check=True)
                outputs[step.get("id")] = dict(each.split("=") for each in (folder / "outputs").read_text().split())
            elif step.get("id") == "ditto":
                arguments = given["arguments"].split()
                self.last = project.ditto("run", given["workflow"], *arguments, cwd=str(number), env=env)
                assert str(self.last.code) in given["exit"].split(), self.last.err
                outputs["ditto"] = step_outputs(folder)
        return outputs.get("ditto", {}).get("status")


def _holds(condition, outputs):
    tests = re.findall(r"steps\.(\w+)\.outputs\.(\w+) == '(\w+)'", condition)
    return condition == "always()" or any(outputs.get(step, {}).get(name) == value for step, name, value in tests)


@pytest.fixture
def pipeline(project, openai):
    return Pipeline(project)


def test_it_submits_waits_collects_and_then_sends_only_new_rows(project, openai, pipeline):
    openai.holding = True
    assert [pipeline.job("ab"), pipeline.job("ab")] == ["blocked"] * 2
    assert "2 calls waiting at openai" in project.read("1/summary")
    openai.holding = False
    assert [pipeline.job(rows) for rows in ("ab", "abc", "abc")] == ["completed", "blocked", "completed"]
    assert (pipeline.published, openai.batches) == ([replies("ab"), replies("abc")], [["a", "b"], ["c"]])


def test_a_row_that_is_added_after_an_earlier_task_read_the_file_goes_in_the_next_run(openai, pipeline):
    tasks = [{"id": "rows", "value": ASK["for_each"]}, ASK | {"for_each": "{{ tasks.rows.output }}"}]
    assert [pipeline.job(rows, tasks) for rows in ("ab", "abc", "abc", "abc")] == ["blocked", "completed"] * 2
    assert (pipeline.published, openai.batches) == ([replies("ab"), replies("abc")], [["a", "b"], ["c"]])


def test_rows_that_fail_do_not_hold_up_the_others_and_wait_for_the_next_commit(openai, pipeline):
    openai.say = lambda heard: Turn("" if heard.said[0][1] == "b" else "fine")
    assert [pipeline.job("ab") for _ in range(4)] == ["blocked", "partial", None, None]
    assert pipeline.job("abc") == "blocked"
    assert (pipeline.published, openai.batches) == ([["fine"]], [["a", "b"], ["b", "c"]])
