"""Decides when one model is called and called again, from how it has been answering all the calls of a run."""

import random
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import trio

from ditto.providers.wire import ProviderError
from ditto.words import duration

PATIENCE = 600.0  # seconds for which a provider that has answered is waited for, and the longest Retry-After
_RETRIES = 3
_RETRIES_IF_REACHABLE = 11  # a large run must outlast a flaky provider, but a dead one should fail soon
_REFUSALS_IF_OTHERS_PASS = 100  # a 429 says nothing against a call, until it is always the one refused
_SUSPECT_AFTER = 3  # failures of one call while the model answered others
_GATEWAY_ERRORS = (502, 503, 504, 520, 521, 522, 523, 524)
_NOTICE_AFTER = 3.0  # seconds of an outage
_RECENT = 10.0  # seconds of requests by which the pace is set
_HEADROOM = 2.5  # requests for each that was accepted. At 2 or less, refusing half at random would slow a run to a halt


@dataclass(eq=False, repr=False)
class Tries:
    """What has happened to one call so far."""

    retries: int | None  # the provider's own setting, which fixes the number
    has_fallback: bool  # then another model is better than a long wait
    made: int = 0
    counted: int = 0  # the failures that use up retries
    refusals: int = 0  # 429s
    in_silence: int = 0  # failures since the model last answered any call
    while_others_passed: int = 0
    answers_seen: int = 0


@dataclass(eq=False, repr=False)
class Sent:
    time: float
    refused: bool = False


class Pace:
    def __init__(self, model: str, notify: Callable[[str], None]) -> None:
        self.queue = trio.Lock()  # calls take turns while the pace is limited
        self._model = model
        self._notify = notify
        self._recent: deque[Sent] = deque()
        self._refused = 0  # of `_recent`
        self._held_until = 0.0
        self._has_slowed = False
        self._answers = 0
        self._failing_since: float | None = None  # the first failure since the last answer
        self._failing_calls = 0  # how many different calls have failed since then
        self._is_down = False  # and the user has been told so
        self._recovered = trio.Event()

    def delay(self) -> float:
        """Seconds until the next request. After a 429, requests are spaced by the rate at which they are accepted."""
        now = trio.current_time()
        while self._recent and self._recent[0].time <= now - _RECENT:
            self._refused -= self._recent.popleft().refused
        due = self._held_until
        if self._refused:
            accepted, span = len(self._recent) - self._refused, now - self._recent[0].time
            due = max(due, self._recent[-1].time + span / (_HEADROOM * (accepted + 1)))
        return due - now if due - now > 0.001 else 0

    def sent(self) -> Sent:
        self._recent.append(Sent(trio.current_time()))
        return self._recent[-1]

    def refused(self, sent: Sent, retry_after: float | None) -> None:
        """A Retry-After holds back the other calls too, unless some have lately been accepted."""
        if self._recent and sent.time >= self._recent[0].time:
            sent.refused = True
            self._refused += 1
        if retry_after and retry_after <= PATIENCE and self._refused == len(self._recent):
            self._held_until = max(self._held_until, trio.current_time() + retry_after)

    def answered(self) -> None:
        if self._is_down:
            self._notify(f"{self._model} is answering again, after {duration(self._outage)}.")
            self._recovered.set()
            self._recovered = trio.Event()
        self._answers += 1
        self._failing_since, self._failing_calls, self._is_down = None, 0, False

    def failed(self, tries: Tries, fault: ProviderError, *, provider_has_answered: bool) -> float | None:
        """Notes a transient fault. Gives the seconds to wait before the next try, or None if there is to be none."""
        if tries.answers_seen != self._answers:
            tries.while_others_passed += tries.made > 1 and not fault.throttled
            tries.answers_seen, tries.in_silence = self._answers, 0
        self._failing_calls += not tries.in_silence
        tries.in_silence += 1
        tries.refusals += fault.throttled
        if self._failing_since is None:
            self._failing_since = trio.current_time()
        has_hope = self._outage < PATIENCE
        is_patient = provider_has_answered and has_hope and tries.retries is None and not tries.has_fallback
        if is_patient and self._is_the_providers_fault(fault, tries):
            self._announce(fault)
        else:
            tries.counted += 1
        usual = _RETRIES_IF_REACHABLE if has_hope and (provider_has_answered or fault.throttled) else _RETRIES
        if tries.counted > (usual if tries.retries is None else tries.retries):
            return None
        return _backoff(tries, fault, is_patient=is_patient and tries.while_others_passed < _SUSPECT_AFTER)

    async def wait(self, seconds: float, retry_after: float | None) -> None:
        """The end of an outage cuts the wait short, but not below what the provider asked for."""
        recovered = self._recovered
        with trio.move_on_after(max(seconds, retry_after or 0)):
            await trio.sleep(retry_after or 0)
            await recovered.wait()

    @property
    def has_answered(self) -> bool:
        return self._answers > 0

    @property
    def note(self) -> str:
        """Ends the message of a failed try during an outage."""
        return f" (no answer for {duration(self._outage)})" if self._is_down else ""

    @property
    def _outage(self) -> float:
        return 0 if self._failing_since is None else trio.current_time() - self._failing_since

    def _is_the_providers_fault(self, fault: ProviderError, tries: Tries) -> bool:
        """A server's error may be caused by one prompt, so it is taken for an outage only if other calls get it too."""
        if fault.throttled:
            return tries.refusals <= _REFUSALS_IF_OTHERS_PASS
        if fault.unreachable or fault.status in _GATEWAY_ERRORS:
            return tries.while_others_passed <= _RETRIES_IF_REACHABLE
        return fault.status is not None and self._failing_calls > 1 and tries.while_others_passed < _SUSPECT_AFTER

    def _announce(self, fault: ProviderError) -> None:
        if fault.throttled:
            if not self._has_slowed:
                self._notify(f"{self._model} is rate-limiting requests, so ditto is sending them more slowly.")
            self._has_slowed = True
        elif not self._is_down and self._outage >= _NOTICE_AFTER:
            self._is_down = True
            self._notify(f"{self._model} has stopped answering. Waiting for it for up to {PATIENCE / 60:g} minutes.")


def _backoff(tries: Tries, fault: ProviderError, *, is_patient: bool) -> float:
    """Exponential, with jitter. It starts again whenever the model answers another call."""
    growth = 2.0 ** min(tries.in_silence - 1, 10)
    if fault.throttled:
        seconds = min(growth / 4, 30)
    elif tries.made == 1:  # often just a stale connection, so retry at once
        seconds = 0
    else:
        seconds = min(growth / 8, 20 if is_patient else 4)
    return seconds * random.uniform(0.75, 1)
