"""What is known of a run, and the steps that keep its parts in agreement. `state` says which events take them."""

from collections import Counter

from ditto.data import Json
from ditto.errors import DittoError
from ditto.state.events import ROOT
from ditto.state.history import History
from ditto.state.sources import SourceHistory
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status
from ditto.words import suggest
from ditto.workers.placement import WorkerPlacement


class Ledger:
    def __init__(self, run_id: str) -> None:
        self.id = run_id
        self.seq = 0
        self.setup: dict[str, Json] = {}  # the data of the latest run_started
        self.status = RunStatus.RUNNING
        self.root = TaskState(ROOT)
        self.tasks = {ROOT: self.root}
        self.output: Json = None
        self.error: dict[str, str] | None = None  # of the run itself, such as its timeout
        self.delivery: dict[str, Json] | None = None

        self.awaiting_approval: dict[str, TaskState] = {}
        self.skips: set[str] = set()  # addresses
        self.modes: set[str | None] = set()  # whether each of its runners recorded or replayed
        self.history = History()
        self.pausing = False
        self.stopping = False
        self.decisions_taken = 0

        self.artifacts: dict[str, dict[str, str]] = {}  # name → address that stands by it → SHA-256
        self.withdrawn: dict[str, str] = {}  # artifacts that nothing stands by any longer
        self.written: dict[str, str] = {}  # path → SHA-256
        self.overwritten: dict[str, str | None] = {}  # path → SHA-256 before the run first wrote it
        self.intact: set[str] = set()  # written files that no command can have undone since they were last seen
        self.sources = SourceHistory()
        self.whereabouts = WorkerPlacement()
        self.last_start = 0  # the last event at which a task or item started
        self.last_command = 0  # the last event at which something ran that may change any file
        self.ended_at = 0  # the last event at which the run ended with a report
        self.orphaned_effects: dict[str, str] = {}  # unrecoverable, and started by a task that is gone → its address
        self.has_masked = False  # whether `***` stands for a secret in any task's data

        self.usage: Counter[str] = Counter()
        self.duration = 0.0  # while a runner was at work
        self.working = 0
        self.peak_concurrency = 0
        self._last_time: float = 0

    @property
    def delivery_failed(self) -> bool:
        return bool(self.delivery and self.delivery["status"] == "failed")

    @property
    def owes_cleanup(self) -> bool:
        return any(record.owes_cleanup for record in self.tasks.values())

    def find(self, address: str) -> TaskState:
        if address == ROOT or address not in self.tasks:
            known = [each for each in self.tasks if each != ROOT]
            raise DittoError(f"run {self.id} has no task '{address}'{suggest(address, known)}")
        return self.tasks[address]

    def lose_runner(self) -> None:
        """Accounts for a runner that died, or that has yet to hear of a stop."""
        if self.status is RunStatus.RUNNING:
            self.status = RunStatus.INTERRUPTED
        if self.stopping:
            self.status = RunStatus.STOPPED
        for record in self.tasks.values():
            unfinished = record.is_waiting or record.status in (Status.PAUSED, Status.REVISING)
            if record.status is Status.IN_PROGRESS or (self.stopping and unfinished):
                self._set(record, Status.PENDING, "cut off")

    def _set(self, record: TaskState, status: Status, reason: str | None = None) -> None:
        if record.is_leaf:
            self.working += (status is Status.IN_PROGRESS) - (record.status is Status.IN_PROGRESS)
            self.peak_concurrency = max(self.peak_concurrency, self.working)
        if status is Status.AWAITING_APPROVAL:
            self.awaiting_approval[record.address] = record
        elif record.status is Status.AWAITING_APPROVAL:
            del self.awaiting_approval[record.address]
            record.held = None
        record.status, record.reason, record.digests = status, reason, None
        record.waiting = record.pruned = record.needs_naming = False
        record.status_before_block = None

    def _spend(self, record: TaskState, **amounts: int) -> None:
        self.usage.update(amounts)
        for each in record.lineage():
            each.usage.update(amounts)

    def _forget_effects(self, record: TaskState) -> None:
        """In a new generation, or a worker would give the old result again."""
        record.effects, record.generation = {}, self.seq

    def _discard_attempt(self, record: TaskState) -> None:
        self._forget_effects(record)
        record.reads, record.rendered, record.in_flight = {}, None, frozenset()

    def _reopen(self, record: TaskState) -> None:
        """Takes back a result, and with it the artifacts that show it."""
        record.output = record.error = record.started = record.ended = None
        record.details, record.retry_due, record.status_before_block = {}, False, None
        self._take_back_artifacts(record)
        if record is self.root:
            self.output = self.delivery = None

    def _take_back_artifacts(self, record: TaskState) -> None:
        for name in record.files:
            owners = self.artifacts.get(name, {})
            if (sha256 := owners.pop(record.address, None)) and sha256 not in owners.values():
                self.withdrawn[name] = sha256

    def _reopen_parents(self, record: TaskState) -> None:
        for parent in record.lineage():
            parent.evidence.pop("winner", None)
            if parent.ended or (parent.held and parent is not record):
                self._reopen(parent)
                self._set(parent, Status.PENDING)
        if self.status.has_report:
            self.status = RunStatus.BLOCKED

    def _withdraw(self, record: TaskState) -> None:
        self._reopen(record)
        self._forget_effects(record)
        record.reads, record.rendered = {}, None
        record.stamp = record.decision = None
        record.revisions = record.plans = ()
        self._set(record, Status.PENDING)

    def _disown(self, record: TaskState) -> None:
        """The task's address is gone, or now means another item. What it did may turn up under a new one."""
        for inner in record.walk():
            self.orphaned_effects.update(dict.fromkeys(inner.unrecoverable_effects, inner.address))
            inner.rejection = None

    def _forget(self, record: TaskState) -> None:
        self._disown(record)
        for inner in record.walk():
            self._withdraw(inner)
            if not inner.owes_cleanup:
                del self.tasks[inner.address]
