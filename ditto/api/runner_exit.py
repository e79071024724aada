"""Waiting for a run's runner to exit, whichever process it is in."""

import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from pathlib import Path

from ditto.errors import DittoError
from ditto.journal.ownership import is_owned
from ditto.journal.store import Journal
from ditto.state.events import RunFinished, RunStarted

_POLL = 0.05  # seconds


class RunnerExit:
    """What `pause()` and `stop()` return. Await it, or call `wait()`, for the status that the run then has."""

    def __init__(self, folder: Path, run_id: str, after: Future[int], is_inside_run: Callable[[], bool]) -> None:
        """`after` is the number of an event from the runner's time. It is not yet known if the run is just starting."""
        self._folder, self._run_id, self._after = folder, run_id, after
        self._is_inside_run = is_inside_run

    def wait(self, timeout: float | None = None) -> str:
        """Raises TimeoutError if the runner is still there after `timeout` seconds."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while not (status := self._status()):
            if self._is_inside_run():
                raise DittoError(
                    f"run {self._run_id} cannot end while this call waits for it, because the run is calling this "
                    "listener or tool; leave out `wait()`, and act when a status listener hears the new status"
                )
            if deadline is not None and time.monotonic() >= deadline:
                raise TimeoutError(f"run {self._run_id} is still running after {timeout} seconds")
            time.sleep(_POLL)
        return status

    def __await__(self) -> Generator[object, None, str]:
        return self._wait_async().__await__()

    async def _wait_async(self) -> str:
        from ditto.api.loops import sleep

        while not (status := self._status()):
            await sleep(_POLL)
        return status

    def _status(self) -> str | None:
        """None while the runner is still there."""
        if not self._after.done():
            return None
        after = self._after.result()
        is_live = is_owned(self._folder, self._run_id)
        with Journal(self._folder) as journal:
            since = [event.body for event in journal.status_events(self._run_id, after)]
            if is_live and not any(isinstance(body, RunStarted) for body in since):
                return None
            # If the run has been resumed already, its present status is not the one that was waited for.
            ended = next((str(body.status) for body in since if isinstance(body, RunFinished)), None)
            return ended or journal.view(self._run_id).status.value
