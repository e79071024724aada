"""Each provider's own SDK holds one conversation with our stand-in, and ditto holds the same.

The SDK must read the replies as they were meant, and both must send the same requests.
"""

import base64
import json

import pytest
from providers.caller import ANSWER, IMAGE, PDF, WEATHER, answered, user
from providers.fakes.base import CACHED, KEY, READ, WRITTEN, Turn

SYSTEM, QUESTION, RESULT = "Be brief.", "How is the sky?", "sunny"
SCRIPT = (Turn("Let me look.", [("weather", {"city": "Oslo"})], thinks=True), Turn('{"sky": "clear"}'))
IMAGE_URL, PDF_URL = (f"data:{each['media_type']};base64,{each['data']}" for each in (IMAGE, PDF))
DESCRIBED = {"name": "output", "schema": ANSWER, "strict": True}


def with_responses(url):
    import openai

    client = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, _strict_response_validation=True)
    files = [
        {"type": "input_image", "image_url": IMAGE_URL, "detail": "auto"},
        {"type": "input_file", "filename": PDF["name"], "file_data": PDF_URL},
    ]
    items = [{"role": "user", "content": [*files, {"type": "input_text", "text": QUESTION}]}]
    options = {"model": "m", "instructions": SYSTEM, "max_output_tokens": 500, "reasoning": {"effort": "low"}}
    options |= {"store": False, "text": {"format": {"type": "json_schema", **DESCRIBED}}}
    options["tools"] = [{"type": "function", **WEATHER, "strict": False}]
    options["include"] = ["reasoning.encrypted_content"]
    *_, ending = client.responses.create(input=items, stream=True, **options)
    call, usage = ending.response.output[-1], ending.response.usage
    items += [*ending.response.output, {"type": "function_call_output", "call_id": call.call_id, "output": RESULT}]
    with client.responses.stream(input=items, tool_choice="none", **options) as stream:
        text = stream.get_final_response().output_text
    tokens = (usage.input_tokens, usage.input_tokens_details.cached_tokens, usage.output_tokens)
    return (call.name, json.loads(call.arguments)), text, tokens


def with_chat(url):
    import openai

    client = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, _strict_response_validation=True)
    files = [
        {"type": "image_url", "image_url": {"url": IMAGE_URL}},
        {"type": "file", "file": {"filename": PDF["name"], "file_data": PDF_URL}},
    ]
    messages = [{"role": "system", "content": SYSTEM}, user([*files, {"type": "text", "text": QUESTION}])]
    options = {"model": "m", "max_completion_tokens": 500, "reasoning_effort": "low", "store": False}
    options |= {"stream_options": {"include_usage": True}, "tools": [{"type": "function", "function": WEATHER}]}
    options["response_format"] = {"type": "json_schema", "json_schema": DESCRIBED}

    def turn(**more):
        with client.chat.completions.stream(messages=messages, **options, **more) as stream:
            return stream.get_final_completion()

    first = turn()
    said, usage = first.choices[0].message, first.usage
    (call,) = said.tool_calls
    function = {"name": call.function.name, "arguments": call.function.arguments}
    calls = [{"id": call.id, "type": call.type, "function": function}]
    messages.append({"role": said.role, "content": said.content, "tool_calls": calls})
    messages.append({"role": "tool", "tool_call_id": call.id, "content": RESULT})
    text = turn(tool_choice="none").choices[0].message.content
    tokens = (usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens, usage.completion_tokens)
    return (call.function.name, json.loads(call.function.arguments)), text, tokens


def with_anthropic(url):
    import anthropic

    client = anthropic.Anthropic(base_url=url, api_key=KEY, _strict_response_validation=True)
    files = [
        {"type": kind, "source": {"type": "base64", "media_type": file["media_type"], "data": file["data"]}}
        for kind, file in (("image", IMAGE), ("document", PDF))
    ]
    messages = [user([*files, {"type": "text", "text": QUESTION}])]
    options = {"model": "m", "system": SYSTEM, "max_tokens": 500, "thinking": {"type": "adaptive"}}
    options["tools"] = [
        {"name": "weather", "description": WEATHER["description"], "input_schema": WEATHER["parameters"]}
    ]
    wanted = {"type": "json_schema", "schema": anthropic.transform_schema(ANSWER)}
    options["output_config"] = {"effort": "low", "format": wanted}

    def turn(**more):
        with client.messages.stream(messages=messages, **options, **more) as stream:
            return stream.get_final_message()

    first = turn()
    call, usage = first.content[-1], first.usage
    messages += [first.to_param(), user([{"type": "tool_result", "tool_use_id": call.id, "content": RESULT}])]
    text = turn(tool_choice={"type": "none"}).content[0].text
    cached = usage.cache_read_input_tokens
    return (call.name, call.input), text, (usage.input_tokens + cached, cached, usage.output_tokens)


