"""Readies a conversation for the model that is about to read it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from ditto.data import Json, from_json
from ditto.effects.actions import ModelCall
from ditto.providers.wire import short_id


def system_prompt(call: ModelCall) -> str:
    return "\n\n".join(message["content"] for message in call.messages if message["role"] == "system")


def turns(call: ModelCall, api: str) -> Iterator[dict[str, Json]]:
    """Every message but the system's. An assistant's has `tool_calls`, and `native` is None unless it is this model's.

    Other models' calls get new ids. These depend only on position, as some models check that history never changes.
    """
    ids: dict[str, str] = {}
    for turn, message in enumerate(call.messages):
        if message["role"] == "assistant":
            native = (message.get("native") or {}).get(api) if message.get("model") == call.model else None
            calls = [
                {
                    "id": short_id(turn, position) if native is None else each["id"],
                    "name": each["name"],
                    "arguments": sendable(each["arguments"]),
                }
                for position, each in enumerate(message.get("tool_calls") or ())
            ]
            ids = {old["id"]: new["id"] for old, new in zip(message.get("tool_calls") or (), calls, strict=True)}
            if native or calls or message["content"].strip():  # an empty turn is refused
                yield {"role": "assistant", "content": message["content"], "tool_calls": calls, "native": native}
        elif message["role"] == "tool":
            yield {**message, "id": ids.get(message["id"], message["id"])}
        elif message["role"] == "user":
            yield dict(message)


def sendable(arguments: str) -> str:
    """Servers refuse a history that holds broken arguments, even if their own model wrote them."""
    with suppress(ValueError):
        if isinstance(from_json(arguments), dict):
            return arguments
    return "{}"


def result_text(result: Mapping[str, Json]) -> str:
    """For formats that have no flag for a tool's failure."""
    text: str = result["content"]
    return f"Error: {text}" if result.get("is_error") and not text.lower().startswith("error") else text


def is_image(attachment: Mapping[str, str]) -> bool:
    return attachment["media_type"].startswith("image/")


def data_url(attachment: Mapping[str, str]) -> str:
    return f"data:{attachment['media_type']};base64,{attachment['data']}"
