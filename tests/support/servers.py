"""Loopback servers that keep a log of what they were asked."""

import json
import socket
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Asked:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def messages(self):
        return self.json["messages"]

    @property
    def prompt(self):
        return next(message["content"] for message in self.messages if message["role"] == "user")

    @property
    def last(self):
        return self.messages[-1]["content"]


@dataclass
class Response:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_after: int | None = None  # bytes of the body, after which the connection drops


DROP = object()  # closes the connection with no reply at all


class Server:
    """`answer` is called, on the request's own thread, with what was Asked."""

    def __init__(self, answer=lambda asked: Response({"ok": True}), port=0):
        self.answer = answer
        self.requests = []
        self.peak = 0
        self.closing = threading.Event()  # an answer that should hang waits for this
        self._open = 0
        self._lock = threading.Lock()
        self._server = _Quiet(("127.0.0.1", port), _Handler)
        self._server.owner = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def respond(self, asked):
        with self._lock:
            self.requests.append(asked)
            self._open += 1
            self.peak = max(self.peak, self._open)
        try:
            return self.answer(asked)
        finally:
            with self._lock:
                self._open -= 1

    def script(self, *answers):
        """Gives these in turn, and the last one from then on."""
        remaining = list(answers)
        self.answer = lambda asked: remaining.pop(0) if len(remaining) > 1 else remaining[0]


@dataclass
class Say:
    text: str = ""
    finish: str = "stop"
    calls: tuple = ()  # each a tool's name and its arguments
    tokens: tuple = (10, 5)


class Model(Server):
    """Speaks Chat Completions. An answer is text, data to be said as JSON, a Say, or a raw Response."""

    def __init__(self):
        super().__init__(lambda asked: f"re: {asked.last.splitlines()[-1]}")

    @property
    def prompts(self):
        return [asked.prompt for asked in self.requests]

    def respond(self, asked):
        answer = super().respond(asked)
        if answer is DROP or isinstance(answer, Response):
            return answer
        return streamed(
            answer if isinstance(answer, Say) else Say(answer if isinstance(answer, str) else json.dumps(answer))
        )


def streamed(say, **options):
    half = len(say.text) // 2
    deltas = [{"role": "assistant", "content": say.text[:half]}, {"content": say.text[half:]}]
    for index, (name, arguments) in enumerate(say.calls):
        function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
        deltas.append(
            {"tool_calls": [{"index": index, "id": f"call_{index}", "type": "function", "function": function}]}
        )
    finish = "tool_calls" if say.calls and say.finish == "stop" else say.finish
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    chunks.append({"choices": [], "usage": {"prompt_tokens": say.tokens[0], "completion_tokens": say.tokens[1]}})
    return events(*chunks, "[DONE]", **options)


def events(*chunks, **options):
    body = "".join(f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n" for each in chunks)
    return Response(body, headers={"content-type": "text/event-stream"}, **options)


class _Quiet(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """A client that is cancelled or killed hangs up, which is no news."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        size = int(self.headers.get("content-length", 0))
        body = self.rfile.read(size)
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = (
            DROP if len(body) < size else self.server.owner.respond(Asked(self.command, self.path, headers, body))
        )
        if response is DROP:
            self.close_connection = True
            return
        content, headers = response.body, response.headers
        if not isinstance(content, str | bytes):
            content, headers = json.dumps(content), {"content-type": "application/json"} | headers
        content = content.encode() if isinstance(content, str) else content
        self.send_response(response.status)
        for name, value in (headers | {"content-length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: response.cut_after])
        self.close_connection = response.cut_after is not None

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def log_message(self, *_):
        pass


def calling(*calls):
    """An answer for a Model: makes these tool calls, then says what they gave, as a JSON list."""

    def answer(asked):
        results = [message["content"] for message in asked.messages if message["role"] == "tool"]
        return json.dumps(results) if results else Say(calls=calls)

    return answer


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def working(*steps, say="done"):
    """An answer for a Model: after each new request from the user, makes the next step's tool calls, then answers."""

    def answer(asked):
        if asked.messages[-1]["role"] == "tool":
            return say
        return Say(calls=steps[min(sum(message["role"] == "user" for message in asked.messages), len(steps)) - 1])

    return answer


def write(path, content):
    return "write_file", {"path": path, "content": content}


def shell(script):
    return "shell", {"command": script}
