"""Performs effects on this machine."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from ditto.core.data import Json
from ditto.core.effects import Command, Effect, HttpRequest, ModelCall
from ditto.core.settings import Settings
from ditto.providers.local.launcher import LocalModels, OnProgress
from ditto.system.files import encode
from ditto.system.processes import Processes

if TYPE_CHECKING:  # httpx takes a while to import, and a workflow of commands never needs it
    from ditto.providers.client import Models
    from ditto.system.http import Http


class Executor:
    def __init__(self, settings: Settings, workdir: Path, workflow_folder: Path, on_progress: OnProgress) -> None:
        self._settings = settings
        self._workdir = workdir
        self._processes = Processes()
        hidden = settings.key_variables
        self._inherited = {name: value for name, value in settings.environment.items() if name not in hidden}
        self.local_models = LocalModels(self._processes, settings.variables, workflow_folder, on_progress)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        try:
            async with self.local_models.hosting():
                yield
        finally:
            self._processes.close()
            if "_http" in vars(self):
                with trio.CancelScope(shield=True):
                    await self._http.close()

    async def perform(self, effect: Effect, idempotency_key: str, on_fault: Callable[[str, Json], None]) -> Json:
        match effect:
            case ModelCall():
                return await self._models.call(effect, on_fault)
            case Command():
                return await self._command(effect, idempotency_key)
            case HttpRequest():
                from ditto.effects.requests import send

                headers = {"idempotency-key": idempotency_key, **effect.headers}
                return await send(self._http, replace(effect, headers=headers), self._settings.allowed_hosts)

    async def _command(self, command: Command, idempotency_key: str) -> Json:
        env = {**self._inherited, "PWD": str(self._workdir), "DITTO_IDEMPOTENCY_KEY": idempotency_key, **command.env}
        stdin = None if command.stdin is None else encode(command.stdin)
        exit_code, *printed = await self._processes.run(command.argv, cwd=self._workdir, env=env, stdin=stdin)
        stdout, stderr = (each.decode("utf-8", "surrogateescape") for each in printed)
        return {"stdout": stdout, "stderr": stderr, "exit_code": exit_code}

    @cached_property
    def _http(self) -> "Http":
        from ditto.system.http import Http

        return Http()

    @cached_property
    def _models(self) -> "Models":
        from ditto.providers.client import Models

        return Models(self._settings, self._http, self.local_models)
