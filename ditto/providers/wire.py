"""The interface that each wire format's adapter implements, and what the adapters share."""

import json
import math
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from ditto.data import Json, digest
from ditto.effects.actions import ModelCall
from ditto.effects.models import ToolCall, ToolDescription, Usage
from ditto.frozen import frozen
from ditto.providers import schemas
from ditto.providers.dialects import Dialect, dialect_named
from ditto.workflow.settings import Provider

CUT_OFF = "the reply was cut off at the token limit; raise `max_tokens` in the agent's `params`, or ask for less"
FILTERED = "the reply was stopped by the provider's content filter"
_USUAL_TERMS = ("default", "standard", "auto", "on_demand")
_TICKS_PER_DOLLAR = 1e10

Extra = Literal["stream_options", "stream", "include", "cache_control"]  # what a request can do without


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
    status: int | None = None  # of the HTTP response, if that was the error
    unreachable: bool = False  # the request did not get to the provider, so is not itself the cause


@dataclass(eq=False, repr=False)
class Exchange(ABC):
    """One request and its reply, in one wire format."""

    provider: Provider
    model: str  # as the provider names it
    call: ModelCall
    omitted: set[Extra]  # what to leave out of the request. Either kind of reply is read, whichever was asked for
    usage: Usage = field(default_factory=Usage)  # updated as events arrive, since a broken stream is billed too
    terms: dict[str, str] = field(default_factory=dict)  # what changes the price, such as the `service_tier`
    has_ended: bool = False  # the stream has said that nothing follows

    @abstractmethod
    def request(self) -> Request: ...

    @abstractmethod
    def _read_event(self, event: Json) -> None: ...

    @abstractmethod
    def _read_body(self, body: Json) -> None: ...

    @abstractmethod
    def _reply(self) -> Reply: ...

    @abstractmethod
    def text_so_far(self) -> str:
        """Of a reply that is still streaming, without any reasoning."""

    def read_event(self, data: str) -> bool:
        """Reads one server-sent event, and says whether it was the last. Raises ProviderError if it is an error."""
        if data.strip() == "[DONE]":  # Chat Completions has this, and gateways add it to the other formats
            self.has_ended = True
        else:
            with self._reading(transient=True):
                self._read_event(json.loads(data))
        return self.has_ended

    def reply(self) -> Reply:
        """Raises ProviderError if the stream ended early."""
        with self._reading(transient=True):
            reply = self._reply()
            # A server may send the halves of a surrogate pair in separate events. Passing through JSON joins them.
            return Reply(*json.loads(json.dumps([reply.text, reply.tool_calls, reply.problem, reply.native])))

    def read_whole(self, body: Json) -> Reply:
        """Reads a reply that was not streamed. Raises ProviderError if it is an error, or is malformed."""
        with self._reading(transient=False):
            self._read_body(body)
        self.has_ended = True
        return self.reply()

    @contextmanager
    def _reading(self, *, transient: bool) -> Iterator[None]:
        """Adapters take a reply's shape on trust. This turns what a wrong shape raises into a ProviderError."""
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
            message = f"the reply is not in the `{self.provider.api}` format ({type(error).__name__}: {error})"
            raise ProviderError(message, transient=transient) from None

    @property
    def streaming(self) -> bool:
        return "stream" not in self.omitted

    @property
    def dialect(self) -> Dialect:
        return dialect_named(self.provider.dialect)

    @property
    def tools(self) -> list[ToolDescription]:
        return [tool | {"parameters": schemas.plain_object(tool["parameters"])} for tool in self.call.tools]

    @property
    def schema_hinders_tools(self) -> bool:
        return bool(self.call.tools) and self.call.may_call_tools and not self.dialect.schema_with_tools

    @property
    def used_all_tokens(self) -> bool:
        max_tokens = self.call.params.get("max_tokens") or math.inf
        return self.usage.get("output_tokens", 0) >= max_tokens

    def body_with(self, params: Mapping[str, Json], body: dict[str, Json]) -> Json:
        """The user's parameters and the adapter's body as one, with `stream` as the exchange has it."""
        whole = merged(dict(params), body | {"stream": True})
        if not self.streaming:
            del whole["stream"]
            whole.pop("stream_options", None)
        return whole

    def set_usage(
        self, input_tokens: Json, output_tokens: Json, cache_read: Json = 0, cache_write: Json = 0, total: Json = 0
    ) -> None:
        """`input_tokens` includes both kinds of cached token. Some servers count reasoning only in `total`."""
        counts = [int(tokens or 0) for tokens in (input_tokens, output_tokens, cache_read, cache_write, total)]
        if not all(0 <= tokens < 2**53 for tokens in counts):
            self.usage = {}
            raise ValueError("a count of tokens is impossible")
        read, written, cache_read, cache_write, total = counts
        self.usage = {"input_tokens": read, "output_tokens": max(written, total - read)}
        if cache_read:
            self.usage["cached_input_tokens"] = cache_read
        if cache_write:
            self.usage["cache_write_tokens"] = cache_write

    def set_stated_cost(self, usage: Mapping[str, Json]) -> None:
        """Takes the cost that a provider gives beside its counts of tokens, if it gives one."""
        cost = usage.get("cost")
        if isinstance(cost, dict):
            cost = cost.get("total_cost")
        if ticks := usage.get("cost_in_usd_ticks"):
            cost = ticks / _TICKS_PER_DOLLAR
        if usage.get("is_byok"):  # `cost` is then only the gateway's fee, and the model's provider bills the rest
            upstream = (usage.get("cost_details") or {}).get("upstream_inference_cost")
            cost = upstream and upstream + (cost or 0)
        if isinstance(cost, int | float) and 0 <= cost < math.inf:
            self.usage["cost_usd"] = float(cost)

    def set_term(self, name: str, value: Json) -> None:
        if value in _USUAL_TERMS:
            self.terms.pop(name, None)
        elif value:
            self.terms[name] = str(value)

    def tool_call(self, position: int, call_id: Json, name: Json, arguments: str) -> ToolCall:
        """Some servers give no id, and no arguments for a tool that takes none."""
        call_id = call_id or short_id(len(self.call.messages), position)
        return {"id": str(call_id), "name": str(name), "arguments": arguments or "{}"}


_resolve_name = cache(pkgutil.resolve_name)


def exchange_for(provider: Provider, call: ModelCall, *, streaming: bool = True) -> Exchange:
    """Imports only the adapter that is needed, to keep start-up quick."""
    model = call.model.partition("/")[2]
    provider = provider.for_model(model)
    omitted: set[Extra] = set() if streaming and provider.stream else {"stream"}
    if not (dialect_named(provider.dialect).stream_options and provider.stream_options):
        omitted.add("stream_options")
    adapter = _resolve_name(f"ditto.providers.{provider.api}:{provider.api.title()}")
    exchange: Exchange = adapter(provider, model, call, omitted)
    return exchange


def short_id(turn: int, position: int) -> str:
    """A tool call's id of nine letters and digits. Mistral requires this form, and every provider accepts it."""
    return digest(turn, position)[:9]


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
