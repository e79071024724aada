"""Performs effects on this machine. The other executors derive from this one."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, assert_never, cast

import trio

from ditto.effects.actions import (
    Apply,
    Checks,
    Command,
    Effect,
    FileEdit,
    FileRead,
    FileWrite,
    FunctionCall,
    HttpRequest,
    McpCall,
    McpListing,
    ModelCall,
    Sandbox,
    UnsavedChanges,
)
from ditto.effects.results import CommandResult, EffectResult, HttpResult, ToolResult
from ditto.executors.budget import Budget
from ditto.executors.checks import run_checks
from ditto.executors.commands import Commands
from ditto.executors.context import EffectContext
from ditto.files import changes, disk
from ditto.files.workspace import Workspace
from ditto.frozen import frozen, replace
from ditto.processes.descriptors import Descriptors
from ditto.processes.spawning import Processes
from ditto.providers.local.launcher import LocalModels, OnProgress
from ditto.tools import files
from ditto.tools.mcp_specs import McpSpec
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Function

if TYPE_CHECKING:  # each takes a while to import, and many workflows never need it
    from ditto.executors.in_copies import CopyEffects
    from ditto.files.copies.folder import CopyFolder
    from ditto.network.client import HttpClient
    from ditto.providers.client import Models
    from ditto.tools.mcp import McpServers

_CLOSE_TIMEOUT = 5.0  # seconds for MCP servers to shut down


@frozen
class ExecutorSetup:
    settings: Settings
    workspace: Workspace
    workflow_folder: Path
    functions: Mapping[str, Function]
    mcp_specs: Mapping[str, McpSpec]
    budget: Budget
    on_progress: OnProgress
    on_secret: Callable[[str, str], None]  # is told the name and value of each token that must be masked


class Executor:
    def __init__(self, setup: ExecutorSetup) -> None:
        self.template_workspace = setup.workspace  # the files as templates may read them
        self.descriptors = Descriptors()
        self._setup = setup
        self._processes = Processes()
        self._commands = Commands(setup.settings, setup.workspace, self._processes)
        variables = setup.settings.variables
        self._local_models = LocalModels(self._processes, variables, setup.workflow_folder, setup.on_progress)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        try:
            async with self._local_models.hosting(), trio.open_nursery() as self._services:
                yield
                if "_mcp" in vars(self):  # a cached property, so only there if it was used
                    self._mcp.close()
                if "_in_copies" in vars(self):
                    self._in_copies.close_servers()
                self._services.cancel_scope.relative_deadline = _CLOSE_TIMEOUT
        finally:
            self._processes.close()
            if "http" in vars(self):
                with trio.CancelScope(shield=True):
                    await self.http.close()

    async def prepare_model(self, model: str) -> None:
        """Downloads and starts a model that ditto serves itself."""
        if model.startswith("local/"):
            await self._local_models.serve(model.removeprefix("local/"))

    def discard_working_copy(self, copy_id: str) -> None:
        if "_in_copies" in vars(self):
            self._services.start_soon(self._in_copies.discard, copy_id)

    async def perform(self, effect: Effect, context: EffectContext) -> EffectResult:
        """Raises `Waiting` if the result cannot be had now."""
        key = context.idempotency_key
        match effect:
            case ModelCall():
                async with self.descriptors:
                    return cast(EffectResult, await self.models.call(effect, context.on_fault))
            case Command():
                async with self.descriptors:
                    return await self._command(effect, key)
            case Checks():
                async with self.descriptors:
                    if effect.working_copy:
                        return await self._in_copies.checks(effect, effect.working_copy, key)
                    return await run_checks(effect, self._commands, key)
            case HttpRequest():
                async with self.descriptors:
                    return await self._request(effect, key)
            case FileRead():
                return await self._read(effect)
            case FileEdit():
                return await self._in_copies.edit(effect)
            case UnsavedChanges():
                return await self._in_copies.unsaved_changes(effect.working_copy)
            case Apply():
                return await self._apply(effect, key)
            case FileWrite():
                path = self._setup.workspace.locate(effect.name, writing=True)
                await trio.to_thread.run_sync(disk.replace, path, effect.content)
                return {}
            case FunctionCall():
                return ToolResult(text=await self._setup.functions[effect.name].call(effect.arguments))
            case McpListing():
                if effect.working_copy and self._is_local_server(effect.server):
                    return await self._in_copies.list_tools(effect, effect.working_copy)
                return await self._mcp.list_tools(effect.server)
            case McpCall():
                async with self.descriptors:
                    if effect.working_copy and self._is_local_server(effect.server):
                        return await self._in_copies.call_tool(effect, effect.working_copy)
                    return await self._mcp.call(effect.server, effect.tool, effect.arguments, effect.answers)
            case _:
                assert_never(effect)

    async def _command(self, command: Command, idempotency_key: str) -> CommandResult:
        if command.is_agent:
            self._setup.budget.admit_call()
        if not command.working_copy:
            return await self._commands.run(command, idempotency_key)
        done = await self._in_copies.command(command, command.working_copy, idempotency_key)
        if command.is_agent:
            done["usage"] = {"unpriced_calls": 1}
        return done

    async def _request(self, request: HttpRequest, idempotency_key: str) -> HttpResult:
        from ditto.network.redirects import send

        headers = {"idempotency-key": idempotency_key, **request.headers}
        return await send(self.http, replace(request, headers=headers), self._setup.settings.allowed_hosts)

    async def _read(self, read: FileRead) -> ToolResult:
        if read.working_copy:
            return await self._in_copies.read(read, read.working_copy)
        workspace = self._setup.workspace.at(read.folder)
        return await trio.to_thread.run_sync(files.look, workspace, read.tool, read.arguments, abandon_on_cancel=True)

    async def _apply(self, apply: Apply, idempotency_key: str) -> EffectResult:
        root, remove_at_end = self._setup.workspace.root, self._processes.file_remover()
        await trio.to_thread.run_sync(changes.apply, root, apply.changes, idempotency_key, remove_at_end)
        return {
            "written": {name: _content_hash(each["after"]) or "" for name, each in apply.changes.items()},
            "replaced": {name: _content_hash(each["before"]) for name, each in apply.changes.items()},
        }

    @cached_property
    def http(self) -> "HttpClient":
        from ditto.network.client import HttpClient

        return HttpClient(self._setup.settings.variables, lambda: self.descriptors.capacity)

    @cached_property
    def models(self) -> "Models":
        from ditto.providers.client import Models

        setup = self._setup
        return Models(
            setup.settings,
            self.http,
            self._local_models,
            setup.budget.admit_call,
            processes=self._processes,
            on_secret=setup.on_secret,
            notify=lambda notice: setup.on_progress(notice, 0, 0),
        )

    @cached_property
    def _in_copies(self) -> "CopyEffects":
        from ditto.executors.in_copies import CopyEffects
        from ditto.executors.working_copies import WorkingCopies

        workspace = self._setup.workspace
        copies = WorkingCopies(workspace, self._processes, self._setup.settings.sandbox)
        return CopyEffects(copies, workspace, self._commands, self._new_servers)

    @cached_property
    def _mcp(self) -> "McpServers":
        return self._new_servers(None, None)

    def _new_servers(self, sandbox: Sandbox | None, copy: "CopyFolder | None") -> "McpServers":
        from ditto.tools.mcp import McpServers

        start = partial(self._commands.serving, sandbox=sandbox, copy=copy)
        return McpServers(self._setup.mcp_specs, self._services, start)

    def _is_local_server(self, name: str) -> bool:
        return "command" in self._setup.mcp_specs[name]


def _content_hash(fingerprint: str | None) -> str | None:
    """Strips the mark that a fingerprint has if the file is executable."""
    return None if fingerprint is None else fingerprint.removesuffix("+x")
