"""Workers, runners and servers that die, stall, stop or are not there."""

import asyncio
import signal
import time

import pytest
from support.project import eventually, is_alive
from support.servers import Say, calling
from support.temporal import Cluster, DevServer
from temporalio.client import Client

from ditto.workers.jobs import HEARTBEAT_INTERVAL

pytestmark = pytest.mark.live

# The first time, `b` notes the process ids of its worker and its own, and waits for the file `go`.
STEPS = """
    tasks:
      - {id: a, run: echo a >> log}
      - id: b
        run: |
          echo b >> log
          if mkdir first; then echo $PPID $$ > ids; mv ids pids; until test -e go; do sleep 0.05; done; echo first; else echo again; fi
      - {id: c, run: echo c >> log}
    output: "{{ tasks.b.output }}"
"""


def at_work(project, *workers):
    """The worker that has `b`, and the command's process id."""
    parent, command = map(int, project.await_file("pids").split())
    return next(worker for worker in workers if worker.pid == parent), command


def test_a_killed_workers_task_goes_to_another_with_no_retries(project):
    workers, run = [project.worker(name) for name in "xy"], project.start(STEPS)
    victim, command = at_work(project, *workers)
    victim.signal(signal.SIGKILL)
    done = run.wait()
    assert (done.output, project.lines("log"), done.json["tasks"]["b"]["attempts"]) == ("again", list("abbc"), 1)
    assert done.json["tasks"]["b"]["workers"] == [project.named("yx"[workers.index(victim)])]
    assert "The worker of b was lost" in done.err and not is_alive(command)


def test_a_stalled_workers_late_result_is_dropped(project):
    workers, run = (
        [project.worker(name) for name in "xy"],
        project.start(STEPS.replace("c >> log", "c >> log; until test -e end; do sleep 0.05; done")),
    )
    stalled, command = at_work(project, *workers)
    stalled.signal(signal.SIGSTOP)
    project.write("go", "")
    eventually(lambda: project.lines("log").count("b") == 2, 60)
    stalled.signal(signal.SIGCONT)
    eventually(lambda: not is_alive(command) and "c" in project.lines("log"), 60)
    project.write("end", "")
    assert run.wait().output == "again"
    assert [event["task"] for event in project.events("effect_finished")] == list("abc")


def test_an_attempt_moves_on_when_its_worker_dies_between_steps(project, model):
    project.configure()
    project.worker("models", "--queue", project.named("models"))
    first = project.worker("x")

    def answer(asked):
        steps = sum(message["role"] == "tool" for message in asked.messages)
        if steps == 1:
            project.await_file("go")
        return Say(calls=[("note", {})]) if steps < 2 else "done"

    model.answer = answer
    workflow = """
        tools: {note: {description: Notes., run: echo tool >> log}}
        agents: {x: {tools: [note], queue: MODELS}}
        tasks: [{id: a, agent: x, prompt: go, queue: USUAL, recoverable: false}]
    """
    run = project.start(workflow.replace("MODELS", project.named("models")).replace("USUAL", project.queue))
    eventually(lambda: len(model.requests) == 2)
    first.signal(signal.SIGKILL)
    first.wait()
    project.write("go", "")
    project.worker("y")
    done = run.wait()
    assert (done.output, project.lines("log")) == ("done", ["tool", "tool"])
    assert done.json["tasks"]["a"]["workers"] == [project.named(name) for name in ("models", "x", "y")]


def test_a_model_call_that_is_handed_back_counts_as_a_call(project, model):
    project.configure()
    model.answer = lambda asked: "second" if len(model.requests) > 1 else model.closing.wait()
    leaving, run = project.worker("x"), project.start("tasks: [{id: a, prompt: go}]")
    eventually(lambda: model.requests)
    project.worker("y")
    leaving.signal(signal.SIGTERM)
    eventually(lambda: "Signal again" in leaving.err)
    leaving.signal(signal.SIGTERM)
    done = run.wait()
    assert (done.output, done.json["stats"]["calls"], done.json["stats"]["call_errors"]) == ("second", 2, 1)


