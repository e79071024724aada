"""The process that serves one local model. It reports in JSON lines, and exits when its stdin closes."""

import json
import os
import secrets
import sys
from pathlib import Path
from typing import Any, TextIO

from ditto.providers.local import weights
from ditto.providers.local.messages import ServerMessage

CONTEXT = 8192  # tokens, for each request
SLOTS = 2


def serve(model: str, to_runner: TextIO) -> object:
    """Returns the server, which runs for as long as it is referenced, or None if it could not start."""
    import xllamacpp

    def report(message: ServerMessage) -> None:
        print(json.dumps(message), file=to_runner, flush=True)

    def on_progress(activity: str, done: int, total: int) -> None:
        report({"type": "progress", "activity": activity, "done": done, "total": total})

    try:
        path = weights.find(model, on_progress)
        params = _parameters(xllamacpp.CommonParams(), path)
        server = xllamacpp.Server(params)
    except Exception as error:  # stderr is discarded, so every error must be reported here
        report({"type": "failed", "error": str(error) or type(error).__name__})
        return None
    report({"type": "ready", "address": f"{server.listening_address}/v1", "key": params.api_keys[0]})
    return server


def _parameters(params: Any, path: Path) -> Any:
    params.model.path = str(path)
    params.hostnames, params.port, params.ui = ["127.0.0.1"], 0, False
    params.api_keys = [secrets.token_urlsafe()]  # other users of this machine can reach the port too
    params.n_ctx, params.n_parallel = CONTEXT * SLOTS, SLOTS
    params.warmup = False
    return params


def main() -> None:
    to_runner = os.fdopen(os.dup(1), "w")
    for descriptor in (1, 2):  # llama.cpp logs to both stdout and stderr
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    if server := serve(sys.argv[1], to_runner):
        sys.stdin.read()
    os._exit(0 if server else 1)


if __name__ == "__main__":
    main()
