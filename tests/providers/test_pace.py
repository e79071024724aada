"""Outages and rate limits, on a virtual clock. Tries go to a function, as they would to a worker, so time is exact."""

import random
from collections import Counter

import pytest
import trio
from providers.caller import user

from ditto.errors import Failure
from ditto.providers import faults
from ditto.providers.wire import ProviderError, Reply

LATENCY = 0.5


def status(number, **headers):
    return faults.of_response(number, headers, "{}")


def refused_connection():
    return ProviderError("cannot connect", transient=True, unreachable=True)


def work_through(caller, items, fault_for, slots=8, **options):
    """`fault_for` is given the time and the item. Gives the failures, and how long it all took."""
    caller.config["providers"].setdefault("ollama", {})
    caller.model, remaining, failures = "ollama/m", iter(range(items)), []

    async def relay(exchange):
        caller.tries[exchange.model] += 1
        fault = exchange.model == "m" and fault_for(trio.current_time(), int(exchange.call.messages[0]["content"]))
        await trio.sleep(0.01 if fault else LATENCY)
        if fault:
            raise fault
        return Reply("ok", [], None, None)

    async def scenario(ask):
        async def slot():
            for item in remaining:
                if isinstance(outcome := await ask([user(str(item))], relay=relay, **options), Failure):
                    failures.append(outcome.message)

        async with trio.open_nursery() as nursery:
            for _ in range(slots):
                nursery.start_soon(slot)
        return trio.current_time()

    random.seed(1)
    caller.tries = Counter()
    return failures, caller.run(scenario)


@pytest.mark.parametrize(
    ("fault", "slots", "seconds"),
    [
        (refused_connection, 8, 60),
        (refused_connection, 1, 550),
        (lambda: status(503), 8, 550),
        (lambda: status(500), 8, 550),
        (lambda: status(500), 1, 60),
        (lambda: status(429), 8, 550),
        (lambda: faults.of_response(404, {}, '{"error": "No such model"}'), 8, 60),
    ],
)
def test_an_outage_is_waited_out(caller, fault, slots, seconds):
    failures, took = work_through(caller, 200, lambda now, _: 5 < now < 5 + seconds and fault(), slots)
    assert failures == []
    assert took < 200 * LATENCY / slots + seconds + 35
    assert len(caller.faults) < slots * (12 + seconds / 15)


def test_an_outage_is_told_of_and_given_up_on_after_ten_minutes(caller):
    failures, took = work_through(caller, 24, lambda now, _: now > 0.7 and status(503))
    assert len(failures) == 8 and 600 < took < 640
    assert "HTTP 503" in failures[0] and "no answer for 10m" in failures[0]
    assert caller.notices == ["ollama/m has stopped answering. Waiting for it for up to 10 minutes."]


def test_the_end_of_an_outage_is_told_of(caller):
    work_through(caller, 50, lambda now, _: 1 < now < 20 and refused_connection())
    assert len(caller.notices) == 2 and "is answering again" in caller.notices[1]


def test_a_provider_that_has_never_answered_fails_soon(caller):
    failures, took = work_through(caller, 8, lambda *_: refused_connection())
    assert len(failures) == 8 and took < 2


def test_a_fallback_or_a_set_number_of_retries_comes_before_waiting(caller):
    def fault_for(now, item):
        return item > 0 and status(503)

    failures, took = work_through(caller, 2, fault_for, slots=1, fallback=["ollama/spare"])
    assert (failures, caller.tries["spare"]) == ([], 1) and took < 30
    caller.config["providers"]["ollama"]["retries"] = 2
    failures, _ = work_through(caller, 2, fault_for, slots=1)
    assert (len(failures), caller.tries["m"]) == (1, 4)


@pytest.mark.parametrize("number", [500, 503, 429])
def test_a_prompt_that_always_fails_is_not_taken_for_an_outage(caller, number):
    failures, took = work_through(caller, 600, lambda _, item: item == 20 and status(number))
    assert len(failures) == 1 and took < 60


@pytest.mark.parametrize(("headers", "slowdown"), [({}, 2), ({"retry-after": "1"}, 3.6)])
def test_refusing_half_of_all_calls_loses_none_and_stalls_none(caller, headers, slowdown):
    dice = random.Random(7)
    failures, took = work_through(caller, 1000, lambda *_: dice.random() < 0.5 and status(429, **headers))
    assert failures == []
    assert took < slowdown * 1000 * LATENCY / 8


def test_the_pace_falls_to_near_a_true_limit(caller):
    accepted = Counter()

    def two_a_second(now, item):
        accepted[int(now)] += 1
        return accepted[int(now)] > 2 and status(429)

    failures, took = work_through(caller, 300, two_a_second, slots=100)
    assert failures == [] and took < 1.15 * 300 / 2
    assert caller.tries["m"] < 3.5 * 300
