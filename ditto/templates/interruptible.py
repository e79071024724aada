"""Runs templates and schema checks so that a slow one cannot block the event loop."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar, TypeVarTuple

import trio

from ditto.templates import deadline
from ditto.templates.deadline import Deadline, Interrupted

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_INLINE_SECONDS = 0.05
_TURN_SECONDS = 0.001

_threads: set["_OnThread"] = set()


async def interruptible(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Calls `function` inline, with no checkpoint. If that proves slow, restarts it on a thread, cancellably.

    `function` may therefore run twice, so it must be idempotent and must not use trio.
    """
    work = partial(function, *arguments)
    with suppress(Interrupted):
        return _call(work, _Inline())
    thread = _OnThread()
    _threads.add(thread)
    try:
        # A limiter of its own, or stuck templates would use up the threads that the journal needs.
        return await trio.to_thread.run_sync(
            _call, work, thread, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1)
        )
    finally:
        thread.abandoned = True
        _threads.remove(thread)


def _call(work: Callable[[], T], limit: Deadline) -> T:
    token = deadline.current.set(limit)
    try:
        return work()
    finally:
        deadline.current.reset(token)


class _Inline:
    blocks_event_loop = True

    def __init__(self) -> None:
        self._ends = time.monotonic() + _INLINE_SECONDS

    def check(self) -> None:
        if time.monotonic() > self._ends:
            raise Interrupted


class _OnThread:
    blocks_event_loop = False

    def __init__(self) -> None:
        self.abandoned = False
        self._turn_ends = 0.0

    def check(self) -> None:
        if self.abandoned:
            raise Interrupted
        if time.monotonic() > self._turn_ends:
            # Sleep through the other threads' turns, or the event loop would queue behind them all for the GIL.
            time.sleep(_TURN_SECONDS * max(len(_threads) - 1, 0))
            self._turn_ends = time.monotonic() + _TURN_SECONDS