def test_work_that_is_not_recoverable_is_not_sent_again(project):
    worker, run = project.worker("x"), project.start(STEPS.replace("- id: b", "- id: b\n        recoverable: false"))
    at_work(project, worker)
    project.worker("y")
    worker.signal(signal.SIGKILL)
    done = run.wait()
    assert (done.code, done.statuses["b"], project.resume().code, project.lines("log")) == (4, "blocked", 4, list("ab"))
    assert "`recoverable: false`" in done.json["tasks"]["b"]["reason"]
    assert project.resume("--from", "b").output == "again"


@pytest.mark.parametrize("ends_meanwhile", [False, True])
def test_a_restarted_runner_attaches_to_its_work(project, ends_meanwhile):
    workers, run = [project.worker(name) for name in "xy"], project.start(STEPS)
    _, command = at_work(project, *workers)
    run.signal(signal.SIGKILL)
    run.wait()
    if ends_meanwhile:
        project.write("go", "")
        eventually(lambda: not is_alive(command))
    resumed = project.spawn("resume", "r", "--json")
    eventually(lambda: "started    b" in resumed.err)
    project.write("go", "")
    assert (resumed.wait().output, project.lines("log")) == ("first", list("abc"))


def test_a_restarted_runner_pays_once_for_a_model_call(project, model):
    project.configure()
    model.answer = lambda asked: project.await_file("go") and Say("once")
    project.worker("x")
    run = project.start("tasks: [{id: a, prompt: go}]")
    eventually(lambda: model.requests)
    run.signal(signal.SIGKILL)
    run.wait()
    project.write("go", "")
    done = project.resume()
    assert (done.output, len(model.requests), done.json["stats"]["calls"]) == ("once", 1, 1)


def test_what_must_be_done_again_is_not_taken_for_a_duplicate(project, model):
    project.configure()
    project.worker("x")
    model.answer = calling(("note", {}))
    workflow = """
        tools: {note: {description: Notes., run: echo tool >> log}}
        agents: {x: {tools: [note]}}
        tasks:
          - {id: a, run: echo a >> log, cleanup: {run: echo clean >> log}}
          - {id: b, agent: x, prompt: go, dependencies: []}
    """
    assert project.run(workflow).code == project.resume("--from", "a").code == 0
    project.ditto("feedback", "r", "b", "again")
    assert project.resume().code == 0
    assert project.run(workflow, "--state", "elsewhere").code == 0
    assert [project.lines("log").count(word) for word in ("a", "clean", "tool")] == [3, 3, 3]


def test_a_killed_server_comes_back_and_the_run_goes_on(project, tmp_path):
    (tmp_path / "server").mkdir()
    with DevServer(tmp_path / "server") as server:
        project.engine = Cluster(project.folder, server).engine
        project.configure(patience="5m")
        workers, run = [project.worker(name) for name in "xy"], project.start(STEPS)
        at_work(project, *workers)
        server.kill()
        eventually(lambda: f"{server.address} does not answer" in run.err, 60)
        project.write("go", "")
        server.start()
        done = run.wait(120)
    # Work in flight is done again if the server comes back to find its worker overdue.
    assert (done.output, project.lines("log")) in (("first", list("abc")), ("again", list("abbc")))


@pytest.mark.parametrize("how", ["stop", "signal"])
def test_a_cancellation_reaches_the_workers_child(project, how):
    project.append("ditto.yaml", "drain_timeout: 0\n")
    worker, run = project.worker("x"), project.start(STEPS)
    _, command = at_work(project, worker)
    project.ditto("stop", "r") if how == "stop" else run.signal(signal.SIGTERM)
    assert run.wait().code == 130
    eventually(lambda: not is_alive(command))
    if how == "signal":
        assert (project.resume().output, project.lines("log")) == ("again", list("abbc"))


