"""The interface that each wire format's adapter implements, and what the adapters share."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from ditto.data import Json, digest
from ditto.effects.actions import ModelCall
from ditto.effects.models import ToolCall, Usage
from ditto.frozen import frozen
from ditto.workflow.settings import Provider

OPENAI_HOSTS = ("openai", "azure")  # the providers that run OpenAI's own server
CUT_OFF = "the reply was cut off at the token limit; raise `max_tokens` in the agent's `params`, or ask for less"
FILTERED = "the reply was stopped by the provider's content filter"


@frozen
class Request:
    path: str  # after the provider's `base_url`
    headers: Mapping[str, str]  # those of the format; `Access` adds the key and the user's own
    body: Json


@frozen
class Reply:
    text: str
    tool_calls: list[ToolCall]
    problem: str | None  # set if the reply was cut off or refused
    native: Json  # what the adapter must send back in later turns, such as signed reasoning


@dataclass(eq=False, repr=False)
class ProviderError(Exception):
    """One try gave no reply."""

    message: str
    transient: bool = False  # the same request may work later
    permanent: Literal["call", "model", "provider"] | None = None  # what will keep failing until the user acts
    throttled: bool = False  # the provider is rate limiting or overloaded
    retry_after: float | None = None  # seconds
    blames_schema: bool = False  # the request may work without its output schema


@dataclass(eq=False, repr=False)
class Exchange(ABC):
    """One request and its reply, in one wire format."""

    provider: Provider
    model: str  # as the provider names it
    call: ModelCall
    streaming: bool = True  # whether to ask for a stream; either kind of reply is read
    usage: Usage = field(default_factory=Usage)  # updated as events arrive, since a broken stream is billed too

    @abstractmethod
    def request(self) -> Request: ...

    @abstractmethod
    def read_event(self, data: str) -> None:
        """Reads the data of one server-sent event. Raises ProviderError for an error in the stream."""

    @abstractmethod
    def _read_body(self, body: Json) -> None: ...

    @abstractmethod
    def reply(self) -> Reply:
        """Raises ProviderError if the stream ended early."""

    def read_whole(self, body: Json) -> Reply:
        """Reads a reply that was not streamed. Raises ProviderError if it is an error, or is malformed."""
        with self.reading():
            self._read_body(body)
            return self.reply()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Adapters take a reply's shape on trust. This turns what a wrong shape raises into a ProviderError."""
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
            message = f"the reply is not in the `{self.provider.api}` format ({type(error).__name__}: {error})"
            raise ProviderError(message, transient=True) from None

    @property
    def schema_hinders_tools(self) -> bool:
        """On any server but OpenAI's own, enforcing an output schema keeps the model from calling tools."""
        return bool(self.call.tools) and self.call.may_call_tools and self.provider.name not in OPENAI_HOSTS

    def body_with(self, params: Mapping[str, Json], body: dict[str, Json]) -> Json:
        """The user's parameters and the adapter's body as one, with `stream` as the exchange has it."""
        whole = merged(dict(params), body | {"stream": True})
        if not self.streaming:
            del whole["stream"]
            whole.pop("stream_options", None)
        return whole

    def set_usage(self, input_tokens: Json, output_tokens: Json, cache_read: Json = 0, cache_write: Json = 0) -> None:
        """`input_tokens` includes both kinds of cached token, and `output_tokens` includes reasoning."""
        counts = [int(tokens or 0) for tokens in (input_tokens, output_tokens, cache_read, cache_write)]
        if not all(0 <= tokens < 2**53 for tokens in counts):
            self.usage = {}
            raise ValueError("a count of tokens is impossible")
        self.usage = {"input_tokens": counts[0], "output_tokens": counts[1]}
        if cache_read:
            self.usage["cached_input_tokens"] = counts[2]
        if cache_write:
            self.usage["cache_write_tokens"] = counts[3]

    def tool_call(self, position: int, call_id: Json, name: Json, arguments: str) -> ToolCall:
        """Some servers give no id, and no arguments for a tool that takes none."""
        call_id = call_id or short_id(len(self.call.messages), position)
        return {"id": str(call_id), "name": str(name), "arguments": arguments or "{}"}


def short_id(turn: int, position: int) -> str:
    """A tool call's id of nine letters and digits. Mistral requires this form, and every provider accepts it."""
    return digest(turn, position)[:9]


def exchange_for(provider: Provider, call: ModelCall, *, streaming: bool = True) -> Exchange:
    """Imports only the adapter that is needed, to keep start-up quick."""
    adapter = pkgutil.resolve_name(f"ditto.providers.{provider.api}:{provider.api.title()}")
    exchange: Exchange = adapter(provider, call.model.partition("/")[2], call, streaming)
    return exchange


def merged(base: Json, extra: Json) -> Json:
    """Merges deeply, so that a user's parameter can add keys to a mapping that the adapter also sets."""
    if not (isinstance(base, dict) and isinstance(extra, dict)):
        return extra
    return base | {name: merged(base.get(name), value) for name, value in extra.items()}


def ended_early() -> ProviderError:
    return ProviderError("the reply ended before it was complete", transient=True)


def ended_with(reason: str) -> str:
    return f"the reply ended with '{reason}'"


def refused(explanation: str | None) -> str:
    return f"the model refused: {explanation or 'it gave no reason'}"
