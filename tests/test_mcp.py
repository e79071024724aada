import base64
import json
import signal
import socket
import subprocess
import sys
import threading

import httpx2
import pytest
from support.project import REPOSITORY, eventually, is_alive
from support.servers import Response, Say, Server, calling, free_port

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


def test_data_beside_text_is_shown_unless_the_text_repeats_it(project, model):
    model.answer = calling(("stock", {}), ("sizes", {}))
    stock, sizes = json.loads(project.run(workflow(project, {"command": SERVER})).output)
    summary, data = stock.splitlines()
    assert (summary, json.loads(data), sizes) == ("Found 2 parts", {"parts": ["nut", "bolt"]}, "1\n2")


class Gateway(Server):
    """Stands before the SDK's server, as one that keeps sessions. `meddle` may answer a message in its place."""

    def __init__(self, port):
        super().__init__(self._pass_on)
        self.behind = f"http://127.0.0.1:{port}/mcp"
        self.meddle = lambda message, asked: None

    def sent(self, method):
        return [asked for asked in self.requests if asked.body and asked.json.get("method") == method]

    def end_session(self, asked):
        httpx2.delete(self.behind, headers={"mcp-session-id": asked.headers["mcp-session-id"]}, trust_env=False)

    def _pass_on(self, asked):
        if asked.method != "POST" or asked.json.get("method") == "server/discover":
            return Response(status=405)
        if response := self.meddle(asked.json, asked):
            return response
        reply = httpx2.post(self.behind, content=asked.body, headers=asked.headers, timeout=30, trust_env=False)
        kept = {name: reply.headers[name] for name in ("content-type", "mcp-session-id") if name in reply.headers}
        return Response(reply.content, reply.status_code, kept)


