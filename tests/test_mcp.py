import json
import signal
import socket
import subprocess
import sys

import pytest
from support.project import REPOSITORY, eventually, is_alive
from support.servers import calling, free_port

SERVER = [sys.executable, str(REPOSITORY / "tests/support/mcp_server.py")]


def workflow(project, server, tools="['mcp:lab']", task=""):
    project.append("ditto.yaml", f"mcp_servers: {json.dumps({'lab': server})}")
    return f"agents: {{x: {{tools: {tools}}}}}\ntasks: [{{id: a, agent: x, prompt: go, {task}}}]"


def test_over_stdio(project, model):
    project.write(".env", "TOKEN=very-secret\nOTHER=not-exported")
    model.answer = calling(
        ("add", {"a": 2, "b": 3}), ("add", {"a": "x"}), *(("lab_read_file", {"name": name}) for name in ("T", "OTHER"))
    )
    server = {"command": SERVER, "env": {"T": "is {{ secrets.TOKEN }}"}}
    done = project.run(workflow(project, server, "[read_file, 'mcp:lab']", "for_each: [1, 2]"))
    for total, mistake, token, other in map(json.loads, done.output):
        assert (total, mistake[:6], token, other) == ("5", "Error:", "is ***", "unset")
    (pid,) = project.lines("mcp-pids")
    assert not is_alive(pid)


def test_over_http_with_one_tool_chosen(project, model):
    port = free_port()
    with (
        subprocess.Popen([*SERVER, str(port)], cwd=project.folder, stderr=subprocess.DEVNULL) as server,
        socket.socket() as probe,
    ):
        try:
            eventually(lambda: probe.connect_ex(("127.0.0.1", port)) == 0)
            model.answer = calling(("add", {"a": 2, "b": 3}))
            assert (
                project.run(workflow(project, {"url": f"http://127.0.0.1:{port}/mcp"}, "['mcp:lab/add']")).output
                == '["5"]'
            )
        finally:
            server.kill()
    assert [tool["function"]["name"] for tool in model.requests[0].json["tools"]] == ["add"]
    gone = project.resume("--from", "a")
    assert gone.failures == {"a": "TOOL_FAILED"} and "MCP server lab" in gone.err


def test_a_server_that_dies_fails_the_attempt_and_is_started_again(project, model):
    model.answer = calling(("die", {}))
    done = project.run(workflow(project, {"command": SERVER}, task="retries: 1"))
    assert done.output == '["survived"]'
    assert "TOOL_FAILED" in done.err and "out of memory" in done.err


@pytest.mark.parametrize(
    ("command", "said"), [(["no-such-server"], "no-such-server"), (["bash", "-c", "echo bad token >&2"], "bad token")]
)
def test_a_server_that_cannot_start(project, model, command, said):
    done = project.run(workflow(project, {"command": command}))
    assert (done.failures, model.requests) == ({"a": "TOOL_FAILED"}, [])
    assert said in done.json["failures"][0]["message"]


def test_a_server_does_not_outlive_a_killed_runner(project, model):
    running = project.start(workflow(project, {"command": ["bash", "-c", "echo $$ > pid; exec sleep 60"]}))
    (pid,) = eventually(lambda: project.lines("pid"))
    running.signal(signal.SIGKILL)
    eventually(lambda: not is_alive(pid))
