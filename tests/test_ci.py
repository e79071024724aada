"""JUnit, GitHub Actions and shell completion."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml
from support.github import obeyed, step_environment, step_outputs
from support.project import REPOSITORY

HOSTILE = "::error::a\n \t::add-mask::b\r::warning::c\nsee ##[error]d\nEOF\nstatus=forged\n</pre><img src=x>"
MIXED = r"""
    on_failure: continue
    tasks:
      - {id: fine, value: "<b> & ]]> \e \uFFFF"}
      - id: each
        for_each: [a, "b,c"]
        tasks:
          - {id: first, value: 1}
          - {id: check, run: [sh, -c, 'printf "100%%\0\377 <x>" >&2; test "$0" = a', "{{ item }}"]}
      - {id: never, value: 1, when: false}
      - {id: gate, value: 2, approval: true, parallel: true}
    """


@pytest.fixture
def github(project):
    project.env |= step_environment(project.folder)


def cases_in(path):
    (suite,) = JUnitXml.fromfile(str(path))
    return suite, {case.name: case for case in suite}


def test_junit_has_a_case_for_each_piece_of_work(project):
    project.run(MIXED, "--junit", "out/r.xml")
    suite, cases = cases_in(project / "out/r.xml")
    assert (suite.tests, suite.failures, suite.skipped) == (7, 1, 2)
    assert cases["fine"].is_passed and cases["fine"].system_out == r"<b> & ]]> \x1b \uffff"
    assert cases["each[b,c].check"].result[0].type == "TASK_EXECUTION_FAILED"
    assert cases["each[b,c].check"].system_err.startswith(r"100%\x00")
    assert cases["gate"].result[0].message == cases["gate"].result[0].text == "awaiting approval"
    project.ditto("approve", "r", "gate")
    project.resume("--junit", "out/r.xml")
    cases = cases_in(project / "out/r.xml")[1]
    assert cases["gate"].is_passed and cases["fine"].is_passed


def test_junit_shows_a_failure_that_belongs_to_no_task(project):
    assert project.run("tasks: [{id: a, value: 1}]\ndeliver: {run: exit 1}", "--junit", "r.xml").code == 1
    assert cases_in(project / "r.xml")[1]["the run"].result[0].type == "DELIVERY_FAILED"


def test_a_result_cannot_attach_a_file_to_the_report(project):
    project.run("tasks: [{id: a, value: '[[ATTACHMENT|.env]]'}]", "--junit", "r.xml")
    assert cases_in(project / "r.xml")[1]["a"].system_out == "[[ ATTACHMENT|.env]]"


def test_a_report_that_cannot_be_written_is_refused_before_the_run(project):
    done = project.run("tasks: [{id: a, run: touch ran}]", "--junit", ".")
    assert done.code == 2 and "cannot write ." in done.err and not (project / "ran").exists()


def test_failures_are_annotated_at_their_task_and_coloured_in_the_summary(project, github):
    project.write("sub/w.yaml", MIXED)
    done = project.ditto("run", "w.yaml", cwd="sub")
    failure, waiting = obeyed(done.err)
    assert failure.startswith("::warning file=sub/w.yaml,line=8,title=each[b%2Cc].check%3A TASK_EXECUTION_FAILED::")
    assert "100%25" in failure
    assert waiting == "::notice file=sub/w.yaml,line=10,title=gate%3A awaits approval::2"
    summary = project.read("summary")
    assert 't0["fine<br>completed"]' in summary and "t0 --> t1" in summary and "style t0 fill:#c6f0cf" in summary
    assert "&lt;x&gt;" in summary and step_outputs(project.folder)["status"] == "blocked"


@pytest.mark.parametrize("command", ["run", "validate"])
def test_mistakes_in_a_file_are_annotated(project, github, command):
    project.write("w.yaml", "tasks:\n  - {id: a, value: 1, '##[group]': 2}")
    (annotation,) = obeyed(project.ditto(command, "w.yaml").err)
    assert annotation.startswith("::error file=w.yaml,line=2,col=23::")


def test_task_output_issues_no_command_and_forges_no_output(project, github):
    project.write("said", HOSTILE.encode())
    project.write("w.yaml", "tasks: [{id: a, run: cat said >&2; exit 1, optional: true}, {id: b, run: cat said}]")
    done = project.ditto("run", "w.yaml", "--run-id", "r", "--log-level", "debug")
    assert done.out == HOSTILE + "\n"
    (ours,) = obeyed(done.err + done.out)
    assert ours.startswith("::warning file=w.yaml,line=1,title=a%3A")
    artifacts = str(project / ".ditto/runs/r")
    expected = {"status": "completed", "run_id": "r", "output": HOSTILE, "artifacts": artifacts, "commit": ""}
    outputs = step_outputs(project.folder)
    assert Path(outputs.pop("output_file")).read_bytes() == HOSTILE.encode()
    assert outputs == expected and "<img" not in project.read("summary")
    for arguments in (["show"], ["show", "r", "b"], ["logs"], ["logs", "--json"], ["show", "--json"]):
        shown = project.ditto(*arguments).out
        assert "[error]d" in shown and not obeyed(shown)
    assert json.loads(shown)["output"] == HOSTILE


@pytest.mark.parametrize("size", [200_000, 1_100_000])
def test_the_documented_pipeline_saves_a_large_result(project, github, size):
    (block,) = re.findall(r"(?s)```yaml\n(name: Summarise\n.*?)```", (REPOSITORY / "docs/guides/ci.md").read_text())
    (step,) = (each for each in yaml.safe_load(block)["jobs"]["summarise"]["steps"] if "run" in each)
    project.write("said", "x" * size)
    project.run("tasks: [{id: a, run: cat said}]", "--junit=reports/ditto.xml")
    outputs = {f"${{{{ steps.ditto.outputs.{name} }}}}": text for name, text in step_outputs(project.folder).items()}
    env = project.env | {name: outputs[expression] for name, expression in step["env"].items()}
    subprocess.run(["bash", "-ec", step["run"]], cwd=project.folder, env=env, check=True)
    assert project.read("reports/summary.md") == "x" * size


def layers(first, second):
    """Each task of the second layer waits for all of the first."""
    before = [f"a{n}" for n in range(first)]
    tasks = [{"id": name} for name in before] + [{"id": f"b{n}", "dependencies": before} for n in range(second)]
    return [task | {"value": 1, "parallel": True} for task in tasks]


@pytest.mark.parametrize(
    ("tasks", "is_drawn"),
    [
        (layers(20, 25), True),
        ([*layers(20, 25), {"id": "c", "value": 1, "dependencies": ["a0"]}], False),
        ([task | {"title": "😀" * 80} for task in layers(80, 1)], False),
    ],
    ids=["500 edges", "501 edges", "over 50,000 characters"],
)
def test_a_graph_is_drawn_only_within_mermaids_limits(project, github, tasks, is_drawn):
    project.run(json.dumps({"tasks": tasks}, ensure_ascii=False))
    for text in (project.read("summary"), project.ditto("plan", "w.yaml", "--format", "markdown").out):
        assert ("```mermaid" in text, "too large to draw" in text) == (is_drawn, not is_drawn)
        assert "b0" in text.rpartition("|---|")[2] or "cut short" in text


@pytest.mark.parametrize("room", [3000, 10])
def test_the_summary_fits_in_what_the_step_has_left(project, github, room):
    project.write("summary", "x" * (2**20 - room))
    project.run({"tasks": [{"id": "a", "value": "<" * 4000}]})
    added = project.read("summary").lstrip("x")
    assert len(added.encode()) <= room and "<pre>" not in added
    assert ("| a |" in added and "The rest does not fit" in added) or room == 10


def test_a_long_plan_fits_in_a_comment(project):
    project.write("w.yaml", {"tasks": [{"id": f"t{n}", "title": "long " * 40, "value": 1} for n in range(400)]})
    text = project.ditto("plan", "w.yaml", "--format", "markdown").out
    assert len(text) < 65_536 and "cut short" in text and "**Cost:**" in text


def test_the_guard_is_in_its_pipe_before_a_piped_result(project, github):
    project.write("w.yaml", {"tasks": [{"id": "a", "value": HOSTILE}]})
    command = [sys.executable, "-m", "ditto", "run", "w.yaml", "--log-level", "silent"]
    env = project.env | {"PYTHONPATH": str(REPOSITORY)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project.folder, env=env, **pipes) as process:
        assert process.stderr.readline().startswith(b"::stop-commands::")
        assert process.communicate() == (HOSTILE.encode() + b"\n", b"")


def test_an_ordinary_result_leaves_commands_on(project, github):
    project.write("w.yaml", "tasks: [{id: a, value: 'std::vector ## [x]'}]")
    done = project.ditto("run", "w.yaml")
    assert done.out == "std::vector ## [x]\n" and "::" not in done.err


def test_completion_offers_runs_and_safe_addresses(project):
    def offered(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_DITTO_COMPLETE": "bash_complete"}
        return [each.removeprefix("plain,") for each in project.ditto(env=words).out.split()]

    project.run("tasks: [{id: each, for_each: [a, '$(b)'], value: 1}]", "--state", "s")
    assert offered("ditto resume --state s ") == ["last", "r"]
    assert offered("ditto approve --state s r e") == ["each", "each[a]"]
    assert offered("ditto show missing ") == []
    assert offered("ditto run w") == ["file,w"]
