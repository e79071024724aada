"""Keeps up with runs that other processes write, folding only the events that are new."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path

from ditto.api.workflow_location import workflow_file
from ditto.errors import DittoError, JournalError
from ditto.frozen import frozen
from ditto.journal.store import Journal
from ditto.state import fold
from ditto.state.events import Proposal
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.workflow.project import Project, artifacts_folder

_RUNS_KEPT = 8
_LONGEST_WAIT = 2  # seconds


class Missing(DittoError):
    """There is no such run, task or artifact."""


@frozen
class RunSnapshot:
    """A run at one moment."""

    project: Project
    journal: Journal
    state: RunState
    began: float  # when the run was first started
    is_live: bool  # whether a runner is running it
    now: float

    @property
    def revision(self) -> str:
        """Changes with anything that a view shows, which for a live run includes the clock."""
        clock = int(self.now) if self.is_live else 0
        return f"{self.began:.3f}-{self.state.seq}-{self.state.decisions_taken}-{clock}"

    @cached_property
    def artifacts_folder(self) -> Path:
        setup = self.state.setup
        workflow = workflow_file(setup, self.project)
        return artifacts_folder(self.state.id, setup.request.artifacts, workflow, self.project)

    def artifact_path(self, name: str) -> Path | None:
        """None unless the name leads, after any links, to a plain file in the run's folder. No other file is served."""
        folder = self.artifacts_folder
        try:
            path = Path(os.path.realpath(folder / name))
            return path if path.is_relative_to(os.path.realpath(folder)) and path.is_file() else None
        except (OSError, ValueError):
            return None

    def find(self, address: str) -> TaskState:
        with _or_missing():
            return self.state.find(address)


class Watcher:
    """Keeps the state of recently viewed runs up to date. Thread-safe."""

    def __init__(self, project: Project) -> None:
        self.project = project
        # The start time is in the key because a deleted run's id can be used again.
        self._fold_of: Callable[[str, float], _Fold] = lru_cache(_RUNS_KEPT)(lambda run_id, began: _Fold(run_id))

    @contextmanager
    def snapshot(self, run: str) -> Iterator[RunSnapshot]:
        """No other thread updates the snapshot's state until the block ends."""
        with self._locked(run) as (snapshot, _):
            yield snapshot

    def decide(self, run_id: str, decide: Callable[[RunState], list[Proposal]]) -> tuple[RunState, list[Proposal]]:
        """As `Journal.decide_all`, but from the kept state, which saves reading the whole run again."""
        deadline = time.monotonic() + _LONGEST_WAIT
        while time.monotonic() < deadline:
            with self._locked(run_id) as (snapshot, kept):
                if made := kept.decide(snapshot.journal, decide):
                    return kept.state, made
            time.sleep(0.02)
        with Journal(self.project.state) as journal:
            return journal.decide_all(run_id, decide, ())

    @contextmanager
    def _locked(self, run: str) -> Iterator[tuple[RunSnapshot, "_Fold"]]:
        with Journal(self.project.state) as journal:
            with _or_missing():
                run_id = journal.find(run)
            began, _ = journal.position(run_id)
            kept = self._fold_of(run_id, began)
            with kept.lock:
                is_live = kept.catch_up(journal)
                if not kept.state.seq:
                    raise Missing(f"run {run_id} has been deleted")
                yield RunSnapshot(self.project, journal, kept.state, began, is_live, time.time()), kept

    def await_decisions(self, run: str) -> None:
        """Gives a live runner time to take up what has been decided, so that the next snapshot shows it."""
        deadline = time.monotonic() + _LONGEST_WAIT
        while time.monotonic() < deadline:
            with self.snapshot(run) as snapshot:
                if not (snapshot.is_live and snapshot.journal.decisions(snapshot.state)):
                    return
            time.sleep(0.02)


class _Fold:
    def __init__(self, run_id: str) -> None:
        self.lock = threading.Lock()
        self.state = RunState(run_id)
        self._is_ahead = False  # the state has changes that are not in the journal, so it must be rebuilt to go on

    def catch_up(self, journal: Journal) -> bool:
        """Applies new events, and returns whether a runner is live.

        Unlike `Journal.view`, this applies pending decisions only if there is no runner to take them up.
        """
        run_id = self.state.id
        was_live = journal.is_live(run_id)
        if journal.position(run_id)[1] > self.state.seq:
            self.state = journal.replay(run_id, None if self._is_ahead else self.state)
            self._is_ahead = False
        if was_live or journal.is_live(run_id):
            return True
        decisions = journal.decisions(self.state)
        if decisions or self.state.status is RunStatus.RUNNING:
            self._is_ahead = True
            for decision in decisions:
                fold.apply(self.state, decision)
            self.state.lose_runner()
        return False

    def decide(self, journal: Journal, decide: Callable[[RunState], list[Proposal]]) -> list[Proposal]:
        """Records nothing while a live runner has yet to take up an earlier decision, which the state lacks."""

        def caught_up() -> RunState:
            self.catch_up(journal)
            return self.state

        def decide_if_current(state: RunState) -> list[Proposal]:
            return [] if journal.decisions(state) else decide(state)

        try:
            return journal.record_decisions(self.state.id, decide_if_current, caught_up)[1]
        except JournalError:
            self.state = RunState(self.state.id)  # it may hold a decision that was never committed
            raise


@contextmanager
def _or_missing() -> Iterator[None]:
    try:
        yield
    except JournalError:
        raise
    except DittoError as error:
        raise Missing(str(error)) from None
