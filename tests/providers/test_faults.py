"""What each of the providers' ways of saying no leads to."""

import json

import pytest
from providers.caller import ANSWER, WEATHER, answered, user
from providers.fakes.base import Turn
from support.servers import Response, events

from ditto.errors import Failure

SLIP = {"code": "tool_use_failed", "type": "invalid_request_error", "message": "It did not match schema"}


def error(status, message, **more):
    return Response({"error": {"message": message, **more}}, status)


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        (error(429, "Tokens per minute limit exceeded", code="token_quota_exceeded"), "retried"),
        (Response({"error": SLIP}, 400), "retried"),
        (events({"error": SLIP}), "retried"),
        (error(429, "Request too large for m on tokens per min (TPM): Limit 30, Requested 50"), "call fails"),
        (error(404, "No endpoints found that support image input for this model"), "call fails"),
        (error(429, "Tokens per day limit exceeded", code="token_quota_exceeded"), "model closed"),
        (error(404, "The model `m` does not exist"), "model closed"),
        (error(400, "Unknown", code="model_not_found"), "model closed"),
        (error(429, "Your prepayment credits are depleted."), "provider closed"),
        (Response({"error": "Incorrect API key provided."}, 400), "provider closed"),
    ],
)
def test_an_error_costs_no_more_than_it_must(caller, serve, response, outcome):
    fake = serve("lab")
    fake.script(response, Turn("ok"))
    replies = caller.in_turn({"schema": ANSWER}, {}, {"model": "lab/other"})
    failures = {"retried": 0, "call fails": 1, "model closed": 2, "provider closed": 3}[outcome]
    assert [isinstance(reply, Failure) for reply in replies] == [True] * failures + [False] * (3 - failures)
    assert len(fake.requests) == 4 - failures
    assert failures or fake.heard[1].schema == ANSWER


def test_overflow_in_other_words(caller, serve):
    serve("lab").script(error(400, "The total length of all messages is too long."))
    assert "does not fit" in caller.ask().message


def test_openrouter_passes_on_its_upstreams_complaint_about_a_schema(caller, serve):
    fake = serve("openrouter")
    raw = json.dumps({"error": {"message": "output_config.format.schema: 'minimum' is not supported"}})
    fake.script(error(400, "Provider returned error", metadata={"raw": raw}), Turn("{}"))
    assert caller.ask(schema=ANSWER)["text"] == "{}"
    assert "'minimum' is not supported" in caller.faults[0][0]
    assert [heard.schema for heard in fake.heard] == [ANSWER, None]


def test_reasoning_that_cannot_be_had_encrypted_is_not_sent_back_by_its_id(caller, serve):
    fake = serve("openai")
    *_, ending = fake.events(Turn(calls=[("weather", {})]))
    ending["response"]["output"].insert(0, {"type": "reasoning", "id": "rs_1", "summary": []})
    refusal = fake.error(400, "Encrypted content is not supported with this model.")
    fake.script(refusal, fake.streamed([ending]), Turn("ok"))

    async def scenario(ask):
        return await ask([user("hi"), *answered(await ask(tools=[WEATHER]), "rain")], tools=[WEATHER])

    assert caller.run(scenario)["text"] == "ok"
    assert ["include" in asked.json for asked in fake.requests] == [True, False, False]
    assert not any("id" in item for item in fake.requests[2].json["input"])
