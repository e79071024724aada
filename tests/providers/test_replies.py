"""Replies as real servers send them, rather than as their formats describe them."""

import json
import socket
import time

import pytest
from providers.caller import ANSWER, WEATHER, answered, user
from providers.fakes.base import Turn
from support.servers import Response, Say, events, streamed

ASK = "tasks: [{id: a, prompt: hi}]"
CLASSIFY = "tasks: [{id: a, prompt: hi, fields: {label: string}}]"
TURN = Turn("Grüezi, 世界", (("weather", {"city": "Zürich"}), ("weather", {})), thinks=True)


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def without_ids(reply):
    """The stand-ins number their tool calls by request."""
    text = json.dumps(reply, sort_keys=True)
    for call in reply["tool_calls"]:
        text = text.replace(call["id"], "ID")
    return text


@pytest.mark.parametrize("ending", ["done", "length"])
def test_a_whole_reply_is_read_as_its_stream_is(caller, fake, name, ending):
    fake.script(Turn(TURN.text, TURN.calls, ending, thinks=True))
    from_stream = caller.ask(tools=[WEATHER])
    caller.config["providers"][name]["stream"] = False
    assert without_ids(caller.ask(tools=[WEATHER])) == without_ids(from_stream)
    assert [fake.wants_stream(asked) for asked in fake.requests] == [True, False]
    assert caller.notices == []


def test_a_whole_reply_is_read_where_a_stream_was_asked_for(caller, fake):
    fake.script(Response(fake.whole(Turn("Whole"))))
    assert [reply["text"] for reply in caller.in_turn({}, {})] == ["Whole", "Whole"]
    assert (len(fake.requests), len(caller.notices)) == (2, 1)


def test_other_json_is_no_reply_and_is_not_asked_for_again(caller, fake):
    fake.script(Response({"status": "ok"}))
    assert "is not in the" in caller.ask().message
    assert len(fake.requests) == 1


def test_a_server_that_refuses_streams_is_asked_once(caller, fake):
    refusal = fake.error(400, "Your organization must be verified to stream this model")
    fake.answer = lambda asked: refusal if fake.wants_stream(asked) else Turn("Whole")
    assert [reply["text"] for reply in caller.in_turn({}, {})] == ["Whole", "Whole"]
    assert (len(fake.requests), caller.faults) == (3, [])
    assert "`stream: false`" in caller.notices[0]


