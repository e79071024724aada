"""Requests to the outside world. Folders are relative to the workdir, so that a run can resume on another machine."""

from collections.abc import Mapping, Sequence
from dataclasses import field, fields
from typing import ClassVar, Generic, TypeAlias, TypeVar

from ditto.data import Json
from ditto.effects.changes import Changes
from ditto.effects.models import Messages, ModelReply, Params, ToolDescription
from ditto.effects.origins import Origin
from ditto.effects.results import (
    ChecksResult,
    CommandResult,
    EffectResult,
    HttpResult,
    McpAnswer,
    ToolListing,
    ToolResult,
)
from ditto.frozen import frozen

R_co = TypeVar("R_co", covariant=True)


class Gives(Generic[R_co]):
    """Tells the type checker what an effect's result is."""


@frozen
class ModelCall(Gives[ModelReply]):
    """One turn of a conversation."""

    kind: ClassVar[str] = "model"
    model: str
    messages: Messages
    params: Params
    schema: Json = None
    tools: Sequence[ToolDescription] = ()
    may_call_tools: bool = True  # False in a last turn, which still lists `tools` since earlier turns refer to them
    fallback: Sequence[str] = ()
    in_place_of: str | None = field(default=None, compare=False)  # the model that a replay will ask for this reply


@frozen
class WorkingCopy:
    """The workdir with some changes. An effect that is performed in it gives further `changes`."""

    id: str
    scope: tuple[str, ...]
    changes: Changes


@frozen
class Sandbox:
    writable: tuple[str, ...] = ()  # besides the working copy, if there is one
    isolated: bool = False  # from the environment and from credentials, as a model's code must be
    network: bool = True
    hosts: tuple[str, ...] | None = None  # without `network`, what a proxy lets through
    readable: tuple[str, ...] = ()


@frozen
class Command(Gives[CommandResult]):
    argv: Sequence[str]
    env: Mapping[str, str]
    stdin: str | None = None
    folder: str = "."  # within the run's workdir
    is_agent: bool = False
    sandbox: Sandbox | None = field(default=None, compare=False)
    working_copy: WorkingCopy | None = field(default=None, compare=False)
    origin: Origin | None = field(default=None, compare=False)  # of the workflow file that the command is written in

    @property
    def kind(self) -> str:
        return FileEdit.kind if self.working_copy else "command"


@frozen
class Checks(Gives[ChecksResult]):
    """Commands in turn, up to the first that fails. Each has the exit statuses that pass, and a timeout."""

    kind: ClassVar[str] = "checks"
    steps: Sequence[tuple[Command, Sequence[int], float]]
    working_copy: WorkingCopy | None = field(compare=False)
    passed_on: str | None = field(default=None, compare=False)  # a `tree`; if it is still the user's, nothing runs


@frozen
class FileEdit(Gives[ToolResult]):
    """A built-in tool that changes a file in a working copy."""

    kind: ClassVar[str] = "drafting"
    arguments: Json
    folder: str
    working_copy: WorkingCopy = field(compare=False)


@frozen
class UnsavedChanges(Gives[EffectResult]):
    """Finds what a command had written to a working copy when it was cut off."""

    kind: ClassVar[str] = FileEdit.kind
    working_copy: WorkingCopy = field(compare=False)


@frozen
class Apply(Gives[EffectResult]):
    """Puts a working copy's changes in the workdir."""

    kind: ClassVar[str] = "apply"
    changes: Changes


@frozen
class FileWrite(Gives[EffectResult]):
    """Replaces a file in the workdir, for `write`."""

    kind: ClassVar[str] = "write"
    name: str
    content: bytes


@frozen
class HttpRequest(Gives[HttpResult]):
    kind: ClassVar[str] = "http"
    method: str
    url: str
    headers: Mapping[str, str]
    body: str | None = None
    host_is_fixed: bool = False  # by the author, so the host need not be on the allowlist


@frozen
class FileRead(Gives[ToolResult]):
    """A built-in tool that only reads."""

    kind: ClassVar[str] = "look"
    tool: str
    arguments: Json
    folder: str = "."
    working_copy: WorkingCopy | None = field(default=None, compare=False)


@frozen
class FunctionCall(Gives[ToolResult]):
    kind: ClassVar[str] = "function"
    name: str
    arguments: Json


@frozen
class McpListing(Gives[ToolListing]):
    kind: ClassVar[str] = "listing"
    server: str
    sandbox: Sandbox | None = field(default=None, compare=False)
    working_copy: WorkingCopy | None = field(default=None, compare=False)


@frozen
class McpCall(Gives[ToolResult]):
    kind: ClassVar[str] = "mcp"
    server: str
    tool: str
    arguments: Json
    sandbox: Sandbox | None = field(default=None, compare=False)
    working_copy: WorkingCopy | None = field(default=None, compare=False)
    answers: Sequence[McpAnswer] = field(default=(), compare=False)  # in its key only if there are any


Effect: TypeAlias = (
    (ModelCall | Command | Checks | HttpRequest)
    | (FileRead | FileEdit | UnsavedChanges | Apply | FileWrite)
    | (FunctionCall | McpListing | McpCall)
)

# Values of `kind`. An effect that changes nothing is no reason to repeat the tasks that come after.
CHANGE_NOTHING = (ModelCall.kind, FileRead.kind, McpListing.kind, FileEdit.kind, Checks.kind, "secret", "cleanup")
MAY_CHANGE_ANY_FILE = ("command", Apply.kind, FunctionCall.kind, McpCall.kind, "cleanup")


def identity(effect: Effect) -> Json:
    """The fields that go into an effect's key, which leave out the sandbox and the working copy."""
    if isinstance(effect, Checks):
        return [(identity(command), accepted) for command, accepted, _ in effect.steps]
    own = {each.name: getattr(effect, each.name) for each in fields(effect) if each.compare}
    return own | {"answers": effect.answers} if isinstance(effect, McpCall) and effect.answers else own
