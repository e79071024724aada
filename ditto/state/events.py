"""Everything that can happen in a run. docs/reference/results.md lists the events and fields that users may rely on."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias, TypedDict

from ditto.data import ABSENT, EMPTY, Json
from ditto.effects.changes import Changes
from ditto.effects.models import Messages, Usage
from ditto.effects.results import AnyResult, Reads, Version
from ditto.errors import Details, ErrorInfo
from ditto.state.batch_events import BatchEvent, BatchReplyKept, BatchReplyTaken
from ditto.state.question_events import QuestionEvent
from ditto.state.shapes import (
    CandidateWork,
    ChildOutline,
    CleanupTemplate,
    Definitions,
    Evidence,
    PlannedTask,
    Rendered,
    ReplyEntry,
    Setback,
    Unrecorded,
    WorkerSite,
)

ROOT = ""  # the address of the workflow's own list of tasks


# The run


class EvalRequest(TypedDict):
    against: str | None  # as the user wrote it
    commit: str | None  # what `against` was when the run began
    repeat: int


class RunRequest(NamedTuple):
    """The inputs and options that a run was started with. A resume reuses them."""

    inputs: Mapping[str, Json] = EMPTY
    model: str | None = None
    concurrency: int | None = None
    on_failure: str | None = None
    artifacts: str | None = None
    only: Sequence[str] = ()
    limit: int | None = None
    cache: bool | None = None
    recording: str | None = None  # "record" or "replay"
    evaluation: EvalRequest | None = None  # if the file is an eval
    branch: str | None = None
    stand_ins: Mapping[str, str] = EMPTY  # address → the model that `resume --failed` gave it
    batch: bool | None = None  # True is the default for tasks that do not say; False overrides them all
    workdir: str | None = None  # in place of the workflow's own


class RunStarted(NamedTuple):
    """A runner started the run, or resumed it."""

    run_id: str
    workflow: str
    file: str
    file_in_project: str
    source: str  # the text of the workflow file
    default_model: str | None
    options: Mapping[str, Json]  # the fields of `request`
    delivers: bool
    pruned: Mapping[str, str]  # agent → why its optional tasks are skipped
    included: Mapping[str, str] = EMPTY  # the text of each other file that the workflow is made of
    definitions: Definitions | None = None  # None in a run from release 0.1.0
    secrets: Sequence[str] = ()  # their names
    kinds: Sequence[tuple[str, str, bool]] = ()  # the `Traits` of each kind that the workflow uses
    nonce: str | None = None  # tells this run from any other with the same id
    strict: bool | None = None  # False if the workflow was loaded by the rules of release 0.1.0
    elapsed: float | None = None  # the run's duration so far, for a reader that folds only some of its events
    budget: Mapping[str, float] = EMPTY
    state_folder: str | None = None  # its real path, from which a resume tells how folders have moved

    @property
    def request(self) -> RunRequest:
        return RunRequest(**self.options)


class RunnerAlive(NamedTuple):
    """Recorded now and then while tasks work, so that a run which is killed knows how long it had run."""


class RunnerWaiting(NamedTuple):
    """A runner that stays for people and batches has nothing else left to do, or has work again."""

    is_waiting: bool


class RunFinished(NamedTuple):
    status: str
    output: Json  # "packed", here and below, means encoded by `data.pack`
    error: ErrorInfo | None
    undone: Sequence[str] = ()  # written files that the run's own commands have changed since
    unrecorded: Unrecorded | None = None


class BranchCommitted(NamedTuple):
    commit: str | None  # None if the run changed nothing


class DeliveryFinished(NamedTuple):
    status: str  # "accepted" or "failed"
    receipt: Json = ABSENT
    error: ErrorInfo | None = None
    http_status: int | None = None
    exit_code: int | None = None


# The tasks inside a task


class GraphOpened(NamedTuple):
    children: Sequence[ChildOutline | str]  # only their names, if they all have the `shared` outline
    shared: ChildOutline | None = None
    more: bool = False  # add to the task's children, rather than replace them


class ItemsMoved(NamedTuple):
    """Items have new keys, and take their state with them."""

    keys: dict[str, str]  # old → new


class GraphTrimmed(NamedTuple):
    keep: int  # how many of the task's children remain


class PlanMade(NamedTuple):
    tasks: list[PlannedTask]


class PlanFailed(NamedTuple):
    setback: Setback


# A task's life


class TaskStarted(NamedTuple):
    input_hash: str
    starts_over: bool  # rather than carry on from the journal
    definition_hash: str
    reason: str | None = None  # why the task runs again


class TaskRendered(NamedTuple):
    rendered: Rendered
    reads: Reads
    masked: Sequence[str] = ()  # the secrets that `***` stands for in `rendered`


class TaskRetrying(NamedTuple):
    error: ErrorInfo
    delay: float
    reused: bool = False  # it failed on reused replies alone, so this try does not count against `retries`


class TaskHeld(NamedTuple):
    """The task awaits approval of its `action`, or of its `output` and `changes`."""

    subject: str  # a hash of what the person is shown; a decision must quote it
    again: bool  # a person has already decided on an earlier version
    action: Rendered | None = None
    output: Json = ABSENT  # packed
    schema: Json = None
    changes: Changes = EMPTY
    target: tuple[str, Version] | None = None  # the file that `write` will replace, and its current hash
    diff: str | None = None  # from that file to the output, if both are text
    corrects: str | None = None  # the hash of the task's own output, if `output` is a person's correction
    basis: str | None = None  # the subject of the task's own work, if `subject` also covers a correction or a row
    problem: str | None = None  # why the correction was not accepted

    @property
    def has_output(self) -> bool:
        return self.output is not ABSENT

    @property
    def is_text(self) -> bool:
        """Whether a correction is typed as text, rather than as JSON."""
        return not self.has_output or (isinstance(self.output, str) and self.schema is None)


class TaskBlocked(NamedTuple):
    reason: str
    waiting: bool  # True if the task waits for the outside world, False if a dependency failed
    needs_naming: bool = False  # the task is not recoverable, and runs again only if --from names it


class TaskSuspended(NamedTuple):
    """The task stopped without a result, as at a pause, and keeps its work so far."""

    status: str
    reason: str | None


class TaskFinished(NamedTuple):
    status: str
    output: Json = None  # packed
    details: Details | None = None
    error: ErrorInfo | None = None
    inherited: bool = False  # the error is that of a task inside this one
    reads: Reads = EMPTY
    masked: Sequence[str] = ()
    candidate: CandidateWork | None = None
    gap: str | None = None  # the address of a failed task or item that the output lacks
    conversation: Messages = ()  # if another task continues it


class TaskSkipped(NamedTuple):
    reason: str
    input_hash: str
    pruned: bool
    reads: Reads


class TaskWithdrawn(NamedTuple):
    """The task's work is discarded, because of --from or a changed source, so the task runs again."""

    reason: str
    inside: bool  # the tasks inside are withdrawn too
    afresh: bool = False  # --from named the task


