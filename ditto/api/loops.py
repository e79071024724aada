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
T_co = TypeVar("T_co", covariant=True)


# The caller's asyncio loop. None for a synchronous caller, whose coroutines each get a new loop; unset under trio.
_callers_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("callers_loop")
_listeners_runs: ContextVar["_ListenersRuns"] = ContextVar("listeners_runs")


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


async def from_asyncio(work: Callable[[], Awaitable[T]], *, is_for_listener: bool = False) -> T:
    thread = _TrioThread(asyncio.get_running_loop(), work, is_for_listener)
    outcome = asyncio.wrap_future(thread.outcome)
    try:
        return await asyncio.shield(outcome)
    except asyncio.CancelledError:
        thread.cancel()
        with suppress(Exception):
            await outcome
        raise


def from_sync(work: Callable[[bool], Awaitable[T]], *, is_for_listener: bool = False) -> T:
    """`work` is told whether it may handle signals: only on the main thread, when no other event loop is running."""
    if not (trio.lowlevel.in_trio_run() or asyncio._get_running_loop()):
        is_main_thread = threading.current_thread() is threading.main_thread()
        return trio.run(_for_caller, None, partial(work, is_main_thread), _ListenersRuns())
    thread = _TrioThread(None, partial(work, False), is_for_listener)
    try:
        return thread.outcome.result()
    except KeyboardInterrupt:
        thread.cancel()
        wait([thread.outcome])
        raise


async def _for_caller(
    loop: asyncio.AbstractEventLoop | None, work: Callable[[], Awaitable[T]], listeners_runs: "_ListenersRuns"
) -> T:
    _callers_loop.set(loop)
    _listeners_runs.set(listeners_runs)
    try:
        return await work()
    except (trio.Cancelled, asyncio.CancelledError, KeyboardInterrupt):
        listeners_runs.cancel()
        await listeners_runs.wait()
        raise


class _ListenersRuns:
    """The runs that a run's listeners have resumed. Each has its own thread, which trio's cancellation cannot reach."""

    def __init__(self) -> None:
        self._threads: list[_TrioThread[object]] = []
        self._is_cancelled = False

    def add(self, thread: "_TrioThread[object]") -> None:
        self._threads.append(thread)
        if self._is_cancelled:
            thread.cancel()

    def cancel(self) -> None:
        self._is_cancelled = True
        for thread in self._threads[:]:
            thread.cancel()

    async def wait(self) -> None:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(wait, [thread.outcome for thread in self._threads])


class _TrioThread(Generic[T_co]):
    """A trio loop on a thread of its own. If the program ends first, the work is cancelled."""

    def __init__(
        self, loop: asyncio.AbstractEventLoop | None, work: Callable[[], Awaitable[T_co]], is_for_listener: bool
    ) -> None:
        self.outcome: Future[T_co] = Future()
        self.outcome.set_running_or_notify_cancel()  # from now on, only the work itself can settle it
        self._scope = trio.CancelScope()
        self._token: Future[trio.lowlevel.TrioToken] = Future()
        self._listeners_runs = _ListenersRuns()
        atexit.register(self._end)
        hosted = partial(_for_caller, loop, work, self._listeners_runs)
        threading.Thread(target=trio.run, args=(self._host, hosted), name="ditto", daemon=True).start()
        if is_for_listener and (enclosing := _listeners_runs.get(None)):
            enclosing.add(self)

    def cancel(self) -> None:
        with suppress(trio.RunFinishedError):
            self._token.result().run_sync_soon(self._scope.cancel)
        self._listeners_runs.cancel()  # a plain listener blocks this thread's loop until its run has ended

    def _end(self) -> None:
        self.cancel()
        wait([self.outcome], timeout=10)

    async def _host(self, work: Callable[[], Awaitable[T_co]]) -> None:
        self._token.set_result(trio.lowlevel.current_trio_token())
        try:
            with self._scope:
                return self.outcome.set_result(await work())
            raise asyncio.CancelledError  # not an Exception, so that it is not taken for a listener's own error
        except BaseException as error:
            self.outcome.set_exception(error)
        finally:
            atexit.unregister(self._end)
