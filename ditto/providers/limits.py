"""What all the calls of a run to one provider share: its limits, and what they have learnt of its health."""

from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass

import trio

from ditto.providers.wire import CallFailed, Exchange
from ditto.workflow.settings import Provider

_MINUTE = 60.0
_LOOK_AGAIN = 1.0  # a call under way may use less than it reserved, or find the provider closed
CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_ATTACHMENT = 1500


@dataclass
class _Use:
    expires: float
    amount: int


class _Window:
    """Keeps what is used in any one minute within a limit."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._uses: deque[_Use] = deque()
        self._total = 0

    def wait_for(self, amount: int) -> float:
        """Seconds until it is worth asking again, or 0. An amount over the limit gets a minute to itself."""
        now = trio.current_time()
        while self._uses and self._uses[0].expires <= now:
            self._total -= self._uses.popleft().amount
        if self._limit is None or not self._total or self._total + amount <= self._limit:
            return 0
        return self._uses[0].expires - now

    def add(self, amount: int) -> _Use:
        use = _Use(trio.current_time() + _MINUTE, amount)
        if self._limit is not None:
            self._uses.append(use)
            self._total += amount
        return use

    def correct(self, use: _Use, amount: int) -> None:
        """The true amount counts from now, since a long reply may have outlasted its reservation."""
        if self._uses and use.expires >= self._uses[0].expires:
            self._total -= use.amount
            use.amount = 0
        self.add(amount)


class Limits:
    def __init__(self, provider: Provider) -> None:
        self.has_answered = False
        self._slots = trio.Semaphore(int(provider.concurrency)) if provider.concurrency else nullcontext()
        self._queue = trio.Lock()  # first come, first served, so that small calls cannot starve a large one
        self._requests = _Window(provider.requests_per_minute)
        self._tokens = _Window(provider.tokens_per_minute)
        self._quiet_until = 0.0
        self._closures: dict[str | None, CallFailed] = {}  # by model; None for all

    @asynccontextmanager
    async def admitted(self, exchange: Exchange) -> AsyncIterator[None]:
        """Waits for the exchange's turn. Raises the earlier fault that makes it pointless, if there is one."""
        estimate = _estimate(exchange)
        async with self._slots:
            async with self._queue:
                while wait := self._wait_for(exchange.model, estimate):
                    await trio.sleep(min(wait, _LOOK_AGAIN))
                self._requests.add(1)
                reserved = self._tokens.add(estimate)
            try:
                yield
            finally:
                if usage := exchange.usage:
                    self._tokens.correct(reserved, usage["input_tokens"] + usage["output_tokens"])

    def hold_back(self, seconds: float) -> None:
        self._quiet_until = max(self._quiet_until, trio.current_time() + seconds)

    def close(self, model: str | None, fault: CallFailed) -> None:
        self._closures.setdefault(model, fault)

    def _wait_for(self, model: str, tokens: int) -> float:
        if fault := self._closures.get(None) or self._closures.get(model):
            raise CallFailed(fault.message, permanent=fault.permanent)
        quiet = self._quiet_until - trio.current_time()
        return max(quiet, self._requests.wait_for(1), self._tokens.wait_for(tokens))


def _estimate(exchange: Exchange) -> int:
    call = exchange.call
    characters = sum(len(message["content"]) for message in call.messages) + len(str(call.tools or ""))
    attachments = sum(len(message.get("attachments") or ()) for message in call.messages)
    reply: int = call.params.get("max_tokens", 0)
    return characters // CHARACTERS_PER_TOKEN + attachments * _TOKENS_PER_ATTACHMENT + reply
