"""The process that serves one local model. It reports in JSON lines, and exits when its stdin closes."""

import json
import os
import secrets
import sys
from pathlib import Path
from typing import Any, TextIO

from ditto.providers.local import weights

CONTEXT = 8192  # tokens, for each request
SLOTS = 2


def serve(model: str, news: TextIO) -> Any:
    import xllamacpp

    def tell(**fields: object) -> None:
        print(json.dumps(fields), file=news, flush=True)

    try:
        path = weights.find(model, lambda doing, done, total: tell(doing=doing, done=done, total=total))
        params = _parameters(xllamacpp.CommonParams(), path)
        server = xllamacpp.Server(params)
    except Exception as error:  # the runner has only this line to go by
        tell(error=str(error) or type(error).__name__)
        return None
    tell(address=f"{server.listening_address}/v1", key=params.api_keys[0])
    return server


def _parameters(params: Any, path: Path) -> Any:
    params.model.path = str(path)
    params.hostnames, params.port, params.ui = ["127.0.0.1"], 0, False
    params.api_keys = [secrets.token_urlsafe()]  # other users of this machine can reach the port too
    params.n_ctx, params.n_parallel = CONTEXT * SLOTS, SLOTS
    params.warmup = False
    return params


def main() -> None:
    news = os.fdopen(os.dup(1), "w")
    for noisy in (1, 2):  # llama.cpp writes to both
        os.dup2(os.open(os.devnull, os.O_WRONLY), noisy)
    if serving := serve(sys.argv[1], news):
        sys.stdin.read()
    os._exit(0 if serving else 1)


if __name__ == "__main__":
    main()
