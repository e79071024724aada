"""What is known about one task or item of a run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ditto.data import Json, digest, unpack
from ditto.errors import Code
from ditto.state.events import ROOT
from ditto.state.sources import Reads
from ditto.statuses import Status
from ditto.workflow.definitions import CONTAINERS, BestOf, FanOut, Repeat, TaskList

_NUMBERING = (FanOut.keyword, Repeat.keyword, BestOf.keyword)  # their children's names go in brackets


@dataclass(slots=True, eq=False)
class TaskState:
    address: str
    name: str = ""  # a task's id or an item's key
    parent: "TaskState | None" = field(default=None, repr=False)
    children: list["TaskState"] = field(default_factory=list, repr=False)
    kind: str = TaskList.keyword
    title: str | None = None
    agent: str | None = None
    waits_for: tuple[str, ...] = ()
    optional: bool = False
    item: Json = None  # packed, if it is one

    status: Status = Status.PENDING
    reason: str | None = None
    waiting: bool = False  # blocked on the outside world, not by a failure
    pruned: bool = False
    needs_naming: bool = False  # blocked until --from names it, since it is not recoverable
    status_before_block: Status | None = None  # how it had ended, if it then came to need naming
    output: Json = None
    details: dict[str, Json] = field(default_factory=dict)  # stdout, stderr, exit_code
    error: dict[str, str] | None = None
    inherited_error: bool = False
    started: float | None = None
    ended: float | None = None
    attempts: int = 0  # in all
    failed_attempts: int = 0  # since it last started afresh
    evidence: dict[str, Json] = field(default_factory=dict)  # of its latest attempt, each entry under a key
    entry: Json = None  # a candidate's `changes`, and the seconds that `checking` took
    usage: Counter[str] = field(default_factory=Counter)
    workers: tuple[str, ...] = ()  # of its latest attempt

    # What a resume goes by.
    definition: str | None = None  # its fingerprint when it last started
    attempt_began: float = 0.0
    plans: tuple[dict[str, Json], ...] = ()  # each a leader's `tasks`, and the `setback` that ended them, if any
    owes_cleanup: int = 0  # the event since which it has
    made: tuple[Json] | None = None  # the output that its cleanup is owed for, which outlasts a withdrawal
    departed: tuple["TaskState", ...] = field(default=(), repr=False)  # former items that owe a cleanup
    cleaned: bool = False
    cleanup_error: dict[str, str] | None = None
    cleanup_tried: int = 0  # the last event at which its cleanup ended
    cleanup_began: bool = False  # for one of the tasks in it
    opened_with: Json = None  # its rendered form and plans when its tasks last ran, which their cleanups need
    runner_began: float = 0  # of the root only
    retry_due: bool = False  # it holds a failure from a run that has ended
    stamp: str | None = None  # of its definition and the values it uses
    since: int = 0  # the event at which it began under that stamp
    touched: int = 0  # the last event at which it changed the outside world
    touched_at_failure: int | None = None
    rendered: Json = None
    reads: Reads = field(default_factory=dict)
    effects: dict[str, tuple[str, Json]] = field(default_factory=dict)  # key → kind, result
    generation: int = 0  # the event since which an effect, once performed, must not be performed again
    in_flight: frozenset[str] = frozenset()  # effects that must not be repeated, with no recorded end
    unrecoverable_effects: frozenset[str] = frozenset()  # all such effects that it has started
    acted_in: int | None = None  # the generation in which it last acted on the world
    named_by_from: bool = False  # and has not ended since
    masked_in_rendered: frozenset[str] = frozenset()  # the secrets that `***` stands for there
    masked_in_result: frozenset[str] = frozenset()
    files: dict[str, str] = field(default_factory=dict)  # what it last published → SHA-256
    secret: dict[str, Json] | None = field(default=None, repr=False)  # its true result, only ever in memory
    replies: dict[str, Json] = field(default_factory=dict)  # key → an entry for a recording or the cache
    to_cache: tuple[str, ...] = ()  # their keys
    distrusts_replies: bool = False  # from other runs
    digests: tuple[str, str] | None = None  # remembered by `signatures`

    held: dict[str, Json] | None = None  # what awaits approval
    decision: dict[str, Json] | None = None
    revisions: tuple[dict[str, Json], ...] = ()  # each an answer and the feedback on it
    rejection: dict[str, str] | None = None  # the error, which stands until --from names the task
    correction: tuple[str, Json] | None = None  # the digest of a result, and the packed output to use in its place
    last_subject: str | None = None  # of the version that was last held
    last_verdict: str | None = None  # on that version
    replaced_unseen: bool = False  # a runner has held a new version, and has not yet exited and printed it
    dependents: dict[str, list["TaskState"]] | None = field(default=None, repr=False)  # remembered by `dependents_of`

    @property
    def outcome(self) -> Status | None:
        """How it last ended, unless that result has been taken back."""
        return self.status_before_block or (self.status if self.status.has_ended else None)

    @property
    def is_undone(self) -> bool:
        """Whether its cleanup has run since it last started over."""
        return self.cleaned and self.stamp is not None and self.cleanup_tried > self.since

    @property
    def subject(self) -> str | None:
        """The id of the version of its result that a decision would apply to."""
        if self.held:
            return str(self.held["subject"])
        return digest(self.output, len(self.revisions)) if self.status is Status.COMPLETED else None

    @property
    def is_fan_out(self) -> bool:
        return self.kind == FanOut.keyword

    @property
    def is_item(self) -> bool:
        return self.parent is not None and self.parent.is_fan_out

    @property
    def is_bracketed(self) -> bool:
        return self.parent is not None and self.parent.kind in _NUMBERING

    @property
    def is_on_trial(self) -> bool:
        """Whether the replies of the tasks in it are worth keeping only if it succeeds itself."""
        return self.kind in (Repeat.keyword, BestOf.keyword)

    @property
    def is_candidate(self) -> bool:
        return self.parent is not None and self.parent.kind == BestOf.keyword

    @property
    def is_leaf(self) -> bool:
        return self.kind not in CONTAINERS

    @property
    def is_work(self) -> bool:
        """Whether it counts in its own right. A container does only while the tasks in it do not speak for it."""
        if not self.parent or (self.is_candidate and self.error):  # that is a loss, not a failure
            return False
        return not self.children or bool(self.held or (self.error and not self.inherited_error))

    @property
    def is_rejected(self) -> bool:
        """Whether it failed only because a person rejected it, or a task in it."""
        return bool(self.error and self.error["code"] == Code.REJECTED)

    @property
    def is_waiting(self) -> bool:
        return self.waiting or self.status is Status.AWAITING_APPROVAL

    @property
    def duration(self) -> float | None:
        return self.ended - self.started if self.ended and self.started else None

    @property
    def awaiting(self) -> Json:
        """The result, or the action, that a person is asked to approve."""
        return self.held and (unpack(self.held["output"]) if "output" in self.held else self.held["action"])

    @property
    def signatures(self) -> tuple[str, str]:
        """Of its status and output; and of all that a template can see of it."""
        if self.digests is None:
            main = digest(self.status, self.output)
            items = [(each.name, each.item, each.status, each.error) for each in self.children if self.is_fan_out]
            self.digests = main, digest(main, self.error, self.details, items)
        return self.digests

    def address_of(self, name: str) -> str:
        if self.kind in _NUMBERING:
            # A key such as "a].b[c" must not spell the address of some other item.
            head, mark, tail = name.partition("].")
            key = head + mark + tail.replace("[", "[[")
            return f"{self.address}[{key}]"
        return name if self.address == ROOT else f"{self.address}.{name}"

    def dependents_of(self, child: "TaskState") -> list["TaskState"]:
        if self.dependents is None:
            self.dependents = {}
            for each in self.children:
                for name in each.waits_for:
                    self.dependents.setdefault(name, []).append(each)
        return self.dependents.get(child.name, [])

    def lineage(self) -> Iterator["TaskState"]:
        """Itself, then each task that it is inside."""
        record: TaskState | None = self
        while record:
            yield record
            record = record.parent

    def walk(self) -> Iterator["TaskState"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def last_touch(self) -> int:
        """The last event at which it, or a task in it, changed the outside world."""
        return max(inner.touched for inner in self.walk()) if self.children else self.touched

    def results(self) -> list[dict[str, Json]]:
        return [
            {"key": c.name, "item": unpack(c.item), "status": c.status.value, "output": c.output, "error": c.error}
            for c in (self.children if self.is_fan_out else ())
        ]

    def failures(self) -> list[dict[str, Json]]:
        """Each failure in it, where it began, in list order."""
        return [
            {"task": record.address or None, **error}
            for record in self.walk()
            for error in (not record.inherited_error and record.error, record.cleanup_error)
            if error and not record.is_candidate
        ]
