"""What is known about one task or item of a run. Only the fold changes it, by replacing a whole part."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from ditto.data import ABSENT, EMPTY, Json, digest, unpack
from ditto.effects.changes import Changes
from ditto.effects.results import AnyResult, Reads, Version
from ditto.errors import Code, Details, ErrorInfo, TaskError
from ditto.state.events import ROOT, EffectDeferred, EffectFinished, ReplyUsed, TaskHeld
from ditto.state.shapes import CandidateWork, Evidence, PlannedTask, Rendered, Setback
from ditto.statuses import Status
from ditto.traits import Children, Traits

_BRACKETED = (Children.ITEMS, Children.ROUNDS, Children.CANDIDATES)  # named as in "extract[north]"


class Outline(NamedTuple):
    """What the workflow says of the task."""

    traits: Traits = Traits("", Children.LISTED)
    title: str | None = None
    agent: str | None = None
    waits_for: tuple[str, ...] = ()
    optional: bool = False


class Progress(NamedTuple):
    """The task's status, and why it has that status."""

    status: Status = Status.PENDING
    reason: str | None = None
    waiting: bool = False  # blocked on the outside world, rather than by a failed dependency
    pruned: bool = False  # skipped for its agent's poor history
    needs_naming: bool = False  # blocked until --from names it, since it is not recoverable
    before_block: Status | None = None  # with `needs_naming`: how the task had ended before the block


class TaskResult(NamedTuple):
    """The task's output or error. Emptied when the task is reopened."""

    started: float | None = None
    ended: float | None = None
    output: Json = None
    details: Details | None = None
    error: ErrorInfo | None = None
    inherited: bool = False  # the error is that of a task inside this one
    masked: tuple[str, ...] = ()  # the secrets that `***` stands for in the output and details
    candidate: CandidateWork | None = None
    gap: str | None = None  # the address of a failed task or item that the output lacks
    retry_due: bool = False  # the task, or one inside it, failed and is to be tried again


class Basis(NamedTuple):
    """The inputs that the task's work was done for. Replaced when the task starts over."""

    input_hash: str | None = None  # of its definition and every value that it uses
    definition_hash: str | None = None
    since: int = 0  # the seq at which the task last started over
    withdrawal: str | None = None  # why there is no longer an input hash
    former_item: Json = ABSENT  # the item that the work was for, if another now has its position


class Work(NamedTuple):
    """What the attempt has done so far, so that it can carry on after a crash or a wait."""

    generation: int = 0  # the seq at which effects were last reset; an effect runs once in each generation
    rendered: Rendered | None = None
    rendered_at: int = 0  # the seq of its event
    masked: tuple[str, ...] = ()  # the secrets that `***` stands for in `rendered`
    reads: Reads = EMPTY
    effects: Mapping[str, EffectFinished] = EMPTY  # by key
    deferred: Mapping[str, EffectDeferred] = EMPTY
    unread: AnyResult | None = None  # the result of a deferred effect, until the task has acted on it
    in_flight: frozenset[str] = frozenset()  # the keys of effects that must not be repeated, and have no recorded end


class Attempts(NamedTuple):
    total: int = 0
    failed: int = 0  # since the task last started over or ended
    rerun_reason: str | None = None
    bypass_cache: bool = False  # set by a failure or --from, since a cached reply may be what went wrong
    # Of the latest attempt:
    began: float = 0.0
    workers: tuple[str, ...] = ()
    replies: Mapping[str, ReplyUsed] = EMPTY  # for the recording and the cache, by key


class Footprint(NamedTuple):
    """What the task has done to the outside world. A withdrawal cannot take this back."""

    touched: int = 0  # the seq of the task's last change; a dependent that started earlier starts over
    touched_at_failure: int | None = None  # `touched`, as it was when the task first failed
    acted_in: int | None = None  # the generation in which the task last acted
    unrecoverable_effects: frozenset[str] = frozenset()  # the key of each one that the task has started
    may_repeat: bool = False  # --from named the task, which has not ended since
    files: Mapping[str, str] = EMPTY  # name of each artifact or written file → its latest SHA-256


class Verdict(NamedTuple):
    approved: bool
    subject: str
    target: tuple[str, Version] | None
    output: Json = ABSENT  # a correction, packed


