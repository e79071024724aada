"""OpenAI's Chat Completions format, which most servers speak, each with a few differences."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ditto.data import Json, as_text
from ditto.providers import faults, history, schemas, wire
from ditto.providers.wire import CallFailed, Exchange, Reply, Request

_PROBLEMS = {
    "stop": None,
    "tool_calls": None,
    "length": wire.CUT_OFF,
    "model_length": wire.CUT_OFF,
    "content_filter": wire.FILTERED,
}
_MISHAPS = ("error", "aborted", "insufficient_system_resource")


@dataclass
class Chat(Exchange):
    _texts: defaultdict[str, str] = field(default_factory=lambda: defaultdict(str))
    _thinking: list[Json] = field(default_factory=list)  # Mistral's chunks
    _details: list[Json] = field(default_factory=list)  # OpenRouter's
    _calls: list[dict[str, Json]] = field(default_factory=list)
    _finish: str | None = None
    _done: bool = False

    def request(self, key: str | None) -> Request:
        call, name = self.call, self.provider.name
        body: dict[str, Json] = {"model": self.model, "messages": list(self._messages()), "stream": True}
        if name != "mistral":  # which sends usage unasked, and refuses unknown keys
            body["stream_options"] = {"include_usage": True}
        if call.tools:
            body["tools"] = [{"type": "function", "function": dict(tool)} for tool in call.tools]
            if not call.may_call_tools:
                body["tool_choice"] = "none"
        if response_format := self._response_format():
            body["response_format"] = response_format
        return Request("/chat/completions", wire.bearer(key), wire.merged(self._params(), body))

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
        return described and {"type": "json_schema", "json_schema": described}

    def _messages(self) -> Iterator[Json]:
        if system := history.system_prompt(self.call):
            yield {"role": "system", "content": system}
        previous = None
        for turn in history.turns(self.call, "chat"):
            if turn["role"] == "assistant":
                yield self._assistant(turn)
            elif turn["role"] == "tool":
                yield {"role": "tool", "tool_call_id": turn["id"], "content": history.result_text(turn)}
            else:
                if previous == "tool" and self.provider.name == "mistral":  # which refuses a user's turn here
                    yield {"role": "assistant", "content": "I have the results."}
                files = [self._attachment(each) for each in turn.get("attachments") or ()]
                content = [*files, {"type": "text", "text": turn["content"]}] if files else turn["content"]
                yield {"role": "user", "content": content}
            previous = turn["role"]

    def _assistant(self, turn: Mapping[str, Json]) -> Json:
        native = turn["native"] or {}
        message = {"role": "assistant", "content": turn["content"]}
        if self.provider.name == "deepseek" and self.call.tools:  # required, even of a turn that it did not write
            message["reasoning_content"] = ""
        if turn["tool_calls"]:
            message["tool_calls"] = [
                {"id": each["id"], "type": "function", "function": {key: each[key] for key in ("name", "arguments")}}
                | native.get("calls", {}).get(each["id"], {})
                for each in turn["tool_calls"]
            ]
        return message | native.get("message", {})

    def _attachment(self, file: Mapping[str, str]) -> Json:
        url = history.data_url(file)
        if history.is_image(file):
            return {"type": "image_url", "image_url": {"url": url}}
        if self.provider.name == "mistral":
            return {"type": "document_url", "document_url": url, "document_name": file["name"]}
        return {"type": "file", "file": {"filename": file["name"], "file_data": url}}

    def take(self, data: str) -> None:
        if data == "[DONE]":
            self._done = True
            return
        chunk = json.loads(data)
        if usage := chunk.get("usage"):
            details = usage.get("prompt_tokens_details") or {}
            cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
            written = usage.get("completion_tokens")
            self.count(usage.get("prompt_tokens"), written, cached, details.get("cache_write_tokens"))
        if chunk.get("error"):
            raise faults.of_stream(chunk["error"])
        for choice in chunk.get("choices") or ():
            if not choice.get("index"):
                self._take_delta(choice.get("delta") or {})
                self._finish = choice.get("finish_reason") or self._finish

    def _take_delta(self, delta: dict[str, Json]) -> None:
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
            self._take_call(fragment)

    def _take_call(self, fragment: Mapping[str, Json]) -> None:
        index, call_id, function = fragment.get("index"), fragment.get("id"), fragment.get("function") or {}
        call = next((each for each in reversed(self._calls) if each["index"] == index), None)
        if call is None or (call_id and call_id != call["id"] and function.get("name")):  # some number every call 0
            self._calls.append(call := {"index": index, "id": call_id, "name": "", "arguments": "", "extra": {}})
        call["name"] = function.get("name") or call["name"]
        call["arguments"] += as_text(function.get("arguments") or "")
        if fragment.get("extra_content"):  # Gemini's signature
            call["extra"] = {"extra_content": fragment["extra_content"]}

    def reply(self) -> Reply:
        if not self._finish or not (self._done or self.usage):
            raise wire.ended_early()
        if self._finish in _MISHAPS:
            raise CallFailed(wire.ended_with(self._finish), transient=True)
        text, refusal = self._texts["content"], self._texts["refusal"]
        problem = wire.refused(refusal) if refusal else _PROBLEMS.get(self._finish, wire.ended_with(self._finish))
        calls = [self.tool_call(n, each["id"], each["name"], each["arguments"]) for n, each in enumerate(self._calls)]
        reasoning = {
            "reasoning": None if self._details else self._texts["reasoning"],
            "reasoning_content": self._texts["reasoning_content"],
            "reasoning_details": self._details,
            "content": self._thinking and self._thinking + ([{"type": "text", "text": text}] if text else []),
        }
        native = {
            "message": {name: value for name, value in reasoning.items() if value},
            "calls": {
                call["id"]: each["extra"] for call, each in zip(calls, self._calls, strict=True) if each["extra"]
            },
        }
        return Reply(text, calls, problem, native)


def _extend(blocks: list[Json], piece: dict[str, Json], growing: tuple[str, ...]) -> None:
    """Joins a piece of reasoning to the block that it continues. A signature ends a block."""
    last = blocks[-1] if blocks else {}
    continues = all(last.get(key) == piece.get(key) for key in ("type", "index")) and not last.get("signature")
    if not continues or not any(key in last for key in growing):
        blocks.append(piece)
        return
    for key, value in piece.items():
        if value is not None:
            last[key] = last[key] + value if key in growing and last.get(key) else value
