"""A team's view of its run."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ditto.errors import DittoError
from ditto.journal.ownership import is_owned
from ditto.journal.store import Journal
from ditto.state.events import Event
from ditto.state.run import RunState


class Store:
    def __init__(self, folder: Path, run_id: str | None = None) -> None:
        self.folder = folder
        self.run_id = run_id
        self.live: RunState | None = None  # while this process is the run's runner
        self.unwritten: list[Event] = []  # those of its events that are on their way to disk
        self._listeners: dict[object, Callable[[Event], None]] = {}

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

    def events(self, after: int = 0) -> list[Event]:
        """Those recorded so far, past the one numbered `after`."""
        with Journal(self.folder) as journal:
            return [event for event in journal.events(self.require_run(), after) if event.is_public]

    def follow(self) -> Iterator[Event]:
        """Every event, waiting for more while any process is running the run."""
        seen, running = 0, True
        while running:
            running = self.is_running
            for event in self.events(seen):
                seen = event.seq
                yield event
            time.sleep(0.1 * running)

    def subscribe(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        """Calls `listener` with each event once it is on disk. Returns a function that unsubscribes."""
        self._listeners[token := object()] = listener

        def unsubscribe() -> None:
            self._listeners.pop(token, None)

        return unsubscribe

    def announce(self, event: Event) -> None:
        for listener in list(self._listeners.values()) if event.is_public else ():
            try:
                listener(event)
            except Exception:  # an onlooker's mistake must not fail the run
                import logging

                logging.getLogger("ditto").exception("a listener failed on %s", event.type)

    def require_run(self) -> str:
        if not self.run_id:
            raise DittoError("this team has not started a run")
        return self.run_id
