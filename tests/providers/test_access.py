"""Addresses, keys, headers and dialects, as ditto.yaml and the environment give them."""

import json
import threading

import pytest
from providers.caller import WEATHER
from providers.fakes.base import KEY, Turn
from providers.fakes.chat import Mistral
from support.project import REPOSITORY
from support.servers import Response

from ditto.loader.settings import load_settings
from ditto.providers.dialects import DIALECTS
from ditto.workflow.project import find_project

ASK = "tasks: [{id: a, prompt: hi}]"
ITEMS = {"tasks": [{"id": "each", "for_each": list(range(24)), "prompt": "{{ item }}"}]}
NEXT_TOKEN = "echo run >> runs; echo Zq8xT4vK9wLm2RbN-$(wc -l < runs | tr -d ' ')"
REFUSAL = Response({"error": {"message": "The token has expired"}}, 401)
ON_WORKERS_TOO = pytest.mark.parametrize(
    "where_work_runs", ["local", pytest.param("workers", marks=pytest.mark.live)], indirect=True
)


def configure(project, **keys):
    lines = "".join(f"    {key}: {json.dumps(value)}\n" for key, value in keys.items())
    project.edit("    base_url", f"{lines}    base_url", "ditto.yaml")


def test_a_query_in_the_address_stays_at_its_end(caller, web):
    caller.add("google", web, "/v1beta/?api-version=1")
    caller.ask()
    assert web.requests[0].path == "/v1beta/models/m:streamGenerateContent?alt=sse&api-version=1"


def test_a_dialect_applies_under_any_name(caller):
    with Mistral() as fake:
        caller.add("mistral-eu", fake, dialect="mistral")
        reply = caller.ask(model="mistral-eu/mistral-small-latest", params={"seed": 1}, tools=[WEATHER])
    assert (fake.refusals, fake.requests[0].json["random_seed"]) == ([], 1)
    assert reply["usage"]["cost_usd"] > 0


def test_where_the_dialect_and_the_api_come_from(project):
    providers = {
        "by-host": {"base_url": "https://api.mistral.ai:443/v1"},
        "look-alike": {"base_url": "https://api.mistral.ai.example/v1"},
        "gateway": {"base_url": "https://gateway.example/v1", "dialect": "anthropic"},
        "vertex": {"base_url": "https://gateway.example/v1"},
    }
    settings = load_settings(find_project(project.write("ditto.yaml", {"providers": providers})), {})
    found = [settings.providers[name].for_model("gemini-3") for name in providers]
    expected = [("mistral", "chat"), ("", "chat"), ("anthropic", "anthropic"), ("vertex", "chat")]
    assert [(each.dialect, each.api) for each in found] == expected
    schema = json.loads((REPOSITORY / "schemas/settings.schema.json").read_text())
    assert set(schema["$defs"]["provider"]["properties"]["dialect"]["enum"]) == set(DIALECTS) <= set(settings.providers)


def test_headers_are_sent_and_their_secrets_kept(project, model):
    configure(project, headers={"Api-Key": "{{ secrets.GATE }}", "X-Team": "{{ env.TEAM }}", "X-Version": 2})
    assert "set GATE" in project.run(ASK, "--run-id", "early").err
    model.answer = lambda asked: f"You sent {asked.headers['api-key']}"
    workflow = "tasks: [{id: a, prompt: hi}, {id: b, run: 'echo ${GATE:-unset}'}]"
    run = project.run(workflow, env={"GATE": "Zq8xT4vK", "TEAM": "blue"})
    assert (run.json["tasks"]["a"]["output"], run.output) == ("You sent ***", "unset")
    assert model.requests[0].headers.items() >= {"api-key": "Zq8xT4vK", "x-team": "blue", "x-version": "2"}.items()


def test_a_header_that_cannot_be_rendered_is_explained(project, model):
    configure(project, headers={"x-team": "{{ env.TEAM }}"})
    run = project.run(ASK)
    assert "in `headers`" in run.err and "TEAM" in run.err
    assert model.requests == []


