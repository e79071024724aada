"""Keeps a pause or a stop that is asked for while a run is starting, until that run exists."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from ditto.errors import DittoError
from ditto.state.envelope import Event
from ditto.state.events import RunStarted


class Starting:
    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self._lock = threading.Lock()
        self._asked: list[tuple[Callable[[], int], Future[int]]] | None = []  # None once the start is over

    def defer(self, decide: Callable[[], int]) -> Future[int] | None:
        """What `decide` will return once the run has started. None if the start is over, and nothing was deferred."""
        with self._lock:
            if self._asked is None:
                return None
            self._asked.append((decide, future := Future[int]()))
            return future

    def observe(self, event: Event) -> None:
        for decide, future in self._take() if isinstance(event.body, RunStarted) else ():
            try:
                future.set_result(decide())
            except DittoError as error:
                future.set_exception(error)

    def close(self) -> None:
        for _, future in self._take():
            future.set_exception(DittoError(f"run {self.run_id} did not start"))

    def _take(self) -> list[tuple[Callable[[], int], Future[int]]]:
        with self._lock:
            asked, self._asked = self._asked, None
        return asked or []