class TaskUndone(NamedTuple):
    """The task's cleanup has run, and another task needs what it had set up."""


class TaskKept(NamedTuple):
    """A task that must not be repeated keeps its result, although its inputs may have changed."""

    input_hash: str
    definition_hash: str


class CleanupOwed(NamedTuple):
    """Recorded before the task's work, so that its cleanup runs even after a crash."""

    template: CleanupTemplate | None = None


class CleanupFinished(NamedTuple):
    error: ErrorInfo | None


# Effects


class EffectStarted(NamedTuple):
    """Recorded only for an effect that must not be repeated."""

    key: str


class EffectDeferred(NamedTuple):
    """The result will come later. The task waits for an `EffectFinished` with this key, which any process may send."""

    key: str
    reason: str
    handle: Json = None  # what the executor needs to find the work again


class EffectFinished(NamedTuple):
    key: str
    kind: str
    result: AnyResult
    seconds: float
    step: str = ""
    worker: str | None = None
    site: WorkerSite | None = None


class AgentSwitched(NamedTuple):
    """The task's next calls are those of this judge or, if None, of its own agent again."""

    judge: str | None


class CallFailed(NamedTuple):
    message: str
    usage: Usage
    unanswered: bool = False  # a batch expired it or had an error for it, so it is not billed


class ReplyRejected(NamedTuple):
    problems: list[str]
    reused: bool = False  # the reply came from the cache or the recording


class ToolRefused(NamedTuple):
    step: str
    result: AnyResult


class ReplyUsed(NamedTuple):
    entry: ReplyEntry
    to_cache: bool
    replaces_others: bool = False  # the task's other replies
    server: str = ""  # a hash of where the request goes, for the cache
    moved_from: str | None = None  # the key that the reply was found under, if that is to be replaced
    revised: bool = False  # by a person's correction or feedback
    stand_in: bool = False  # given by the model of `resume --failed`, in place of the one that the key names


class EvidenceGiven(NamedTuple):
    key: str
    entry: Evidence


# Files


class FilePublished(NamedTuple):
    """Recorded before the file is written, so that after a crash the run knows the file as its own."""

    path: str
    sha256: str
    artifact: bool
    before: Version = None
    was: str | None = None  # the file's previous text, if a task read it and may need it again
    merge: str | None = None  # the column by which the task's rows were merged into the file


class FileNoted(NamedTuple):
    path: str
    note: str  # a `FileNote`


class FilesSuperseded(NamedTuple):
    """Artifacts of withdrawn results were moved aside."""

    names: list[str]


class FilesChanged(NamedTuple):
    """A command or a tool changed files that its arguments mention."""

    files: Sequence[tuple[str, Version, Version]]  # path, before, after


class SourcesAccepted(NamedTuple):
    """These sources have changed, but the tasks that read them keep their results."""

    files: Reads


# Decisions, which any process may send to a run


class Approved(NamedTuple):
    subject: str
    output: Json = ABSENT  # a correction, packed


class Rejected(NamedTuple):
    subject: str
    reason: str | None


class FeedbackGiven(NamedTuple):
    answer: str
    text: str
    changes: Changes  # those that are not yet applied
    diff: str = ""  # of the changes that the person saw, applied or not; empty in 0.1.0, whose wording then stays


class SkipRequested(NamedTuple):
    address: str


class PauseRequested(NamedTuple):
    pass


class StopRequested(NamedTuple):
    pass


Body: TypeAlias = (
    (RunStarted | RunnerAlive | RunnerWaiting | RunFinished | BranchCommitted | DeliveryFinished)
    | (GraphOpened | ItemsMoved | GraphTrimmed | PlanMade | PlanFailed)
    | (TaskStarted | TaskRendered | TaskRetrying | TaskHeld | TaskBlocked | TaskSuspended | TaskFinished)
    | (TaskSkipped | TaskWithdrawn | TaskUndone | TaskKept | CleanupOwed | CleanupFinished)
    | (EffectStarted | EffectDeferred | EffectFinished | CallFailed | ReplyRejected | ToolRefused)
    | (ReplyUsed | EvidenceGiven | AgentSwitched | QuestionEvent)
    | (BatchEvent | BatchReplyKept | BatchReplyTaken)
    | (FilePublished | FileNoted | FilesSuperseded | FilesChanged | SourcesAccepted)
    | (Approved | Rejected | FeedbackGiven | SkipRequested | PauseRequested | StopRequested)
)
Proposal: TypeAlias = tuple[str, Body]  # a task's address, and an event that is yet to be journaled
