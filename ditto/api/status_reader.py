"""Reads from the journal each status that a run has had, whichever process gave it that status."""

from pathlib import Path

from ditto.journal.store import Journal
from ditto.state.events import RunFinished, RunnerWaiting, RunStarted, StopRequested
from ditto.statuses import RunStatus


class StatusReader:
    def __init__(self, folder: Path, run_id: str) -> None:
        """Starts at the present: `read` gives only later changes."""
        self.run_id = run_id
        self._folder = folder
        self._start_over(began=0)
        self.read()

    def _start_over(self, began: float) -> None:
        self._status: RunStatus | None = None
        self._began = began
        self._seq = 0
        self._has_runner = self._is_stopping = False

    def read(self) -> list[RunStatus]:
        """The changes since the last call. A runner's last status comes once it has exited, so a resume can follow."""
        with Journal(self._folder) as journal:
            was_live = journal.is_live(self.run_id)
            began, _ = journal.position(self.run_id)
            if began != self._began:  # the run is new, or has been deleted
                self._start_over(began)
            events = journal.status_events(self.run_id, self._seq)
            is_stopped = journal.is_stopped(self.run_id)
            is_live = was_live or journal.is_live(self.run_id)
        statuses = []
        for event in events:
            if is_live and event is events[-1] and isinstance(event.body, RunFinished):
                break
            self._seq = event.seq
            match event.body:
                case StopRequested():
                    self._is_stopping = True
                case RunStarted() if not self._is_stopping:  # a runner of a stopped run only cleans up
                    if self._has_runner:  # the runner before this one was killed
                        statuses.append(RunStatus.INTERRUPTED)
                    statuses.append(RunStatus.RUNNING)
                    self._has_runner = True
                case RunnerWaiting(is_waiting) if not self._is_stopping:
                    statuses.append(RunStatus.BLOCKED if is_waiting else RunStatus.RUNNING)
                case RunFinished(status):
                    statuses.append(RunStatus(status))
                    self._has_runner = False
        if not is_live and (is_stopped or self._has_runner):
            statuses.append(RunStatus.STOPPED if is_stopped else RunStatus.INTERRUPTED)
            self._has_runner = False
        return self._changes_among(statuses)

    def _changes_among(self, statuses: list[RunStatus]) -> list[RunStatus]:
        changes = []
        for status in statuses:
            if self._status not in (status, RunStatus.STOPPED):
                changes.append(status)
                self._status = status
        return changes
