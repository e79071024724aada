"""Runs ditto's trio code from synchronous or asyncio code, and runs the caller's coroutines where they belong."""

import asyncio
import atexit
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Generic, TypeVar

import trio

T = TypeVar("T")


# The caller's asyncio loop. None for a synchronous caller, whose coroutines each get a new loop; unset under trio.
_callers_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("callers_loop")


async def on_callers_loop(call: Callable[[], Coroutine[object, None, T]]) -> T:
    try:
        loop = _callers_loop.get()
    except LookupError:
        return await call()
    if not loop:
        return await trio.to_thread.run_sync(lambda: asyncio.run(call()), abandon_on_cancel=True)
    future = asyncio.run_coroutine_threadsafe(call(), loop)
    try:
        return await trio.to_thread.run_sync(future.result, abandon_on_cancel=True)
    finally:
        future.cancel()


def on_this_loop() -> Callable[[Callable[[], Coroutine[object, None, None]]], None]:
    """Gives other threads a way to run a coroutine on the caller's loop, or on a new one if there is none by then."""
    token = trio.lowlevel.current_trio_token() if trio.lowlevel.in_trio_task() else None
    loop = asyncio._get_running_loop()

    def run(call: Callable[[], Coroutine[object, None, None]]) -> None:
        if loop and loop.is_running():
            with suppress(RuntimeError):  # the loop is shutting down
                future = asyncio.run_coroutine_threadsafe(call(), loop)
                while loop.is_running() and not future.done():
                    wait([future], timeout=0.1)
            return
        if token:
            with suppress(trio.RunFinishedError, trio.Cancelled):
                trio.from_thread.run(call, trio_token=token)
                return
        asyncio.run(call())

    return run


async def sleep(seconds: float) -> None:
    await (trio.sleep if trio.lowlevel.in_trio_task() else asyncio.sleep)(seconds)


async def _for_caller(loop: asyncio.AbstractEventLoop | None, work: Callable[..., Awaitable[T]], *arguments: bool) -> T:
    _callers_loop.set(loop)
    return await work(*arguments)


async def from_asyncio(work: Callable[[], Awaitable[T]]) -> T:
    thread = _TrioThread(partial(_for_caller, asyncio.get_running_loop(), work))
    outcome = asyncio.wrap_future(thread.outcome)
    try:
        return await asyncio.shield(outcome)
    except asyncio.CancelledError:
        thread.cancel()
        with suppress(Exception):
            await outcome
        raise


def from_sync(work: Callable[[bool], Awaitable[T]]) -> T:
    """`work` is told whether it may handle signals: only on the main thread, when no other event loop is running."""
    if not (trio.lowlevel.in_trio_run() or asyncio._get_running_loop()):
        return trio.run(_for_caller, None, work, threading.current_thread() is threading.main_thread())
    thread = _TrioThread(partial(_for_caller, None, work, False))
    try:
        return thread.outcome.result()
    except KeyboardInterrupt:
        thread.cancel()
        wait([thread.outcome])
        raise


class _TrioThread(Generic[T]):
    """A trio loop on a thread of its own. If the program ends first, the work is cancelled."""

    def __init__(self, work: Callable[[], Awaitable[T]]) -> None:
        self.outcome: Future[T] = Future()
        self._scope = trio.CancelScope()
        self._token: Future[trio.lowlevel.TrioToken] = Future()
        atexit.register(self._end)
        threading.Thread(target=trio.run, args=(self._host, work), name="ditto", daemon=True).start()

    def cancel(self) -> None:
        with suppress(trio.RunFinishedError):
            self._token.result().run_sync_soon(self._scope.cancel)

    def _end(self) -> None:
        self.cancel()
        wait([self.outcome], timeout=10)

    async def _host(self, work: Callable[[], Awaitable[T]]) -> None:
        self._token.set_result(trio.lowlevel.current_trio_token())
        try:
            with self._scope:
                return self.outcome.set_result(await work())
            raise InterruptedError("the run was cancelled")
        except BaseException as error:
            self.outcome.set_exception(error)
        finally:
            atexit.unregister(self._end)
