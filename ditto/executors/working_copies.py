"""Keeps a folder for each working copy. The journal has every change, so the folder is only a cache."""

import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import TypeVar

import trio

from ditto.effects.actions import WorkingCopy
from ditto.errors import Code, DittoError, Failure
from ditto.files import copying
from ditto.files.copies.folder import CopyFolder
from ditto.files.copies.ignored_files import Placement
from ditto.files.copies.original import Fingerprints, Original
from ditto.files.workspace import Workspace
from ditto.processes.spawning import Processes
from ditto.sandbox import bubblewrap
from ditto.sandbox.walls import Wall, chosen_wall

T = TypeVar("T")


class WorkingCopies:
    def __init__(self, workspace: Workspace, processes: Processes, sandbox: bool | str) -> None:
        self._workspace = workspace
        self._scratch = processes.scratch()
        self._sandbox = sandbox
        self._copies: dict[str, CopyFolder] = {}
        self._fingerprints: Fingerprints = {}
        self._one_at_a_time = trio.CapacityLimiter(1)  # threads that copy small files only slow each other

    @asynccontextmanager
    async def opened(self, wanted: WorkingCopy, *, for_commands: bool = False) -> AsyncIterator[CopyFolder]:
        """Gives the task's folder, with the wanted changes in it. Others are undone when it is next opened."""
        with _explained():
            if wanted.id not in self._copies:
                self._copies[wanted.id] = await self._in_turn(self._make, wanted)
            copy = self._copies[wanted.id]
            if for_commands:
                await trio.to_thread.run_sync(copy.complete)
            await trio.to_thread.run_sync(copy.hold, wanted.changes)
            try:
                yield copy
            except BaseException:
                copy.is_settled = False
                raise

    @asynccontextmanager
    async def fresh(self, wanted: WorkingCopy) -> AsyncIterator[CopyFolder]:
        """Gives a new folder that has the user's files as they are now, the wanted changes, and nothing else."""
        with _explained():
            copy = await self._in_turn(self._make, wanted)
            try:
                await trio.to_thread.run_sync(copy.complete)
                await trio.to_thread.run_sync(copy.hold, wanted.changes)
                yield copy
            finally:
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(copying.remove, copy.holder)

    async def tree(self, wanted: WorkingCopy, copy: CopyFolder | None = None) -> str:
        """Identifies the user's files other than the changed ones: as they were when copied, or else as they are."""

        def digest() -> str:
            original = copy.original if copy else self._original(wanted)
            return original.digest(self._fingerprints, [original.rules.workdir + name for name in wanted.changes])

        with _explained():
            return await trio.to_thread.run_sync(digest)

    def get(self, copy_id: str) -> CopyFolder | None:
        return self._copies.get(copy_id)

    async def discard(self, copy_id: str) -> None:
        if copy := self._copies.pop(copy_id, None):
            await trio.to_thread.run_sync(copying.remove, copy.holder)

    async def _in_turn(self, make: Callable[[WorkingCopy], T], wanted: WorkingCopy) -> T:
        return await trio.to_thread.run_sync(make, wanted, limiter=self._one_at_a_time)

    def _original(self, wanted: WorkingCopy) -> Original:
        return Original(self._workspace, wanted.scope, (*self._workspace.private, self._scratch))

    def _make(self, wanted: WorkingCopy) -> CopyFolder:
        holder = self._scratch / os.urandom(8).hex()
        copy = CopyFolder(self._original(wanted), holder, wanted.scope, self._placement(), self._fingerprints)
        copy.make()
        return copy

    def _placement(self) -> Placement:
        try:
            wall = chosen_wall(self._sandbox)
        except Failure:  # file tools need no wall, and a command will report that there is none
            wall = None
        if wall is not Wall.BUBBLEWRAP:
            return Placement.ELSEWHERE
        return Placement.OVERLAID if bubblewrap.probe().has_overlays else Placement.MOUNTED


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, DittoError) as error:
        raise Failure(Code.TOOL_FAILED, f"cannot work in a copy of the workdir: {error}") from None
