"""Starts one server process for each local model, and ends it with the run."""

import importlib.util
import json
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeAlias

import trio

from ditto.errors import Code, Failure
from ditto.processes.spawning import Processes

OnProgress: TypeAlias = Callable[[str, int, int], None]  # what is being done, how much of it, and out of how much


class LocalModels:
    def __init__(self, processes: Processes, env: Mapping[str, str], folder: Path, on_progress: OnProgress) -> None:
        """A model that is a path is relative to `folder`."""
        self._processes = processes
        self._env = env
        self._folder = folder
        self._on_progress = on_progress
        self._servers: dict[str, tuple[str, str] | Failure] = {}
        self._starting = trio.Lock()
        self._nursery: trio.Nursery | None = None

    @asynccontextmanager
    async def hosting(self) -> AsyncIterator[None]:
        async with trio.open_nursery() as self._nursery:
            yield
            self._nursery.cancel_scope.cancel()

    async def serve(self, model: str) -> tuple[str, str]:
        """The address and key of the model's server."""
        async with self._starting:
            if model not in self._servers:
                assert self._nursery
                self._servers[model] = await self._nursery.start(self._host, model)
        server = self._servers[model]
        if isinstance(server, Failure):
            raise Failure(Code.MODEL_FAILED, f"local/{model}: {server.message}", final=True)
        return server

    async def _host(self, model: str, task_status: trio.TaskStatus[tuple[str, str] | Failure]) -> None:
        if not importlib.util.find_spec("xllamacpp"):
            task_status.started(
                _failure("local models need the `local` extra; in ditto's source, run pip install '.[local]'")
            )
            return
        argv = [sys.executable, "-P", "-m", "ditto.providers.local.server", model]
        async with self._processes.spawn(argv, cwd=self._folder, env=self._env, piped_stdin=True) as process:
            assert process.stdout
            pending, answer = b"", None
            async for chunk in process.stdout:
                *lines, pending = (pending + chunk).split(b"\n")
                for news in map(json.loads, lines):
                    if "doing" in news:
                        self._on_progress(news["doing"], news["done"], news["total"])
                    else:
                        answer = (news["address"], news["key"]) if "address" in news else _failure(news["error"])
                        task_status.started(answer)
            if not answer:
                task_status.started(_failure(f"the server exited with status {await process.wait()}"))


def _failure(message: str) -> Failure:
    return Failure(Code.MODEL_FAILED, message)
