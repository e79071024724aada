import hashlib
import json

import pytest
from support.project import eventually, is_alive


def test_a_value_reaches_a_command_unchanged_and_runs_nothing(project):
    text = 'it\'s "$(touch ran)" `touch ran`; touch ran\n* $HOME'
    done = project.run(
        """
        inputs: {x: string}
        tasks:
          - {id: argv, run: [printf, "%s", "{{ inputs.x }}"]}
          - {id: env, run: printf %s "$X", env: {X: "{{ inputs.x }}"}}
          - {id: stdin, run: cat, stdin: "{{ inputs.x }}"}
        """,
        *("-i", f"x={text}"),
    )
    assert [task["output"] for task in done.json["tasks"].values()] == [text] * 3
    assert not (project / "ran").exists()


def test_what_a_command_gives(project):
    done = project.run("""
        env: {WHO: all}
        tasks:
          - {id: a, run: "echo $WHO; echo; echo warn >&2; exit 3", exit: [0, 3], write: out.txt}
          - {id: data, run: cat, stdin: {n: [1]}, fields: {n: [integer]}}
        output: ["{{ tasks.a.output }}", "{{ tasks.a.stdout }}", "{{ tasks.a.stderr }}", "{{ tasks.a.exit_code }}", "{{ tasks.data.output.n }}"]
    """)
    assert (done.output, project.read("out.txt")) == (["all\n", "all\n\n", "warn\n", 3, [1]], "all\n\n")


@pytest.mark.parametrize(
    ("keys", "code", "said"),
    [
        ({"run": "echo why >&2; exit 9"}, "TASK_EXECUTION_FAILED", "exit status 9: why"),
        ({"run": "false | cat; echo on"}, "TASK_EXECUTION_FAILED", "exit status 1"),
        ({"run": "kill -9 $$"}, "TASK_EXECUTION_FAILED", "Killed"),
        ({"run": ["no-such-program"]}, "TASK_EXECUTION_FAILED", "command not found"),
        ({"run": "true", "env": {"X": "{{ 'x' * 200000 }}"}}, "TASK_EXECUTION_FAILED", "use `stdin`"),
        ({"run": "echo no", "fields": {"a": "string"}}, "INVALID_OUTPUT", "expected JSON"),
        ({"run": "echo {}", "fields": {"a": "string"}}, "INVALID_OUTPUT", "'a' is a required property"),
        ({"run": "yes"}, "LIMIT_EXCEEDED", "16 MiB"),
    ],
)
def test_how_a_command_fails(project, keys, code, said):
    done = project.run(json.dumps({"tasks": [{"id": "a", **keys}]}))
    assert (done.code, done.failures) == (1, {"a": code})
    assert said in done.json["failures"][0]["message"]


def test_large_and_binary_output_passes_whole(project):
    done = project.run("""
        tasks:
          - {id: loud, run: "head -c 8000000 /dev/zero | tr '\\\\0' x | tee /dev/stderr"}
          - {id: make, run: head -c 1000000 /dev/urandom | tee made, write: kept}
          - {id: hash, run: sha256sum, stdin: "{{ tasks.make.stdout }}"}
        output: ["{{ tasks.loud.stderr | length }}", "{{ tasks.hash.output[:64] }}"]
    """)
    made = (project / "made").read_bytes()
    assert done.output == [8_000_000, hashlib.sha256(made).hexdigest()]
    assert (project / "kept").read_bytes() == made


def test_a_timeout_ends_every_descendant(project):
    done = project.run("""
        tasks:
          - id: a
            timeout: 0.5
            run: |
              (trap '' TERM; exec sleep 60) & echo $! >> pids
              setsid sleep 60 & echo $! >> pids
              wait
    """)
    assert done.failures == {"a": "TIMEOUT"}
    assert len(project.lines("pids")) == 2
    eventually(lambda: not any(map(is_alive, project.lines("pids"))))


def test_retries_start_afresh_and_hold_no_slot(project):
    done = project.run("""
        concurrency: 1
        defaults: {parallel: true}
        tasks:
          - {id: flaky, run: "echo flaky >> log; test -e seen", retries: 2}
          - {id: other, run: "echo other >> log; touch seen"}
    """)
    assert (done.code, project.lines("log"), done.json["tasks"]["flaky"]["attempts"]) == (
        0,
        ["flaky", "other", "flaky"],
        2,
    )


def test_retries_run_out(project):
    done = project.run("tasks: [{id: a, run: echo x >> log; false, retries: 1}]")
    assert (done.code, project.lines("log")) == (1, ["x", "x"])


@pytest.mark.parametrize(
    "task",
    [
        {"run": "true", "cleanup": {"run": "rm -r {{ output }}"}},
        {"run": "mkdir lock{{ round + 1 }}", "repeat": {"until": "round == 2", "max": 2}},
        {"run": "echo {{previous.text}}", "repeat": {"until": "round == 2", "max": 2}},
        {"run": "mkdir {{ row }}", "for_each": ["x"], "as": "row"},
    ],
)
def test_a_script_cannot_use_a_name_that_its_task_defines(project, task):
    refused = project.run(json.dumps({"tasks": [{"id": "a", **task}]}))
    assert refused.code == 2 and "a script is not a template" in refused.err
    assert project.run("tasks: [{id: a, run: 'echo {{ round }} {{ row }}'}]").output == "{{ round }} {{ row }}"
