"""The JSON objects that events hold. The journal stores them as they are, so their keys are part of its format."""

from typing import Literal, NotRequired, TypeAlias, TypedDict

from ditto.data import Json
from ditto.effects.changes import Changes
from ditto.effects.models import ToolCall
from ditto.errors import TaskError


class ChildOutline(TypedDict):
    """What readers of a run know of a task before it starts."""

    id: NotRequired[str]  # items, rounds and candidates share one outline, which has none
    kind: str
    title: NotRequired[str]
    agent: NotRequired[str]
    waits_for: NotRequired[list[str]]
    optional: NotRequired[bool]
    skipped: NotRequired[str]  # why the task will not run


class Rendered(TypedDict, total=False):
    """A task with its templates filled in. Each kind adds its own keys."""

    schema: Json
    artifact: str
    write: str
    masked: bool  # a secret was taken out, so this form can be shown but not performed


class RenderedItems(Rendered):
    """The rendered form of a task whose children are items."""

    keys: list[str]
    items: list[Json]  # packed
    product: bool  # each item combines values from several lists


class CandidateWork(TypedDict):
    changes: Changes
    checking: float  # seconds that the candidate's checks took
    tree: NotRequired[str | None]  # identifies the user's other files, as the checks saw them


class ReplyEntry(TypedDict):
    """A model's reply, as a recording and the cache keep it."""

    task: str
    key: str
    request: str
    reply: str
    tool_calls: NotRequired[list[ToolCall]]
    problem: NotRequired[str]
    model: NotRequired[str | None]
    native: NotRequired[str]  # JSON text
    spent: NotRequired[str]  # JSON text: the tokens, cost and seconds that it took. Only an eval keeps this


class WorkerSite(TypedDict):
    """Where a worker performed an effect on files."""

    queue: str
    folder: str
    changed: list[str]


class PlannedTask(TypedDict):
    """A leader's task has either `agent` and `prompt`, or `operation` and perhaps `item`."""

    id: str
    dependencies: NotRequired[list[str] | None]
    agent: NotRequired[str]
    prompt: NotRequired[str]
    operation: NotRequired[str]
    item: NotRequired[str]


class Setback(TypedDict):
    """What a leader is told when its plan has gone wrong."""

    failures: list[TaskError]
    results: dict[str, str]  # of the tasks that completed


class Definitions(TypedDict):
    """What the journal keeps of a workflow, to compare a later version with. Keys are paths such as "pages.check"."""

    fingerprints: dict[str, str]  # the start of each task's definition hash
    approvals: dict[str, list[str]]  # each task that needs approval, with the tasks that wait for it


class CheckEvidence(TypedDict):
    type: Literal["check"]
    round: int
    kind: str
    check: str
    verdict: str
    output: str


class CommandEvidence(TypedDict):
    type: Literal["command"]
    command: str
    exit_code: int
    output: str


class ChangeEvidence(TypedDict):
    type: Literal["change"]
    path: str
    status: str
    diff: str


class ContractEvidence(TypedDict):
    type: Literal["contract"]
    text: str


class WinnerEvidence(TypedDict):
    type: Literal["winner"]
    candidate: str
    reason: str


class NoteEvidence(TypedDict):
    """What the sandbox seems to have refused, what it took back, or that an agent changed nothing."""

    type: Literal["denial", "undone", "unchanged"]
    text: str


class ModelEvidence(TypedDict):
    """The model that last replied, where the workflow alone does not say."""

    type: Literal["model"]
    model: str


EscalationCause: TypeAlias = Literal[
    "refused or cut off", "too long", "no answer", "failed its schema", "failed a check"
]


class EscalationEvidence(TypedDict):
    type: Literal["escalation"]
    model: str  # the one that failed
    to: str
    cause: EscalationCause
    reason: str


Evidence: TypeAlias = (CheckEvidence | CommandEvidence | ChangeEvidence | ContractEvidence | WinnerEvidence) | (
    ModelEvidence | EscalationEvidence | NoteEvidence
)
