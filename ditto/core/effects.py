"""Requests to the outside world. They name no machine or folder, so their record is portable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from ditto.core.data import Json


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Command:
    """Gives `stdout`, `stderr` and `exit_code`."""

    kind: ClassVar[str] = "command"
    argv: Sequence[str]
    env: Mapping[str, str]
    stdin: str | None = None
    folder: str = "."  # within the run's workdir


@dataclass(frozen=True)
class HttpRequest:
    """Gives `http_status`, `headers` and `text`."""

    kind: ClassVar[str] = "http"
    method: str
    url: str
    headers: Mapping[str, str]
    body: str | None = None
    host_is_fixed: bool = False  # by the author, so it need not be on the allowlist


@dataclass(frozen=True)
class FileLook:
    """A built-in tool that only reads. Gives `text`, and `reads` as a template's would be noted."""

    kind: ClassVar[str] = "look"
    tool: str
    arguments: Json
    folder: str = "."


@dataclass(frozen=True)
class FunctionCall:
    """Gives `text`, which may be any data."""

    kind: ClassVar[str] = "function"
    name: str
    arguments: Json


@dataclass(frozen=True)
class McpListing:
    """Gives `tools`."""

    kind: ClassVar[str] = "listing"
    server: str


@dataclass(frozen=True)
class McpCall:
    """Gives `text` or `error`."""

    kind: ClassVar[str] = "mcp"
    server: str
    tool: str
    arguments: Json


Effect: TypeAlias = ModelCall | Command | HttpRequest | FileLook | FunctionCall | McpListing | McpCall

# Making one of these again is no reason to repeat the tasks behind it.
CHANGE_NOTHING = (ModelCall.kind, FileLook.kind, McpListing.kind, "secret", "cleanup")
