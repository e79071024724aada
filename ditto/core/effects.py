"""Requests to the outside world. They name no machine or folder, so their record is portable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from ditto.core.data import Json


@dataclass(frozen=True)
class ModelCall:
    """Gives `text`, `usage`, and `problem` if the reply was cut off or refused.

    A message has a `role` (system, user or assistant) and text as its `content`.
    """

    kind: ClassVar[str] = "model"
    model: str
    messages: Sequence[Mapping[str, Json]]
    params: Mapping[str, Json]
    schema: Json = None


@dataclass(frozen=True)
class Command:
    """Gives `stdout`, `stderr` and `exit_code`."""

    kind: ClassVar[str] = "command"
    argv: Sequence[str]
    env: Mapping[str, str]
    stdin: str | None = None


@dataclass(frozen=True)
class HttpRequest:
    """Gives `http_status`, `headers` and `text`."""

    kind: ClassVar[str] = "http"
    method: str
    url: str
    headers: Mapping[str, str]
    body: str | None = None
    host_is_fixed: bool = False  # by the author, so it need not be on the allowlist


Effect: TypeAlias = ModelCall | Command | HttpRequest
