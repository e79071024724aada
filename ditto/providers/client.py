"""Calls models: picks the adapter, retries transient faults, and falls back to other models after permanent ones."""

import json
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeAlias, TypeVar

import trio

from ditto.data import digest
from ditto.effects.actions import ModelCall
from ditto.effects.models import ModelReply, Usage
from ditto.errors import Code, Failure
from ditto.network.client import ConnectionFailed, HttpClient
from ditto.providers import faults, prices
from ditto.providers.access import Access
from ditto.providers.limits import Limits
from ditto.providers.local.launcher import LocalModels
from ditto.providers.wire import Exchange, ProviderError, Reply, exchange_for
from ditto.words import shorten
from ditto.workflow.settings import Provider, Settings

T = TypeVar("T")
OnFault: TypeAlias = Callable[[str, Usage], None]
Send: TypeAlias = Callable[[Exchange], Awaitable[Reply]]  # one try, which may raise ProviderError

_RETRIES = 3
_RETRIES_IF_REACHABLE = 11  # a large batch must outlast a flaky provider, but a dead one should fail soon
_MAX_WAIT = 600.0  # seconds; a longer Retry-After fails the call


class Models:
    def __init__(
        self, settings: Settings, http: HttpClient, local: LocalModels, before_try: Callable[[], None] = lambda: None
    ) -> None:
        """`before_try` may raise Failure, to forbid a request."""
        self._before_try = before_try
        self._settings = settings
        self._http = http
        self._local = local
        self._limits = {name: Limits(provider) for name, provider in settings.providers.items()}
        self._refused_schemas: set[str] = set()

    async def call(self, call: ModelCall, on_fault: OnFault, relay: Send | None = None) -> ModelReply:
        """`on_fault` is called with the message and usage of each try that gave no reply, and may raise Failure.

        `relay`, if given, sends each try from another machine, which holds the provider's address and key.
        """
        failed: dict[str, ProviderError] = {}
        for model in dict.fromkeys((call.model, *call.fallback)):
            try:
                return await self._call_with_retries(replace(call, model=model), on_fault, relay)
            except ProviderError as fault:
                failed[model] = fault
        message = "; then ".join(f"{model}: {fault.message}" for model, fault in failed.items())
        raise Failure(Code.MODEL_FAILED, message, final=all(fault.permanent for fault in failed.values()))

    async def reach(self, call: ModelCall) -> tuple[Exchange, Send]:
        """Prepares one try from this machine: the exchange, and the function that sends it."""
        name, _, model = call.model.partition("/")
        access = await self.access(name, model)
        return exchange_for(access.provider, call), partial(self._send, access=access)

    async def _call_with_retries(self, call: ModelCall, on_fault: OnFault, relay: Send | None) -> ModelReply:
        """Raises CallFailed once this model has failed and will not be retried."""
        name, _, model = call.model.partition("/")
        provider = self._settings.providers[name]
        if name == "local" and call.schema is not None:  # small models copy badly at their default temperature
            call = replace(call, params={"temperature": 0, **call.params})
        limits, schema_id = self._limits[name], digest(call.model, call.schema, bool(call.tools))
        tries = 0
        while True:
            tries += 1
            if schema_id in self._refused_schemas:
                call = replace(call, schema=None)  # the prompt has the schema too, and the caller checks the reply
            exchange, send = (exchange_for(provider, call), relay) if relay else await self.reach(call)
            outcome = await self._try(exchange, send, on_fault)
            if isinstance(outcome, Reply):
                return self.result(outcome, exchange)
            wait = _wait_after(outcome, tries)
            if outcome.permanent in ("model", "provider"):
                limits.disable(model if outcome.permanent == "model" else None, outcome)
            elif outcome.throttled and wait <= _MAX_WAIT:
                limits.pause(wait)
            on_fault(outcome.message, self._failed_usage(exchange))
            if outcome.blames_schema and call.schema is not None:
                self._refused_schemas.add(schema_id)
            elif outcome.transient and tries <= _retries(provider, limits, outcome) and wait <= _MAX_WAIT:
                await trio.sleep(wait)
            else:
                raise replace(outcome, message=outcome.message + _retry_note(tries, wait))

    async def access(self, name: str, model: str = "") -> Access:
        """The provider, with its address, and its key. Starts a local model's server if need be."""
        if not (provider := self._settings.providers.get(name)):  # only on a worker, which has its own settings
            raise ProviderError(f"its ditto.yaml has no provider '{name}'", permanent="provider")
        if name == "local":
            try:
                address, key = await self._local.serve(model)
            except Failure as failure:
                raise ProviderError(failure.message.removeprefix(f"local/{model}: "), permanent="model") from None
            return Access(replace(provider, base_url=address), key)
        if missing := self._settings.missing_key(provider):
            raise ProviderError(missing, permanent="provider")
        return Access(provider, self._settings.key_for(provider))

    async def authorized(self, name: str, action: Callable[[Access], Awaitable[T]]) -> T:
        """Calls `action` with access to a provider."""
        return await action(await self.access(name))

    async def _try(self, exchange: Exchange, send: Send, on_fault: OnFault) -> Reply | ProviderError:
        """Raises ProviderError, having sent nothing, if an earlier call disabled the model or provider."""
        async with self._limits[exchange.provider.name].admitted(exchange):
            self._before_try()
            try:
                return await send(exchange)
            except ProviderError as fault:
                return fault
            except (trio.Cancelled, Failure):
                with suppress(Failure):  # must not replace the exception that is ending the call
                    on_fault("cut off", self._failed_usage(exchange))
                raise

    async def _send(self, exchange: Exchange, access: Access) -> Reply:
        request, timeout = exchange.request(), access.provider.timeout
        url, body = access.url(request.path), json.dumps(request.body).encode()
        accepted = "text/event-stream" if exchange.streaming else "application/json"
        headers = {"content-type": "application/json", "accept": accepted, **request.headers, **access.headers}
        prices.preload(self._settings, exchange.call.model)
        try:
            async with self._http.request("POST", url, headers=headers, body=body, timeout=timeout) as response:
                if response.status != 200:
                    raise faults.of_response(response.status, response.headers, await response.text())
                if "text/event-stream" in response.headers.get("content-type", ""):
                    with exchange.reading():
                        await response.each_event(exchange.read_event)
                        return exchange.reply()
                text = await response.text()
        except ConnectionFailed as error:
            raise ProviderError(str(error), transient=error.transient) from None
        try:
            return exchange.read_whole(json.loads(text))
        except (ValueError, RecursionError):
            raise ProviderError(f"this is no model's reply; check `base_url`: {shorten(text)}") from None

    def result(self, reply: Reply, exchange: Exchange, *, batch: bool = False) -> ModelReply:
        self._limits[exchange.provider.name].has_answered = True
        model = exchange.call.model
        native = {exchange.provider.api: reply.native}  # keyed by format, since `api` may change before a resume
        return {
            "text": reply.text,
            "tool_calls": [] if reply.problem else reply.tool_calls,  # a cut-off reply's calls may be incomplete
            "problem": reply.problem,
            "model": model,
            "native": None if reply.problem else native,
            "usage": prices.priced(self._settings, model, exchange.usage, batch=batch),
        }

    def _failed_usage(self, failed: Exchange) -> Usage:
        return prices.priced(self._settings, failed.call.model, failed.usage) if any(failed.usage.values()) else {}


def _retries(provider: Provider, limits: Limits, fault: ProviderError) -> int:
    if provider.retries is not None:
        return provider.retries
    return _RETRIES_IF_REACHABLE if limits.has_answered or fault.throttled else _RETRIES


def _wait_after(fault: ProviderError, tries: int) -> float:
    """Exponential backoff with jitter, in seconds."""
    growth = 2.0 ** min(tries - 1, 10)
    if fault.throttled:
        backoff = min(growth / 4, 30)
    elif tries == 1:  # often just a stale connection, so retry at once
        backoff = 0
    else:
        backoff = min(growth / 8, 4)
    return max(backoff * random.uniform(0.75, 1), fault.retry_after or 0)


def _retry_note(tries: int, wait: float) -> str:
    if wait > _MAX_WAIT:
        return f" (it asks for a wait of {wait:,.0f} s)"
    return f" (tried {tries} times)" if tries > 1 else ""
