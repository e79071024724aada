"""A model server whose answers are as long as the prompt asks.

"deltas 500" streams that many pieces, "bytes 500" streams that much text, and "turns 50" calls `read_file` on
note.txt until that many turns have passed. Any GET is answered with as many NUL bytes as its path says.
"""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_PIECE = 100_000


def _event(delta, finish_reason=None):
    return f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta, 'finish_reason': finish_reason}]})}\n\n"


def _events(request):
    what, size = re.search(r"(deltas|bytes|turns) (\d+)", request).groups()
    if what == "deltas":
        return _event({"content": "word "}) * int(size)
    if what == "bytes":
        return _event({"content": "word " * (_PIECE // 5)}) * (int(size) // _PIECE)
    if (turn := request.count('"tool_call_id"')) >= int(size):
        return _event({"content": "done"})
    function = {"name": "read_file", "arguments": '{"path": "note.txt"}'}
    return _event({"tool_calls": [{"index": 0, "id": f"call_{turn}", "function": function}]})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send("application/octet-stream", bytes(int(self.path.rpartition("/")[2])))

    def do_POST(self):
        request = self.rfile.read(int(self.headers["content-length"])).decode()
        self._send("text/event-stream", (_events(request) + _event({}, "stop") + "data: [DONE]\n\n").encode())

    def _send(self, content_type, body):
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):  # ditto hangs up on a reply that is too large
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def serving(bench):
    """Makes this server the project's model, and yields its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        bench.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": {"base_url": f"{url}/v1"}}})
        try:
            yield url
        finally:
            server.shutdown()
