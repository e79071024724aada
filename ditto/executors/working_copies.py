"""Keeps a folder for each working copy. The journal has every change, so the folder is only a cache."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import trio

from ditto.effects.actions import WorkingCopy
from ditto.errors import Code, Failure
from ditto.files.copies import CopyFolder
from ditto.files.workspace import Workspace
from ditto.processes.spawning import Processes


class WorkingCopies:
    def __init__(self, workspace: Workspace, processes: Processes) -> None:
        self._workspace = workspace
        self._processes = processes
        self._copies: dict[str, CopyFolder] = {}
        self._one_at_a_time = trio.CapacityLimiter(1)  # threads that copy small files only slow each other

    @asynccontextmanager
    async def opened(self, wanted: WorkingCopy) -> AsyncIterator[CopyFolder]:
        """Gives the folder, with the wanted changes in it. If the block raises, the folder is rebuilt next time."""
        if wanted.id not in self._copies:
            holder = self._processes.scratch() / os.urandom(8).hex()
            holder.mkdir()
            root, left_out = self._workspace.root, (*self._workspace.private, self._processes.scratch())
            self._copies[wanted.id] = CopyFolder(root, holder / (root.name or "work"), left_out, wanted.scope)
        copy = self._copies[wanted.id]
        try:
            if copy.holds != wanted.changes:
                await trio.to_thread.run_sync(copy.make, wanted.changes, limiter=self._one_at_a_time)
            yield copy
        except OSError as error:
            copy.holds = None
            raise Failure(Code.TOOL_FAILED, f"cannot work in a copy of the workdir: {error}") from None
        except BaseException:
            copy.holds = None
            raise

    def view_of(self, copy: CopyFolder, folder: str) -> Workspace:
        outside = tuple(path for path in self._workspace.readable if not path.is_relative_to(self._workspace.root))
        return replace(self._workspace, root=copy.root, readable=(*outside, *copy.linked), folder=folder)

    async def discard(self, copy_id: str) -> None:
        if copy := self._copies.pop(copy_id, None):
            await trio.to_thread.run_sync(copy.remove)
