"""What every adapter gives and takes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

from ditto.core.data import Json
from ditto.core.effects import ModelCall
from ditto.core.settings import Provider


@dataclass(frozen=True)
class Request:
    url: str
    headers: Mapping[str, str]
    body: Json


@dataclass
class CallFailed(Exception):
    message: str
    transient: bool = False  # the same request may well work later
    hopeless: bool = False  # no request will work until someone mends a key or pays
    throttled: bool = False
    retry_after: float | None = None


@dataclass
class Exchange(ABC):
    """One request and its streamed reply, in one wire format."""

    provider: Provider
    model: str  # as the provider names it
    call: ModelCall
    usage: dict[str, int] = field(default_factory=dict)  # so far: it counts even if the stream breaks

    @abstractmethod
    def request(self, key: str | None) -> Request: ...

    @abstractmethod
    def take(self, data: str) -> None:
        """Reads the data of one server-sent event. Raises CallFailed for an error in the stream."""

    @abstractmethod
    def reply(self) -> dict[str, Json]:
        """The result of a ModelCall, less its usage. Raises CallFailed if the stream ended early."""


def ended_early() -> CallFailed:
    return CallFailed("the reply ended before it was complete", transient=True)


CUT_OFF = "the reply was cut off at the token limit; raise `max_tokens` in the agent's `params`, or ask for less"