def test_an_expired_token_is_renewed_once_for_all_the_calls_that_held_it(project, model):
    configure(project, api_key_command=NEXT_TOKEN)
    together = threading.Barrier(4, timeout=20)

    def answer(asked):
        if asked.headers["authorization"].endswith("-1") and int(asked.prompt) >= 8:
            together.wait()
            return REFUSAL
        return "ok"

    model.answer = answer
    run = project.run(ITEMS, "--concurrency", "4")
    assert (run.output, run.json["stats"]["call_errors"]) == (["ok"] * 24, 0)
    assert (len(project.lines("runs")), len(model.requests)) == (2, 28)


def test_a_new_token_that_is_refused_too_closes_the_provider(project, model):
    configure(project, api_key_command=NEXT_TOKEN)
    model.script(REFUSAL)
    assert "HTTP 401" in project.run(ITEMS, "--concurrency", "1", "--on-failure", "continue").err
    assert (len(project.lines("runs")), len(model.requests)) == (2, 2)


@ON_WORKERS_TOO
def test_a_renewed_token_is_used_and_masked(project, model):
    configure(project, api_key_command=NEXT_TOKEN)
    model.answer = lambda asked: REFUSAL if (sent := asked.headers["authorization"]).endswith("-1") else sent
    run = project.run("tasks: [{id: a, prompt: hi}]")
    assert run.output == "Bearer ***"
    assert not any(b"Zq8xT4vK" in path.read_bytes() for path in (project / ".ditto").rglob("*") if path.is_file())


def test_a_token_is_masked_in_what_other_tasks_give(project, model):
    project.write("token", "Zq8xT4vK9wLm2RbN\n")
    configure(project, api_key_command=["cat", "token"])
    assert project.run("tasks: [{id: a, prompt: hi}, {id: b, run: cat token}]").output == "***"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("echo run >> runs; echo Zq8xT4vK9wLm2RbN; echo 'Please log in' >&2; exit 3", "status 3: Please log in"),
        ("echo run >> runs; echo Your token: Zq8xT4vK9wLm2RbN", "must print only the key"),
    ],
)
def test_a_command_that_gives_no_key_is_run_once_and_explained(project, model, command, words):
    configure(project, api_key_command=command)
    run = project.run(ITEMS, "--on-failure", "continue")
    assert words in run.err and "Zq8x" not in run.err
    assert (project.lines("runs"), model.requests) == (["run"], [])


def test_a_key_has_one_source(project, model):
    configure(project, api_key_command="true", api_key_env="KEY")
    assert "give `api_key_env` or `api_key_command`" in project.run(ASK).err


@pytest.mark.parametrize(
    ("name", "model_name", "path"),
    [
        ("anthropic", "anthropic.claude-sonnet-5", "/anthropic/v1/messages"),
        ("openai", "openai.gpt-6-luna", "/openai/v1/responses"),
        ("lab", "openai.gpt-oss-120b", "/v1/chat/completions"),
    ],
)
def test_bedrock_serves_each_maker_in_its_own_format(project, fake, model_name, path):
    fake.script(Turn("ok"))
    env = {"AWS_BEDROCK_BASE_URL": f"{fake.url}/openai/v1", "AWS_BEARER_TOKEN_BEDROCK": KEY}
    assert project.run(ASK, "--model", f"bedrock/{model_name}", env=env).output == "ok"
    assert fake.requests[0].path == path


@pytest.mark.parametrize(("name", "variable"), [("bedrock", "AWS_REGION"), ("vertex", "GOOGLE_CLOUD_PROJECT")])
def test_a_cloud_says_which_variable_it_lacks(project, name, variable):
    run = project.run(ASK, "--model", f"{name}/m")
    assert run.code == 2 and f"set {variable}" in run.err
