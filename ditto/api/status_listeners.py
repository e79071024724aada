"""Tells a team's listeners of each status of its run, in order and once each.

Every status comes from the journal. While the team runs the workflow, its own runner reads them. At other times a
background thread does, for as long as the team has a listener.
"""

import inspect
import threading
import time
import weakref
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from typing import TypeAlias, cast

from ditto.api.status_reader import StatusReader
from ditto.api.store import Store, is_async, log_listeners_error
from ditto.errors import DittoError
from ditto.state.envelope import Event
from ditto.state.events import RunnerWaiting, RunStarted

StatusListener: TypeAlias = Callable[[str], object]

_POLL = 0.1  # seconds
# Within a call to a listener: lets the listener's next call begin before this one has returned.
_end_turn: ContextVar[Callable[[], None]] = ContextVar("end_turn")


class _Subscription:
    """One listener. Its calls take turns, whichever threads make them."""

    def __init__(self, listener: StatusListener) -> None:
        from ditto.api.loops import on_this_loop

        self.unheard: deque[str] = deque()
        self.is_async = is_async(listener)
        self._listener = listener
        self._on_home_loop = on_this_loop()
        self._lock = threading.Lock()
        self._turn: object | None = None

    def tell(self) -> None:
        with self._taking_turn() as statuses:
            for status in statuses:
                try:
                    called = self._listener(status)
                    if inspect.iscoroutine(called):
                        called.close()
                        raise DittoError("the listener returned a coroutine; define the listener with `async def`")
                except Exception:
                    log_listeners_error(status)

    async def tell_async(self) -> None:
        with self._taking_turn() as statuses:
            for status in statuses:
                try:
                    await cast(Awaitable[object], self._listener(status))
                except Exception:
                    log_listeners_error(status)

    def tell_from_background(self) -> None:
        if not self.is_async:
            self.tell()
        elif self.unheard:
            self._on_home_loop(self.tell_async)

    @contextmanager
    def _taking_turn(self) -> Iterator[Iterator[str]]:
        """Gives no statuses if a call is under way elsewhere. That caller will go on to them."""
        turn = object()

        def next_status() -> str | None:
            with self._lock:
                if self._turn not in (None, turn):
                    return None
                self._turn = turn if self.unheard else None
                return self.unheard.popleft() if self._turn else None

        def end_turn() -> None:
            with self._lock:
                if self._turn is turn:
                    self._turn = None

        token = _end_turn.set(end_turn)
        try:
            yield iter(next_status, None)
        finally:
            _end_turn.reset(token)
            end_turn()


class StatusListeners:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._subscriptions: list[_Subscription] = []
        self._reader: StatusReader | None = None  # None while nobody listens
        self._lock = threading.RLock()
        self._own_runners = 0  # more than one if a listener has resumed the run
        self._is_polling = False

    def add(self, listener: StatusListener) -> Callable[[], None]:
        subscription = _Subscription(listener)
        with self._lock:
            self._read(self._store.run_id)  # what has happened so far is only for the earlier listeners
            self._subscriptions.append(subscription)
            if not self._reader:
                self._read(self._store.run_id)
            if not self._is_polling:
                self._is_polling = True
                threading.Thread(target=_poll, args=(weakref.ref(self),), name="ditto-status", daemon=True).start()

        def unsubscribe() -> None:
            with self._lock, suppress(ValueError):
                self._subscriptions.remove(subscription)
                subscription.unheard.clear()

        return unsubscribe

    def tell(self) -> None:
        """Brings the listeners that are plain functions up to date, on this thread."""
        for subscription in self._read(self._store.run_id):
            if not subscription.is_async:
                subscription.tell()

    @asynccontextmanager
    async def told_by_runner(self, run_id: str) -> AsyncIterator[None]:
        """For the life of one of the team's own runners. The block ends once the calls that it began have returned."""
        import trio

        def tell_all() -> None:
            for subscription in self._read(self._store.run_id):
                if subscription.is_async:
                    from ditto.api.loops import on_callers_loop  # imports asyncio

                    nursery.start_soon(on_callers_loop, subscription.tell_async)
                else:
                    subscription.tell()

        def on_event(event: Event) -> None:
            if isinstance(event.body, RunStarted | RunnerWaiting):
                tell_all()

        with self._lock:
            self._read(run_id)
            self._own_runners += 1
        failure = None
        try:
            async with trio.open_nursery() as nursery:
                try:
                    with self._store.observed_by(on_event):
                        yield
                except Exception as error:  # kept from the nursery, which would cancel the listeners
                    failure = error
                finally:
                    tell_all()
        finally:
            with self._lock:
                self._own_runners -= 1
        if failure:
            raise failure

    def poll(self) -> bool:
        """Returns whether anybody still listens."""
        with self._lock:
            if not self._subscriptions:
                self._is_polling, self._reader = False, None
                return False
            subscriptions = [] if self._own_runners else self._read(self._store.run_id)
        for subscription in subscriptions:
            subscription.tell_from_background()
        return True

    def _read(self, run_id: str | None) -> list[_Subscription]:
        """Queues what is new for each listener, and from now on follows `run_id`."""
        with self._lock, suppress(DittoError):  # a journal that cannot be read now is tried again
            if not self._subscriptions:
                self._reader = None
                return []
            for status in self._reader.read() if self._reader else ():
                for subscription in self._subscriptions:
                    subscription.unheard.append(status.value)
            if run_id and not (self._reader and self._reader.run_id == run_id):
                self._reader = StatusReader(self._store.folder, run_id)
        return self._subscriptions[:]


def end_listeners_turn() -> bool:
    """Returns whether the caller is a listener. If so, it will hear further statuses before its call has returned."""
    if end_turn := _end_turn.get(None):
        end_turn()
    return end_turn is not None


def _poll(reference: "weakref.ref[StatusListeners]") -> None:
    """Holds the listeners only while it reads, so that it ends when their team is gone."""
    while (listeners := reference()) and listeners.poll():
        del listeners
        time.sleep(_POLL)
