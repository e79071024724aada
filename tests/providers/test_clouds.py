"""The clouds' own SDKs and ditto send the same request to a loopback server."""

import os

import pytest
from providers.fakes.anthropic import Anthropic
from providers.fakes.base import KEY, Turn
from providers.fakes.gemini import Gemini
from providers.fakes.responses import Responses
from support.servers import Response

from ditto.loader.settings import load_settings
from ditto.workflow.project import find_project

ASK = "agents: {a: {params: {max_tokens: 50}}}\ntasks: [{id: a, agent: a, prompt: hi}]"
CLAUDE = {"max_tokens": 50, "messages": [{"role": "user", "content": [{"type": "text", "text": "hi"}]}]}


def claude_on_vertex(url, model):
    import anthropic

    client = anthropic.AnthropicVertex(project_id="p", region="eu", access_token=KEY, base_url=f"{url}/v1")
    return client.messages.create(model=model, **CLAUDE).content[0].text


def gemini_on_vertex(url, model):
    from google import genai
    from google.oauth2.credentials import Credentials

    place = {"project": "p", "location": "eu", "credentials": Credentials(KEY)}
    client = genai.Client(vertexai=True, **place, http_options={"base_url": url})
    return client.models.generate_content(model=model, contents="hi", config={"max_output_tokens": 50}).text


def claude_on_bedrock(url, model):
    import anthropic

    client = anthropic.AnthropicBedrockMantle(api_key=KEY, base_url=f"{url}/anthropic")
    return client.messages.create(model=model, **CLAUDE).content[0].text


def gpt_on_bedrock(url, model):
    import openai

    client = openai.BedrockOpenAI(api_key=KEY, base_url=f"{url}/openai/v1")
    items = [{"role": "user", "content": "hi"}]
    return client.responses.create(model=model, input=items, max_output_tokens=50, store=False).output_text


@pytest.mark.parametrize(
    ("model_name", "sdk", "form"),
    [
        ("vertex/claude-haiku-4-5@20251001", claude_on_vertex, Anthropic),
        ("vertex/gemini-3.5-flash", gemini_on_vertex, Gemini),
        ("bedrock/anthropic.claude-sonnet-5", claude_on_bedrock, Anthropic),
        ("bedrock/openai.gpt-6-luna", gpt_on_bedrock, Responses),
    ],
)
def test_ditto_sends_what_the_clouds_sdk_sends(project, web, inside, model_name, sdk, form):
    with form() as fake:
        web.script(Response(fake.whole(Turn("ok"))))
    cloud, _, name = model_name.partition("/")
    assert sdk(web.url, name) == "ok"

    project.write("bin/gcloud", f'#!/bin/sh\n[ "$*" = "auth application-default print-access-token" ] && echo {KEY}')
    (project / "bin/gcloud").chmod(0o755)
    project.write("ditto.yaml", {"providers": {cloud: {"stream": False}}})
    env = {"GOOGLE_VERTEX_BASE_URL": web.url, "GOOGLE_CLOUD_PROJECT": "p", "GOOGLE_CLOUD_LOCATION": "eu"}
    env |= {"AWS_BEDROCK_BASE_URL": web.url, "AWS_BEARER_TOKEN_BEDROCK": KEY}
    env["PATH"] = f"{project / 'bin'}:{os.environ['PATH']}"
    assert project.run(ASK, "--model", model_name, env=env).output == "ok"

    theirs, ours = web.requests
    assert (ours.path, ours.json) == (theirs.path, theirs.json)
    for header in ("authorization", "x-api-key", "x-goog-api-key", "anthropic-version"):
        assert ours.headers.get(header) == theirs.headers.get(header)


@pytest.mark.parametrize("location", ["global", "eu", "us-east5"])
def test_the_clouds_hosts_are_those_of_the_sdk(project, inside, location):
    import anthropic

    variables = {"GOOGLE_CLOUD_PROJECT": "p", "GOOGLE_CLOUD_LOCATION": location, "AWS_REGION": "eu-west-1"}
    providers = load_settings(find_project(project.write("ditto.yaml", {})), variables).providers
    vertex = anthropic.AnthropicVertex(project_id="p", region=location, access_token=KEY)
    bedrock = anthropic.AnthropicBedrockMantle(api_key=KEY, aws_region="eu-west-1")
    assert providers["vertex"].for_model("claude").base_url.startswith(str(vertex.base_url))
    assert providers["bedrock"].for_model("anthropic.claude").base_url.startswith(str(bedrock.base_url))
