"""One provider's rate limits and health, which all the calls of a run share."""

from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass

import trio

from ditto.effects.actions import ModelCall
from ditto.providers.pace import Pace, Sent
from ditto.providers.wire import Exchange, ProviderError
from ditto.workflow.settings import Provider

_MINUTE = 60.0
_POLL_INTERVAL = 1.0  # a wait can end early: a running call may use less than it reserved, or fail permanently
CHARACTERS_PER_TOKEN = 4
_LIKELY_REPLY = 1000  # tokens, for a call with no `max_tokens`
_TOKENS_PER_ATTACHMENT = 1500


@dataclass(eq=False, repr=False)
class _Reservation:
    expires: float
    amount: int


class _Window:
    """A sliding window that limits the amount used in any one minute."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._reservations: deque[_Reservation] = deque()
        self._total = 0

    def wait_for(self, amount: int) -> float:
        """0 if `amount` fits now, else seconds until some room is freed. An empty window admits any amount."""
        now = trio.current_time()
        while self._reservations and self._reservations[0].expires <= now:
            self._total -= self._reservations.popleft().amount
        if self._limit is None or not self._total or self._total + amount <= self._limit:
            return 0
        return self._reservations[0].expires - now

    def add(self, amount: int) -> _Reservation:
        reservation = _Reservation(trio.current_time() + _MINUTE, amount)
        if self._limit is not None:
            self._reservations.append(reservation)
            self._total += amount
        return reservation

    def correct(self, reservation: _Reservation, amount: int) -> None:
        """Replaces an estimate with the true amount, counted from now: a long reply can outlast its reservation."""
        if self._reservations and reservation.expires >= self._reservations[0].expires:
            self._total -= reservation.amount
            reservation.amount = 0
        self.add(amount)


class Limits:
    def __init__(self, provider: Provider, notify: Callable[[str], None]) -> None:
        self.has_answered = False
        self._name, self._notify = provider.name, notify
        self._slots = trio.Semaphore(int(provider.concurrency)) if provider.concurrency else nullcontext()
        self._queue = trio.Lock()  # first come, first served, so that small calls cannot starve a large one
        self._requests = _Window(provider.requests_per_minute)
        self._tokens = _Window(provider.tokens_per_minute)
        self._paces: dict[str, Pace] = {}  # by model
        self._permanent_faults: dict[str | None, ProviderError] = {}  # by model; None for the whole provider

    @asynccontextmanager
    async def admitted(self, exchange: Exchange) -> AsyncIterator[Sent]:
        """Waits until the limits allow the exchange. Raises ProviderError if its model or provider is disabled."""
        estimate, pace = estimate_tokens(exchange), self.pace_of(exchange.model)
        async with self._slots:
            if pace.delay() or pace.queue.locked():
                async with pace.queue:
                    while wait := pace.delay():
                        self._check_enabled(exchange.model)
                        await trio.sleep(min(wait, _POLL_INTERVAL))
                    sent = pace.sent()
            else:
                sent = pace.sent()
            # Taking turns also spreads calls out. In step, they would all wait for replies while the CPU stood idle.
            async with self._queue:
                while wait := self._wait_for(exchange.model, estimate):
                    await trio.sleep(min(wait, _POLL_INTERVAL))
                self._requests.add(1)
                reserved = self._tokens.add(estimate)
            try:
                yield sent
            finally:
                if usage := exchange.usage:
                    self._tokens.correct(reserved, usage["input_tokens"] + usage["output_tokens"])

    def pace_of(self, model: str) -> Pace:
        if model not in self._paces:
            self._paces[model] = Pace(f"{self._name}/{model}", self._notify)
        return self._paces[model]

    def disable(self, model: str | None, fault: ProviderError) -> None:
        """Fails later calls to `model`, or to every model if it is None, without sending them."""
        self._permanent_faults.setdefault(model, fault)

    def _check_enabled(self, model: str) -> None:
        if fault := self._permanent_faults.get(None) or self._permanent_faults.get(model):
            raise ProviderError(fault.message, permanent=fault.permanent)

    def _wait_for(self, model: str, tokens: int) -> float:
        self._check_enabled(model)
        return max(self._requests.wait_for(1), self._tokens.wait_for(tokens))


def estimate_tokens(exchange: Exchange) -> int:
    reply: int = exchange.call.params.get("max_tokens", 0)
    return _input_tokens(exchange.call) + reply


def batch_estimate(call: ModelCall) -> tuple[int, int]:
    """The tokens in and out that a batched call is taken to use, by both the budget and `ditto plan`."""
    return _input_tokens(call), call.params.get("max_tokens", _LIKELY_REPLY)


def _input_tokens(call: ModelCall) -> int:
    characters = sum(len(message["content"]) for message in call.messages) + len(str(call.tools or ""))
    attachments = sum(len(message.get("attachments") or ()) for message in call.messages if message["role"] == "user")
    return characters // CHARACTERS_PER_TOKEN + attachments * _TOKENS_PER_ATTACHMENT
