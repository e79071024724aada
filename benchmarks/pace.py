"""A large run on a provider that fails for a while, or refuses half of all requests."""

import json
import random
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.harness import DITTO

ITEMS = 2000
OUTAGE = 60  # seconds
_MESSAGE = {"choices": [{"delta": {"content": "ok"}, "finish_reason": "stop"}]}
_REPLY = f"data: {json.dumps(_MESSAGE)}\n\ndata: [DONE]\n\n".encode()


@contextmanager
def provider(bench, status_for):
    """`status_for` is given the number of answers so far, and gives the next request's status."""
    statuses = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            statuses.append(status := status_for(statuses.count(200)))
            body = _REPLY if status == 200 else b"{}"
            self.send_response(status)
            self.send_header("content-type", "text/event-stream" if status == 200 else "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        lab = {"base_url": f"http://127.0.0.1:{server.server_port}/v1"}
        bench.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": lab}})
        try:
            yield statuses
        finally:
            server.shutdown()


def run_items(bench, status_for):
    """The seconds taken, and a note. Fails if any item does."""
    workflow = bench.write(
        "w.yaml", {"tasks": [{"id": "each", "for_each": list(range(ITEMS)), "prompt": "{{ item }}"}]}
    )
    with provider(bench, status_for) as statuses:
        measure, output = bench.capture(*DITTO, "run", workflow, "--json")
    assert json.loads(output)["output"] == ["ok"] * ITEMS == ["ok"] * statuses.count(200)
    return measure.seconds, f"none lost; {len(statuses) - ITEMS:,} requests failed; {measure.cpu:.1f} s of CPU"


def outage(bench):
    began = []

    def status_for(answers):
        if answers >= ITEMS // 2 and not began:
            began.append(time.monotonic())
        return 503 if began and time.monotonic() < began[0] + OUTAGE else 200

    seconds, note = run_items(bench, status_for)
    bench.report(f"{ITEMS:,} items with an outage of {OUTAGE} s in the middle", seconds, OUTAGE + 30, " s", note)


def half_refused(bench):
    dice = random.Random(1)
    seconds, note = run_items(bench, lambda answers: 429 if dice.random() < 0.5 else 200)
    bench.report(f"{ITEMS:,} items when half of all requests get a 429", seconds, 120, " s", note)


BENCHMARKS = [outage, half_refused]
