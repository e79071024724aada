"""The parts of a task's state. An event replaces a whole part."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from ditto.data import ABSENT, EMPTY, Json
from ditto.effects.changes import Changes
from ditto.effects.models import Messages
from ditto.effects.results import AnyResult, Reads, Version
from ditto.errors import Details, ErrorInfo
from ditto.state.events import EffectDeferred, EffectFinished, ReplyUsed, TaskHeld
from ditto.state.question_events import QuestionAnswered, QuestionAsked
from ditto.state.shapes import CandidateWork, CleanupTemplate, PlannedTask, Rendered, Setback
from ditto.statuses import Status
from ditto.traits import Children, Traits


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


class LazyOutput:
    """An output that is not in memory until it is first used. It then stays, so that all who use it share one copy."""

    __slots__ = ("_value",)

    def __init__(self) -> None:
        self._value = ABSENT

    def get(self) -> Json:
        if self._value is ABSENT:
            self._value = self._load()
        return self._value

    @abstractmethod
    def _load(self) -> Json: ...


class TaskResult(NamedTuple):
    """The task's output or error. Emptied when the task is reopened."""

    started: float | None = None
    ended: float | None = None
    stored_output: Json | LazyOutput = None  # read it as `output`
    details: Details | None = None
    error: ErrorInfo | None = None
    inherited: bool = False  # the error is that of a task inside this one
    masked: tuple[str, ...] = ()  # the secrets that `***` stands for in the output and details
    candidate: CandidateWork | None = None
    gap: str | None = None  # the address of a failed task or item that the output lacks
    conversation: Messages = ()  # if another task continues it
    retry_due: bool = False  # the task, or one inside it, failed and is to be tried again

    @property
    def output(self) -> Json:
        return self.stored_output.get() if isinstance(self.stored_output, LazyOutput) else self.stored_output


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
    diff: str = ""  # to show the model

    @property
    def reminder(self) -> str:
        """What is added to the prompt, in place of the dialogue, once the prompt itself has changed."""
        return f"\n\nFollow this feedback: {self.feedback}"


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

    def without_reminders(self, prompt: str) -> str:
        """The prompt as a run that has had no feedback would send it."""
        for revision in sorted(self.revisions, key=lambda each: -len(each.feedback)):  # one may begin with another
            prompt = prompt.replace(revision.reminder, "")
        return prompt


class Questions(NamedTuple):
    """What the task has asked people. It lasts through failures, until the task starts over."""

    latest: QuestionAsked | None = None
    answers: Mapping[str, QuestionAnswered] = EMPTY  # by subject
    replaced_unseen: bool = False  # a newer question waits, and the runner has not yet printed it
    reset_at: int = 0  # the seq at which --from last named the task


class CleanupState(NamedTuple):
    owed_since: int = 0  # the seq of `CleanupOwed`, or 0 if no cleanup is owed
    # The task's definition and its cleanup, as they were when the work began:
    definition_hash: str | None = None
    template: CleanupTemplate | None = None
    made: TaskResult | None = None  # the result to clean up after, kept even if the task is withdrawn
    has_run: bool = False
    ran_at: int = 0  # the seq at which the cleanup last ended
    error: ErrorInfo | None = None


class PlanVersion(NamedTuple):
    tasks: list[PlannedTask]
    setback: Setback | None = None
