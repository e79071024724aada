"""The JSON objects that events hold. The journal stores them as they are, so their keys are part of its format."""

from enum import StrEnum, auto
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
    merge: str  # the column by which rows are merged into that file
    masked: bool  # a secret was taken out, so this form can be shown but not performed


class RenderedItems(Rendered):
    """The rendered form of a task whose children are items."""

    keys: list[str]
    items: list[Json]  # packed
    product: bool  # each item combines values from several lists
    columns: NotRequired[list[str]]  # those that the work uses, if it uses no item as a whole
    merged_back_by: NotRequired[list[str]]  # the key columns, if its `table` goes back into the file that it came from


class CleanupTemplate(TypedDict):
    """A cleanup's command as the workflow has it, which is not yet rendered."""

    command: str | list[Json]
    env: dict[str, Json]
    stdin: Json


class CandidateWork(TypedDict):
    changes: Changes
    checking: float  # seconds that the candidate's checks took
    tree: NotRequired[str | None]  # identifies the user's other files, as the checks saw them


class ReplyEntry(TypedDict):
    """A model's reply, as a recording and the cache keep it."""

    task: str
    key: str
    untimed_key: NotRequired[str]  # as `key`, less the timings that commands printed; only a replay uses it
    request_key: NotRequired[str]  # not in a recording of format 1, nor in the cache of that time
    request: str
    reply: str
    problem: NotRequired[str]
    revised: NotRequired[bool]  # only in the cache: a person corrected the reply, or gave feedback for it
    stand_in: NotRequired[bool]  # only in the cache: `resume --failed` had another model give the reply
    failed: NotRequired[str]  # the code that the task failed with
    tool_calls: NotRequired[list[ToolCall]]
    model: NotRequired[str]
    native: NotRequired[str]  # JSON text
    spent: NotRequired[str]  # JSON text: the tokens, cost and seconds that it took. Not in a plain run's recording


# Where the replies are that a run has used and the recording lacks: all in the cache, or not.
Unrecorded: TypeAlias = Literal["cached", "uncached"]


class Written(TypedDict):
    """What `write` gave a file, before any merge with a person's edits."""

    sha256: str
    text: NotRequired[str]


class LastEdit(TypedDict):
    on_disk: str  # the hash of an edited file that was merged or replaced, and that a checkout may bring back
    base: Written


class FileEntry(Written):
    """A written file, as a recording and the state folder keep it."""

    path: str
    left: NotRequired[str]  # the file's hash after the run's own commands had changed it
    sources: NotRequired[list[str]]
    sources_hash: NotRequired[str]  # of their content, by which a renamed source is known
    chosen_by: NotRequired[str]  # "workflow", or a hash of the inputs that chose the path
    # Only in a recording, after a merge: what ditto wrote on the other branch.
    other_sha256: NotRequired[str]
    other_text: NotRequired[str]
    # Only in the state folder:
    workflow: NotRequired[str]
    last_edit: NotRequired[LastEdit]


class FileNote(StrEnum):
    """What became of a file in the workdir, if it was not simply written."""

    KEPT = auto()  # with a person's edit
    MERGED = auto()
    REPLACED = auto()  # and a copy was kept
    CLASHED = auto()  # a merge kept a person's cells, though it had new values for them
    WITHHELD = auto()  # because the content has a gap
    ORPHAN = auto()
    EDITED_ORPHAN = auto()
    REJECTED = auto()  # the task that wrote it has since been rejected
    DELETED = auto()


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
    reply: NotRequired[str]  # the start of a model's reply that failed a condition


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
    """What the sandbox seems to have refused, a change that is not kept, or that an agent changed nothing."""

    type: Literal["denial", "undone", "ignored", "unchanged"]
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
