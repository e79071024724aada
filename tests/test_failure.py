"""What a failure, a timeout or a signal does to the rest of a run."""

import signal

import pytest
from support.project import eventually, is_alive

BESIDE_A_FAILURE = """
    concurrency: 2
    defaults: {parallel: true}
    tasks:
      - {id: bad, run: "until [ -e started ]; do sleep 0.01; done; false"}
      - {id: slow, run: "touch started; until grep -q faile[d] events; do sleep 0.01; done; sleep 0.2"}
      - {id: unstarted, value: 1}
      - {id: behind, value: 1, dependencies: [bad]}
      - {id: further, value: 1, dependencies: [behind]}
"""


@pytest.mark.parametrize(
    ("mode", "code", "slow", "unstarted"),
    [
        ("stop", 1, "completed", "pending"),
        ("cancel", 1, "pending", "pending"),
        ("continue", 3, "completed", "completed"),
    ],
)
def test_modes(project, mode, code, slow, unstarted):
    done = project.run(BESIDE_A_FAILURE, "--on-failure", mode, "--events", "events")
    assert done.code == code
    assert done.statuses == {
        "bad": "failed",
        "slow": slow,
        "unstarted": unstarted,
        "behind": "blocked",
        "further": "blocked",
    }
    assert done.json["tasks"]["further"]["reason"] == "bad failed"
    assert project.artifact("report.json")["failures"] == [
        {"task": "bad", "code": "TASK_EXECUTION_FAILED", "message": "exit status 1"}
    ]


def test_a_settled_join_reports_on_failures_but_is_no_sign_of_progress(project):
    done = project.run("""
        on_failure: continue
        tasks:
          - {id: bad, value: "{{ fail('no') }}"}
          - {id: next, value: 1}
          - {id: tell, join: settled, value: ["{{ tasks.bad.error.message }}", "{{ tasks.next.status }}"]}
    """)
    assert (done.code, done.json["output"]) == (1, ["no", "blocked"])


def test_a_nested_graph_may_set_its_own_mode(project):
    done = project.run("""
        tasks:
          - id: lenient
            on_failure: continue
            tasks: [{id: bad, run: "false"}, {id: good, value: 1, dependencies: []}]
          - {id: after, value: "{{ tasks.lenient.output }}"}
    """)
    assert (done.code, done.json["output"], done.failures) == (3, 1, {"lenient.bad": "TASK_EXECUTION_FAILED"})


def test_a_nested_graph_is_retried_and_timed_as_a_whole(project):
    done = project.run("""
        tasks:
          - id: g
            retries: 1
            tasks: [{id: a, run: echo a >> log}, {id: b, run: "test $(wc -l < log) = 2"}]
          - id: slow
            timeout: 0.2
            tasks: [{id: a, run: sleep 60}]
    """)
    assert (done.statuses, done.failures) == ({"g": "completed", "slow": "failed"}, {"slow": "TIMEOUT"})


def test_a_failure_deep_inside_stops_the_whole_run_at_once(project):
    done = project.run(
        """
        concurrency: 2
        defaults: {parallel: true}
        tasks:
          - id: g
            tasks: [{id: slow, run: "until grep -q faile[d] events; do sleep 0.01; done; sleep 0.2"}, {id: bad, run: "false"}]
          - {id: first, run: "until grep -q faile[d] events; do sleep 0.01; done"}
          - {id: second, value: 1, dependencies: [first]}
        """,
        *("--events", "events", "--concurrency", 3),
    )
    assert done.statuses == {"g": "failed", "first": "completed", "second": "pending"}


HOLDING = """
    tasks:
      - {id: kept, value: 1, artifact: kept.json}
      - id: hold
        run: |
          trap 'echo term >> signals; exit 1' TERM; trap 'echo int >> signals' INT
          sleep 60 & echo $$ $! > pids
          until [ -e release ]; do sleep 0.01; done
      - {id: next, value: 2}
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_first_signal_drains(project, number):
    running = project.start(HOLDING)
    project.await_file("pids")
    running.signal(number)
    eventually(lambda: "Signal again" in running.err)
    project.write("release", "")
    done = running.wait()
    assert (done.code, done.json["status"]) == (130, "interrupted")
    assert done.statuses == {"kept": "completed", "hold": "completed", "next": "pending"}
    assert [path.name for path in (project / ".ditto/runs/r").iterdir()] == ["kept.json"]
    assert project.lines("signals") == []
    assert project.resume().output == 2


@pytest.mark.parametrize("how", ["second signal", "drain timeout", "kill -9"])
def test_no_child_outlives_the_runner(project, how):
    project.write("ditto.yaml", f"drain_timeout: {0.1 if how == 'drain timeout' else 60}")
    running = project.start(HOLDING)
    pids = eventually(lambda: project.lines("pids"))
    running.signal(signal.SIGKILL if how == "kill -9" else signal.SIGTERM)
    if how == "second signal":
        eventually(lambda: "Signal again" in running.err)
        running.signal(signal.SIGTERM)
    running.wait()
    eventually(lambda: not any(map(is_alive, pids)))
    assert project.lines("signals") == ([] if how == "kill -9" else ["term"])
    shown = project.show()
    assert (shown["status"], shown["tasks"]["hold"]["status"]) == ("interrupted", "pending")


def test_a_run_that_times_out_fails_and_can_resume(project):
    project.write("ditto.yaml", "drain_timeout: 0")
    done = project.run("timeout: 500ms" + HOLDING.replace("\n    ", "\n"))
    assert (done.code, done.failures) == (1, {None: "TIMEOUT"})
    assert project.artifact("report.json")["status"] == "failed"
    project.write("release", "")
    project.edit("500ms", "1m")
    assert project.resume().output == 2
    assert project.artifact("report.json")["status"] == "completed"
