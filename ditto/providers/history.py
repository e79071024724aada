"""Prepares a conversation for the model that is about to read it, which may not be the one that began it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, TypeAlias, TypedDict

from ditto.data import Json, from_json
from ditto.effects.actions import ModelCall
from ditto.effects.models import Attachment, ToolCall, ToolMessage, UserMessage
from ditto.providers.wire import short_id


class AssistantTurn(TypedDict):
    role: Literal["assistant"]
    content: str
    tool_calls: list[ToolCall]
    native: Json  # None unless the model being called wrote this turn, in the same wire format


Turn: TypeAlias = UserMessage | AssistantTurn | ToolMessage


def system_prompt(call: ModelCall) -> str:
    return "\n\n".join(message["content"] for message in call.messages if message["role"] == "system")


def turns(call: ModelCall, api: str) -> Iterator[Turn]:
    """Every message except system messages.

    Other models' tool calls get new ids, which depend only on position: some models check that history never changes.
    """
    new_ids: dict[str, str] = {}
    for index, message in enumerate(call.messages):
        if message["role"] == "assistant":
            native = (message.get("native") or {}).get(api) if message.get("model") == call.model else None
            original_calls = message.get("tool_calls") or []
            calls = [
                ToolCall(
                    id=short_id(index, position) if native is None else each["id"],
                    name=each["name"],
                    arguments=valid_arguments(each["arguments"]),
                )
                for position, each in enumerate(original_calls)
            ]
            new_ids = {old["id"]: new["id"] for old, new in zip(original_calls, calls, strict=True)}
            if native or calls or message["content"].strip():  # providers refuse an empty turn
                yield AssistantTurn(role="assistant", content=message["content"], tool_calls=calls, native=native)
        elif message["role"] == "tool":
            result = message.copy()
            result["id"] = new_ids.get(message["id"], message["id"])
            yield result
        elif message["role"] == "user":
            yield message


def valid_arguments(arguments: str) -> str:
    """Replaces broken arguments with `{}`. Servers refuse them in a history, even if their own model wrote them."""
    with suppress(ValueError):
        if isinstance(from_json(arguments), dict):
            return arguments
    return "{}"


def result_text(result: ToolMessage) -> str:
    """Marks a failure in the text itself, for formats that have no error flag."""
    text = result["content"]
    return f"Error: {text}" if result.get("is_error") and not text.lower().startswith("error") else text


def is_image(attachment: Attachment) -> bool:
    return attachment["media_type"].startswith("image/")


def data_url(attachment: Attachment) -> str:
    return f"data:{attachment['media_type']};base64,{attachment['data']}"
