"""Keeps a copy of the workdir for each draft. The journal has every change, so a copy is only a cache."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

import trio

from ditto.core.effects import Draft
from ditto.core.errors import Code, Failure
from ditto.system.copies import Copy
from ditto.system.processes import Processes
from ditto.system.workspace import Workspace


class Drafts:
    def __init__(self, workspace: Workspace, processes: Processes) -> None:
        self._workspace = workspace
        self._processes = processes
        self._copies: dict[str, Copy] = {}
        self._one_at_a_time = trio.CapacityLimiter(1)  # threads that copy small files only slow each other

    @asynccontextmanager
    async def opened(self, draft: Draft) -> AsyncIterator[Copy]:
        """Unless the block ends well, the copy is not trusted again."""
        if draft.id not in self._copies:
            holder = self._processes.scratch() / os.urandom(8).hex()
            holder.mkdir()
            root, left_out = self._workspace.root, (*self._workspace.private, self._processes.scratch())
            self._copies[draft.id] = Copy(root, holder / (root.name or "work"), left_out, draft.scope)
        copy = self._copies[draft.id]
        try:
            if copy.holds != draft.changes:
                await trio.to_thread.run_sync(copy.make, draft.changes, limiter=self._one_at_a_time)
            yield copy
        except OSError as error:
            copy.holds = None
            raise Failure(Code.TOOL_FAILED, f"cannot work in a copy of the workdir: {error}") from None
        except BaseException:
            copy.holds = None
            raise

    def view_of(self, copy: Copy, folder: str) -> Workspace:
        outside = tuple(path for path in self._workspace.readable if not path.is_relative_to(self._workspace.root))
        return replace(self._workspace, root=copy.root, readable=(*outside, *copy.linked), folder=folder)

    async def discard(self, draft_id: str) -> None:
        if copy := self._copies.pop(draft_id, None):
            await trio.to_thread.run_sync(copy.remove)