def test_a_server_that_refuses_stream_options_still_streams(caller, serve):
    fake = serve("lab")
    refusal = Response({"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}, 422)
    fake.answer = lambda asked: refusal if "stream_options" in asked.json else Turn("ok")
    assert [reply["text"] for reply in caller.in_turn({}, {})] == ["ok", "ok"]
    caller.config["providers"]["lab"]["stream_options"] = False
    assert caller.ask()["text"] == "ok"
    assert [fake.wants_stream(asked) for asked in fake.requests] == [True] * 4


def test_a_complaint_that_only_mentions_a_stream_changes_nothing_for_later_calls(caller, serve):
    fake = serve("lab")
    fake.script(*[fake.error(400, "Cannot read 'a mountain stream'")] * 2, Turn("ok"))
    failure, _ = caller.in_turn({}, {})
    assert "mountain" in failure.message
    assert (fake.wants_stream(fake.requests[-1]), caller.notices) == (True, [])


@pytest.mark.parametrize("finish", [None, "", "eos", "STOP"])
def test_other_ways_to_end_well(caller, serve, finish):
    serve("lab").script(events(chunk(content="ok"), chunk(finish), "[DONE]"))
    reply = caller.ask()
    assert (reply["text"], reply["problem"], caller.faults) == ("ok", None, [])


def test_with_no_reason_given_a_reply_that_used_every_token_was_cut_off(caller, serve):
    usage = {"usage": {"prompt_tokens": 3, "completion_tokens": 5}}
    serve("lab").script(events("[DONE]"), events(chunk(content="Half"), usage, "[DONE]"))
    assert "token limit" in caller.ask(params={"max_tokens": 5})["problem"]
    assert [message for message, _ in caller.faults] == ["the reply ended before it was complete"]


def test_an_emoji_that_is_split_between_events_is_joined(project, model):
    model.script(Say("\ud83d\ude00"))
    assert project.run("tasks: [{id: a, prompt: hi, write: out.txt}]").code == 0
    assert project.read("out.txt").strip() == "😀"


def test_a_messages_own_signature_goes_back(caller, web):
    signed = {"google": {"thought_signature": "s"}}
    call = {"index": 0, "function": {"name": "weather", "arguments": "{}"}}
    caller.add("lab", web).script(events(chunk("stop", tool_calls=[call], extra_content=signed), "[DONE]"))
    caller.ask([user("hi"), *answered(caller.ask(tools=[WEATHER]), "sunny")], tools=[WEATHER])
    assert web.requests[1].messages[1]["extra_content"] == signed


@pytest.mark.parametrize(
    "reply",
    [
        'Perhaps:\n```json\n{"label": "spam"}\n```\nNo, it is fine.\n</think>\n\n{"label": "ham"}',
        'It could be {"label": "spam"}.</think>{"label": "ham"}',
        '<|channel|>analysis<|message|>{"label": "spam"}?<|end|><|start|>assistant'
        '<|channel|>final <|constrain|>json<|message|>{"label": "ham"}<|return|>',
        'analysisWe could say {"label": "spam"}.assistantfinal{"label": "ham"}',
    ],
)
def test_reasoning_that_the_server_left_in_the_text_is_not_the_answer(project, model, reply):
    model.script(reply)
    assert (project.run(CLASSIFY).output, len(model.requests)) == ({"label": "ham"}, 1)


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("hi", "The tag is `</think>`, as a rule."),
        ("hi", "It ends with </think> and then answers."),
        ("hi", '{"text": "a.</think>b"}'),
        ("hi", "```\nHmm.\n</think>\n```"),
        ("Translate: Hm.\n</think>\nOui", "Hm.\n</think>\nYes"),
        ("hi", "analysis of the data shows nothing"),
        ("hi", 'Write this:\n```\n<tool_call>{"name": "weather", "arguments": {}}</tool_call>\n```'),
    ],
)
def test_text_about_markup_stays_as_it_is(caller, serve, prompt, reply):
    serve("lab").script(Turn(reply))
    got = caller.ask([user(prompt)], tools=[WEATHER])
    assert (got["text"], got["tool_calls"], got["problem"]) == (reply, [], None)


@pytest.mark.parametrize("name", ["lab", "openai", "anthropic"])
def test_tool_calls_that_are_written_as_text_are_made(caller, fake):
    written = '<tool_call>\n{"name": "weather", "arguments": {"city": "%s"}}\n</tool_call>\n'
    fake.script(Turn("Looking.\n" + written % "Oslo" + written % "Bern"), Turn("Rain."))
    first = caller.ask(tools=[WEATHER], schema=ANSWER)
    caller.ask([user("hi"), *answered(first, "rain", "snow")], tools=[WEATHER])
    assert fake.heard[1].calls == [("weather", {"city": "Oslo"}), ("weather", {"city": "Bern"})]
    assert (fake.heard[1].said[-1], fake.heard[1].results) == (("assistant", "Looking."), ["rain", "snow"])


@pytest.mark.parametrize(
    "reply",
    [
        "<tool_call>\n<function=weather>\n</function>\n</tool_call>",
        '[TOOL_CALLS]weather[ARGS]{"city": "Oslo"}',
        "<|channel|>commentary to=functions.weather<|message|>{}<|call|>",
    ],
)
def test_a_tool_call_in_other_markup_names_the_servers_setting(caller, serve, reply):
    serve("lab").script(Turn(reply))
    assert "--tool-call-parser" in caller.ask(tools=[WEATHER])["problem"]


@pytest.fixture
def listener(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        lab = {"base_url": f"http://127.0.0.1:{listener.getsockname()[1]}", "timeout": "500ms", "retries": 0}
        project.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": lab}})
        yield listener


def test_a_reply_is_kept_although_its_connection_stays_open(project, listener):
    running = project.start(ASK)
    with listener.accept()[0] as connection:
        connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
        connection.sendall(streamed(Say("ok")).body.encode())
        assert running.wait().output == "ok"


@pytest.mark.parametrize(("kind", "filler"), [("text/event-stream", b": busy\n\n"), ("application/json", b"\n")])
def test_keeping_a_connection_alive_does_not_put_off_the_timeout(project, listener, kind, filler):
    running = project.start(ASK)
    with listener.accept()[0] as connection:
        connection.sendall(f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\n\r\n".encode())
        with pytest.raises(ConnectionError):
            for _ in range(400):
                connection.sendall(filler)
                time.sleep(0.05)
    assert "was silent for 0.5 s" in running.wait().err
