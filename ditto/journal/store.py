"""The SQLite file that holds every run of a project."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Self

from ditto.data import Json
from ditto.errors import DittoError, JournalError
from ditto.frozen import frozen
from ditto.journal import folder as state_folder
from ditto.journal import migrations, ownership
from ditto.memory import building
from ditto.state import fold
from ditto.state.events import Event, Proposal, RunStarted
from ditto.state.history import History
from ditto.state.run import RunState
from ditto.statuses import RunStatus
from ditto.words import listing, suggest

_RUN = "(SELECT number FROM runs WHERE id = ?)"
_ROWS_AT_ONCE = 100


class JournalGone(JournalError):
    """The journal was deleted, moved or replaced under a runner, so there is nothing to resume."""


@frozen
class RunSummary:
    id: str
    workflow: str
    started: float
    status: RunStatus
    duration: float
    usage: dict[str, float]
    undelivered: bool


class Journal:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self._path = folder / state_folder.JOURNAL
        self._is_private = create
        with self._explained():
            if create:
                state_folder.create(folder)
            # Where nothing has run yet, an empty journal answers, and nothing is left on disk.
            target = self._path.as_uri() + self._access() if create or self._path.exists() else ":memory:"
            self._on_disk = target != ":memory:"
            self._db = sqlite3.connect(target, uri=True, timeout=30, isolation_level=None, check_same_thread=False)
            self._db.execute("PRAGMA synchronous = FULL")
            if migrations.version_of(self._db, str(self._path)) < migrations.VERSION:
                self._use_write_ahead_log()
                with self._transaction():
                    migrations.migrate(self._db, str(self._path))
            self._opened_files = self._file_ids() if create else []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def runs(self) -> list[RunSummary]:
        """Newest first."""
        with self._explained():
            rows = self._db.execute("SELECT id, workflow, started, status, summary FROM runs ORDER BY number DESC")
            return [
                RunSummary(run_id, workflow, started, self._status(run_id, status), **json.loads(summary))
                for run_id, workflow, started, status, summary in rows
            ]

    def history(self, workflow: str) -> History:
        """Of the workflow's runs in the last week, a hundred at most."""
        query = "SELECT history FROM runs WHERE workflow = ? AND started > ? AND history NOTNULL"
        with self._explained():
            rows = self._db.execute(f"{query} ORDER BY number DESC LIMIT 100", (workflow, time.time() - 7 * 24 * 3600))
            return History.total(json.loads(history) for (history,) in rows)

    def has(self, run_id: str) -> bool:
        with self._explained():
            return bool(self._db.execute(f"SELECT {_RUN}", (run_id,)).fetchone()[0])

    def find(self, name: str) -> str:
        """`name` is an id, a unique prefix of one, or "last"."""
        with self._explained():
            ids = [run_id for (run_id,) in self._db.execute("SELECT id FROM runs ORDER BY number DESC")]
        if not ids:
            raise DittoError(f"there are no runs in {self.folder}; name another state folder with --state")
        matches = (
            ids[:1] if name == "last" else [name] if name in ids else [i for i in ids if name and i.startswith(name)]
        )
        if len(matches) > 1:
            raise DittoError(f"'{name}' could be any of these runs: {listing(matches)}")
        if not matches:
            raise DittoError(f"there is no run '{name}'{suggest(name, ids)}")
        return str(matches[0])

    def events(self, run_id: str, after: int = 0) -> Iterator[Event]:
        query = f"SELECT seq, time, type, body FROM events WHERE run = {_RUN} AND seq > ? ORDER BY seq"
        with self._explained():
            for seq, when, kind, body in self._db.execute(query, (run_id, after)):
                if seq != (after := after + 1):
                    raise ValueError(f"event {after} of run {run_id} is missing")
                yield Event.from_stored(seq, when, kind, *json.loads(body))

    def task_events(self, run_id: str, task: str) -> list[Event]:
        """One task's own events, found without parsing the rest."""
        query = f"SELECT seq, time, type, body FROM events WHERE run = {_RUN} AND substr(body, 1, ?) = ? ORDER BY seq"
        start = json.dumps([task])[:-1]
        with self._explained():
            rows = self._db.execute(query, (run_id, len(start), start))
            return [Event.from_stored(seq, when, kind, *json.loads(body)) for seq, when, kind, body in rows]

    def position(self, run_id: str) -> tuple[float, int]:
        """When the run began, which tells it from a deleted run of the same id, and its latest event's number."""
        query = "SELECT started, (SELECT max(seq) FROM events WHERE run = number) FROM runs WHERE id = ?"
        with self._explained():
            began, latest = self._db.execute(query, (run_id,)).fetchone() or (0, 0)
        return began, latest

    def setup(self, run_id: str) -> RunStarted:
        """What the run's latest runner was started with."""
        query = f"SELECT body FROM events WHERE run = {_RUN} AND type = 'run_started' ORDER BY seq DESC LIMIT 1"
        with self._explained():
            return RunStarted(**json.loads(self._db.execute(query, (run_id,)).fetchone()[0])[1])

    def decisions(self, state: RunState) -> list[Event]:
        """Those that the run has yet to take up."""
        query = f"SELECT number, time, type, body FROM decisions WHERE run = {_RUN} AND number > ? ORDER BY number"
        found = []
        with self._explained():
            for number, when, kind, body in self._db.execute(query, (state.id, state.decisions_taken)):
                task, data = json.loads(body)
                found.append(Event.from_stored(state.seq, when, kind, task, data | {"decision": number}))
        return found

    def replay(self, run_id: str, state: RunState | None = None) -> RunState:
        state = state or RunState(run_id)
        with self._explained(), building():
            for event in self.events(run_id, state.seq):
                fold.apply(state, event)
        return state

    def view(self, run_id: str) -> RunState:
        """The run as a reader should see it: with every decision made, and its runner's fate known."""
        was_live = self.is_live(run_id)
        state = self.replay(run_id)
        for decision in self.decisions(state):
            fold.apply(state, decision)
        if not was_live and not self.is_live(run_id):
            state.lose_runner()
        return state

    def check_in_place(self, run_id: str) -> None:
        """For a runner. SQLite goes on writing to a file that has lost its name."""
        with self._explained():
            if not set(self._opened_files) <= set(self._file_ids()):
                raise JournalGone(
                    f"the record of run {run_id} is gone: {self._path} was deleted, moved or replaced during the run"
                )

    def is_live(self, run_id: str) -> bool:
        return ownership.is_owned(self.folder, run_id)

    def append(
        self, run_id: str, events: Sequence[Event], summary: RunSummary, history: Json, replies: Sequence[Json]
    ) -> None:
        figures = json.dumps({"duration": summary.duration, "usage": summary.usage, "undelivered": summary.undelivered})
        with self._explained(), self._transaction():
            row = (summary.workflow, summary.status, figures, run_id)
            if not self._db.execute("UPDATE runs SET workflow = ?, status = ?, summary = ? WHERE id = ?", row).rowcount:
                insert = "INSERT INTO runs (workflow, status, summary, id, started) VALUES (?, ?, ?, ?, ?)"
                self._db.execute(insert, (*row, summary.started))
            if history:
                self._db.execute("UPDATE runs SET history = ? WHERE id = ?", (json.dumps(history), run_id))
            if replies:
                entries = ((each["key"], json.dumps(each)) for each in replies)
                self._db.executemany("REPLACE INTO replies VALUES (?, ?)", entries)
            # Not `executemany`, which would queue for the interpreter's lock after every row.
            for start in range(0, len(events), _ROWS_AT_ONCE):
                rows = [
                    (e.seq, e.time, e.type, json.dumps([e.task, e.data])) for e in events[start : start + _ROWS_AT_ONCE]
                ]
                places = ", ".join(["(?, ?, ?, ?)"] * len(rows))
                self._db.execute(f"INSERT INTO events SELECT {_RUN}, * FROM (VALUES {places})", [run_id, *chain(*rows)])

    def decide(self, run_id: str, decision: Callable[[RunState], Proposal], unwritten: Sequence[Event]) -> RunState:
        """Records what `decision` makes of the run's state, with no other writer between the two.

        The runner's own process may be answering events that are still `unwritten`.
        """
        state = self.replay(run_id)  # the long part, which need not hold up a runner
        with self._explained(), self._transaction():
            self.replay(run_id, state)
            for event in unwritten[:]:
                if event.seq > state.seq:
                    fold.apply(state, event)
            for earlier in self.decisions(state):
                fold.apply(state, earlier)
            if not self.is_live(run_id):
                state.lose_runner()
            made = Event.of(state.seq, time.time(), *decision(state))
            row = (run_id, made.time, made.type, json.dumps([made.task, made.data]))
            self._db.execute(f"INSERT INTO decisions (run, time, type, body) VALUES ({_RUN}, ?, ?, ?)", row)
            fold.apply(state, self.decisions(state)[0])
            if not self.is_live(run_id):
                state.lose_runner()
                self._db.execute("UPDATE runs SET status = ? WHERE id = ?", (state.status, run_id))
        return state

    def delete(self, run_id: str) -> None:
        with self._explained(), self._transaction():
            for table, column in (("events", "run"), ("decisions", "run"), ("runs", "number")):
                self._db.execute(f"DELETE FROM {table} WHERE {column} = {_RUN}", (run_id,))

    def cached_reply(self, key: str) -> Json:
        with self._explained():
            row = self._db.execute("SELECT entry FROM replies WHERE key = ?", (key,)).fetchone()
            return row and json.loads(row[0])

    def clear_cache(self) -> None:
        with self._explained(), self._transaction():
            self._db.execute("DELETE FROM replies")

    def shrink(self) -> None:
        with self._explained():
            self._db.execute("VACUUM")

    def _status(self, run_id: str, recorded: str) -> RunStatus:
        died = recorded == RunStatus.RUNNING and not self.is_live(run_id)
        return RunStatus.INTERRUPTED if died else RunStatus(recorded)

    def _file_ids(self) -> list[tuple[int, int]]:
        ids = []
        for path in (self._path, f"{self._path}-wal"):
            with suppress(FileNotFoundError, NotADirectoryError):
                found = os.stat(path)
                ids.append((found.st_dev, found.st_ino))
        return ids

    def _access(self) -> str:
        """SQLite wants to make files beside a journal even to read it, unless told that it cannot change."""
        frozen = not os.access(self.folder, os.W_OK) and not self._path.with_suffix(".db-wal").exists()
        return "?immutable=1" if frozen and self._path.exists() else ""

    def _use_write_ahead_log(self) -> None:
        for tries_left in reversed(range(100)):
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:  # this statement does not wait for a lock
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                    raise
                time.sleep(0.02)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if self._on_disk and not self._is_private:
            state_folder.make_private(self.folder)
            self._is_private = True
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, sqlite3.IntegrityError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise JournalError(f"cannot use the journal {self._path}: {cause}") from None
        except (sqlite3.DatabaseError, ValueError, TypeError, LookupError) as error:
            message = f"the journal {self._path} is damaged ({error}); restore it, or name another folder with --state"
            raise JournalError(message) from None
