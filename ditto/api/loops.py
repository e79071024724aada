"""Lets any caller wait for work that runs on trio."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Generic, TypeVar

import trio

T = TypeVar("T")


async def from_asyncio(work: Callable[[], Awaitable[T]]) -> T:
    guest = _Guest(work)
    outcome = asyncio.wrap_future(guest.outcome)
    try:
        return await asyncio.shield(outcome)
    except asyncio.CancelledError:
        guest.cancel()
        with suppress(Exception):
            await outcome
        raise


def from_sync(work: Callable[[bool], Awaitable[T]]) -> T:
    """`work` is told whether it may handle signals, which it can only where no other loop runs."""
    if not (trio.lowlevel.in_trio_run() or asyncio._get_running_loop()):
        return trio.run(work, threading.current_thread() is threading.main_thread())
    guest = _Guest(lambda: work(False))
    try:
        return guest.outcome.result()
    except KeyboardInterrupt:
        guest.cancel()
        wait([guest.outcome])
        raise


class _Guest(Generic[T]):
    """A trio loop on a thread of its own."""

    def __init__(self, work: Callable[[], Awaitable[T]]) -> None:
        self.outcome: Future[T] = Future()
        self._scope = trio.CancelScope()
        self._token: Future[trio.lowlevel.TrioToken] = Future()
        threading.Thread(target=trio.run, args=(self._host, work), name="ditto").start()

    def cancel(self) -> None:
        with suppress(trio.RunFinishedError):
            self._token.result().run_sync_soon(self._scope.cancel)

    async def _host(self, work: Callable[[], Awaitable[T]]) -> None:
        self._token.set_result(trio.lowlevel.current_trio_token())
        try:
            with self._scope:
                return self.outcome.set_result(await work())
            raise InterruptedError("the run was cancelled")
        except BaseException as error:
            self.outcome.set_exception(error)
