"""Limits, waits and fallback. The virtual clock may jump during a request, so only lower bounds are checked."""

import pytest
import trio
from providers.caller import WEATHER, answered, user
from providers.fakes.base import Turn

from ditto.errors import Code, Failure


def arrivals(caller, fake):
    times, answer = [], fake.answer

    def timed(asked):
        times.append(caller.clock.current_time())
        return answer(asked)

    fake.answer = timed
    return times


def test_requests_per_minute(caller, serve):
    times = arrivals(caller, serve("lab", requests_per_minute=2))
    caller.in_turn(*[{}] * 5)
    assert times == pytest.approx([0, 0, 60, 60, 120])


def test_tokens_per_minute_goes_by_what_was_used(caller, serve):
    times = arrivals(caller, serve("lab", tokens_per_minute=1000))
    caller.in_turn(*[{"params": {"max_tokens": 700}}] * 4)  # each uses 120
    assert times == pytest.approx([0, 0, 0, 60])


def test_calls_under_way_count_by_estimate_and_a_huge_one_still_goes(caller, serve):
    times = arrivals(caller, serve("lab", tokens_per_minute=1000))
    assert [reply["text"] for reply in caller.at_once(3, messages=[user("word " * 2000)])] == ["hello"] * 3
    assert times[1] >= 60 and times[2] >= 120


def test_a_limit_is_one_providers_alone(caller, serve):
    serve("lab", requests_per_minute=1)
    times = arrivals(caller, serve("mistral"))
    caller.in_turn({}, {"model": "mistral/m"}, {"model": "mistral/m"})
    assert times == [0, 0]


def test_a_429_holds_back_siblings_until_retry_after(caller, fake):
    fake.script(fake.error(429, "Slow down", "rate_limit_error", **{"retry-after": "40"}), Turn("ok"))
    times = arrivals(caller, fake)

    async def scenario(ask):
        throttled = trio.Event()
        caller.on_fault = lambda *_: throttled.set()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(ask)
            await throttled.wait()
            return await ask()

    assert caller.run(scenario)["text"] == "ok"
    assert times == pytest.approx([0, 40, 40])


def test_googles_delay_is_in_the_body(caller, serve):
    fake = serve("google")
    fake.script(fake.error(429, "Per minute", "RESOURCE_EXHAUSTED", [{"retryDelay": "17s"}]), Turn("ok"))
    times = arrivals(caller, fake)
    caller.ask()
    assert times == pytest.approx([0, 17])


def test_a_wait_of_hours_is_not_sat_out(caller, serve):
    fake = serve("lab")
    fake.script(fake.error(429, "Slow down", "rate_limit_error", **{"retry-after": "7200"}))
    assert caller.ask().message == "lab/m: HTTP 429: Slow down (it asks for a wait of 7,200 s)"


def test_calls_that_are_queued_learn_of_spent_quota(caller, serve):
    fake = serve("openai", concurrency=1)
    fake.script(fake.out_of_quota())
    assert len({failure.message for failure in caller.at_once(5)}) == len(fake.requests) == 1


@pytest.mark.parametrize(("name", "requests"), [("google", 3), ("openai", 1)])
def test_only_googles_quota_is_by_model(caller, fake, name, requests):
    fake.script(fake.out_of_quota(), Turn("ok"))
    caller.in_turn(*[{"fallback": [f"{name}/small"]}] * 2)
    assert len(fake.requests) == requests


def test_a_complaint_that_quotes_the_prompt_closes_nothing(caller, serve):
    fake = serve("lab")
    fake.script(fake.error(400, "Cannot read 'what is my spend_limit PerDay?'"), Turn("ok"))
    assert caller.in_turn({}, {})[1]["text"] == "ok"


def test_fallbacks_are_tried_in_order_and_carry_the_conversation_on(caller, serve):
    first, second, third = serve("anthropic", retries=1), serve("openai"), serve("google")
    first.script(Turn(calls=[("weather", {"city": "Oslo"})], thinks=True), first.error(500, "Down", "api_error"))
    second.script(second.overflow())
    options = {"tools": [WEATHER], "fallback": ["openai/m", "google/m"]}
    messages = [user("hi"), *answered(caller.ask(**options), "rain")]
    assert caller.ask(messages, **options)["model"] == "google/m"
    assert [len(each.requests) for each in (first, second, third)] == [3, 1, 1]
    assert (third.heard[0].results, third.heard[0].signatures) == (["rain"], [])


def test_when_every_model_fails_each_reason_is_given(caller, serve):
    fake = serve("lab", retries=0)
    fake.script(fake.error(500, "Down"))
    serve("mistral", api_key_env="UNSET_KEY")
    failure = caller.ask(fallback=["mistral/m"])
    assert failure.message.startswith("lab/m: HTTP 500: Down; then mistral/m: mistral needs a key: set UNSET_KEY")
    assert not failure.final


def test_a_failure_from_on_fault_ends_the_call(caller, serve):
    fake, spare = serve("lab"), serve("mistral")
    fake.script(fake.error(500, "Down"))
    over_budget = Failure(Code.LIMIT_EXCEEDED, "over budget")

    def on_fault(message, usage):
        raise over_budget

    caller.on_fault = on_fault
    assert caller.ask(fallback=["mistral/m"]) is over_budget
    assert (len(fake.requests), spare.requests) == (1, [])
