"""Starts one server process for each local model, and ends it with the run."""

import importlib.util
import json
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple, TypeAlias

import trio

from ditto.errors import Code, Failure
from ditto.processes.spawning import Launch, Processes
from ditto.providers.local.messages import ServerMessage
from ditto.words import needs_extra

OnProgress: TypeAlias = Callable[[str, int, int], None]  # the activity, the amount done, and the total


class Endpoint(NamedTuple):
    address: str
    key: str


class LocalModels:
    def __init__(self, processes: Processes, env: Mapping[str, str], folder: Path, on_progress: OnProgress) -> None:
        """A model that is a path is relative to `folder`."""
        self._processes = processes
        self._env = env
        self._folder = folder
        self._on_progress = on_progress
        self._servers: dict[str, Endpoint | Failure] = {}
        self._starting = trio.Lock()
        self._nursery: trio.Nursery | None = None

    @asynccontextmanager
    async def hosting(self) -> AsyncIterator[None]:
        async with trio.open_nursery() as self._nursery:
            yield
            self._nursery.cancel_scope.cancel()

    async def serve(self, model: str) -> Endpoint:
        """Starts the model's server on first use. A failure to start is remembered, and raised each time."""
        async with self._starting:
            if model not in self._servers:
                assert self._nursery
                self._servers[model] = await self._nursery.start(self._host, model)
        server = self._servers[model]
        if isinstance(server, Failure):
            raise Failure(Code.MODEL_FAILED, f"local/{model}: {server.message}", final=True)
        return server

    async def _host(self, model: str, task_status: trio.TaskStatus[Endpoint | Failure]) -> None:
        if not importlib.util.find_spec("xllamacpp"):
            task_status.started(_failure(needs_extra("a local model", "local")))
            return
        argv = [sys.executable, "-P", "-m", "ditto.providers.local.server", model]
        async with self._processes.spawn(Launch(argv, self._folder, self._env), piped_stdin=True) as process:
            assert process.stdout
            pending, has_reported = b"", False
            async for chunk in process.stdout:
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    message: ServerMessage = json.loads(line)
                    if message["type"] == "progress":
                        self._on_progress(message["activity"], message["done"], message["total"])
                        continue
                    has_reported = True
                    if message["type"] == "ready":
                        task_status.started(Endpoint(message["address"], message["key"]))
                    else:
                        task_status.started(_failure(message["error"]))
            if not has_reported:
                task_status.started(_failure(f"the server exited with status {await process.wait()}"))


def _failure(message: str) -> Failure:
    return Failure(Code.MODEL_FAILED, message)
