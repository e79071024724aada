"""What a run prints, publishes and writes."""

import json
import os
import subprocess
import sys

import pytest


def test_stdout_carries_only_the_result(project):
    project.write("w.yaml", "tasks: [{id: a, run: echo noise >&2; echo text}]")
    assert project.ditto("run", "w.yaml").out == "text\n"
    project.write("w.yaml", "tasks: [{id: a, value: {n: 1}}]")
    done = project.ditto("run", "w.yaml", "--log-level", "warning")
    assert (done.json, done.err) == ({"n": 1}, "")
    assert project.run("tasks: []").output is None


def test_the_shape_of_json_and_of_the_report(project, model):
    result = project.run("agents: {x: {}}\ntasks: [{id: a, agent: x, prompt: hi}]", "--artifacts", "out").json
    assert list(result) == [
        "run_id",
        "workflow",
        "status",
        "output",
        "failures",
        "tasks",
        "artifacts",
        "delivery",
        "stats",
        "files",
        "agents",
    ]
    assert result["tasks"]["a"].keys() >= {"status", "agent", "output", "results", "evidence", "started", "duration"}
    assert result["stats"] | {"duration": 0} == {
        "duration": 0,
        "peak_concurrency": 1,
        "task_count": 1,
        "agent_count": 1,
        "iteration_count": 1,
        "input_tokens": 10,
        "output_tokens": 5,
        "calls": 1,
        "cached_calls": 0,
        "call_errors": 0,
        "parsing_errors": 0,
        "cost_usd": None,
    }
    assert result["artifacts"] == "out/r"
    report = {"run_id": "r", "workflow": "w", "status": "completed", "output": "re: hi", "failures": []}
    assert json.loads(project.read("out/r/report.json")) == report


def test_events_are_json_lines(project):
    project.run("tasks: [{id: a, value: 1}]", "--events", "log/events.jsonl")
    events = [json.loads(line) for line in project.read("log/events.jsonl").splitlines()]
    assert [event["type"] for event in events if event["task"] == "a"] == [
        "task_started",
        "task_rendered",
        "task_finished",
    ]
    assert (events[-1]["type"], events[-1]["status"]) == ("run_finished", "completed")
    assert events == project.events()


def test_data_is_written_by_extension(project):
    project.run("""
        tasks:
          - {id: a, for_each: [json, jsonl, yaml], value: [{word: "no"}, {word: é}], write: "deep/out.{{ item }}"}
    """)
    assert json.loads(project.read("deep/out.json")) == [{"word": "no"}, {"word": "é"}]
    assert project.read("deep/out.jsonl") == '{"word": "no"}\n{"word": "é"}\n'
    assert project.read("deep/out.yaml") == "- word: 'no'\n- word: é\n"


def test_write_keeps_the_mode_and_leaves_an_identical_file_untouched(project):
    same, script = project.write("same.txt", "x"), project.write("script.sh", "old")
    script.chmod(0o755)
    os.utime(same, (1, 1))
    project.run("tasks: [{id: a, value: x, write: same.txt}, {id: b, value: new, write: script.sh}]")
    assert (same.stat().st_mtime, script.read_text(), script.stat().st_mode & 0o777) == (1, "new", 0o755)


@pytest.mark.parametrize(
    ("key", "name", "code"),
    [
        ("write", "../out", "OUTSIDE_WORKDIR"),
        ("write", "link/out", "OUTSIDE_WORKDIR"),
        ("write", ".git/hooks/pre-commit", "OUTSIDE_WORKDIR"),
        ("write", "w.yaml/out", "WRITE_FAILED"),
        ("artifact", "../other/out", "OUTSIDE_WORKDIR"),
    ],
)
def test_a_name_from_data_cannot_lead_elsewhere(project, key, name, code):
    (project / "link").symlink_to(project.folder.parent)
    assert project.run(f"tasks: [{{id: a, value: x, {key}: \"{{{{ '{name}' }}}}\"}}]").failures == {"a": code}
    assert not (project / "../out").exists()