class Revision(NamedTuple):
    answer: str
    feedback: str
    input_hash: str | None  # under which the answer was given
    changes: Changes
    model: str | None = None  # that gave the answer


class Correction(NamedTuple):
    corrects: str  # the hash of the task's own output
    output: Json  # packed


class Review(NamedTuple):
    """What people have been asked about the task, and what they have said."""

    held: TaskHeld | None = None
    verdict: Verdict | None = None
    revisions: tuple[Revision, ...] = ()
    correction: Correction | None = None
    rejection: ErrorInfo | None = None  # lasts until --from names the task
    last_subject: str | None = None  # of the version that was last held
    last_verdict: str | None = None  # on that version, in words
    replaced_unseen: bool = False  # a newer version awaits approval, and the runner has not yet printed it


class CleanupState(NamedTuple):
    owed_since: int = 0  # the seq of `CleanupOwed`, or 0 if no cleanup is owed
    made: TaskResult | None = None  # the result to clean up after, kept even if the task is withdrawn
    has_run: bool = False
    ran_at: int = 0  # the seq at which the cleanup last ended
    error: ErrorInfo | None = None


class PlanVersion(NamedTuple):
    tasks: list[PlannedTask]
    setback: Setback | None = None


class Inner(NamedTuple):
    """What is known of the tasks inside this one, taken together."""

    plans: tuple[PlanVersion, ...] = ()
    cleanup_began: bool = False  # a child's cleanup has run
    # What the children's cleanups need, kept even if this task is withdrawn:
    rendered_at_opening: Rendered | None = None
    plans_at_opening: tuple[PlanVersion, ...] = ()
    departed: tuple["TaskState", ...] = ()  # removed children that still owe a cleanup


class ItemResult(TypedDict):
    key: str
    item: Json
    status: str
    output: Json
    error: ErrorInfo | None


class ResultHashes(NamedTuple):
    output: str  # of the status and the output
    everything: str  # of all that a template can see


