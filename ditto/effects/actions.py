"""Requests to the outside world. They name no machine or folder, so their record is portable."""

from collections.abc import Mapping, Sequence
from dataclasses import field, fields
from typing import ClassVar, TypeAlias

from ditto.data import Json
from ditto.frozen import frozen


@frozen
class ModelCall:
    """One turn of a conversation, in no provider's format.

    Every message has a `role` and text as its `content`. Besides:
      user       `attachments`: each `name`, `media_type` and base64 `data`
      assistant  `tool_calls`, `model` and `native`, as the reply gave them, if it came from a model
      tool       the call's `id` and `name`, and `is_error`

    It gives `text`; `tool_calls`, each `id`, `name` and `arguments` as JSON text; `problem`, if the reply was cut
    off or refused; the `model` that answered; `native`, which that model must be sent back untouched; and `usage`.
    """

    kind: ClassVar[str] = "model"
    model: str
    messages: Sequence[Mapping[str, Json]]
    params: Mapping[str, Json]
    schema: Json = None
    tools: Sequence[Mapping[str, Json]] = ()  # each `name`, `description` and `parameters`
    may_call_tools: bool = True  # a last turn still declares them, since earlier turns refer to them
    fallback: Sequence[str] = ()


@frozen
class WorkingCopy:
    """The workdir with some changes, each as `system.changes` describes. An effect on it gives further `changes`."""

    id: str
    scope: tuple[str, ...]
    changes: Mapping[str, Json]


@frozen
class Sandbox:
    writable: tuple[str, ...]
    isolated: bool = False  # from the environment and from credentials, as a model's code must be
    network: bool = True


@frozen
class Command:
    """Gives `stdout`, `stderr` and `exit_code`."""

    argv: Sequence[str]
    env: Mapping[str, str]
    stdin: str | None = None
    folder: str = "."  # within the run's workdir
    is_agent: bool = False
    sandbox: Sandbox | None = field(default=None, compare=False)
    draft: WorkingCopy | None = field(default=None, compare=False)

    @property
    def kind(self) -> str:
        return "drafting" if self.draft else "command"


@frozen
class Checks:
    """Commands in turn, each with the exit statuses that pass and a timeout. Gives `results`, up to a failure."""

    kind: ClassVar[str] = "checks"
    steps: Sequence[tuple[Command, Sequence[int], float]]
    draft: WorkingCopy | None = field(compare=False)


@frozen
class FileEdit:
    """Gives `text`."""

    kind: ClassVar[str] = "drafting"
    arguments: Json
    folder: str
    draft: WorkingCopy = field(compare=False)


@frozen
class Apply:
    """Puts a draft's changes in the workdir. Gives `written`: each path's SHA-256."""

    kind: ClassVar[str] = "apply"
    changes: Mapping[str, Json]


@frozen
class HttpRequest:
    """Gives `http_status`, `headers` and `text`."""

    kind: ClassVar[str] = "http"
    method: str
    url: str
    headers: Mapping[str, str]
    body: str | None = None
    host_is_fixed: bool = False  # by the author, so it need not be on the allowlist


@frozen
class FileRead:
    """A built-in tool that only reads. Gives `text`, and `reads` as a template's would be noted."""

    kind: ClassVar[str] = "look"
    tool: str
    arguments: Json
    folder: str = "."
    draft: WorkingCopy | None = field(default=None, compare=False)


@frozen
class FunctionCall:
    """Gives `text`, which may be any data."""

    kind: ClassVar[str] = "function"
    name: str
    arguments: Json


@frozen
class McpListing:
    """Gives `tools`."""

    kind: ClassVar[str] = "listing"
    server: str


@frozen
class McpCall:
    """Gives `text` or `error`."""

    kind: ClassVar[str] = "mcp"
    server: str
    tool: str
    arguments: Json


Effect: TypeAlias = (
    ModelCall | Command | Checks | HttpRequest | FileEdit | Apply | FileRead | FunctionCall | McpListing | McpCall
)

# Making one of these again is no reason to repeat the tasks behind it.
CHANGE_NOTHING = (ModelCall.kind, FileRead.kind, McpListing.kind, FileEdit.kind, Checks.kind, "secret", "cleanup")
MAY_CHANGE_ANY_FILE = ("command", Apply.kind, FunctionCall.kind, McpCall.kind, "cleanup")


def identity(effect: Effect) -> Json:
    """What is asked for, apart from where it is done. Two effects with one identity are the same request."""
    if isinstance(effect, Checks):
        return [(identity(command), accepted) for command, accepted, _ in effect.steps]
    return {each.name: getattr(effect, each.name) for each in fields(effect) if each.compare}