def test_two_items_may_not_write_one_path(project):
    done = project.run(
        "on_failure: continue\ntasks: [{id: a, for_each: [1, 3], value: '{{ item }}', write: '{{ item % 2 }}.txt'}]",
        "--concurrency",
        1,
    )
    assert (done.failures, project.read("1.txt")) == ({"a[3]": "ARTIFACT_CONFLICT"}, "1\n")
    assert project.resume().failures == {"a[3]": "ARTIFACT_CONFLICT"}


def test_an_artifact_is_never_overwritten(project):
    done = project.run("""
        tasks:
          - {id: a, value: one, artifact: x.txt}
          - {id: same, value: one, artifact: x.txt}
          - {id: other, value: two, artifact: x.txt}
    """)
    assert (done.failures, project.read(".ditto/runs/r/x.txt")) == ({"other": "ARTIFACT_CONFLICT"}, "one")


def test_the_summary_says_what_failed_and_what_to_type(project):
    done = project.run("tasks: [{id: a, for_each: [x y], run: echo broken >&2; false}]", "--state", "else where")
    for words in (
        "a[x y]: TASK_EXECUTION_FAILED",
        "broken",
        "ditto show r 'a[x y]' --state 'else where'",
        "ditto resume r --state",
    ):
        assert words in done.err


def test_control_characters_never_reach_a_log(project):
    project.write(
        "w.yaml",
        r"""tasks: [{id: a, for_each: ["\e]0;x\a"], key: "{{ item }}", run: "printf '[/x]\\033[2J' >&2; false"}]""",
    )
    said = (
        project.ditto("run", "w.yaml", "--log-level", "debug").err
        + project.ditto("logs").out
        + project.ditto("show").out
    )
    assert "[/x]\\x1b[2J" in said and "\x1b" not in said


def test_json_is_valid_on_a_narrow_console(project):
    project.write("w.yaml", "tasks: [{id: a, value: {mood: 😀}}]")
    command = [sys.executable, "-m", "ditto", "run", "w.yaml"]
    done = subprocess.run(
        command, cwd=project.folder, env=project.env | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert (done.returncode, json.loads(done.stdout.decode("cp1252"))) == (0, {"mood": "😀"})


def test_only_runs_a_task_with_what_it_needs(project):
    done = project.run(
        """
        defaults: {parallel: true}
        deliver: {run: touch delivered}
        tasks: [{id: a, value: 1}, {id: b, value: "{{ tasks.a.output + 1 }}"}, {id: c, prompt: needs no model}]
        """,
        *("--only", "b"),
    )
    assert (done.output, done.statuses) == (2, {"a": "completed", "b": "completed", "c": "skipped"})
    assert not (project / "delivered").exists()


def test_under_limit_a_total_does_not_replace_the_real_one(project):
    project.write("total.txt", "real")
    done = project.run(
        """
        tasks:
          - {id: each, for_each: [a, b, c], value: "{{ item }}", write: "{{ item }}.txt", min_success: 3}
          - {id: total, value: "{{ tasks.each.output | join }}", write: total.txt}
        """,
        *("--limit", 2),
    )
    assert (done.output, project.read("total.txt"), project.read(".ditto/runs/r/written/total.txt")) == (
        "ab",
        "real",
        "ab",
    )
    assert (project / "b.txt").exists() and not (project / "c.txt").exists()


def test_under_limit_a_list_that_holds_a_fan_out_writes_aside_too(project):
    done = project.run("tasks: [{id: g, write: total, tasks: [{id: a, for_each: [1, 2], value: 1}]}]", "--limit", 1)
    assert not (project / "total").exists() and ".ditto/runs/r/written/" in done.err


@pytest.mark.parametrize(
    "use", ["value: X, write: out", "run: cat, stdin: X", "value: 1, artifact: X", "value: 1, write: X"]
)
def test_half_a_character_fails_only_its_task(project, use):
    project.write("odd.json", '"cut \\ud83d"')
    assert list(project.run(f"tasks: [{{id: a, {use}}}]".replace("X", "\"{{ load('odd.json') }}\"")).failures) == ["a"]
