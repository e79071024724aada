"""Calls models: picks the adapter, and tries again after a passing fault."""

import json
import random
from dataclasses import dataclass, replace

import trio

from ditto.core.data import Json
from ditto.core.effects import ModelCall
from ditto.core.errors import Code, Failure
from ditto.core.settings import Provider, Settings
from ditto.providers import faults
from ditto.providers.chat import Chat
from ditto.providers.local.launcher import LocalModels
from ditto.providers.meter import Meter
from ditto.providers.wire import CallFailed, Exchange
from ditto.system.http import ConnectionFailed, Http

_ADAPTERS: dict[str, type[Exchange]] = {"chat": Chat}
_RETRIES = 3
_RETRIES_ONCE_ALIVE = 11  # a large batch must outlast a flaky provider, but a dead one should fail soon
_LONGEST_WAIT = 600.0


@dataclass
class _Health:
    """What the calls to one provider learn from each other."""

    has_answered: bool = False
    quiet_until: float = 0.0


class Models:
    def __init__(self, settings: Settings, http: Http, local: LocalModels) -> None:
        self._settings = settings
        self._http = http
        self._local = local
        self._health: dict[str, _Health] = {}

    async def call(self, call: ModelCall, meter: Meter) -> Json:
        on_fault = meter.on_fault
        name, _, model = call.model.partition("/")
        provider = self._settings.providers[name]
        key = self._settings.key_for(provider)
        if name == "local":
            address, key = await self._local.serve(model)
            provider = replace(provider, base_url=address)
            if call.schema is not None:  # small models copy badly at their default temperature
                call = replace(call, params={"temperature": 0, **call.params})
        elif lack := self._settings.missing_key(provider):
            raise Failure(Code.MODEL_FAILED, lack, final=True)
        health = self._health.setdefault(name, _Health())
        tries = 0
        while True:
            while health.quiet_until > trio.current_time():
                await trio.sleep_until(health.quiet_until)
            exchange = _ADAPTERS[provider.api](provider, model, call)
            tries += 1
            try:
                reply = await self._try(exchange, key)
            except CallFailed as fault:
                on_fault(fault.message, exchange.usage)
                await self._back_off(fault, tries, call.model, provider, health)
            except (trio.Cancelled, Failure):
                on_fault("cut off", exchange.usage)
                raise
            else:
                health.has_answered = True
                return reply | {"usage": exchange.usage}

    async def _try(self, exchange: Exchange, key: str | None) -> dict[str, Json]:
        request = exchange.request(key)
        headers = {"content-type": "application/json", "accept": "text/event-stream", **request.headers}
        body, timeout = json.dumps(request.body).encode(), exchange.provider.timeout
        try:
            async with self._http.request("POST", request.url, headers=headers, body=body, timeout=timeout) as response:
                if response.status != 200:
                    raise faults.of_response(response.status, response.headers, await response.text())
                if "text/event-stream" not in response.headers.get("content-type", ""):
                    raise faults.of_whole_reply(await response.text())
                await response.each_event(exchange.take)
            return exchange.reply()
        except ConnectionFailed as error:
            raise CallFailed(str(error), transient=error.transient) from None
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            message = f"the reply is not in the `{exchange.provider.api}` format ({type(error).__name__}: {error})"
            raise CallFailed(message, transient=True) from None

    async def _back_off(self, fault: CallFailed, tries: int, model: str, provider: Provider, health: _Health) -> None:
        retries = provider.retries
        if retries is None:
            retries = _RETRIES_ONCE_ALIVE if health.has_answered or fault.throttled else _RETRIES
        if not fault.transient or tries > retries or (fault.retry_after or 0) > _LONGEST_WAIT:
            message = f"{model}: {fault.message}" + (f" (tried {tries} times)" if tries > 1 else "")
            raise Failure(Code.MODEL_FAILED, message, final=fault.hopeless)
        backoff = min(0.25 * 2 ** min(tries - 1, 10), 30 if fault.throttled else 4) * random.uniform(0.75, 1)
        wait = max(backoff, fault.retry_after or 0)
        if fault.throttled:
            health.quiet_until = max(health.quiet_until, trio.current_time() + wait)
        await trio.sleep(wait)
