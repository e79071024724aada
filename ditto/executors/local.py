"""Performs effects on this machine."""

import os
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from ditto.data import Json
from ditto.effects.actions import (
    Apply,
    Checks,
    Command,
    Effect,
    FileEdit,
    FileRead,
    FunctionCall,
    HttpRequest,
    McpCall,
    McpListing,
    ModelCall,
)
from ditto.executors.budget import Budget
from ditto.executors.commands import Commands
from ditto.executors.working_copies import WorkingCopies
from ditto.files import changes
from ditto.files.workspace import Workspace
from ditto.frozen import frozen
from ditto.processes.descriptors import Descriptors
from ditto.processes.spawning import Processes
from ditto.providers.local.launcher import LocalModels, OnProgress
from ditto.state.task import TaskState
from ditto.tools import editing, files
from ditto.words import duration
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Function

if TYPE_CHECKING:  # each takes a while to import, and many workflows never need it
    from ditto.network.client import HttpClient
    from ditto.providers.client import Models
    from ditto.tools.mcp import McpServers

_TO_CLOSE = 5.0  # seconds for servers to take their leave


@frozen
class Origin:
    """Whose effect it is, which matters only where there are workers to choose from."""

    record: TaskState
    queue: str | None
    recoverable: bool


class Executor:
    def __init__(
        self,
        functions: Mapping[str, Function],
        workflow_folder: Path,
        settings: Settings,
        workspace: Workspace,
        mcp_specs: Mapping[str, Json],
        budget: Budget,
        on_progress: OnProgress,
    ) -> None:
        self._functions = functions
        self._settings = settings
        self._workspace = workspace
        self._mcp_specs = mcp_specs
        self._budget = budget
        self.descriptors = Descriptors()
        self._processes = Processes()
        self._commands = Commands(settings, workspace, self._processes)
        self._drafts = WorkingCopies(workspace, self._processes)
        self.local_models = LocalModels(self._processes, settings.variables, workflow_folder, on_progress)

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

    def discard(self, draft_id: str) -> None:
        self._services.start_soon(self._drafts.discard, draft_id)

    async def perform(
        self, effect: Effect, idempotency_key: str, on_fault: Callable[[str, Json], None], origin: Origin | None = None
    ) -> Json:
        match effect:
            case ModelCall():
                async with self.descriptors:
                    return await self.models.call(effect, on_fault)
            case Command():
                async with self.descriptors:
                    return await self._command(effect, idempotency_key)
            case Checks():
                async with self.descriptors:
                    return await self._checks(effect, idempotency_key)
            case HttpRequest():
                from ditto.network.redirects import send

                headers = {"idempotency-key": idempotency_key, **effect.headers}
                async with self.descriptors:
                    return await send(self._http, replace(effect, headers=headers), self._settings.allowed_hosts)
            case FileRead():
                return await self._look(effect)
            case FileEdit():
                async with self._drafts.opened(effect.draft) as copy:
                    view = self._drafts.view_of(copy, effect.folder)
                    said = await trio.to_thread.run_sync(editing.edit, view, effect.draft.scope, effect.arguments)
                    return {"text": said, "changes": await trio.to_thread.run_sync(copy.new_changes)}
            case Apply():
                root, remove_at_end = self._workspace.root, self._processes.file_remover()
                await trio.to_thread.run_sync(changes.apply, root, effect.changes, idempotency_key, remove_at_end)
                return {
                    "written": {name: (each["after"] or "").removesuffix("+x") for name, each in effect.changes.items()}
                }
            case FunctionCall():
                return {"text": await self._functions[effect.name].call(effect.arguments)}
            case McpListing():
                return await self._mcp.list_tools(effect.server)
            case McpCall():
                async with self.descriptors:
                    return await self._mcp.call(effect.server, effect.tool, effect.arguments)

    async def _command(self, command: Command, idempotency_key: str) -> Json:
        if command.is_agent:
            self._budget.admit_call()
        if not command.draft:
            return await self._commands.run(command, idempotency_key)
        async with self._drafts.opened(command.draft) as copy:
            done = await self._commands.run(command, idempotency_key, copy)
            done["changes"] = await trio.to_thread.run_sync(copy.new_changes)
        return done | ({"usage": {"unpriced_calls": 1}} if command.is_agent else {})

    async def _checks(self, checks: Checks, idempotency_key: str) -> Json:
        results = []
        async with self._drafts.opened(checks.draft) if checks.draft else nullcontext() as copy:
            for command, accepted, timeout in checks.steps:
                began = time.monotonic()
                done: Json = {"stdout": "", "stderr": f"timed out after {duration(timeout)}", "exit_code": None}
                with trio.move_on_after(timeout):
                    done = await self._commands.run(command, idempotency_key, copy)
                results.append(done | {"seconds": round(time.monotonic() - began, 3)})
                if done["exit_code"] not in accepted:
                    break
            if copy:
                copy.holds = None  # what checks write is thrown away
        return {"results": results}

    async def _look(self, look: FileRead) -> Json:
        async with self._drafts.opened(look.draft) if look.draft else nullcontext() as copy:
            view = self._drafts.view_of(copy, look.folder) if copy else self._workspace.at(look.folder)
            seen = await trio.to_thread.run_sync(
                partial(files.look, view, look.tool, look.arguments), abandon_on_cancel=True
            )
        own = look.draft.changes if look.draft else ()  # what the task wrote itself is no source
        return seen | {
            "reads": {name: known for name, known in seen.get("reads", {}).items() if os.path.normpath(name) not in own}
        }

    @cached_property
    def _http(self) -> "HttpClient":
        from ditto.network.client import HttpClient

        return HttpClient(self._settings.variables, lambda: self.descriptors.capacity)

    @cached_property
    def models(self) -> "Models":
        from ditto.providers.client import Models

        return Models(self._settings, self._http, self.local_models, self._budget.admit_call)

    @cached_property
    def _mcp(self) -> "McpServers":
        from ditto.tools.mcp import McpServers

        return McpServers(
            self._mcp_specs, self._services, self._processes, self._workspace.root, self._commands.inherited
        )
