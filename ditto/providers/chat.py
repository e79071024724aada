"""OpenAI's Chat Completions format, which most servers speak, each with a few differences."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from ditto.data import Json, as_text
from ditto.effects.models import Attachment
from ditto.providers import faults, history, schemas, wire
from ditto.providers.wire import Exchange, ProviderError, Reply, Request

_PROBLEMS = {
    "stop": None,
    "tool_calls": None,
    "length": wire.CUT_OFF,
    "model_length": wire.CUT_OFF,
    "content_filter": wire.FILTERED,
}
_TRANSIENT_ENDINGS = ("error", "aborted", "insufficient_system_resource")


class _Native(TypedDict, total=False):
    """Extra keys to send back with an assistant's turn."""

    message: dict[str, Json]
    calls: dict[str, Json]  # by the tool call's id


@dataclass(eq=False, repr=False)
class _PartialCall:
    """A tool call whose fragments are still arriving."""

    index: int | None
    id: str | None
    name: str = ""
    arguments: str = ""
    extra_content: Json = None  # Gemini's signature


@dataclass(eq=False, repr=False)
class Chat(Exchange):
    _texts: defaultdict[str, str] = field(default_factory=lambda: defaultdict(str))
    _thinking: list[Json] = field(default_factory=list)  # Mistral's reasoning
    _details: list[Json] = field(default_factory=list)  # OpenRouter's reasoning
    _calls: list[_PartialCall] = field(default_factory=list)
    _finish_reason: str | None = None
    _done: bool = False

    def request(self) -> Request:
        call, name = self.call, self.provider.name
        body: dict[str, Json] = {"model": self.model, "messages": list(self._messages())}
        if name != "mistral":  # Mistral always sends usage, and refuses unknown keys
            body["stream_options"] = {"include_usage": True}
        if call.tools:
            body["tools"] = [{"type": "function", "function": dict(tool)} for tool in call.tools]
            if not call.may_call_tools:
                body["tool_choice"] = "none"
        if response_format := self._response_format():
            body["response_format"] = response_format
        return Request("/chat/completions", {}, self.body_with(self._params(), body))

    def _params(self) -> dict[str, Json]:
        params, name = dict(self.call.params), self.provider.name
        if name in wire.OPENAI_HOSTS:
            params.setdefault("store", False)
            if "max_tokens" in params:
                params["max_completion_tokens"] = params.pop("max_tokens")
        if name == "mistral" and "seed" in params:
            params["random_seed"] = params.pop("seed")
        if effort := params.pop("reasoning", None):
            if name == "openrouter":
                params["reasoning"] = {"effort": effort}
            elif name == "deepseek" and effort == "none":
                params["thinking"] = {"type": "disabled"}
            else:
                params["reasoning_effort"] = effort
        return params

    def _response_format(self) -> Json:
        call, name = self.call, self.provider.name
        if call.schema is None or self.schema_hinders_tools:
            return None
        if name == "deepseek":
            return {"type": "json_object"} if schemas.is_object(call.schema) else None
        if name in (*wire.OPENAI_HOSTS, "mistral", "openrouter"):
            described = schemas.openai_format(call.schema)
        else:
            described = {"name": "output", "schema": call.schema}
        return {"type": "json_schema", "json_schema": described} if described else None

    def _messages(self) -> Iterator[Json]:
        if system := history.system_prompt(self.call):
            yield {"role": "system", "content": system}
        previous_role = None
        for turn in history.turns(self.call, "chat"):
            if turn["role"] == "assistant":
                yield self._assistant(turn)
            elif turn["role"] == "tool":
                yield {"role": "tool", "tool_call_id": turn["id"], "content": history.result_text(turn)}
            else:
                if previous_role == "tool" and self.provider.name == "mistral":  # Mistral refuses user after tool
                    yield {"role": "assistant", "content": "I have the results."}
                files = [self._attachment(each) for each in turn.get("attachments") or ()]
                content = [*files, {"type": "text", "text": turn["content"]}] if files else turn["content"]
                yield {"role": "user", "content": content}
            previous_role = turn["role"]

    def _assistant(self, turn: history.AssistantTurn) -> Json:
        native: _Native = turn["native"] or {}
        message: dict[str, Json] = {"role": "assistant", "content": turn["content"]}
        if self.provider.name == "deepseek" and self.call.tools:  # required even on another model's turn
            message["reasoning_content"] = ""
        if turn["tool_calls"]:
            message["tool_calls"] = [
                {
                    "id": each["id"],
                    "type": "function",
                    "function": {"name": each["name"], "arguments": each["arguments"]},
                }
                | native.get("calls", {}).get(each["id"], {})
                for each in turn["tool_calls"]
            ]
        return message | native.get("message", {})

    def _attachment(self, file: Attachment) -> Json:
        url = history.data_url(file)
        if history.is_image(file):
            return {"type": "image_url", "image_url": {"url": url}}
        if self.provider.name == "mistral":
            return {"type": "document_url", "document_url": url, "document_name": file["name"]}
        return {"type": "file", "file": {"filename": file["name"], "file_data": url}}

    def read_event(self, data: str) -> None:
        if data == "[DONE]":
            self._done = True
            return
        self._read_chunk(json.loads(data))

    def _read_body(self, body: Json) -> None:
        for choice in body.get("choices") or ():
            choice["delta"] = message = choice["message"]
            for index, call in enumerate(message.get("tool_calls") or ()):
                call["index"] = index
        self._read_chunk(body)
        self._done = True

    def _read_chunk(self, chunk: Json) -> None:
        if usage := chunk.get("usage"):
            details = usage.get("prompt_tokens_details") or {}
            cache_read = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
            cache_write = details.get("cache_write_tokens")
            self.set_usage(usage.get("prompt_tokens"), usage.get("completion_tokens"), cache_read, cache_write)
        if chunk.get("error"):
            raise faults.of_stream(chunk["error"])
        for choice in chunk.get("choices") or ():
            if not choice.get("index"):
                self._read_delta(choice.get("delta") or {})
                self._finish_reason = choice.get("finish_reason") or self._finish_reason

    def _read_delta(self, delta: dict[str, Json]) -> None:
        if isinstance(chunks := delta.get("content"), list):
            delta["content"] = "".join(each["text"] for each in chunks if each["type"] == "text")
            for each in chunks:
                if each["type"] == "thinking":
                    _extend(self._thinking, each, ("thinking",))
        for name in ("content", "refusal", "reasoning", "reasoning_content"):
            self._texts[name] += delta.get(name) or ""
        for each in delta.get("reasoning_details") or ():
            _extend(self._details, each, ("text", "summary"))
        for fragment in delta.get("tool_calls") or ():
            self._read_tool_call(fragment)

    def _read_tool_call(self, fragment: Mapping[str, Json]) -> None:
        index, call_id, function = fragment.get("index"), fragment.get("id"), fragment.get("function") or {}
        call = next((each for each in reversed(self._calls) if each.index == index), None)
        # Some servers give every call the index 0, so a new id with a name also starts a call.
        if call is None or (call_id and call_id != call.id and function.get("name")):
            call = _PartialCall(index, call_id)
            self._calls.append(call)
        call.name = function.get("name") or call.name
        call.arguments += as_text(function.get("arguments") or "")
        call.extra_content = fragment.get("extra_content") or call.extra_content

    def reply(self) -> Reply:
        if not self._finish_reason or not (self._done or self.usage):
            raise wire.ended_early()
        if self._finish_reason in _TRANSIENT_ENDINGS:
            raise ProviderError(wire.ended_with(self._finish_reason), transient=True)
        text, refusal = self._texts["content"], self._texts["refusal"]
        problem = _PROBLEMS.get(self._finish_reason, wire.ended_with(self._finish_reason))
        calls = [
            self.tool_call(position, each.id, each.name, each.arguments) for position, each in enumerate(self._calls)
        ]
        signatures = {
            call["id"]: {"extra_content": partial.extra_content}
            for call, partial in zip(calls, self._calls, strict=True)
            if partial.extra_content
        }
        native = _Native(message=self._reasoning_fields(), calls=signatures)
        return Reply(text, calls, wire.refused(refusal) if refusal else problem, native)

    def _reasoning_fields(self) -> dict[str, Json]:
        """The model's reasoning, under the keys that its server expects back."""
        fields: dict[str, Json] = {}
        if self._texts["reasoning"] and not self._details:
            fields["reasoning"] = self._texts["reasoning"]
        if self._texts["reasoning_content"]:
            fields["reasoning_content"] = self._texts["reasoning_content"]
        if self._details:
            fields["reasoning_details"] = self._details
        if self._thinking:
            text = self._texts["content"]
            fields["content"] = [*self._thinking, {"type": "text", "text": text}] if text else self._thinking
        return fields


def _extend(blocks: list[Json], piece: dict[str, Json], text_keys: tuple[str, ...]) -> None:
    """Appends a piece of reasoning to the last block if it continues that block. A signature ends a block."""
    last = blocks[-1] if blocks else {}
    continues = all(last.get(key) == piece.get(key) for key in ("type", "index")) and not last.get("signature")
    if not continues or not any(key in last for key in text_keys):
        blocks.append(piece)
        return
    for key, value in piece.items():
        if value is not None:
            last[key] = last[key] + value if key in text_keys and last.get(key) else value
