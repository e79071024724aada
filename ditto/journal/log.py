"""How a runner writes to the journal: events change the state at once, and are committed in groups."""

import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import lru_cache

import trio

from ditto.errors import JournalError, first_of
from ditto.journal.lasting import Kept
from ditto.journal.store import Journal, RunSummary
from ditto.processes.host import JOURNAL_THREAD
from ditto.state import fold
from ditto.state.envelope import Event
from ditto.state.events import Body, ReplyUsed, RunFinished, TaskFinished
from ditto.state.history import HistorySummary
from ditto.state.offloading import offload_saved_output
from ditto.state.run import RunState
from ditto.state.shapes import FileEntry

POLL = 0.2  # seconds between checks for decisions, when nothing is being written
LINGER = 0.02  # group-commit delay in seconds, which a flush cuts short


class RunLog:
    def __init__(
        self, journal: Journal, state: RunState, on_event: Callable[[Event], None], *, keeps_outputs: bool
    ) -> None:
        """`on_event` is called with each event once the event is on disk.

        Without `keeps_outputs`, the outputs that items have written to files are left in the journal until used.
        """
        self.state = state
        self.on_decision: Callable[[Event], None] = lambda event: None
        self.redact: Callable[[Body], Body] = lambda body: body  # the runner sets this to mask secrets
        self._journal = journal
        self._connection_lock = threading.Lock()
        self._on_event = on_event
        self._keeps_outputs = keeps_outputs
        self._own_thread = trio.CapacityLimiter(1)
        self.unwritten: list[Event] = []
        self._kept = Kept()
        self._being_kept = Kept()  # by the commit that is under way
        self._first_seq = self._committed = self._committing = state.seq
        self._arrived = trio.Event()
        self._flush_wanted = trio.Event()
        self._progress = trio.Event()
        self._closing = False
        self._fault: BaseException | None = None

    def emit(self, address: str, body: Body) -> Event:
        return self._add(Event.of(self.state.seq + 1, time.time(), address, self.redact(body)))

    def _add(self, event: Event) -> Event:
        fold.apply(self.state, event)
        if isinstance(event.body, TaskFinished) and not self._keeps_outputs:
            offload_saved_output(self.state, event)
        self.unwritten.append(event)
        self._arrived.set()
        return event

    def cache(self, replies: Iterable[ReplyUsed]) -> None:
        """Adds replies to the cache. They are committed with the next events."""
        self._kept.replies += replies

    def remember_file(self, path: str, entry: FileEntry | None) -> None:
        """Changes the record of a written file. It is committed with the next events."""
        self._kept.files[path] = entry

    def remembered_file(self, path: str) -> FileEntry | None:
        """What `remember_file` was last given, whether or not that has been committed."""
        for kept in (self._kept, self._being_kept):
            if path in kept.files:
                return kept.files[path]
        with self._connection_lock:
            return self._journal.written_file(path)

    def remember_version(self, path: str, sha256: str, *, is_unedited: bool) -> None:
        self._kept.versions[path, sha256] = is_unedited

    async def flush(self) -> None:
        """Returns once all that has been emitted is on disk."""
        target = self.state.seq
        while self._committed < target:
            if self._fault:
                raise self._fault
            if self._committing < target:
                self._flush_wanted.set()
            await self._progress.wait()

    def take_decisions(self) -> None:
        with self._connection_lock:
            waiting = self._journal.decisions(self.state)
        for decision in waiting:
            if (decision.decision or 0) > self.state.decisions_taken:  # `on_decision` may have re-entered this method
                self.on_decision(self._add(decision._replace(seq=self.state.seq + 1, time=time.time())))

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[None]:
        """A fault in the journal cancels the block, since work that cannot be recorded would be repeated."""
        read_later, self.state.read_event = self.state.read_event, lru_cache(2)(self._read_event)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._write)
                try:
                    yield
                finally:
                    self._closing = True
                    self._arrived.set()
                    self._flush_wanted.set()
        except BaseExceptionGroup as group:
            raise first_of(group) from None
        finally:
            self.state.read_event = read_later

    def _read_event(self, seq: int) -> Event:
        for event in self.unwritten[:] if seq > self._committed else ():
            if event.seq == seq:
                return event
        with self._connection_lock:
            return self._journal.event(self.state.id, seq)

    async def _write(self) -> None:
        try:
            with trio.CancelScope(shield=True):
                while self.unwritten or not self._closing:
                    await self._wait_and_commit()
        except BaseException as fault:
            if isinstance(fault, JournalError):
                fault.during_run = self._committed > self._first_seq
            self._fault = fault
            self._progress.set()
            raise

    async def _wait_and_commit(self) -> None:
        if not self.unwritten:
            self._arrived = trio.Event()
            with trio.move_on_after(POLL):
                await self._arrived.wait()
            if not self.unwritten:
                self._journal.check_in_place(self.state.id)
        if self.unwritten:
            with trio.move_on_after(0 if self._closing else LINGER):
                await self._flush_wanted.wait()
            self._flush_wanted = trio.Event()
            await self._commit()
        if not self._closing:
            self.take_decisions()

    async def _commit(self) -> None:
        events, state = self.unwritten[:], self.state
        self._committing = events[-1].seq
        summary = RunSummary(
            state.id,
            state.setup.workflow,
            events[0].time,
            state.status,
            state.duration,
            dict(state.usage),
            state.delivery_failed,
        )
        history = state.history.summary(state.root) if isinstance(events[-1].body, RunFinished) else None
        self._being_kept, self._kept = self._kept, Kept()
        if state.working:
            await trio.to_thread.run_sync(
                self._append, events, summary, history, thread_name=JOURNAL_THREAD, limiter=self._own_thread
            )
        else:  # no task is held up; a thread here too costs 10% on a chain of 200 prompts, and 15% on 10,000 values
            self._append(events, summary, history)
        self._being_kept = Kept()
        self._committed = events[-1].seq
        del self.unwritten[: len(events)]
        for event in events:
            self._on_event(event)
        self._progress.set()
        self._progress = trio.Event()

    def _append(self, events: list[Event], summary: RunSummary, history: HistorySummary | None) -> None:
        with self._connection_lock:
            try:
                self._journal.append(self.state.id, events, summary, history, self._being_kept)
            finally:
                self._journal.check_in_place(self.state.id)
