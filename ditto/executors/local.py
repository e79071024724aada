"""Performs effects on this machine. The other executors derive from this one."""

import os
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext
from functools import cached_property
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
)
from ditto.effects.results import CheckOutput, ChecksResult, CommandResult, EffectResult, HttpResult, ToolResult
from ditto.executors.budget import Budget
from ditto.executors.commands import Commands
from ditto.executors.context import EffectContext
from ditto.executors.working_copies import WorkingCopies
from ditto.files import changes, disk
from ditto.files.workspace import Workspace
from ditto.frozen import frozen, replace
from ditto.processes.descriptors import Descriptors
from ditto.processes.spawning import Processes
from ditto.providers.local.launcher import LocalModels, OnProgress
from ditto.tools import editing, files
from ditto.tools.mcp_specs import McpSpec
from ditto.words import duration
from ditto.workflow.settings import Settings
from ditto.workflow.tools import Function

if TYPE_CHECKING:  # each takes a while to import, and many workflows never need it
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


class Executor:
    def __init__(self, setup: ExecutorSetup) -> None:
        self.template_workspace = setup.workspace  # the files as templates may read them
        self.descriptors = Descriptors()
        self._setup = setup
        self._processes = Processes()
        self._commands = Commands(setup.settings, setup.workspace, self._processes)
        self._copies = WorkingCopies(setup.workspace, self._processes)
        variables = setup.settings.variables
        self._local_models = LocalModels(self._processes, variables, setup.workflow_folder, setup.on_progress)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        try:
            async with self._local_models.hosting(), trio.open_nursery() as self._services:
                yield
                if "_mcp" in vars(self):  # a cached property, so only there if it was used
                    self._mcp.close()
                self._services.cancel_scope.relative_deadline = _CLOSE_TIMEOUT
        finally:
            self._processes.close()
            if "_http" in vars(self):
                with trio.CancelScope(shield=True):
                    await self._http.close()

    async def prepare_model(self, model: str) -> None:
        """Downloads and starts a model that ditto serves itself."""
        if model.startswith("local/"):
            await self._local_models.serve(model.removeprefix("local/"))

    def discard_working_copy(self, copy_id: str) -> None:
        self._services.start_soon(self._copies.discard, copy_id)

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
                    return await self._checks(effect, key)
            case HttpRequest():
                async with self.descriptors:
                    return await self._request(effect, key)
            case FileRead():
                return await self._read(effect)
            case FileEdit():
                return await self._edit(effect)
            case Apply():
                return await self._apply(effect, key)
            case FileWrite():
                path = self._setup.workspace.locate(effect.name, writing=True)
                await trio.to_thread.run_sync(disk.replace, path, effect.content)
                return {}
            case FunctionCall():
                return ToolResult(text=await self._setup.functions[effect.name].call(effect.arguments))
            case McpListing():
                return await self._mcp.list_tools(effect.server)
            case McpCall():
                async with self.descriptors:
                    return await self._mcp.call(effect.server, effect.tool, effect.arguments)
            case _:
                assert_never(effect)

    async def _command(self, command: Command, idempotency_key: str) -> CommandResult:
        if command.is_agent:
            self._setup.budget.admit_call()
        if not command.working_copy:
            return await self._commands.run(command, idempotency_key)
        async with self._copies.opened(command.working_copy) as copy:
            done = await self._commands.run(command, idempotency_key, copy)
            done["changes"] = await trio.to_thread.run_sync(copy.new_changes)
        if command.is_agent:
            done["usage"] = {"unpriced_calls": 1}
        return done

    async def _checks(self, checks: Checks, idempotency_key: str) -> ChecksResult:
        results: list[CheckOutput] = []
        async with self._copies.opened(checks.working_copy) if checks.working_copy else nullcontext() as copy:
            for command, accepted, timeout in checks.steps:
                began = time.monotonic()
                stdout, stderr, exit_code = "", f"timed out after {duration(timeout)}", None
                with trio.move_on_after(timeout):
                    done = await self._commands.run(command, idempotency_key, copy)
                    stdout, stderr, exit_code = done["stdout"], done["stderr"], done["exit_code"]
                seconds = round(time.monotonic() - began, 3)
                results.append({"stdout": stdout, "stderr": stderr, "exit_code": exit_code, "seconds": seconds})
                if exit_code not in accepted:
                    break
            if copy:
                copy.holds = None  # the copy is rebuilt before its next use, which discards what the checks wrote
        return {"results": results}

    async def _request(self, request: HttpRequest, idempotency_key: str) -> HttpResult:
        from ditto.network.redirects import send

        headers = {"idempotency-key": idempotency_key, **request.headers}
        return await send(self._http, replace(request, headers=headers), self._setup.settings.allowed_hosts)

    async def _read(self, read: FileRead) -> ToolResult:
        async with self._copies.opened(read.working_copy) if read.working_copy else nullcontext() as copy:
            view = self._copies.view_of(copy, read.folder) if copy else self._setup.workspace.at(read.folder)
            seen = await trio.to_thread.run_sync(files.look, view, read.tool, read.arguments, abandon_on_cancel=True)
        own = read.working_copy.changes if read.working_copy else ()  # what the task wrote itself is not a source
        reads = {name: version for name, version in seen.get("reads", {}).items() if os.path.normpath(name) not in own}
        return seen | {"reads": reads}

    async def _edit(self, edit: FileEdit) -> ToolResult:
        async with self._copies.opened(edit.working_copy) as copy:
            view = self._copies.view_of(copy, edit.folder)
            said = await trio.to_thread.run_sync(editing.edit, view, edit.working_copy.scope, edit.arguments)
            return {"text": said, "changes": await trio.to_thread.run_sync(copy.new_changes)}

    async def _apply(self, apply: Apply, idempotency_key: str) -> EffectResult:
        root, remove_at_end = self._setup.workspace.root, self._processes.file_remover()
        await trio.to_thread.run_sync(changes.apply, root, apply.changes, idempotency_key, remove_at_end)
        return {
            "written": {name: _content_hash(each["after"]) or "" for name, each in apply.changes.items()},
            "replaced": {name: _content_hash(each["before"]) for name, each in apply.changes.items()},
        }

    @cached_property
    def _http(self) -> "HttpClient":
        from ditto.network.client import HttpClient

        return HttpClient(self._setup.settings.variables, lambda: self.descriptors.capacity)

    @cached_property
    def models(self) -> "Models":
        from ditto.providers.client import Models

        return Models(self._setup.settings, self._http, self._local_models, self._setup.budget.admit_call)

    @cached_property
    def _mcp(self) -> "McpServers":
        from ditto.tools.mcp import McpServers

        setup = self._setup
        return McpServers(
            setup.mcp_specs, self._services, self._processes, setup.workspace.root, self._commands.inherited
        )


def _content_hash(fingerprint: str | None) -> str | None:
    """Strips the mark that a fingerprint has if the file is executable."""
    return None if fingerprint is None else fingerprint.removesuffix("+x")
