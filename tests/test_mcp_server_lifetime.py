"""`ditto mcp`: progress, cancellation, the end of the server, and what it writes to stdout."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
import trio
from support.mcp_host import DITTO_MCP, call, connected, in_trio, refusal, until
from support.project import eventually, is_alive

SLOW = """
tasks:
  - id: setup
    run: echo setup >> log
    cleanup: {run: echo cleanup >> log}
  - id: slow
    dependencies: [setup]
    run: echo $PPID > runner; until [ -e go ]; do sleep 0.05; done; echo slow >> log
  - id: last
    dependencies: [slow]
    run: echo last >> log; echo done
"""


def runner_of(project):
    return int(eventually(lambda: project.lines("runner"), 30)[0])


def only_run(project):
    (run,) = project.ditto("list", "--json").json
    return run


@in_trio
async def test_progress_then_cancellation_then_resume(project):
    project.write("w.yaml", SLOW)
    project.write("ditto.yaml", "drain_timeout: 0.2s")
    updates = []

    async def on_progress(number, total, message):
        updates.append((number, message))

    async with connected(project, "w.yaml") as client:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: client.call_tool("w", {}, progress_callback=on_progress))
            await until(lambda: updates and updates[-1][1].endswith("started slow") and project.lines("runner"))
            (run,) = (await call(client, "ditto_list_runs"))["runs"]
            assert (await call(client, "ditto_show_run", run_id=run["run_id"]))["status"] == "running"
            assert "already" in await refusal(client, "ditto_resume_run", run_id=run["run_id"])
            nursery.cancel_scope.cancel()
        assert [number for number, _ in updates] == list(range(1, len(updates) + 1))
        assert all(run["run_id"] in message for _, message in updates)
        await until(lambda: not is_alive(runner_of(project)))
        assert project.lines("log") == ["setup", "cleanup"]
        assert (await call(client, "ditto_show_run", run_id=run["run_id"]))["status"] == "interrupted"
        project.write("go", "")
        assert (await call(client, "ditto_resume_run", run_id=run["run_id"]))["output"] == "done"
    assert project.lines("log")[2:] == ["setup", "slow", "last", "cleanup"]


@in_trio
async def test_a_killed_run_is_an_error_and_a_paused_one_is_left_to_the_person(project):
    project.write("w.yaml", SLOW)

    async def once_it_runs(act):
        await until(lambda: project.lines("runner"))
        act()

    def pause():
        assert project.ditto("pause", "last").code == 0
        eventually(lambda: "pause" in project.lines("../server.log"))
        project.write("go", "")

    async with connected(project, "w.yaml") as client, trio.open_nursery() as nursery:
        nursery.start_soon(once_it_runs, lambda: os.kill(runner_of(project), signal.SIGKILL))
        assert "ended unexpectedly" in await refusal(client, "w")
        (run,) = (await call(client, "ditto_list_runs"))["runs"]
        (project / "runner").unlink()
        nursery.start_soon(once_it_runs, pause)
        assert (await call(client, "ditto_resume_run", run_id=run["run_id"]))["status"] == "paused"
        assert "only a person can resume" in await refusal(client, "ditto_resume_run", run_id=run["run_id"])


@contextmanager
def calling_by_hand(project, *options):
    """A server that has been sent a call to `w` by a host that uses the older handshake."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "w", "_meta": {"progressToken": "p"}}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [*DITTO_MCP, "w.yaml", *options]
    with subprocess.Popen(command, cwd=project.folder, env=project.env, text=True, **pipes) as server:
        try:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            yield server
        finally:
            server.kill()


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGKILL], ids=["stdin closes", "SIGTERM", "SIGKILL"])
def test_a_run_ends_in_good_order_when_the_server_does(project, ending):
    project.write("w.yaml", SLOW)
    project.write("ditto.yaml", "drain_timeout: 0.2s")
    with calling_by_hand(project) as server:
        runner = runner_of(project)
        if ending:
            server.stderr.close()
            server.send_signal(ending)
        else:
            server.stdin.close()
        assert server.wait(60) == -(ending or 0)
        assert ending or not is_alive(runner)
        eventually(lambda: not is_alive(runner))
    assert project.lines("log") == ["setup", "cleanup"]
    assert only_run(project)["status"] == "interrupted"


def test_only_the_protocol_reaches_stdout(project):
    project.env["GITHUB_ACTIONS"] = "true"
    project.write(
        "w.yaml",
        """
        tasks: [{id: a, run: "cat; echo noise; echo noise >&2", cleanup: {run: echo noise}}]
        deliver: {run: "cat; echo noise > /dev/stdout"}
        """,
    )
    with calling_by_hand(project, "--log-level", "debug") as server:
        messages = []
        while not messages or messages[-1].get("id") != 2:
            messages.append(json.loads(server.stdout.readline()))
        rest, log = server.communicate()
    assert rest == "" and all(each["jsonrpc"] == "2.0" for each in messages)
    assert messages[-1]["result"]["structuredContent"] == {"status": "completed", "output": "noise"}
    assert "delivered" in log


@in_trio
async def test_an_agent_that_resumes_a_running_run_is_pointed_to_a_tool(project):
    project.write("w.yaml", SLOW)
    async with connected(project, "w.yaml") as client, trio.open_nursery() as nursery:
        nursery.start_soon(call, client, "w")
        await until(lambda: project.lines("runner"))
        (run,) = (await call(client, "ditto_list_runs"))["runs"]
        assert "call ditto_show_run" in await refusal(client, "ditto_resume_run", run_id=run["run_id"])
        project.write("go", "")
