"""What is known about one task or item of a run. Only the fold changes it, by replacing a whole part."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from ditto.data import EMPTY, Json, digest, unpack
from ditto.errors import Code, Details, ErrorInfo, TaskError
from ditto.state.events import ROOT, TaskHeld
from ditto.state.parts import (
    Attempts,
    Basis,
    CleanupState,
    Footprint,
    Outline,
    PlanVersion,
    Progress,
    Questions,
    Review,
    TaskResult,
    Work,
)
from ditto.state.question_events import QuestionAsked
from ditto.state.shapes import Evidence, Rendered
from ditto.state.usage import Totals
from ditto.statuses import Status
from ditto.traits import Children, Traits
from ditto.words import listing

_BRACKETED = (Children.ITEMS, Children.ROUNDS, Children.CANDIDATES)  # named as in "extract[north]"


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
    children: Sequence["TaskState"] = ()  # a list once there are any; an empty list for every item would add up
    item: Json = None  # packed
    first_item: Json = None  # for an item that is named by its position: as it was before any column came or went
    # Where the task was until each seq. None is for the time when another item had its address.
    former_addresses: tuple[tuple[str | None, int], ...] = ()

    outline: Outline = Outline()
    progress: Progress = Progress()
    result: TaskResult = TaskResult()
    basis: Basis = Basis()
    work: Work = Work()
    attempts: Attempts = Attempts()
    footprint: Footprint = Footprint()
    review: Review = Review()
    questions: Questions = Questions()
    cleanup: CleanupState = CleanupState()
    inner: Inner = Inner()

    evidence: Mapping[str, Evidence] = field(default_factory=lambda: EMPTY)  # of the latest attempt, by key
    usage: Totals = field(default_factory=Totals)  # includes that of the tasks inside
    judge: str | None = None  # whose calls the task is making, if not its own agent's
    # By the run's clock, `RunState.duration`: when the task started, and when it last began or ceased to work.
    active_from: float = 0.0
    active_until: float = 0.0
    secret: Mapping[str, Json] | None = None  # the true result of a `secret` task, which is only ever in memory
    _hashes: ResultHashes | None = None
    _dependents: dict[str, list["TaskState"]] | None = None
    _children_by_name: dict[str, "TaskState"] | None = None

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

    @property
    def question(self) -> QuestionAsked | None:
        """The question that awaits an answer."""
        return self.questions.latest if self.status is Status.AWAITING_ANSWER else None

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

    def key_in(self, address: str) -> str | None:
        """The key that an item of this task would need, to have that address."""
        head, mark, tail = address[len(self.address) + 1 : -1].partition("].")
        key = head + mark + tail.replace("[[", "[")
        return key if self.address_of(key) == address else None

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

    def dependencies_of(self, child: "TaskState") -> list["TaskState"]:
        if not child.outline.waits_for:
            return []
        if (by_name := self._children_by_name) is None:
            by_name = self._children_by_name = {each.name: each for each in self.children}
        return [by_name[name] for name in dict.fromkeys(child.outline.waits_for) if name in by_name]

    def clear_memos(self) -> None:
        self._hashes = self._dependents = self._children_by_name = None

    # The task's outcome

    @property
    def reason(self) -> str | None:
        """Why the task has its status. No event says why a task has not started, so that is worked out here."""
        if self.progress.reason or self.status is not Status.PENDING or not self.parent:
            return self.progress.reason
        if self.parent.status is Status.FAILED and self.parent.result.inherited:
            return "not started, because another task failed and `on_failure` is not `continue`"
        unfinished = [each.name for each in self.parent.dependencies_of(self) if not each.status.has_ended]
        return f"waits for {listing(unfinished)}" if unfinished else None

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
        return self.progress.waiting or self.status.awaits_person or self.status is Status.WAITING

    @property
    def is_undone(self) -> bool:
        """Whether the task's cleanup has run since the task last started over."""
        return self.cleanup.has_run and self.basis.input_hash is not None and self.cleanup.ran_at > self.basis.since

    @property
    def owes_cleanup(self) -> bool:
        return any(each.cleanup.owed_since for each in self.walk())

    @property
    def is_counted(self) -> bool:
        """Whether totals include the task. A parent is left out, unless it awaits a person or failed by itself."""
        if not self.parent or (self.is_candidate and self.error):  # a candidate that lost is no failure
            return False
        return not self.children or bool(self.status.awaits_person or self.own_error)

    @property
    def duration(self) -> float | None:
        """Seconds from start to end, not counting the time between runners."""
        return round(self.active_until - self.active_from, 3) if self.result.ended and self.result.started else None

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
        if shown := self.held or self.question:
            return shown.subject
        return digest(self.output, len(self.review.revisions), *self.rows) if self.status is Status.COMPLETED else None

    @property
    def rows(self) -> list[Json]:
        """The items around the task that are named by position. Its address does not tell which they are."""
        return [each.first_item for each in self.lineage() if each.first_item is not None]

    @property
    def result_hashes(self) -> ResultHashes:
        if self._hashes is None:
            output = digest(self.status, self.output, *filter(None, [self.result.gap]))
            items = [(each.name, each.item, each.status, each.error) for each in self.items]
            conversation = filter(None, [self.result.conversation])
            everything = digest(output, self.error, self.details, items, *conversation)
            self._hashes = ResultHashes(output, everything)
        return self._hashes

    @property
    def items(self) -> Sequence["TaskState"]:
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
