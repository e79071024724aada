"""Calls models: picks the adapter, tries again after a passing fault, and falls back after a lasting one."""

import json
import pkgutil
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import trio

from ditto.data import Json, digest
from ditto.effects.actions import ModelCall
from ditto.errors import Code, Failure
from ditto.network.client import ConnectionFailed, HttpClient
from ditto.providers import faults, prices
from ditto.providers.limits import Limits
from ditto.providers.local.launcher import LocalModels
from ditto.providers.wire import CallFailed, Exchange, Reply
from ditto.workflow.settings import Provider, Settings

OnFault: TypeAlias = Callable[[str, dict[str, float]], None]
Send: TypeAlias = Callable[[Exchange], Awaitable[Reply]]  # one try, which may raise CallFailed

_RETRIES = 3
_RETRIES_ONCE_ALIVE = 11  # a large batch must outlast a flaky provider, but a dead one should fail soon
_LONGEST_WAIT = 600.0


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

    async def call(self, call: ModelCall, on_fault: OnFault, relay: Send | None = None) -> Json:
        """`on_fault` hears of each try that gave no reply, with the tokens that it used. It may raise Failure.

        `relay` has each try made on another machine, which holds the provider's address and key.
        """
        failed: dict[str, CallFailed] = {}
        for model in dict.fromkeys((call.model, *call.fallback)):
            try:
                return await self._ask(replace(call, model=model), on_fault, relay)
            except CallFailed as fault:
                failed[model] = fault
        message = "; then ".join(f"{model}: {fault.message}" for model, fault in failed.items())
        raise Failure(Code.MODEL_FAILED, message, final=all(fault.permanent for fault in failed.values()))

    async def reach(self, call: ModelCall) -> tuple[Exchange, Send]:
        """What one try from this machine needs."""
        name, _, model = call.model.partition("/")
        provider, key = await self._reach(name, model)
        return _exchange(provider, call), partial(self._send, key=key)

    async def _ask(self, call: ModelCall, on_fault: OnFault, relay: Send | None) -> Json:
        """Raises CallFailed once this model has failed for good."""
        name, _, model = call.model.partition("/")
        provider = self._settings.providers[name]
        if name == "local" and call.schema is not None:  # small models copy badly at their default temperature
            call = replace(call, params={"temperature": 0, **call.params})
        limits, schema_id = self._limits[name], digest(call.model, call.schema, bool(call.tools))
        tries = 0
        while True:
            tries += 1
            if schema_id in self._refused_schemas:
                call = replace(call, schema=None)  # it is in the prompt too, and the caller checks the reply
            exchange, send = (_exchange(provider, call), relay) if relay else await self.reach(call)
            outcome = await self._try(exchange, send, on_fault)
            if isinstance(outcome, Reply):
                return self._result(outcome, exchange)
            wait = _wait_after(outcome, tries)
            if outcome.permanent in ("model", "provider"):
                limits.close(model if outcome.permanent == "model" else None, outcome)
            elif outcome.throttled and wait <= _LONGEST_WAIT:
                limits.hold_back(wait)
            on_fault(outcome.message, self._spent(exchange))
            if outcome.blames_schema and call.schema is not None:
                self._refused_schemas.add(schema_id)
            elif outcome.transient and tries <= _retries(provider, limits, outcome) and wait <= _LONGEST_WAIT:
                await trio.sleep(wait)
            else:
                raise replace(outcome, message=outcome.message + _epilogue(tries, wait))

    async def _reach(self, name: str, model: str) -> tuple[Provider, str | None]:
        if not (provider := self._settings.providers.get(name)):
            raise CallFailed(f"its ditto.yaml has no provider '{name}'", permanent="provider")
        if name == "local":
            try:
                address, key = await self._local.serve(model)
            except Failure as failure:
                raise CallFailed(failure.message.removeprefix(f"local/{model}: "), permanent="model") from None
            return replace(provider, base_url=address), key
        if lack := self._settings.missing_key(provider):
            raise CallFailed(lack, permanent="provider")
        return provider, self._settings.key_for(provider)

    async def _try(self, exchange: Exchange, send: Send, on_fault: OnFault) -> Reply | CallFailed:
        """Raises CallFailed, having sent nothing, if an earlier call found that it cannot work."""
        async with self._limits[exchange.provider.name].admitted(exchange):
            self._before_try()
            try:
                return await send(exchange)
            except CallFailed as fault:
                return fault
            except (trio.Cancelled, Failure):
                with suppress(Failure):  # the call is ending already, for a reason that must not be lost
                    on_fault("cut off", self._spent(exchange))
                raise

    async def _send(self, exchange: Exchange, key: str | None) -> Reply:
        provider, request = exchange.provider, exchange.request(key)
        url, body = provider.base_url.rstrip("/") + request.path, json.dumps(request.body).encode()
        headers = {"content-type": "application/json", "accept": "text/event-stream", **request.headers}
        prices.prepare(self._settings, exchange.call.model)
        try:
            async with self._http.request(
                "POST", url, headers=headers, body=body, timeout=provider.timeout
            ) as response:
                if response.status != 200:
                    raise faults.of_response(response.status, response.headers, await response.text())
                if "text/event-stream" not in response.headers.get("content-type", ""):
                    raise faults.of_whole_reply(await response.text())
                await response.each_event(exchange.take)
            return exchange.reply()
        except ConnectionFailed as error:
            raise CallFailed(str(error), transient=error.transient) from None
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
            message = f"the reply is not in the `{provider.api}` format ({type(error).__name__}: {error})"
            raise CallFailed(message, transient=True) from None

    def _result(self, reply: Reply, exchange: Exchange) -> Json:
        self._limits[exchange.provider.name].has_answered = True
        model = exchange.call.model
        return {
            "text": reply.text,
            "tool_calls": [] if reply.problem else reply.tool_calls,  # they may be half written
            "problem": reply.problem,
            "model": model,
            "native": None if reply.problem else {exchange.provider.api: reply.native},  # `api` may change by a resume
            "usage": prices.priced(self._settings, model, exchange.usage),
        }

    def _spent(self, failed: Exchange) -> dict[str, float]:
        return prices.priced(self._settings, failed.call.model, failed.usage) if any(failed.usage.values()) else {}


def _exchange(provider: Provider, call: ModelCall) -> Exchange:
    adapter = pkgutil.resolve_name(f"ditto.providers.{provider.api}:{provider.api.title()}")
    exchange: Exchange = adapter(provider, call.model.partition("/")[2], call)
    return exchange


def _retries(provider: Provider, limits: Limits, fault: CallFailed) -> int:
    if provider.retries is not None:
        return provider.retries
    return _RETRIES_ONCE_ALIVE if limits.has_answered or fault.throttled else _RETRIES


def _wait_after(fault: CallFailed, tries: int) -> float:
    """A lone fault, such as a stale connection, is worth no wait."""
    growth = 2.0 ** min(tries - 1, 10)
    backoff = min(growth / 4, 30) if fault.throttled else 0 if tries == 1 else min(growth / 8, 4)
    return max(backoff * random.uniform(0.75, 1), fault.retry_after or 0)


def _epilogue(tries: int, wait: float) -> str:
    if wait > _LONGEST_WAIT:
        return f" (it asks for a wait of {wait:,.0f} s)"
    return f" (tried {tries} times)" if tries > 1 else ""
