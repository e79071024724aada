"""Keeps the commands and requests in progress within the limit on open files."""

import os
import resource
from contextlib import suppress

import trio

_PER_TASK = 5  # a command's three pipes and its pidfd, and one idle connection
_RESERVED = 100  # for the journal, servers, name look-ups, and the files that threads read and write

_original_limit: int | None = None


def limit_for_children() -> tuple[int, int] | None:
    """The original limit on open files, or None if ditto has not raised it. A high limit breaks `select`."""
    return None if _original_limit is None else (_original_limit, resource.getrlimit(resource.RLIMIT_NOFILE)[1])


class Descriptors:
    """`async with` waits until there are enough file descriptors for one more command or request."""

    def __init__(self) -> None:
        self._reserved = _RESERVED
        with suppress(OSError):
            self._reserved += len(os.listdir("/dev/fd"))
        self._slots = trio.CapacityLimiter(1)
        self.make_room(1)

    @property
    def capacity(self) -> int:
        return int(self._slots.total_tokens)

    def make_room(self, tasks: int) -> int:
        """Raises the soft limit if this many tasks need it. Returns how many of them can work at once."""
        global _original_limit
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        needed = self._reserved + tasks * _PER_TASK
        if soft == resource.RLIM_INFINITY:
            soft = needed
        elif soft < needed and soft != hard:
            raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
            with suppress(ValueError, OSError):  # macOS has a ceiling below its hard limit
                resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
                _original_limit, soft = _original_limit or soft, raised
        self._slots.total_tokens = max(1, (soft - self._reserved) // _PER_TASK)
        return min(tasks, self.capacity)

    async def __aenter__(self) -> None:
        try:
            self._slots.acquire_nowait()
        except trio.WouldBlock:
            self.make_room(2 * self.capacity)
            await self._slots.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._slots.release()
