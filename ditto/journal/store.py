"""Reading and writing a project's runs, with their events and decisions."""

import json
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeAlias

from ditto.data import Json
from ditto.errors import DittoError
from ditto.frozen import frozen
from ditto.journal import migrations, ownership
from ditto.journal.database import JournalGone as JournalGone
from ditto.journal.lasting import Kept, Lasting
from ditto.journal.sharing import Sharing
from ditto.journal.sizes import LARGE, has_value_to_slice
from ditto.memory import building
from ditto.state import fold
from ditto.state.envelope import Event
from ditto.state.events import ROOT, Proposal, RunStarted
from ditto.state.history import History, HistorySummary
from ditto.state.item_moves import own_events
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.words import listing, suggest

_RUN = "(SELECT number FROM runs WHERE id = ?)"
_EVENT = "run, seq, time, type, body"
_parse = json.JSONDecoder().raw_decode  # half the time of `json.loads` on a small event
_EventRow: TypeAlias = tuple[int, int, float, str, str]

_to_json = json.JSONEncoder(check_circular=False).encode  # gives the same text as json.dumps, sooner

# The events that take back the results of the tasks around their own. An index has the same condition.
_REOPENS = "(type = 'feedback_given' OR type = 'task_withdrawn' OR type = 'task_undone')"
# The task `:task`, and those whose addresses go on with "." or "[". The range is for the index: "]" sorts after both.
_WITHIN = "{0} >= :task AND {0} < :task || ']' AND substr({0}, length(:task) + 1, 1) IN ('', '.', '[')"


@frozen
class RunSummary:
    id: str
    workflow: str
    started: float
    status: RunStatus
    duration: float
    usage: dict[str, float]
    undelivered: bool