@pytest.fixture(scope="module")
def http_server(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("mcp")
    with subprocess.Popen([*SERVER, str(port)], cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:
            with socket.socket() as probe:
                eventually(lambda: probe.connect_ex(("127.0.0.1", port)) == 0)
            yield port
        finally:
            server.kill()


@pytest.fixture
def gateway(http_server):
    with Gateway(http_server) as gateway:
        yield gateway


def result(message, body):
    return Response({"jsonrpc": "2.0", "id": message["id"], "result": body})


def calls(message, tool):
    return message.get("method") == "tools/call" and message["params"]["name"] == tool


@pytest.mark.parametrize("refusal", [None, Response("Bad Request: No valid session ID provided", 400)])
def test_an_expired_session_is_renewed_once_for_all_the_calls_that_meet_it(project, model, gateway, refusal):
    def expire(message, asked):
        if calls(message, "add") and asked.headers["mcp-session-id"] == first_session():
            gateway.end_session(asked)
            return refusal
        return None

    def first_session():
        return gateway.sent("tools/list")[0].headers["mcp-session-id"]

    gateway.meddle = expire
    model.answer = calling(*(("add", {"a": each, "b": 1}) for each in range(3)))
    assert json.loads(project.run(workflow(project, {"url": gateway.url})).output) == ["1", "2", "3"]
    assert len(gateway.sent("initialize")) == 2


def test_a_server_that_forgets_every_session_fails_the_task(project, model, gateway):
    gateway.meddle = lambda message, asked: calls(message, "add") and Response(status=404)
    model.answer = calling(("add", {"a": 1, "b": 1}))
    done = project.run(workflow(project, {"url": gateway.url}))
    assert done.failures == {"a": "TOOL_FAILED"} and "forgets each new session" in done.err


@pytest.mark.parametrize(
    ("broken", "said"),
    [({"content": [], "structuredContent": {"result": "five"}}, "'five' is not of type"), ({"content": 5}, "content")],
)
def test_a_broken_result_fails_only_its_own_call(project, model, gateway, broken, said):
    other_began, told = threading.Event(), threading.Event()

    def meddle(message, asked):
        if calls(message, "sizes"):
            other_began.set()
            told.wait(20)
        elif calls(message, "add"):
            other_began.wait(20)
            return result(message, broken)
        return None

    def answer(asked):
        if asked.messages[-1]["role"] == "tool":
            told.set()
        return calling(("add", {"a": 2, "b": 3}) if asked.prompt == "add" else ("sizes", {}))(asked)

    gateway.meddle, model.answer = meddle, answer
    text = workflow(project, {"url": gateway.url}, task="for_each: [add, sizes]")
    (mistake,), (other,) = map(json.loads, project.run(text.replace("prompt: go", "prompt: '{{ item }}'")).output)
    assert mistake.startswith("Error: the tool ran, but") and said in mistake
    assert (other, len(gateway.sent("initialize"))) == ("1\n2", 1)


@pytest.mark.parametrize("last_cursor", [None, ""])
def test_an_empty_cursor_leads_to_the_next_page(project, model, gateway, last_cursor):
    def pages(message, asked):
        if message["method"] == "tools/list":
            name, cursor = ("second", last_cursor) if "cursor" in message.get("params", {}) else ("first", "")
            return result(message, {"tools": [{"name": name, "inputSchema": {"type": "object"}}], "nextCursor": cursor})
        return None

    gateway.meddle = pages
    project.run(workflow(project, {"url": gateway.url}))
    assert [tool["function"]["name"] for tool in model.requests[0].json["tools"]] == ["first", "second"]


def test_an_image_is_shown_to_the_model(project, model, gateway):
    model.answer = calling(("photo", {"size": 1_000_000}))
    done = project.run(workflow(project, {"url": gateway.url}))
    assert json.loads(done.output) == ["[file-1.png follows]\n[image not shown]"]
    (image,) = (part["image_url"]["url"] for part in model.requests[1].last if part["type"] == "image_url")
    assert image == "data:image/png;base64," + base64.b64encode(b"\x89PNG" + bytes(1_000_000)).decode()


def test_a_model_that_takes_only_text_goes_on_without_the_image(project, model, gateway):
    def answer(asked):
        if "image_url" in asked.body.decode():
            return Response({"error": {"message": "image input is not supported"}}, 400)
        return Say(calls=[("photo", {})]) if len(asked.messages) < 5 else asked.last

    model.answer = answer
    done = project.run(workflow(project, {"url": gateway.url}), "--record")
    assert (done.output, len(model.requests)) == ("The files from that call cannot be shown to you.", 4)
    assert (project.ditto("run", "w.yaml", "--replay", "--json").output, len(model.requests)) == (done.output, 4)


def test_a_rate_limit_is_waited_out(project, model, gateway):
    def limit(message, asked):
        return len(gateway.sent(message["method"])) == 1 and Response("slow down", 429)

    gateway.meddle = limit
    model.answer = calling(("add", {"a": 2, "b": 3}))
    assert project.run(workflow(project, {"url": gateway.url})).output == '["5"]'
    assert len(gateway.sent("tools/call")) == 2


@pytest.mark.parametrize("method", ["initialize", "tools/call"])
@pytest.mark.parametrize(
    ("refusal", "said"),
    [
        (Response("very-secret expired", 401), "HTTP 401: it wants a valid token; check the server's `headers`"),
        (Response("", 429, {"retry-after": 3600}), "HTTP 429: it is limiting requests"),
    ],
)
def test_a_refusal_says_what_it_is(project, model, gateway, method, refusal, said):
    project.write(".env", "TOKEN=very-secret")
    gateway.meddle = lambda message, asked: message["method"] == method and refusal
    model.answer = calling(("add", {"a": 2, "b": 3}))
    done = project.run(workflow(project, {"url": gateway.url, "headers": {"Authorization": "{{ secrets.TOKEN }}"}}))
    assert done.failures == {"a": "TOOL_FAILED"} and said in done.json["failures"][0]["message"]
    assert "very-secret" not in done.err and len(gateway.sent(method)) == 1
