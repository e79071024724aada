"""Each provider's own SDK takes two batches through our stand-in: one to its results, and one to be cancelled."""

import io
import json

import pytest
from batches.standins.anthropic import AnthropicBatches
from batches.standins.base import Error
from batches.standins.gemini import GeminiBatches
from batches.standins.mistral import MistralBatches
from batches.standins.openai import ChatBatches, ResponsesBatches
from providers.fakes.base import KEY, Turn

PROMPTS = ("good", "bad")


@pytest.fixture
def server(request, inside, monkeypatch):
    monkeypatch.setenv("MISTRAL_SDK_TELEMETRY", "false")
    with request.param() as server:
        server.say = lambda heard: Turn("hello") if heard.said[0][1] == "good" else Error(400, "No")
        for _ in range(3):
            server.add_someone_elses()
        yield server
    assert (server.refusals, server.uploads) == ([], [])


def as_file(entries):
    return "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()


def user(prompt):
    return [{"role": "user", "content": prompt}]


@pytest.mark.parametrize("server", [ResponsesBatches, ChatBatches], indirect=True)
def test_openai(server):
    import openai
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=KEY, _strict_response_validation=True)
    is_chat = "chat" in server.endpoint
    bodies = {each: {"model": "m", "messages" if is_chat else "input": user(each)} for each in PROMPTS}
    entries = [{"custom_id": each, "method": "POST", "url": server.endpoint, "body": bodies[each]} for each in PROMPTS]
    file = client.files.create(file=("in.jsonl", as_file(entries)), purpose="batch")
    job = {"input_file_id": file.id, "endpoint": server.endpoint, "completion_window": "24h", "metadata": {"by": "sdk"}}
    first, second = client.batches.create(**job), client.batches.create(**job)
    assert (first.status, client.batches.cancel(second.id).status) == ("in_progress", "cancelling")
    assert [each.metadata for each in client.batches.list(limit=100)] == [{"by": "sdk"}] * 2 + [None] * 3
    done = client.batches.retrieve(first.id)
    good, bad = (client.files.content(each).json() for each in (done.output_file_id, done.error_file_id))
    reply = (ChatCompletion if is_chat else Response).model_validate(good["response"]["body"])
    assert (reply.choices[0].message.content if is_chat else reply.output_text) == "hello"
    assert (done.status, bad["custom_id"], bad["response"]["status_code"]) == ("completed", "bad", 400)
    assert client.batches.retrieve(second.id).status == "cancelled"
    assert [client.files.delete(each.id).deleted for each in list(client.files.list(purpose="batch"))] == [True]


@pytest.mark.parametrize("server", [AnthropicBatches], indirect=True)
def test_anthropic(server):
    import anthropic

    batches = anthropic.Anthropic(base_url=server.url, api_key=KEY, _strict_response_validation=True).messages.batches
    messages = {each: user([{"type": "text", "text": each}]) for each in PROMPTS}
    requests = [
        {"custom_id": each, "params": {"model": "m", "max_tokens": 9, "messages": messages[each]}} for each in PROMPTS
    ]
    first, second = batches.create(requests=requests), batches.create(requests=requests)
    assert (first.request_counts.processing, batches.cancel(second.id).processing_status) == (2, "canceling")
    assert len(list(batches.list(limit=100))) == 5
    results = {each.custom_id: each.result for each in batches.results(first.id)}
    assert (results["good"].message.content[0].text, results["bad"].error.error.message) == ("hello", "No")
    assert [each.result.type for each in batches.results(second.id)] == ["canceled"] * 2


@pytest.mark.parametrize("server", [GeminiBatches], indirect=True)
def test_gemini(server):
    from google import genai
    from google.genai import types

    client = genai.Client(api_key=KEY, http_options={"base_url": server.url, "api_version": "v1beta"})
    entries = [
        {"key": each, "request": {"contents": [{"role": "user", "parts": [{"text": each}]}]}} for each in PROMPTS
    ]
    file = client.files.upload(
        file=io.BytesIO(as_file(entries)), config={"mime_type": "application/jsonl", "display_name": "in"}
    )
    first, second = (client.batches.create(model="m", src=file.name, config={"display_name": "sdk"}) for _ in "12")
    client.batches.cancel(name=second.name)
    assert [each.display_name for each in client.batches.list()] == ["sdk"] * 2 + ["theirs"] * 3
    done = client.batches.get(name=first.name)
    lines = {
        line["key"]: line for line in map(json.loads, client.files.download(file=done.dest.file_name).splitlines())
    }
    assert types.GenerateContentResponse.model_validate(lines["good"]["response"]).text == "hello"
    assert types.JobError.model_validate(lines["bad"]["error"]).message == "No"
    assert (done.state, client.batches.get(name=second.name).state) == ("JOB_STATE_SUCCEEDED", "JOB_STATE_CANCELLED")
    (uploaded,) = client.files.list()
    client.files.delete(name=uploaded.name)


@pytest.mark.parametrize("server", [MistralBatches], indirect=True)
def test_mistral(server):
    from mistralai.client import Mistral
    from mistralai.client.models import ChatCompletionResponse

    client = Mistral(api_key=KEY, server_url=server.url)
    content = as_file({"custom_id": each, "body": {"messages": user(each)}} for each in PROMPTS)
    file = client.files.upload(file={"file_name": "in.jsonl", "content": content}, purpose="batch")
    job = {"input_files": [file.id], "endpoint": "/v1/chat/completions", "model": "m", "metadata": {"by": "sdk"}}
    jobs = client.batch.jobs
    first, second = jobs.create(**job), jobs.create(**job)
    assert (first.status, jobs.cancel(job_id=second.id).status) == ("RUNNING", "CANCELLATION_REQUESTED")
    assert [len(jobs.list(page=page).data) for page in range(4)] == [2, 2, 1, 0]
    done = jobs.get(job_id=first.id)
    good, bad = (json.loads(client.files.download(file_id=each).read()) for each in (done.output_file, done.error_file))
    assert ChatCompletionResponse.model_validate(good["response"]["body"]).choices[0].message.content == "hello"
    assert (done.status, bad["custom_id"], jobs.get(job_id=second.id).status) == ("SUCCESS", "bad", "CANCELLED")
    assert [client.files.delete(file_id=each.id).deleted for each in client.files.list(search="in").data] == [True]
