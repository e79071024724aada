"""What is known of a run. Only `fold.apply` and `lose_runner` change it."""

from array import array
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ditto.data import Json
from ditto.errors import DittoError, ErrorInfo
from ditto.state.batches import Batches
from ditto.state.envelope import Event
from ditto.state.events import ROOT, Body, BranchCommitted, DeliveryFinished, RunStarted
from ditto.state.history import History
from ditto.state.parts import Progress
from ditto.state.shapes import FileNote, Unrecorded
from ditto.state.sources import SourceHistory
from ditto.state.task import TaskState
from ditto.state.usage import Totals
from ditto.statuses import RunStatus, Status
from ditto.traits import Traits
from ditto.words import suggest

_NOT_STARTED = RunStarted("", "", "", "", "", None, {}, False, {})


@dataclass(eq=False, repr=False)
class RunFiles:
    """The files that a run has published. Each hash is a SHA-256."""

    artifacts: dict[str, dict[str, str]] = field(default_factory=dict)  # name → address of each owner → hash
    withdrawn: dict[str, str] = field(default_factory=dict)  # artifacts that no longer have an owner
    written: dict[str, str] = field(default_factory=dict)  # path in the workdir → hash
    overwritten: dict[str, str | None] = field(default_factory=dict)  # path → hash before the run first wrote it
    intact: set[str] = field(default_factory=set)  # written files that no command can have changed since
    merges: dict[str, dict[str, str]] = field(default_factory=dict)  # path → each merging task, in order → its column
    notes: dict[str, FileNote] = field(default_factory=dict)  # by path in the workdir
    unrecorded: Unrecorded | None = None  # set if they come from replies that the recording lacks


class GivenAnswer(NamedTuple):
    value: Json
    seq: int


class RunState:
    def __init__(self, run_id: str) -> None:
        self.id = run_id
        self.seq = 0  # of the latest event
        self.time = 0.0  # of the latest event that is not a decision
        self.observers: list[Callable[[TaskState, Body], None]] = []  # called before each event is applied
        self.read_event: Callable[[int], Event] | None = None  # by its seq; set if the state has a journal behind it

        self.setup = _NOT_STARTED  # of the latest runner
        self.runner_began = 0.0
        self.runner_offsets: list[float] = []  # the run's duration as each runner began
        self.kinds: dict[str, Traits] = {}  # by keyword
        self.recordings: set[str | None] = set()  # whether each runner recorded or replayed

        self.status = RunStatus.RUNNING
        self.runner_waits = False  # for a person or a batch, with nothing else to do
        self.pausing = False
        self.stopping = False
        self.output: Json = None
        self.error: ErrorInfo | None = None  # of the run itself, such as its timeout
        self.committed: BranchCommitted | None = None
        self.delivery: DeliveryFinished | None = None

        self.root = TaskState(ROOT)
        self.tasks = {ROOT: self.root}  # by address
        self.awaiting_approval: dict[str, TaskState] = {}
        self.awaiting_answer: dict[str, TaskState] = {}
        self.given_answers: dict[str, GivenAnswer] = {}  # from --answer, by a pattern of addresses
        self.skips: set[str] = set()  # addresses
        self.decisions_taken = 0

        self.batches = Batches()
        self.files = RunFiles()
        self.sources = SourceHistory()
        self.last_start = 0  # the seq at which a task or item last started
        self.last_command = 0  # the seq of the last effect that may have changed any file
        self.ended_at = 0  # the seq at which the run last ended with a report
        self.orphaned_effects: dict[str, str] = {}  # key of an unrecoverable effect → address of a task that is gone
        self.has_masked = False  # whether `***` stands for a secret in any task's data
        self.has_failed = False  # whether any task or item has ever failed

        self.has_moved_items = False  # if so, an item's earlier events are under another address
        self.vacated: dict[str, int] = {}  # the seq at which an item left each address that none has taken since

        self.history = History()
        self.usage = self.root.usage
        self.usage_by_agent = defaultdict[str | None, Totals](Totals)  # None is for prompts with no agent
        self.duration = 0.0  # seconds, not counting the time between runners
        self.working = 0  # leaf tasks in progress
        self.peak_concurrency = 0
        self.work_times, self.work_counts = array("d"), array("I")  # `duration` and `working`, as that changes

    @property
    def delivery_failed(self) -> bool:
        return bool(self.delivery and self.delivery.status == "failed")

    @property
    def owes_cleanup(self) -> bool:
        return any(task.cleanup.owed_since for task in self.tasks.values())

    @property
    def owes_batches(self) -> bool:
        """Whether a provider may be at work for the run. A run that completes or is stopped cancels its batches."""
        return bool(self.batches.open) and self.status not in (RunStatus.COMPLETED, RunStatus.STOPPED)

    def find(self, address: str) -> TaskState:
        if address == ROOT or address not in self.tasks:
            known = [each for each in self.tasks if each != ROOT]
            raise DittoError(f"run {self.id} has no task '{address}'{suggest(address, known)}")
        return self.tasks[address]

    def move(self, task: TaskState, progress: Progress) -> None:
        """Changes a task's status, along with the run's counts and its lists of who awaits a person."""
        before, after = task.progress.status, progress.status
        if Status.IN_PROGRESS in (before, after):
            task.active_until = self.duration
            if task.is_leaf and before is not after:
                self._count_work(starts=after is Status.IN_PROGRESS)
        if after is Status.AWAITING_ANSWER:
            self.awaiting_answer[task.address] = task
        elif before is Status.AWAITING_ANSWER:
            del self.awaiting_answer[task.address]
        if after is Status.AWAITING_APPROVAL:
            self.awaiting_approval[task.address] = task
        elif before is Status.AWAITING_APPROVAL:
            del self.awaiting_approval[task.address]
            task.review = task.review._replace(held=None)
        task.progress = progress
        task.clear_memos()

    def _count_work(self, *, starts: bool) -> None:
        self.working += 1 if starts else -1
        self.peak_concurrency = max(self.peak_concurrency, self.working)
        self.work_times.append(self.duration)
        self.work_counts.append(self.working)

    def lose_runner(self) -> None:
        """Makes the state that of a run with no runner: tasks that were in progress become pending."""
        self.runner_waits = False
        if self.status is RunStatus.RUNNING:
            self.status = RunStatus.INTERRUPTED
        if self.stopping:
            self.status = RunStatus.STOPPED
        set_aside = (Status.PAUSED, Status.REVISING)
        for task in self.tasks.values():
            if task.status is Status.IN_PROGRESS or (self.stopping and (task.is_waiting or task.status in set_aside)):
                self.move(task, Progress(Status.PENDING, "cut off"))
