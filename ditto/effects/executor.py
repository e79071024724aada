"""Performs effects on this machine."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import trio

from ditto.core.data import Json
from ditto.core.effects import Command, Effect, FileLook, FunctionCall, HttpRequest, McpCall, McpListing, ModelCall
from ditto.core.settings import Settings
from ditto.core.workflow import Workflow
from ditto.effects.budget import Budget
from ditto.providers.local.launcher import LocalModels, OnProgress
from ditto.system.files import encode
from ditto.system.processes import Processes
from ditto.system.workspace import Workspace
from ditto.tools import files as file_tools

if TYPE_CHECKING:  # httpx takes a while to import, and a workflow of commands never needs it
    from ditto.providers.client import Models
    from ditto.system.http import Http
    from ditto.tools.mcp import McpServers

_TO_CLOSE = 5.0  # seconds for servers to take their leave


class Executor:
    def __init__(
        self,
        workflow: Workflow,
        settings: Settings,
        workspace: Workspace,
        mcp_specs: Mapping[str, Json],
        budget: Budget,
        on_progress: OnProgress,
    ) -> None:
        self._budget = budget
        self._functions = workflow.functions
        self._settings = settings
        self._workspace = workspace
        self._mcp_specs = mcp_specs
        self._processes = Processes()
        hidden = settings.key_variables
        self._inherited = {name: value for name, value in settings.environment.items() if name not in hidden}
        self.local_models = LocalModels(self._processes, settings.variables, workflow.path.parent, on_progress)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        try:
            async with self.local_models.hosting(), trio.open_nursery() as self._services:
                yield
                if "_mcp" in vars(self):
                    self._mcp.close()
                self._services.cancel_scope.relative_deadline = _TO_CLOSE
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
            case FileLook():
                look = partial(file_tools.look, self._workspace.at(effect.folder), effect.tool, effect.arguments)
                return await trio.to_thread.run_sync(look, abandon_on_cancel=True)
            case FunctionCall():
                return {"text": await self._functions[effect.name].call(effect.arguments)}
            case McpListing():
                return await self._mcp.list_tools(effect.server)
            case McpCall():
                return await self._mcp.call(effect.server, effect.tool, effect.arguments)

    async def _command(self, command: Command, idempotency_key: str) -> Json:
        folder = self._workspace.at(command.folder).base
        env = {
            **self._inherited,
            "PWD": str(folder),
            "DITTO_IDEMPOTENCY_KEY": idempotency_key,
            **command.env,
        }
        stdin = None if command.stdin is None else encode(command.stdin)
        exit_code, *printed = await self._processes.run(command.argv, cwd=folder, env=env, stdin=stdin)
        stdout, stderr = (each.decode("utf-8", "surrogateescape") for each in printed)
        return {"stdout": stdout, "stderr": stderr, "exit_code": exit_code}

    @cached_property
    def _http(self) -> "Http":
        from ditto.system.http import Http

        return Http(self._settings.variables)

    @cached_property
    def _models(self) -> "Models":
        from ditto.providers.client import Models

        return Models(self._settings, self._http, self.local_models, self._budget.admit_call)

    @cached_property
    def _mcp(self) -> "McpServers":
        from ditto.tools.mcp import McpServers

        return McpServers(
            self._mcp_specs, self._services, self._workspace.root, self._inherited | self._processes.marker()
        )
