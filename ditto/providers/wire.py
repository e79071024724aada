"""What every adapter gives and takes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ditto.data import Json, digest
from ditto.effects.actions import ModelCall
from ditto.frozen import frozen
from ditto.workflow.settings import Provider

OPENAI_HOSTS = ("openai", "azure")  # the providers that run OpenAI's own server
CUT_OFF = "the reply was cut off at the token limit; raise `max_tokens` in the agent's `params`, or ask for less"
FILTERED = "the reply was stopped by the provider's content filter"


@frozen
class Request:
    path: str  # after the provider's `base_url`
    headers: Mapping[str, str]
    body: Json


@frozen
class Reply:
    text: str
    tool_calls: list[dict[str, str]]
    problem: str | None
    native: Json


@dataclass
class CallFailed(Exception):
    message: str
    transient: bool = False  # the same request may well work later
    permanent: Literal["call", "model", "provider"] | None = None  # what cannot work until someone mends it
    throttled: bool = False
    retry_after: float | None = None
    blames_schema: bool = False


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
    def reply(self) -> Reply:
        """Raises CallFailed if the stream ended early."""

    @property
    def schema_hinders_tools(self) -> bool:
        """On any server but OpenAI's own, a grammar for the answer leaves no way to call a tool."""
        return bool(self.call.tools) and self.call.may_call_tools and self.provider.name not in OPENAI_HOSTS

    def count(self, read: Json, written: Json, cached: Json = 0, cache_written: Json = 0) -> None:
        """`read` includes both kinds of cached token, and `written` includes reasoning."""
        details = {"cached_input_tokens": cached, "cache_write_tokens": cache_written}
        self.usage = {"input_tokens": int(read or 0), "output_tokens": int(written or 0)}
        self.usage |= {name: int(tokens) for name, tokens in details.items() if tokens}
        if not all(0 <= tokens < 2**53 for tokens in self.usage.values()):
            self.usage = {}
            raise ValueError("a count of tokens is impossible")

    def tool_call(self, position: int, call_id: Json, name: Json, arguments: str) -> dict[str, str]:
        """Some servers give no id, and no arguments for a tool that takes none."""
        call_id = call_id or short_id(len(self.call.messages), position)
        return {"id": str(call_id), "name": str(name), "arguments": arguments or "{}"}


def short_id(turn: int, position: int) -> str:
    """Nine letters and digits: Mistral takes no other form, and everyone takes this one."""
    return digest(turn, position)[:9]


def bearer(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def merged(base: Json, extra: Json) -> Json:
    """So that a parameter can add to a mapping that an adapter also writes in."""
    if not (isinstance(base, dict) and isinstance(extra, dict)):
        return extra
    return base | {name: merged(base.get(name), value) for name, value in extra.items()}


def ended_early() -> CallFailed:
    return CallFailed("the reply ended before it was complete", transient=True)


def ended_with(reason: str) -> str:
    return f"the reply ended with '{reason}'"


def refused(explanation: str | None) -> str:
    return f"the model refused: {explanation or 'it gave no reason'}"
