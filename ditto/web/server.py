"""Serves the page on loopback until it is signalled."""

import errno
import os
import secrets
import signal
import socket
from collections.abc import Callable
from typing import Any

import hypercorn.trio
import trio

from ditto.errors import DittoError
from ditto.journal.store import Journal
from ditto.web.app import application
from ditto.workflow.project import Project


def serve(project: Project, port: int, announce: Callable[[str], None]) -> None:
    with Journal(project.state):  # reports an unreadable journal now, rather than on the page
        listener = _listen(port)
    token = secrets.token_urlsafe(24)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/"
    app: Any = application(project, token)  # starlette and hypercorn type an ASGI app differently
    config = hypercorn.Config.from_mapping(
        bind=[f"fd://{listener.detach()}"], loglevel="WARNING", graceful_timeout=0, include_server_header=False
    )

    async def until_signalled() -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:

            async def signalled() -> None:
                await anext(signals)

            announce(url)
            await hypercorn.trio.serve(app, config, shutdown_trigger=signalled, mode="asgi")

    trio.run(until_signalled)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0).lower()
        raise DittoError(f"cannot listen on port {port}: {cause}; choose another with --port") from None
