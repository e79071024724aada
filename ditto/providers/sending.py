"""Sends one try of a call from this machine, and reads its reply."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext

from ditto.data import Json
from ditto.effects.streams import showing
from ditto.network.client import ConnectionFailed, HttpClient
from ditto.providers import faults
from ditto.providers.access import Access
from ditto.providers.prompt_cache import PromptCache
from ditto.providers.wire import Exchange, Extra, ProviderError, Reply, Request
from ditto.words import shorten

# How a server's refusal names each thing that a request can do without.
_COMPLAINTS: dict[Extra, re.Pattern[str]] = {
    "stream_options": re.compile(r"stream_options|include_usage"),
    "stream": re.compile(r"\bstream(s|ing)?\b", re.IGNORECASE),
    "include": re.compile(r"encrypted.content|\binclude\b", re.IGNORECASE),
    "cache_control": re.compile(r"cache_control|prompt caching", re.IGNORECASE),
}
_SETTINGS = ("stream", "stream_options")  # the extras that ditto.yaml can turn off


class Sender:
    def __init__(self, http: HttpClient, notify: Callable[[str], None]) -> None:
        self._http = http
        self._notify = notify
        self._prompt_caches = defaultdict[str, PromptCache](PromptCache)  # by provider
        self._refused = defaultdict[str, set[Extra]](set)  # by model
        self._notices: set[str] = set()

    async def send(self, exchange: Exchange, access: Access) -> Reply:
        """If the server refuses an extra, the request goes again without it. If that works, so do later ones."""
        refused = self._refused[exchange.call.model]
        exchange.omitted |= refused
        request = exchange.request()
        try:
            return await self._send(request, exchange, access)
        except ProviderError as fault:
            if not (extra := _refused_extra(fault, request, exchange)):
                raise
        exchange.omitted.add(extra)
        reply = await self.send(exchange, access)
        refused.add(extra)
        if extra in _SETTINGS:
            self._suggest(exchange, extra, f"refuses `{extra}`, so ditto leaves it out")
        return reply

    def _suggest(self, exchange: Exchange, setting: str, finding: str) -> None:
        advice = f"Set `{setting}: false` under `providers.{exchange.provider.name}` to say so."
        if (notice := f"{exchange.call.model} {finding}. {advice}") not in self._notices:
            self._notices.add(notice)
            self._notify(notice)

    async def _send(self, request: Request, exchange: Exchange, access: Access) -> Reply:
        may_cache = exchange.provider.api == "anthropic" and "cache_control" not in exchange.omitted
        cache = self._prompt_caches[exchange.provider.name]
        async with cache.marking(request.body, exchange.call) if may_cache else nullcontext(lambda: None) as on_reply:
            try:
                return await self._post(request, exchange, access, on_reply)
            except ConnectionFailed as error:
                unreachable = error.transient and not error.had_replied
                raise ProviderError(str(error), transient=error.transient, unreachable=unreachable) from None

    async def _post(self, request: Request, exchange: Exchange, access: Access, on_reply: Callable[[], None]) -> Reply:
        def on_event(data: str) -> bool:
            is_last = exchange.read_event(data)
            on_reply()
            return is_last

        url, body, timeout = access.url(request.path), json.dumps(request.body).encode(), access.provider.timeout
        accepted = "text/event-stream" if exchange.streaming else "application/json"
        headers = {"content-type": "application/json", "accept": accepted, **request.headers, **access.headers}
        async with self._http.request("POST", url, headers=headers, body=body, timeout=timeout) as response:
            if response.status == 200 and "text/event-stream" in response.headers.get("content-type", ""):
                with showing("reply", exchange.text_so_far):
                    await response.each_event(on_event, timeout)
                return exchange.reply()
            text = await response.text(timeout)
        if response.status != 200:
            raise faults.of_response(response.status, response.headers, text)
        reply = exchange.read_whole(_parsed(text))
        on_reply()
        if exchange.streaming:
            self._suggest(exchange, "stream", "sends whole replies, not streams")
        return reply


def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ProviderError(f"expected a model's reply; check `base_url`. The server sent: {shorten(text)}") from None


def _refused_extra(fault: ProviderError, request: Request, exchange: Exchange) -> Extra | None:
    if fault.permanent or fault.status not in (400, 422, 501):
        return None
    body = json.dumps(request.body)
    sent = (
        extra for extra in _COMPLAINTS if extra not in exchange.omitted and (extra == "stream" or f'"{extra}":' in body)
    )
    return next((extra for extra in sent if _COMPLAINTS[extra].search(fault.message)), None)