class Journal(Lasting):
    def runs(self) -> list[RunSummary]:
        """Every run, newest first."""
        with self.explained():
            rows = self._db.execute("SELECT id, workflow, started, status, summary FROM runs ORDER BY number DESC")
            return [
                RunSummary(run_id, workflow, started, self._status(run_id, status), **json.loads(summary))
                for run_id, workflow, started, status, summary in rows
            ]

    def history(self, workflow: str) -> History:
        """Totals over the workflow's runs in the last week, a hundred at most."""
        query = "SELECT history FROM runs WHERE workflow = ? AND started > ? AND history NOTNULL"
        with self.explained():
            rows = self._db.execute(f"{query} ORDER BY number DESC LIMIT 100", (workflow, time.time() - 7 * 24 * 3600))
            return History.total(json.loads(history) for (history,) in rows)

    def has(self, run_id: str) -> bool:
        with self.explained():
            return bool(self._db.execute(f"SELECT {_RUN}", (run_id,)).fetchone()[0])

    def find(self, name: str) -> str:
        """`name` is an id, a unique prefix of one, or "last"."""
        with self.explained():
            ids = [run_id for (run_id,) in self._db.execute("SELECT id FROM runs ORDER BY number DESC")]
        if not ids:
            raise DittoError(f"there are no runs in {self.folder}; name another state folder with --state")
        if name == "last":
            return str(ids[0])
        if name in ids:
            return name
        matches = [run_id for run_id in ids if name and run_id.startswith(name)]
        if len(matches) > 1:
            raise DittoError(f"'{name}' could be any of these runs: {listing(matches)}")
        if not matches:
            raise DittoError(f"there is no run '{name}'{suggest(name, ids)}")
        return str(matches[0])

    def events(self, run_id: str, after: int = 0) -> Iterator[Event]:
        return self._read_in_order(run_id, after)

    def event(self, run_id: str, seq: int) -> Event:
        with self.explained():
            row = self._db.execute(f"SELECT {_EVENT} FROM events WHERE run = {_RUN} AND seq = ?", (run_id, seq))
            return self._decode(row.fetchone())

    def task_events(self, run_id: str, task: str) -> list[Event]:
        """One task's own events, found without reading the rest."""
        # Here and below, "+seq" stops SQLite from preferring the index that gives the order to the index of tasks.
        query = f"SELECT {_EVENT} FROM events WHERE run = {_RUN} AND {self._task} = ? ORDER BY +seq"
        with self.explained():
            return [self._decode(row) for row in self._db.execute(query, (run_id, migrations.task_column(task)))]

    def history_of(self, run_id: str, task: TaskState) -> list[Event]:
        """As `task_events`, but follows an item that has moved in its list."""
        return own_events(task, partial(self.task_events, run_id))

    def has_moved_items(self, run_id: str, within: str) -> bool:
        """Whether a fan-out that holds this address has given its items new keys."""
        fan_outs = [migrations.task_column(within[:at]) for at, mark in enumerate(within) if mark == "["]
        query = f"SELECT 1 FROM events WHERE run = {_RUN} AND {self._task} = ? AND type = 'items_moved'"
        with self.explained():
            return any(self._db.execute(query, (run_id, each)).fetchone() for each in fan_outs)

    def events_within(self, run_id: str, task: str, after: int = 0) -> list[Event]:
        """The events of a task and of the tasks in it."""
        with self.explained():
            return [self._decode(row) for row in self._rows_within(run_id, task, after)]

    def events_to_fold(self, run_id: str, tasks: Collection[str], *, within: str) -> Iterator[Event]:
        """The events of `within` and of the tasks in it, as `replay` reads them, and those of `tasks`.

        For `tasks`, a large output is left as None: the output of a run can hold that of every task in it.
        """
        query = f"SELECT {_EVENT} FROM events WHERE run = {_RUN} AND task = ?"
        with self.explained(), Sharing() as sharing:
            inside = set(self._rows_within(run_id, within, 0))
            rows = set(inside)
            for task in tasks:
                rows.update(self._db.execute(query, (run_id, migrations.task_column(task))))
            for row in sorted(rows):
                yield self._decode(row, sharing, left_out=None if row in inside else "output")

    def reopened_tasks(self, run_id: str) -> set[str]:
        """The addresses of tasks with an event or a decision that reopens the tasks around them."""
        events = f"SELECT task FROM events INDEXED BY events_that_reopen WHERE run = {_RUN} AND {_REOPENS}"
        decisions = f"SELECT task_in(body) FROM decisions WHERE run = {_RUN} AND {_REOPENS}"
        with self.explained():
            rows = self._db.execute(f"{events} UNION {decisions}", (run_id, run_id))
            return {json.loads(f'"{task}"') for (task,) in rows}

    def position(self, run_id: str) -> tuple[float, int]:
        """When the run began, which tells it from a deleted run of the same id, and its latest event's number."""
        query = "SELECT started, (SELECT max(seq) FROM events WHERE run = number) FROM runs WHERE id = ?"
        with self.explained():
            began, latest = self._db.execute(query, (run_id,)).fetchone() or (0, 0)
        return began, latest

    def setup(self, run_id: str) -> RunStarted:
        """What the run's latest runner was started with."""
        query = f"SELECT {_EVENT} FROM events WHERE run = {_RUN} AND type = 'run_started' AND {self._task} = ?"
        with self.explained():
            row = self._db.execute(f"{query} ORDER BY +seq DESC", (run_id, ROOT)).fetchone()
            return RunStarted(**self._decode(row).data)

    def status_events(self, run_id: str, after: int) -> list[Event]:
        """The events that bear on the run's own status. A large output is left as None."""
        query = f"""SELECT {_EVENT} FROM events WHERE run = {_RUN} AND {self._task} = ? AND +seq > ?
            AND type IN ('run_started', 'runner_waiting', 'stop_requested', 'run_finished') ORDER BY +seq"""
        with self.explained():
            return [self._decode(row, left_out="output") for row in self._db.execute(query, (run_id, ROOT, after))]

    def is_stopped(self, run_id: str) -> bool:
        query = f"SELECT 1 FROM decisions WHERE run = {_RUN} AND type = 'stop_requested'"
        with self.explained():
            return bool(self._db.execute(query, (run_id,)).fetchone())

    def decisions(self, state: RunState) -> list[Event]:
        """The decisions that the run has yet to take up."""
        query = f"SELECT number, time, type, body FROM decisions WHERE run = {_RUN} AND number > ? ORDER BY number"
        found = []
        with self.explained():
            for number, when, kind, body in self._db.execute(query, (state.id, state.decisions_taken)):
                task, data = json.loads(body)
                found.append(Event.from_stored(state.seq, when, kind, task, data | {"decision": number}))
        return found

    def replay(self, run_id: str, state: RunState | None = None) -> RunState:
        """Folds a run's events. Large rendered forms and effect results load on use, even after the journal closes."""
        state = state or RunState(run_id)
        state.read_event = lru_cache(2)(partial(_read_later, self.folder, run_id))
        with self.explained(), building(), Sharing() as sharing:
            for event in self._read_in_order(run_id, state.seq, sharing):
                fold.apply(state, event)
        return state

    def view(self, run_id: str) -> RunState:
        """The run as a reader should see it: with pending decisions applied, and interrupted if its runner died."""
        was_live = self.is_live(run_id)
        state = self.replay(run_id)
        for decision in self.decisions(state):
            fold.apply(state, decision)
        if not was_live and not self.is_live(run_id):
            state.lose_runner()
        return state

    def is_live(self, run_id: str) -> bool:
        return ownership.is_owned(self.folder, run_id)

    def append(
        self,
        run_id: str,
        events: Sequence[Event],
        summary: RunSummary,
        history: HistorySummary | None,
        kept: Kept,
    ) -> None:
        figures = json.dumps({"duration": summary.duration, "usage": summary.usage, "undelivered": summary.undelivered})
        with self.explained(), self._transaction():
            row = (summary.workflow, summary.status, figures, run_id)
            if not self._db.execute("UPDATE runs SET workflow = ?, status = ?, summary = ? WHERE id = ?", row).rowcount:
                insert = "INSERT INTO runs (workflow, status, summary, id, started) VALUES (?, ?, ?, ?, ?)"
                self._db.execute(insert, (*row, summary.started))
            if history:
                self._db.execute("UPDATE runs SET history = ? WHERE id = ?", (json.dumps(history), run_id))
            self._keep(kept)
            (run,) = self._db.execute(f"SELECT {_RUN}", (run_id,)).fetchone()
            rows = [self._encode(run, event) for event in events]
            self._db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", rows)

    def decide_all(
        self, run_id: str, decide: Callable[[RunState], list[Proposal]], unwritten: Sequence[Event]
    ) -> tuple[RunState, list[Proposal]]:
        """Records what `decide` makes of the run's state, with no other writer between the two.

        In the runner's own process, the decision may answer events that are still `unwritten`.
        """
        state = self.replay(run_id)  # the long part, which need not hold up a runner

        def catch_up() -> RunState:
            self.replay(run_id, state)
            for event in unwritten[:]:
                if event.seq > state.seq:
                    fold.apply(state, event)
            for decision in self.decisions(state):
                fold.apply(state, decision)
            if not self.is_live(run_id):
                state.lose_runner()
            return state

        return self.record_decisions(run_id, decide, catch_up)

    def record_decisions(
        self, run_id: str, decide: Callable[[RunState], list[Proposal]], catch_up: Callable[[], RunState]
    ) -> tuple[RunState, list[Proposal]]:
        """As `decide_all`, for a caller that keeps a state of its own, which `catch_up` brings up to date."""
        with self.explained(), self._transaction():
            state = catch_up()
            for proposal in (proposals := decide(state)):
                made = Event.of(state.seq, time.time(), *proposal)
                row = (run_id, made.time, made.type, json.dumps([made.task, made.data]))
                self._db.execute(f"INSERT INTO decisions (run, time, type, body) VALUES ({_RUN}, ?, ?, ?)", row)
            state = catch_up()
            if not self.is_live(run_id):
                self._db.execute("UPDATE runs SET status = ? WHERE id = ?", (state.status, run_id))
        return state, proposals

    def delete(self, run_id: str) -> None:
        """Deletes a run. Call `shrink` afterwards to free the space."""
        with self.explained(), self._transaction():
            if self._has_chunks():
                self._db.execute(f"DELETE FROM large_values WHERE owner = {_RUN}", (run_id,))
            for table, column in (("events", "run"), ("decisions", "run"), ("runs", "number")):
                self._db.execute(f"DELETE FROM {table} WHERE {column} = {_RUN}", (run_id,))

    def erase_what_is_deleted(self) -> None:
        """From now on, deleted text is overwritten in the file, which `shrink` may not rewrite."""
        self._db.execute("PRAGMA secure_delete = ON")

    def shrink(self, *, is_urgent: bool = False) -> None:
        """Rewrites the journal if a quarter of it is unused. Less than that is left for later runs to fill."""
        from ditto.journal import large_values

        with self.explained():
            if is_urgent:  # the disk for temporary files may be the full one
                self._db.execute("PRAGMA temp_store = MEMORY")
            with self._transaction():
                if self._has_chunks():
                    large_values.free_unused_chunks(self._db)
            query = "SELECT 4 * freelist_count >= page_count FROM pragma_freelist_count, pragma_page_count"
            if is_urgent or self._db.execute(query).fetchone()[0]:
                self._db.execute("VACUUM")

    def _status(self, run_id: str, recorded: str) -> RunStatus:
        died = recorded == RunStatus.RUNNING and not self.is_live(run_id)
        return RunStatus.INTERRUPTED if died else RunStatus(recorded)

    # Rows. A body is `[task, data]`, followed by references to the large values that were taken out of `data`, if any.

    def _encode(self, run: int, event: Event) -> tuple[int, int, float, str, str, str]:
        if has_value_to_slice(event.data) or len(body := _to_json([event.task, event.data])) > LARGE:
            from ditto.journal import large_values

            body = json.dumps([event.task, *large_values.Writer(self._db, run).take_from(event.data)])
        return run, event.seq, event.time, str(event.type), body, migrations.task_column(event.task)

    def _decode(self, row: _EventRow, sharing: Sharing | None = None, left_out: str | None = None) -> Event:
        """`sharing` is for an event that is to be folded. The fields that can wait are then loaded when used."""
        run, seq, when, kind, body = row
        parts, _ = _parse(body)
        if len(parts) > 2:
            from ditto.journal import large_values

            load, load_later = partial(self._load, run), None
            if sharing:
                load_later = partial(sharing.load, partial(_load_later, self.folder, run))
                load = partial(sharing.load, load)
            references = [(field, key, hashes) for field, key, hashes in parts[2] if field != left_out]
            large_values.put_back(parts[1], references, load, load_later)
        return Event.from_stored(seq, when, kind, parts[0], parts[1])

    def _read_in_order(self, run_id: str, after: int, sharing: Sharing | None = None) -> Iterator[Event]:
        query = f"SELECT {_EVENT} FROM events WHERE run = {_RUN} AND seq > ? ORDER BY seq"
        with self.explained():
            for expected, row in enumerate(self._db.execute(query, (run_id, after)), after + 1):
                if row[1] != expected:
                    raise ValueError(f"event {expected} of run {run_id} is missing")
                yield self._decode(row, sharing)

    def _rows_within(self, run_id: str, task: str, after: int) -> Iterator[_EventRow]:
        # Following a run polls for the few latest events, which the index on `seq` finds faster than that on `task`.
        seq = "seq" if after else "+seq"
        query = f"""SELECT {_EVENT} FROM events WHERE run = (SELECT number FROM runs WHERE id = :run)
            AND {_WITHIN.format(self._task)} AND {seq} > :after ORDER BY {seq}"""
        return self._db.execute(query, {"run": run_id, "task": migrations.task_column(task), "after": after})


def _read_later(folder: Path, run_id: str, seq: int) -> Event:
    with Journal(folder) as journal:
        return journal.event(run_id, seq)


def _load_later(folder: Path, run: int, value_hash: str) -> Json:
    """Uses a new connection: the one that read the event may be closed by now, or busy on another thread."""
    with Journal(folder) as journal:
        return journal._load(run, value_hash)