def test_stop_after_a_killed_runner_ends_only_that_runs_jobs(project):
    worker = project.worker("x", "--concurrency", 2)
    waits = "echo $$ >> $LOG; until test -e go; do sleep 0.05; done"
    workflow = f"tasks: [{{id: a, for_each: ITEMS, run: '{waits}', env: {{LOG: '{{{{ run.id }}}}'}}}}]"
    project.write("other.yaml", workflow.replace("ITEMS", "[1]"))
    other = project.spawn("run", "other.yaml", "--run-id", "other")
    eventually(lambda: project.lines("other"))
    run = project.start(workflow.replace("ITEMS", "[1, 2]"))  # the second item waits for a slot
    (command,) = eventually(lambda: project.lines("r"))
    run.signal(signal.SIGKILL)
    run.wait()
    assert project.ditto("stop", "r").code == 0
    assert not is_alive(command) and is_alive(project.lines("other")[0])
    project.write("go", "")
    assert (other.wait().code, len(project.lines("other"))) == (0, 1)
    assert not any(map(is_alive, project.lines("r"))) and "failed" not in worker.err


def test_a_job_sends_few_heartbeats_and_a_cancellation_does_not_wait_for_one(project, temporal):
    async def last_heartbeat():
        client = await Client.connect(temporal.address)
        (job,) = [each async for each in client.list_activities(f"TaskQueue = '{project.queue}'")]
        return (await client.get_activity_handle(job.activity_id).describe()).last_heartbeat_time

    project.worker("x")
    run = project.start("tasks: [{id: a, run: 'echo $$ > pid; exec sleep 60'}]")
    (command,) = eventually(lambda: project.lines("pid"))
    time.sleep(1.5)
    assert asyncio.run(last_heartbeat()) is None
    first = eventually(lambda: time.sleep(0.1) or asyncio.run(last_heartbeat()))
    project.ditto("stop", "r")
    assert run.wait().code == 130 and not is_alive(command)
    assert (asyncio.run(last_heartbeat()) - first).total_seconds() < HEARTBEAT_INTERVAL


@pytest.mark.parametrize(("signals", "output", "log"), [(1, "first", "abc"), (2, "again", "abbc")])
def test_a_worker_drains_and_at_a_second_signal_hands_its_work_back(project, signals, output, log):
    leaving, run = project.worker("x"), project.start(STEPS)
    at_work(project, leaving)
    project.worker("y")
    leaving.signal(signal.SIGTERM)
    eventually(lambda: "Signal again" in leaving.err)
    leaving.signal(signal.SIGTERM) if signals == 2 else project.write("go", "")
    assert (leaving.wait().code, run.wait().output, project.lines("log")) == (0, output, list(log))


def test_a_queue_with_no_worker_is_named_and_waited_for(project):
    run = project.start(f"tasks: [{{id: a, run: echo done, queue: {project.named('gpu')}}}]")
    eventually(lambda: f"no worker serves the queue '{project.named('gpu')}'" in run.err, 60)
    project.worker("x", "--queue", project.named("gpu"))
    assert run.wait().output == "done"


def test_patience_runs_out_and_leaves_nothing_queued(project):
    project.configure(patience=0)
    done = project.run("tasks: [{id: a, run: echo a >> log, retries: 3}]")
    assert done.failures == {"a": "NO_WORKER"} and "ditto worker --queue" in done.err
    project.configure()
    project.worker("x")
    assert (project.resume().code, project.lines("log")) == (0, ["a"])


def test_a_worker_keeps_to_its_concurrency(project):
    project.worker("x", "--concurrency", 1)
    done = project.run(
        "tasks: [{id: a, for_each: [0.5, 0.5], run: 'mkdir busy; sleep $S; rmdir busy', env: {S: '{{ item }}'}}]"
    )
    assert done.code == 0, done.err


def test_an_unknown_namespace_is_said_plainly(project):
    project.engine["temporal"]["namespace"] = "nowhere"
    project.configure()
    done = project.run("tasks: [{id: a, run: 'true'}]")
    assert done.code == 2 and "nowhere" in done.err
