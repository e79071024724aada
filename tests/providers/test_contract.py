"""What every adapter does, whatever its format."""

import json

import jsonschema
import pytest
from providers.caller import ANSWER, IMAGE, PDF, WEATHER, answered, user
from providers.fakes.base import CACHED, READ, WRITTEN, Heard, Turn
from support.servers import DROP, Response

USAGE = {"input_tokens": READ, "output_tokens": WRITTEN, "cached_input_tokens": CACHED, "unpriced_calls": 1}
CALLS = (("weather", {"city": "Zürich"}), ("weather", {}))


def test_a_plain_call_sends_only_the_conversation_and_counts_exactly(caller, fake, name):
    fake.script(Turn("Grüezi, 世界", thinks=True))
    reply = caller.ask([{"role": "system", "content": "Be brief."}, user("hi")])
    assert (reply["text"], reply["problem"], reply["tool_calls"]) == ("Grüezi, 世界", None, [])
    assert (reply["model"], reply["usage"]) == (f"{name}/m", USAGE)
    assert fake.heard == [Heard("Be brief.", [("user", "hi")], cap=32_000 if name == "anthropic" else None)]
    assert fake.requests[0].json.get("store") is (False if name in ("openai", "azure", "google") else None)


def test_params_are_put_in_the_providers_terms(caller, fake):
    caller.ask(params={"max_tokens": 500, "reasoning": "low", "temperature": 0.5})
    assert [(each.cap, each.effort, each.temperature) for each in fake.heard] == [(500, "low", 0.5)]


def test_attachments(caller, fake):
    caller.ask([user("What are these?", attachments=[IMAGE, PDF])])
    assert fake.heard[0].files == ["data:image/png;base64,iVBORw0K", "data:application/pdf;base64,JVBERi0x"]
    assert fake.heard[0].said == [("user", "What are these?")]


@pytest.mark.parametrize("text", ["", "Let me look."])
def test_tools_are_called_and_reasoning_goes_back_untouched(caller, fake, name, text):
    fake.script(Turn(text, CALLS, thinks=True), Turn('{"sky": "clear"}'))
    first = caller.ask(tools=[WEATHER], schema=ANSWER)
    assert tuple((call["name"], json.loads(call["arguments"])) for call in first["tool_calls"]) == CALLS
    assert len({call["id"] for call in first["tool_calls"]}) == 2
    messages = [user("hi"), *answered(first, "sunny", "broke"), user("Answer now.")]
    assert caller.ask(messages, tools=[WEATHER], schema=ANSWER, may_call_tools=False)["text"] == '{"sky": "clear"}'
    opening, last = fake.heard
    assert (opening.tools, opening.may_call_tools) == (["weather"], True)
    assert (last.tools, last.may_call_tools) == (["weather"], False)
    assert (tuple(last.calls), last.results) == (CALLS, ["sunny", "Error: broke"])
    assert last.signatures == ([] if name == "azure" else [fake.signature])
    assert last.said.count(("assistant", text)) == bool(text)


def test_another_models_turns_are_rebuilt(caller, fake):
    calls = [{"id": "odd.id:" * 9, "name": "weather", "arguments": '{"city": "Oslo"}'}]
    calls.append({"id": "2", "name": "weather", "arguments": '{"city": "Os'})
    native = {api: [{"signature": "foreign"}] for api in ("chat", "responses", "anthropic", "gemini")}
    foreign = answered({"text": "Looking.", "tool_calls": calls, "model": "other/m", "native": native}, "rain", "broke")
    typed = [
        {"role": "assistant", "content": "Rain."},
        user("Sure?"),
        {"role": "assistant", "content": ""},
        user("Well?"),
    ]
    assert caller.ask([user("hi"), *foreign, *typed], tools=[WEATHER])["text"] == "hello"
    (heard,) = fake.heard
    assert (heard.calls, heard.signatures) == ([("weather", {"city": "Oslo"}), ("weather", {})], [])
    assert [text for _, text in heard.said] == ["hi", "Looking.", "Rain.", "Sure?", "Well?"]


@pytest.mark.parametrize("name", ["openai", "anthropic", "lab"])
def test_broken_arguments_reach_the_caller_but_are_not_sent_back(caller, fake):
    fake.script(Turn(calls=[("weather", '{"city": ')]), Turn("Sorry."))
    first = caller.ask(tools=[WEATHER])
    assert first["tool_calls"][0]["arguments"] == '{"city": '
    caller.ask([user("hi"), *answered(first, "broke")], tools=[WEATHER])
    assert fake.heard[1].calls == [("weather", {})]


