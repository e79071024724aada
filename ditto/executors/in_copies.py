"""Performs the effects that happen in a working copy."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

import trio

from ditto.effects.actions import Checks, Command, FileEdit, FileRead, McpCall, McpListing, Sandbox, WorkingCopy
from ditto.effects.results import ChecksResult, CommandResult, EffectResult, ToolListing, ToolResult
from ditto.errors import Failure
from ditto.executors.checks import run_checks
from ditto.executors.commands import Commands
from ditto.executors.confinement import portable
from ditto.executors.working_copies import WorkingCopies
from ditto.files.copies.folder import CopyFolder
from ditto.files.copies.workspace import CopyWorkspace
from ditto.files.workspace import Workspace
from ditto.tools import editing, files

if TYPE_CHECKING:
    from ditto.tools.mcp import McpServers

R = TypeVar("R", bound=EffectResult)


class CopyEffects:
    def __init__(
        self,
        copies: WorkingCopies,
        workspace: Workspace,
        commands: Commands,
        new_servers: Callable[[Sandbox | None, CopyFolder], "McpServers"],
    ) -> None:
        self._copies = copies
        self._workspace = workspace
        self._commands = commands
        self._new_servers = new_servers
        self._servers: dict[str, McpServers] = {}  # by the id of the copy that they run in

    def close_servers(self) -> None:
        for servers in self._servers.values():
            servers.close()

    async def discard(self, copy_id: str) -> None:
        if servers := self._servers.pop(copy_id, None):
            servers.close()
        await self._copies.discard(copy_id)

    async def command(self, command: Command, wanted: WorkingCopy, idempotency_key: str) -> CommandResult:
        async with self._copies.opened(wanted, for_commands=True) as copy:
            done = await self._commands.run(command, idempotency_key, copy)
            return await _with_new_changes(done, copy)

    async def checks(self, checks: Checks, wanted: WorkingCopy, idempotency_key: str) -> ChecksResult:
        """Checks get a fresh copy, so that they cannot pass on anything that will not be applied."""
        if checks.passed_on and checks.passed_on == await self._copies.tree(wanted):
            return {"results": [], "tree": checks.passed_on}
        async with self._copies.fresh(wanted) as copy:
            tree = await self._copies.tree(wanted, copy)
            return await run_checks(checks, self._commands, idempotency_key, copy) | {"tree": tree}

    async def read(self, read: FileRead, wanted: WorkingCopy) -> ToolResult:
        async with self._copies.opened(wanted) as copy:
            named = read.arguments.get("path") or read.arguments.get("glob", "")
            await trio.to_thread.run_sync(copy.complete_if_ignored, os.path.join(read.folder, named))
            workspace = CopyWorkspace.of(copy, self._workspace, read.folder)
            seen = await trio.to_thread.run_sync(files.look, workspace, read.tool, read.arguments)

        def is_source(name: str) -> bool:
            """What the task wrote itself is none, nor is an ignored file, which its commands may have written."""
            return os.path.normpath(name) not in wanted.changes and not workspace.ignored([workspace.root / name])

        return seen | {"reads": {name: version for name, version in seen.get("reads", {}).items() if is_source(name)}}

    async def edit(self, edit: FileEdit) -> ToolResult:
        async with self._copies.opened(edit.working_copy) as copy:
            workspace = CopyWorkspace.of(copy, self._workspace, edit.folder)
            path = await trio.to_thread.run_sync(editing.edit, workspace, edit.working_copy.scope, edit.arguments)
            return await _with_new_changes(ToolResult(text=f"Wrote {edit.arguments['path']}."), copy, path)

    async def list_tools(self, listing: McpListing, wanted: WorkingCopy) -> ToolListing:
        async with self._with_servers(listing, wanted) as (_, servers):
            try:
                return await servers.list_tools(listing.server)
            except Failure as failure:
                failure.message += "\nIt runs in the task's sandbox. The agent's `sandbox.readable` grants it more."
                raise

    async def call_tool(self, call: McpCall, wanted: WorkingCopy) -> ToolResult:
        async with self._with_servers(call, wanted) as (copy, servers):
            result = await servers.call(call.server, call.tool, call.arguments, call.answers)
            if "error" in result:
                result["error"] = await portable(result["error"], copy)
            else:
                result["text"] = await portable(result["text"], copy)
            return await _with_new_changes(result, copy)

    async def unsaved_changes(self, wanted: WorkingCopy) -> EffectResult:
        """What a command had written when it was cut off."""
        copy = self._copies.get(wanted.id)
        if not copy or copy.holds != wanted.changes:
            return {}
        return await _with_new_changes(EffectResult(), copy)

    @asynccontextmanager
    async def _with_servers(
        self, effect: McpCall | McpListing, wanted: WorkingCopy
    ) -> AsyncIterator[tuple[CopyFolder, "McpServers"]]:
        async with self._copies.opened(wanted, for_commands=True) as copy:
            if wanted.id not in self._servers:
                self._servers[wanted.id] = self._new_servers(effect.sandbox, copy)
            yield copy, self._servers[wanted.id]


async def _with_new_changes(result: R, copy: CopyFolder, written: Path | None = None) -> R:
    changed: EffectResult = await trio.to_thread.run_sync(copy.new_changes, written)
    return cast(R, {**result, **changed})
