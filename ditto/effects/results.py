"""What each effect gives back. The journal stores these as they are, so their keys are part of its format."""

from collections.abc import Mapping
from typing import NotRequired, TypeAlias, TypedDict

from ditto.data import Json
from ditto.effects.changes import ChangeUpdates
from ditto.effects.models import Attachment, ToolCall, ToolDescription, Usage

Version: TypeAlias = str | None  # of something that a task read: usually a hash, and None if it was absent
Reads: TypeAlias = Mapping[str, Version]  # by the source's key


class EffectResult(TypedDict, total=False):
    """What any result may have."""

    error: str  # why a tool call failed, which the model is told; the result then has nothing else
    masked: list[str]  # the names of the secrets that were masked in the result
    usage: Usage
    reused: bool  # the result came from a recording or the cache
    changes: ChangeUpdates  # to the task's working copy
    undone: list[str]  # files outside the write scope, whose changes were taken back
    too_large: list[str]  # files whose changes were taken back, to keep the rest within the limit
    ignored: list[str]  # new files and folders in the write scope that git ignores
    denials: list[str]  # what the sandbox seems to have refused, each with the key that would grant it
    reads: Reads
    written: dict[str, str]  # path → SHA-256, or "" if the file was deleted
    replaced: dict[str, str | None]  # path → SHA-256 before the write


class CommandResult(EffectResult):
    stdout: str
    stderr: str
    exit_code: int


class CheckOutput(TypedDict):
    stdout: str
    stderr: str
    exit_code: int | None  # None if the check timed out
    seconds: float


class ChecksResult(EffectResult):
    results: list[CheckOutput]  # up to the first that failed
    tree: NotRequired[str]  # identifies the user's files, apart from the changed ones, as the checks saw them


class HttpResult(EffectResult):
    http_status: int
    headers: dict[str, str]
    text: str


class McpQuestion(TypedDict):
    id: str  # a hash of the question as the server put it
    text: str
    schema: Json


class McpAnswer(TypedDict):
    question: str  # its id
    content: Json  # None if the person declined


class ToolResult(EffectResult):
    text: NotRequired[Json]  # a Python function may give any data
    length: NotRequired[int]  # of the whole text, if `text` is only its start
    attachments: NotRequired[list[Attachment]]  # images and PDFs, from an MCP tool
    question: NotRequired[McpQuestion]  # the MCP tool cannot go on without an answer


class ToolListing(EffectResult):
    tools: list[ToolDescription]


class AnyResult(EffectResult, total=False):
    """The result of an effect of any kind, as a reader of the journal meets it."""

    text: Json
    length: int
    tool_calls: list[ToolCall]
    problem: str | None
    final: bool
    model: str | None
    native: Json
    spent: Mapping[str, float]  # what a reply took when it was first given
    stdout: str
    stderr: str
    exit_code: int
    http_status: int
