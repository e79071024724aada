"""Calls models: picks the adapter, retries transient faults, and falls back to other models after permanent ones."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias, TypeVar

import trio

from ditto.effects.actions import ModelCall
from ditto.effects.models import ModelReply, Usage
from ditto.errors import Code, Failure, Refusal
from ditto.network.client import HttpClient
from ditto.processes.spawning import Processes
from ditto.providers import markup, prices
from ditto.providers.access import Access, Credentials
from ditto.providers.limits import Limits
from ditto.providers.local.launcher import LocalModels
from ditto.providers.pace import PATIENCE, Tries
from ditto.providers.sending import Sender
from ditto.providers.wire import Exchange, ProviderError, Reply, exchange_for
from ditto.workflow.settings import Provider, Settings

T = TypeVar("T")
OnFault: TypeAlias = Callable[[str, Usage], None]
Send: TypeAlias = Callable[[Exchange], Awaitable[Reply]]  # one try, which may raise ProviderError


class Models:
    def __init__(
        self,
        settings: Settings,
        http: HttpClient,
        local: LocalModels,
        before_try: Callable[[], None] = lambda: None,
        *,
        processes: Processes | None = None,
        on_secret: Callable[[str, str], None] = lambda name, secret: None,
        notify: Callable[[str], None] = lambda notice: None,
    ) -> None:
        """`before_try` may raise Failure, to forbid a request. `on_secret` is told of each token to mask."""
        self._before_try = before_try
        self._settings = settings
        self._local = local
        self._credentials = Credentials(settings, processes or Processes(), on_secret)
        self._sender = Sender(http, notify)
        self._limits = {name: Limits(provider, notify) for name, provider in settings.providers.items()}
        self._refused_schemas: set[tuple[str, str, bool]] = set()

    async def call(self, call: ModelCall, on_fault: OnFault, relay: Send | None = None) -> ModelReply:
        """`on_fault` is called with the message and usage of each try that gave no reply, and may raise Failure.

        `relay`, if given, sends each try from another machine, which holds the provider's address and key.
        """
        failed: dict[str, ProviderError] = {}
        models = list(dict.fromkeys((call.model, *call.fallback)))
        for model in models:
            tries = Tries(self._settings.providers[model.partition("/")[0]].retries, has_fallback=model != models[-1])
            try:
                return await self._call_with_retries(replace(call, model=model), tries, on_fault, relay)
            except ProviderError as fault:
                failed[model] = fault
        message = "; then ".join(f"{model}: {fault.message}" for model, fault in failed.items())
        is_refused = all(not fault.transient and fault.permanent in (None, "call") for fault in failed.values())
        kind = Refusal if is_refused else Failure
        raise kind(Code.MODEL_FAILED, message, final=all(fault.permanent for fault in failed.values()))

    async def reach(self, call: ModelCall) -> tuple[Exchange, Send]:
        """Prepares one try from this machine: the exchange, and the function that sends it."""
        name, _, model = call.model.partition("/")
        provider = self._provider(name, model)
        if name == "local":
            await self.access(name, model)  # a model that cannot start is not a failed try
        return exchange_for(provider, call), self._send

    async def access(self, name: str, model: str = "") -> Access:
        """Starts a local model's server, or runs the provider's `api_key_command`, if need be."""
        provider = self._provider(name, model)
        if name != "local":
            return await self._credentials.access(provider)
        try:
            address, key = await self._local.serve(model)
        except Failure as failure:
            raise ProviderError(failure.message.removeprefix(f"local/{model}: "), permanent="model") from None
        return Access(replace(provider, base_url=address), key)

    async def authorized(self, name: str, action: Callable[[Access], Awaitable[T]], model: str = "") -> T:
        """Calls `action` with access to a provider, and once more with a new token if the first has expired."""
        access = await self.access(name, model)
        try:
            return await action(access)
        except ProviderError as fault:
            if fault.status != 401 or not access.provider.key_command:
                raise
        return await action(await self._credentials.access(access.provider, refused=access))

    def result(self, reply: Reply, exchange: Exchange, *, batch: bool = False) -> ModelReply:
        reply, model = markup.interpreted(reply, exchange.call), exchange.call.model
        native = {exchange.provider.api: reply.native}  # keyed by format, since `api` may change before a resume
        return {
            "text": reply.text,
            "tool_calls": [] if reply.problem else reply.tool_calls,  # a cut-off reply's calls may be incomplete
            "problem": reply.problem,
            "model": model,
            "native": None if reply.problem or reply.native is None else native,
            "usage": prices.priced(self._settings, model, exchange.usage, batch=batch),
        }

    async def _call_with_retries(
        self, call: ModelCall, tries: Tries, on_fault: OnFault, relay: Send | None
    ) -> ModelReply:
        """Raises ProviderError once this model has failed and will not be retried."""
        name, _, model = call.model.partition("/")
        if name == "local" and call.schema is not None:  # small models copy badly at their default temperature
            call = replace(call, params={"temperature": 0, **call.params})
        provider, limits = self._settings.providers[name], self._limits[name]
        pace, schema_id = limits.pace_of(model), (call.model, repr(call.schema), bool(call.tools))
        while True:
            tries.made += 1
            if schema_id in self._refused_schemas:
                call = replace(call, schema=None)  # the prompt has the schema too, and the caller checks the reply
            exchange, send = (exchange_for(provider, call), relay) if relay else await self.reach(call)
            outcome = await self._try(exchange, send, on_fault)
            if isinstance(outcome, Reply):
                limits.has_answered = True
                pace.answered()
                return self.result(outcome, exchange)
            if outcome.status == 404 and outcome.permanent and pace.has_answered:  # its server is probably restarting
                outcome = replace(outcome, permanent=None, transient=True)
            if outcome.permanent in ("model", "provider"):
                limits.disable(model if outcome.permanent == "model" else None, outcome)
            wait = None
            if outcome.transient:
                wait = pace.failed(tries, outcome, provider_has_answered=limits.has_answered)
            on_fault(outcome.message + pace.note, self._failed_usage(exchange))
            if outcome.blames_schema and call.schema is not None:
                self._refused_schemas.add(schema_id)
            elif wait is not None and (outcome.retry_after or 0) <= PATIENCE:
                await pace.wait(wait, outcome.retry_after)
            else:
                raise replace(outcome, message=outcome.message + (pace.note or _retry_note(tries, outcome)))

    def _provider(self, name: str, model: str) -> Provider:
        if not (provider := self._settings.providers.get(name)):  # only on a worker, which has its own settings
            raise ProviderError(f"its ditto.yaml has no provider '{name}'", permanent="provider")
        if missing := self._settings.missing_key(provider):
            raise ProviderError(missing, permanent="provider")
        return provider.for_model(model)

    async def _try(self, exchange: Exchange, send: Send, on_fault: OnFault) -> Reply | ProviderError:
        """Raises ProviderError, having sent nothing, if an earlier call disabled the model or provider."""
        limits = self._limits[exchange.provider.name]
        async with limits.admitted(exchange) as sent:
            self._before_try()
            try:
                return await send(exchange)
            except ProviderError as fault:
                if fault.throttled:
                    limits.pace_of(exchange.model).refused(sent, fault.retry_after)
                return fault
            except (trio.Cancelled, Failure):
                with suppress(Failure):  # must not replace the exception that is ending the call
                    on_fault("cut off", self._failed_usage(exchange))
                raise

    async def _send(self, exchange: Exchange) -> Reply:
        model = exchange.call.model
        prices.preload(self._settings, model)
        try:
            return await self.authorized(
                exchange.provider.name, lambda access: self._sender.send(exchange, access), exchange.model
            )
        finally:
            # Priced here because only the usage goes back to the runner, if this is a worker.
            exchange.usage = prices.on_terms(self._settings, model, exchange.usage, exchange.terms)

    def _failed_usage(self, failed: Exchange) -> Usage:
        return prices.priced(self._settings, failed.call.model, failed.usage) if any(failed.usage.values()) else {}


def _retry_note(tries: Tries, fault: ProviderError) -> str:
    if (fault.retry_after or 0) > PATIENCE:
        return f" (it asks for a wait of {fault.retry_after:,.0f} s)"
    return f" (tried {tries.made} times)" if tries.made > 1 else ""
