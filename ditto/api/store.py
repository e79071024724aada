"""`Team.store`: reads a run's state and events, and tells listeners of new events."""

import inspect
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ditto.errors import DittoError
from ditto.journal.live_output import LiveText, read_live_output
from ditto.journal.ownership import is_owned
from ditto.journal.store import Journal
from ditto.state.envelope import Event
from ditto.state.events import Proposal
from ditto.state.run import RunState
from ditto.state.task import TaskState


class Store:
    def __init__(self, folder: Path, run_id: str | None = None) -> None:
        self.folder = folder
        self.run_id = run_id
        self.live: RunState | None = None  # while this process is the run's runner
        self.unwritten: list[Event] = []  # the live run's events that are not yet on disk
        # A result has every task's output. The command line turns this off if it will not print them, to save memory.
        self.keeps_outputs = True
        self._listeners: dict[object, Callable[[Event], object]] = {}
        self._observers: list[Callable[[Event], None]] = []

    @property
    def state(self) -> RunState:
        """The run as it is now, whichever process is running it."""
        if live := self.live:
            return live
        with Journal(self.folder) as journal:
            return journal.view(self.require_run())

    @property
    def is_running(self) -> bool:
        return is_owned(self.folder, self.require_run())

    def task(self, address: str) -> TaskState:
        """One task as it is now, without reading the whole run. Other tasks reached from it may be out of date."""
        from ditto.journal.task_view import view_task

        if live := self.live:
            return live.find(address)
        with Journal(self.folder) as journal:
            return view_task(journal, self.require_run(), address)

    def live_output(self, address: str) -> list[LiveText]:
        """What a task at work has printed or been told so far, masked. It appears shortly after the first call."""
        return read_live_output(self.folder, self.require_run(), address)

    def history_of(self, task: TaskState) -> list[Event]:
        """One task's own events."""
        with Journal(self.folder) as journal:
            return journal.history_of(self.require_run(), task)

    def events(self, after: int = 0, *, within: str | None = None) -> list[Event]:
        """The events recorded after the one numbered `after`. `within` limits them to one task and the tasks in it."""
        run_id = self.require_run()
        with Journal(self.folder) as journal:
            events = journal.events_within(run_id, within, after) if within else journal.events(run_id, after)
            if within and not after and journal.has_moved_items(run_id, within):
                events = sorted(
                    event for each in self.task(within).walk() for event in journal.history_of(run_id, each)
                )
            return [event for event in events if event.is_public]

    def follow(self, *, within: str | None = None) -> Iterator[Event]:
        """As `events`, but waits for more while any process is running the run."""
        seen = 0
        while True:
            was_running = self.is_running
            for event in self.events(seen, within=within):
                seen = event.seq
                yield event
            if not was_running:
                return
            time.sleep(0.1)

    def decide(self, decide: Callable[[RunState], list[Proposal]]) -> tuple[RunState, list[Proposal]]:
        """For `Team`: records the decisions that `decide` makes of the run as it is now."""
        with Journal(self.folder) as journal:
            return journal.decide_all(self.require_run(), decide, self.unwritten)

    def subscribe(self, listener: Callable[[Event], object]) -> Callable[[], None]:
        """Calls `listener` with each event that this team records. Returns a function that unsubscribes."""
        if is_async(listener):
            raise DittoError("an event listener must be a plain function; only a status listener may be async")
        token = object()
        self._listeners[token] = listener

        def unsubscribe() -> None:
            self._listeners.pop(token, None)

        return unsubscribe

    @contextmanager
    def observed_by(self, observer: Callable[[Event], None]) -> Iterator[None]:
        """For ditto's own use. An observer also gets the events that are not public."""
        self._observers.append(observer)
        try:
            yield
        finally:
            self._observers.remove(observer)

    def announce(self, event: Event) -> None:
        for listener in list(self._listeners.values()) if event.is_public else ():
            try:
                listener(event)
            except Exception:
                log_listeners_error(event.type)
        for observer in self._observers[:]:
            observer(event)

    def require_run(self) -> str:
        if not self.run_id:
            raise DittoError("this team has not started a run")
        return self.run_id


def is_async(listener: Callable[..., object]) -> bool:
    return inspect.iscoroutinefunction(listener) or inspect.iscoroutinefunction(type(listener).__call__)


def log_listeners_error(occasion: str) -> None:
    """A listener's mistake must not fail the run, or keep other listeners from being told."""
    import logging

    logging.getLogger("ditto").exception("a listener failed on %s", occasion)