def test_a_schema_is_enforced_natively(caller, fake, name):
    caller.ask(schema=ANSWER)
    if name == "deepseek":
        assert fake.requests[0].json["response_format"] == {"type": "json_object"}
    else:
        assert fake.heard[0].schema == ANSWER


def holding(inner, **more):
    return {"type": "object", "properties": {"x": inner}, "required": ["x"], **more}


AWKWARD = [  # each a schema, and an answer that must stay possible
    ({"type": "array", "items": {"type": "string"}, "uniqueItems": True}, ["a"]),
    ({"enum": ["yes", "no"]}, "no"),
    (True, 1),
    (holding({"type": "string", "minLength": 2, "format": "uri", "not": {"const": "a"}}), {"x": "ab"}),
    (holding({"type": ["string", "null"], "enum": ["a", None]}), {"x": None}),
    (holding({"type": "integer", "minimum": 1, "multipleOf": 2}, required=[]), {}),
    (holding({"oneOf": [{"const": 1}, {"type": "array"}]}), {"x": [{}]}),
    (holding({"type": "object"}), {"x": {"free": 1}}),
    (holding({"type": "string"}, additionalProperties={"type": "integer"}), {"x": "", "y": 1}),
    (holding({"type": "string"}, allOf=[{"required": ["y"]}]), {"x": "", "y": 1}),
    (holding({"$ref": "#/$defs/a"}, **{"$defs": {"a": holding({"const": True})}}), {"x": {"x": True}}),
    (holding({"type": "array", "items": {"$ref": "#"}}), {"x": [{"x": []}]}),
]


def test_no_schema_is_refused_or_rules_out_a_right_answer(caller, fake):
    replies = caller.in_turn(*({"schema": schema} for schema, _ in AWKWARD))
    assert [reply["text"] for reply in replies] == ["hello"] * len(AWKWARD)
    for heard, (_, answer) in zip(fake.heard, AWKWARD, strict=True):
        jsonschema.validate(answer, heard.schema or {})


def test_only_a_natural_ending_is_a_success(caller, fake):
    endings = {"length": "token limit", "filter": "content filter|refused", "unheard_of": "unheard_of"}
    fake.script(*(Turn("Half", CALLS, ending) for ending in endings))
    for reply, words in zip(caller.in_turn({}, {}, {}), endings.values(), strict=True):
        assert any(each in reply["problem"] for each in words.split("|"))
        assert (reply["tool_calls"], reply["usage"]) == ([], USAGE)


def test_a_broken_reply_is_asked_for_again(caller, serve, name):
    fake = serve(name, retries=7)
    partial = fake.unfinished(Turn("Half"))
    fake.script(
        DROP,
        fake.streamed(fake.events(Turn("Half")), cut_after=90),
        fake.streamed(partial),
        fake.streamed([*partial, fake.error_event()]),
        fake.error(200, "The server had an error", "server_error"),
        Response("data: {nonsense\n\n", headers={"content-type": "text/event-stream"}),
        fake.error(503, "Busy", "unavailable"),
        Turn("Whole"),
    )
    assert caller.ask()["text"] == "Whole"
    expected = ["broke", "broke", "ended before", "had an error", "had an error", "format", "HTTP 503: Busy"]
    for (message, _), words in zip(caller.faults, expected, strict=True):
        assert words in message


def test_a_stream_with_no_ending_is_never_a_success(caller, fake):
    fake.script(fake.streamed(fake.unfinished(Turn("Half"))))
    failure = caller.ask()
    assert failure.message.endswith("the reply ended before it was complete (tried 4 times)")
    assert not failure.final


def test_overflow_is_explained_and_not_retried(caller, fake):
    fake.script(fake.overflow(), Turn("Fits"))
    failure, reply = caller.in_turn({}, {})
    assert "does not fit in the model's context window" in failure.message
    assert (failure.final, reply["text"], len(fake.requests)) == (True, "Fits", 2)


@pytest.mark.parametrize("fault", ["key", "quota"])
def test_a_bad_key_or_spent_quota_gets_one_request_in_a_run(caller, fake, fault):
    if fault == "key":
        caller.variables["LOOPBACK_KEY"] = "wrong"
    fake.script(fake.out_of_quota())
    first, second = caller.in_turn({}, {})
    assert fault in first.message
    assert (second.message, first.final, second.final) == (first.message, True, True)
    assert len(fake.requests) == len(caller.faults) == 1


def test_a_redirect_is_not_followed(caller, fake, web):
    fake.script(Response(status=307, headers={"location": web.url}))
    assert "redirect" in caller.ask().message
    assert (len(fake.requests), web.requests) == (1, [])