@dataclass(slots=True, eq=False, repr=False)
class TaskState:
    address: str
    name: str = ""  # a task's id or an item's key
    parent: "TaskState | None" = None
    children: list["TaskState"] = field(default_factory=list)
    item: Json = None  # packed

    outline: Outline = Outline()
    progress: Progress = Progress()
    result: TaskResult = TaskResult()
    basis: Basis = Basis()
    work: Work = Work()
    attempts: Attempts = Attempts()
    footprint: Footprint = Footprint()
    review: Review = Review()
    cleanup: CleanupState = CleanupState()
    inner: Inner = Inner()

    evidence: dict[str, Evidence] = field(default_factory=dict)  # of the latest attempt, by key
    usage: Counter[str] = field(default_factory=Counter)  # includes that of the tasks inside
    secret: Mapping[str, Json] | None = None  # the true result of a `secret` task, which is only ever in memory
    _hashes: ResultHashes | None = None
    _dependents: dict[str, list["TaskState"]] | None = None

    # Short names for what is read everywhere

    @property
    def traits(self) -> Traits:
        return self.outline.traits

    @property
    def kind(self) -> str:
        return self.outline.traits.keyword

    @property
    def agent(self) -> str | None:
        return self.outline.agent

    @property
    def status(self) -> Status:
        return self.progress.status

    @property
    def output(self) -> Json:
        return self.result.output

    @property
    def details(self) -> Details:
        return self.result.details or {}

    @property
    def error(self) -> ErrorInfo | None:
        return self.result.error

    @property
    def held(self) -> TaskHeld | None:
        return self.review.held

    # The task's place in the run

    @property
    def is_leaf(self) -> bool:
        return self.outline.traits.children is Children.NONE

    @property
    def has_items(self) -> bool:
        return self.outline.traits.children is Children.ITEMS

    @property
    def is_item(self) -> bool:
        return self.parent is not None and self.parent.has_items

    @property
    def is_candidate(self) -> bool:
        return self.parent is not None and self.parent.traits.children is Children.CANDIDATES

    @property
    def is_bracketed(self) -> bool:
        """Whether the task is an item, a round or a candidate."""
        return self.parent is not None and self.parent.traits.children in _BRACKETED

    @property
    def defers_caching(self) -> bool:
        """Whether the replies of the tasks inside are worth keeping only if this task succeeds."""
        return self.traits.children in (Children.ROUNDS, Children.CANDIDATES)

    def address_of(self, name: str) -> str:
        """The address of a child."""
        if self.traits.children in _BRACKETED:
            # A key such as "a].b[c" must not spell the address of some other item.
            head, mark, tail = name.partition("].")
            key = head + mark + tail.replace("[", "[[")
            return f"{self.address}[{key}]"
        return name if self.address == ROOT else f"{self.address}.{name}"

    def lineage(self) -> Iterator["TaskState"]:
        """The task, then each task that it is inside."""
        task: TaskState | None = self
        while task:
            yield task
            task = task.parent

    def walk(self) -> Iterator["TaskState"]:
        """The task, then each task inside it, in list order."""
        yield self
        for child in self.children:
            yield from child.walk()

    def dependents_of(self, child: "TaskState") -> list["TaskState"]:
        if self._dependents is None:
            self._dependents = {}
            for each in self.children:
                for name in each.outline.waits_for:
                    self._dependents.setdefault(name, []).append(each)
        return self._dependents.get(child.name, [])

    def clear_memos(self) -> None:
        self._hashes = self._dependents = None

    # The task's outcome

    @property
    def ended_as(self) -> Status | None:
        """The status that the task ended with, or None if it has not ended or its result was withdrawn."""
        status = self.progress.status
        return self.progress.before_block or (status if status.has_ended else None)

    @property
    def own_error(self) -> ErrorInfo | None:
        return None if self.result.inherited else self.result.error

    @property
    def is_rejected(self) -> bool:
        """Whether the task failed only because a person rejected it, or a task inside it."""
        return bool(self.error and self.error["code"] == Code.REJECTED)

    @property
    def is_waiting(self) -> bool:
        return self.progress.waiting or self.status in (Status.AWAITING_APPROVAL, Status.WAITING)

    @property
    def is_undone(self) -> bool:
        """Whether the task's cleanup has run since the task last started over."""
        return self.cleanup.has_run and self.basis.input_hash is not None and self.cleanup.ran_at > self.basis.since

    @property
    def is_counted(self) -> bool:
        """Whether totals include the task. A parent is left out, unless it awaits approval or failed by itself."""
        if not self.parent or (self.is_candidate and self.error):  # a candidate that lost is no failure
            return False
        return not self.children or bool(self.held or self.own_error)

    @property
    def duration(self) -> float | None:
        started, ended = self.result.started, self.result.ended
        return ended - started if ended and started else None

    @property
    def winner(self) -> str | None:
        """The name of the candidate that won."""
        found = self.evidence.get("winner")
        return found["candidate"] if found and found["type"] == "winner" else None

    @property
    def model(self) -> str | None:
        """The model that answered, where the workflow alone does not say."""
        found = self.evidence.get("model")
        return found["model"] if found and found["type"] == "model" else None

    @property
    def awaiting(self) -> Json:
        """The result, or the action, that a person is asked to approve."""
        if not (held := self.held):
            return None
        return unpack(held.output) if held.has_output else held.action

    @property
    def subject(self) -> str | None:
        """The id of the version of the task's result that a decision would apply to."""
        if self.held:
            return self.held.subject
        return digest(self.output, len(self.review.revisions)) if self.status is Status.COMPLETED else None

    @property
    def result_hashes(self) -> ResultHashes:
        if self._hashes is None:
            output = digest(self.status, self.output, *filter(None, [self.result.gap]))
            items = [(each.name, each.item, each.status, each.error) for each in self.items]
            self._hashes = ResultHashes(output, digest(output, self.error, self.details, items))
        return self._hashes

    @property
    def items(self) -> list["TaskState"]:
        return self.children if self.has_items else []

    def item_results(self) -> list[ItemResult]:
        return [
            ItemResult(
                key=each.name, item=unpack(each.item), status=each.status.value, output=each.output, error=each.error
            )
            for each in self.items
        ]

    def last_touch(self) -> int:
        """The seq at which the task, or one inside it, last changed the outside world."""
        return max(each.footprint.touched for each in self.walk()) if self.children else self.footprint.touched

    def failures(self) -> list[TaskError]:
        """Each failure of this task or one inside it, in list order. Inherited errors are left out."""
        return [
            {"task": task.address or None, **error}
            for task in self.walk()
            for error in (task.own_error, task.cleanup.error)
            if error and not task.is_candidate
        ]