def with_gemini(url):
    from google import genai
    from google.genai import types

    client = genai.Client(vertexai=False, api_key=KEY, http_options={"base_url": url, "api_version": "v1beta"})
    files = [types.Part.from_bytes(data=base64.b64decode(f["data"]), mime_type=f["media_type"]) for f in (IMAGE, PDF)]
    contents = [types.UserContent([*files, QUESTION])]
    function = {
        "name": "weather",
        "description": WEATHER["description"],
        "parameters_json_schema": WEATHER["parameters"],
    }
    config = {"system_instruction": SYSTEM, "max_output_tokens": 500, "thinking_config": {"thinking_level": "LOW"}}
    config |= {"store": False, "tools": [{"function_declarations": [function]}]}

    def turn(**more):
        return list(client.models.generate_content_stream(model="m", contents=contents, config=config | more))

    *chunks, ending = turn()
    thought, *texts, signed = (part for chunk in chunks for part in chunk.parts)
    call, usage = signed.function_call, ending.usage_metadata
    contents.append(types.ModelContent([thought, "".join(part.text for part in texts), signed]))
    contents.append(types.UserContent(types.Part.from_function_response(name=call.name, response={"output": RESULT})))
    text = "".join(chunk.text or "" for chunk in turn(tool_config={"function_calling_config": {"mode": "NONE"}}))
    written = usage.candidates_token_count + usage.thoughts_token_count
    return (call.name, call.args), text, (usage.prompt_token_count, usage.cached_content_token_count, written)


def with_mistral(url):
    from mistralai.client import Mistral

    client = Mistral(server_url=url, api_key=KEY)
    files = [
        {"type": "image_url", "image_url": {"url": IMAGE_URL}},
        {"type": "document_url", "document_url": PDF_URL, "document_name": PDF["name"]},
    ]
    messages = [{"role": "system", "content": SYSTEM}, user([*files, {"type": "text", "text": QUESTION}])]
    options = {"model": "m", "max_tokens": 500, "reasoning_effort": "low"}
    options["tools"] = [{"type": "function", "function": WEATHER}]

    def turn(**more):
        chunks = [event.data for event in client.chat.stream(messages=messages, **options, **more)]
        deltas = [choice.delta for chunk in chunks for choice in chunk.choices]
        return deltas, "".join(each.content for each in deltas if isinstance(each.content, str)), chunks[-1].usage

    deltas, text, usage = turn()
    (thinking,) = (chunk for each in deltas if isinstance(each.content, list) for chunk in each.content)
    (call,) = (call for each in deltas for call in each.tool_calls or ())
    messages.append({"role": "assistant", "content": [thinking, {"type": "text", "text": text}], "tool_calls": [call]})
    messages.append({"role": "tool", "tool_call_id": call.id, "content": RESULT})
    _, text, _ = turn(tool_choice="none", response_format={"type": "json_schema", "json_schema": DESCRIBED})
    tokens = (usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens, usage.completion_tokens)
    return (call.function.name, json.loads(call.function.arguments)), text, tokens


def plain(value):
    """Without the defaults that SDKs spell out, and with one spelling for names that Google accepts in two forms."""
    if isinstance(value, list):
        return [plain(each) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        SPELLINGS.get(key, key): {"parts": inner["parts"]} if key == "systemInstruction" else plain(inner)
        for key, inner in value.items()
        if (key, inner) not in (("index", 0), ("prefix", False))
    }


SPELLINGS = {
    "mime_type": "mimeType",
    "thinking_level": "thinkingLevel",
    "parameters_json_schema": "parametersJsonSchema",
}
SDKS = {
    "openai": with_responses,
    "azure": with_chat,
    "anthropic": with_anthropic,
    "google": with_gemini,
    "mistral": with_mistral,
}


@pytest.mark.parametrize("name", SDKS)
def test_the_sdk_reads_our_server_and_sends_what_we_send(caller, fake, name, inside):
    fake.script(*SCRIPT)
    assert SDKS[name](fake.url) == (SCRIPT[0].calls[0], SCRIPT[1].text, (READ, CACHED, WRITTEN))
    theirs, fake.requests = fake.requests, []

    fake.script(*SCRIPT)
    messages = [{"role": "system", "content": SYSTEM}, user(QUESTION, attachments=[IMAGE, PDF])]
    options = {"params": {"max_tokens": 500, "reasoning": "low"}, "tools": [WEATHER], "schema": ANSWER}
    messages += answered(caller.ask(messages, **options), RESULT)
    caller.ask(messages, may_call_tools=False, **options)

    for ours, sdks in zip(fake.requests, theirs, strict=True):
        assert ours.path == sdks.path
        assert ours.json == plain(sdks.json)
        for header in ("authorization", "x-api-key", "x-goog-api-key", "anthropic-version", "content-type"):
            assert ours.headers.get(header) == sdks.headers.get(header)
