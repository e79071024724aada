"""What only one format or provider does."""

import pytest
from providers.caller import ANSWER, WEATHER, answered, user
from providers.fakes.base import Turn
from support.servers import Response


@pytest.mark.parametrize(
    ("name", "params", "expected"),
    [
        ("google", {"top_p": 0.5, "safety_settings": []}, {"generationConfig": {"topP": 0.5}, "safetySettings": []}),
        ("google", {"reasoning": "none"}, {"generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}}),
        ("anthropic", {"reasoning": "none"}, {"thinking": {"type": "disabled"}, "output_config": None}),
        ("deepseek", {"reasoning": "none"}, {"thinking": {"type": "disabled"}, "reasoning_effort": None}),
        ("mistral", {"seed": 7}, {"random_seed": 7}),
        ("openai", {"store": True, "stream": False, "model": "other"}, {"store": True, "stream": True, "model": "m"}),
    ],
)
def test_params_land_in_the_right_place(caller, fake, params, expected):
    caller.ask(params=params)
    assert {key: fake.requests[0].json.get(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "model_name", "expected"),
    [
        ("anthropic", "claude-haiku-4-5-20251001", {"type": "enabled", "budget_tokens": 3000}),
        ("anthropic", "claude-sonnet-4-20250514", {"type": "enabled", "budget_tokens": 3000}),
        ("anthropic", "claude-opus-4-6", {"type": "adaptive"}),
        ("google", "gemini-2.5-flash", {"thinkingBudget": 8192}),
        ("google", "gemini-3.5-flash", {"thinkingLevel": "MEDIUM"}),
    ],
)
def test_older_models_get_a_budget_for_a_level_of_reasoning(caller, fake, name, model_name, expected):
    caller.ask(model=f"{name}/{model_name}", params={"reasoning": "medium", "max_tokens": 6000})
    body = fake.requests[0].json
    assert (body.get("thinking") or body["generationConfig"]["thinkingConfig"]) == expected
    assert ("output_config" in body) == (expected == {"type": "adaptive"})


def test_a_tool_whose_schema_is_a_choice_offers_every_property(caller, serve):
    fake = serve("anthropic")
    options = [{"properties": {"by": {"const": "name"}, "city": {"type": "string"}}}, {"$ref": "#/$defs/code"}]
    code = {"properties": {"by": {"const": "code"}, "zip": {"type": "integer"}}}
    caller.ask(tools=[WEATHER | {"parameters": {"anyOf": options, "$defs": {"code": code}}}])
    sent = fake.requests[0].json["tools"][0]["input_schema"]
    assert (sent["type"], list(sent["properties"])) == ("object", ["by", "city", "zip"])
    assert sent["properties"]["by"] == {"anyOf": [{"const": "name"}, {"const": "code"}]}


def test_a_param_may_share_a_mapping_with_the_schema(caller, serve):
    fake = serve("openai")
    caller.ask(params={"text": {"verbosity": "low"}}, schema=ANSWER)
    assert fake.requests[0].json["text"].keys() == {"verbosity", "format"}


def test_strict_only_when_every_property_is_required(caller, serve):
    fake = serve("openai")
    caller.in_turn({"schema": ANSWER}, {"schema": ANSWER | {"required": []}})
    assert [each.json["text"]["format"]["strict"] for each in fake.requests] == [True, False]


def test_a_schema_that_is_refused_is_left_to_the_prompt_from_then_on(caller, serve):
    fake = serve("google")
    fake.script(fake.error(400, "The specified schema produces a constraint that has too many states"), Turn("{}"))
    assert [reply["text"] for reply in caller.in_turn({"schema": ANSWER}, {"schema": ANSWER})] == ["{}", "{}"]
    assert [heard.schema for heard in fake.heard] == [ANSWER, None, None]


def test_a_lasting_complaint_about_a_schema_ends_the_call(caller, serve):
    fake = serve("openai")
    fake.script(fake.error(400, "Invalid schema for function 'weather'"))
    assert "Invalid schema" in caller.ask(schema=ANSWER, tools=[WEATHER]).message
    assert len(fake.requests) == 2


def test_responses_commentary_is_not_the_answer(caller, serve):
    fake = serve("openai")
    aside = [each for each in fake.events(Turn("Thinking aloud.", [("weather", {})])) if each.get("output_index") == 0]
    fake.script(fake.streamed([*aside, *fake.events(Turn("42"))]))
    assert caller.ask()["text"] == "42"


def test_a_failed_response_is_retried_and_its_tokens_count(caller, serve):
    fake = serve("openai")
    *events, ending = fake.events(Turn("Half"))
    failed = ending["response"] | {"status": "failed", "error": {"code": "server_error", "message": "Oops"}}
    fake.script(fake.streamed([*events, {"type": "response.failed", "response": failed}]), Turn("Whole"))
    assert caller.ask()["text"] == "Whole"
    assert [(message, usage["input_tokens"]) for message, usage in caller.faults] == [("error: Oops", 100)]


@pytest.mark.parametrize("name", ["openai", "azure"])
def test_a_refusal_is_a_problem(caller, fake, name):
    *_, ending = events = fake.events(Turn("-"))
    if name == "openai":
        ending["response"]["output"][0]["content"][0] = {"type": "refusal", "refusal": "Not that."}
    else:
        events.insert(1, fake.chunk({"refusal": "Not that."}))
    fake.script(fake.streamed(events))
    assert caller.ask()["problem"] == "the model refused: Not that."


def test_a_blocked_prompt_is_a_problem(caller, serve):
    fake = serve("google")
    fake.script(fake.streamed([{"promptFeedback": {"blockReason": "SAFETY"}}]))
    assert "content filter (SAFETY)" in caller.ask()["problem"]


@pytest.mark.parametrize(
    ("name", "ending"),
    [("google", "MALFORMED_FUNCTION_CALL"), ("anthropic", "schema_enforcement_failed"), ("mistral", "error")],
)
def test_a_spoilt_reply_is_discarded(caller, fake, ending):
    fake.script(Turn(calls=[("weather", {})], ending=ending), Turn("Whole"))
    assert caller.ask(tools=[WEATHER])["text"] == "Whole"


def test_chat_calls_that_share_an_index_or_lack_an_id(caller, serve):
    fake = serve("lab")
    signed = {"extra_content": {"google": {"thought_signature": "s"}}}
    pieces = [
        {"index": 0, "id": "a", "function": {"name": "weather", "arguments": {"city": "Oslo"}}, **signed},
        {"index": 0, "id": "b", "function": {"name": "weather"}},
        {"index": 1, "function": {"name": "weather", "arguments": "{}"}},
    ]
    fake.script(fake.streamed([fake.chunk({"tool_calls": pieces}, "stop"), "[DONE]"]), Turn("Done"))
    reply = caller.ask(tools=[WEATHER])
    assert [call["arguments"] for call in reply["tool_calls"]] == ['{"city": "Oslo"}', "{}", "{}"]
    caller.ask([user("hi"), *answered(reply, "1", "2", "3")], tools=[WEATHER])
    assert fake.requests[1].messages[1]["tool_calls"][0].items() >= signed.items()


def test_a_web_page_is_not_taken_for_a_reply(caller, serve):
    serve("lab").script(Response("<html>Welcome</html>"))
    assert "check `base_url`" in caller.ask().message
