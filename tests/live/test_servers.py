"""The adapters against servers that other people wrote, with a real model behind them."""

import json

import pytest
from providers.caller import WEATHER, Caller, answered, user

pytestmark = pytest.mark.live

EXTRACT = """
agents:
  clerk: {params: {temperature: 0, max_tokens: 60}}
tasks:
  - id: order
    agent: clerk
    prompt: "Extract the order. Maria ordered 7 lamps."
    fields: {customer: string, quantity: integer}
"""
CAPITAL = """
agents:
  guide: {params: {temperature: 0, max_tokens: %d}}
tasks:
  - {id: a, agent: guide, prompt: "What is the capital of France?"}
"""


@pytest.fixture(params=["chat", "responses", "anthropic"])
def lab(request, llama_server, project):
    provider = {"api": request.param, "base_url": f"{llama_server}/v1"}
    project.write("ditto.yaml", {"model": "lab/smol", "providers": {"lab": provider}})
    return provider


@pytest.fixture
def caller(lab, tmp_path):
    caller = Caller(tmp_path)
    caller.clock, caller.model, caller.config["providers"]["lab"] = None, "lab/smol", lab
    return caller


def test_an_answer(project, lab):
    run = project.run(CAPITAL % 60)
    assert "Paris" in run.output
    usage = run.json["tasks"]["a"]["usage"]
    assert 10 < usage["input_tokens"] < 100 and 0 < usage["output_tokens"] < 60


def test_a_reply_that_is_cut_off_fails(project, lab):
    assert "cut off at the token limit" in project.run(CAPITAL % 2).err


def test_overflow_is_explained(caller):
    assert "context window" in caller.ask([user("word " * 6000)]).message


def test_the_model_calls_a_tool_and_reads_its_result(caller):
    messages = [user("What is the weather in Paris?")]
    options = {"tools": [WEATHER], "params": {"temperature": 0, "max_tokens": 100}}
    reply = caller.ask(messages, **options)
    assert [(call["name"], json.loads(call["arguments"])) for call in reply["tool_calls"]] == [
        ("weather", {"city": "Paris"})
    ]
    own = answered(reply, "Sunny, 21 degrees")
    rebuilt = answered(reply | {"model": "other/m"}, "Sunny, 21 degrees")
    for turns in (own, rebuilt):
        after = caller.ask(messages + turns, may_call_tools=False, **options)
        assert after["usage"]["input_tokens"] > reply["usage"]["input_tokens"] + 20


@pytest.mark.parametrize("lab", ["chat"], indirect=True)
def test_llama_server_enforces_a_schema(project, lab):
    assert project.run(EXTRACT).output == {"customer": "Maria", "quantity": 7}


@pytest.mark.parametrize("lab", ["chat"], indirect=True)
def test_a_last_turn_may_have_both_tools_and_a_schema(caller):
    schema = {"type": "object", "properties": {"sky": {"enum": ["sunny"]}}, "required": ["sky"]}
    params = {"temperature": 0, "max_tokens": 60}
    reply = caller.ask(tools=[WEATHER], may_call_tools=False, schema=schema, params=params)
    assert json.loads(reply["text"])["sky"] == "sunny"


def marks(run):
    return {line.split()[1]: line[0] for line in run.out.splitlines()[1:] if line[0] != " "}


def test_whole_replies(project, lab):
    project.write("ditto.yaml", {"model": "lab/smol", "providers": {"lab": lab | {"stream": False}}})
    run = project.run(CAPITAL % 60)
    assert "Paris" in run.output and run.json["stats"]["output_tokens"] > 0


@pytest.mark.parametrize("lab", ["chat"], indirect=True)
def test_trying_llama_server(project, lab):
    run = project.spawn("try").wait(300)
    assert run.code == 0, run.out
    assert marks(run).items() >= {"answer": "✓", "streaming": "✓", "schema": "✓", "cost": "!"}.items()


def test_trying_ollama_finds_that_this_template_has_no_tools(project, ollama):
    run = project.spawn("try", "ollama/smol", env={"OLLAMA_HOST": ollama}).wait(300)
    assert marks(run) == {"answer": "✓", "streaming": "✓", "tools": "✗", "schema": "✓", "cost": "!"}
    assert "chat template with tools" in run.out


def test_ollama(project, ollama):
    env = {"OLLAMA_HOST": ollama, "DITTO_MODEL": "ollama/smol"}
    run = project.run(EXTRACT, env=env)
    assert run.output == {"customer": "Maria", "quantity": 7}
    assert run.json["tasks"]["order"]["usage"]["output_tokens"] > 5
    assert "cut off at the token limit" in project.run(CAPITAL % 2, "--run-id", "short", env=env).err
