"""Anthropic's Messages format."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from urllib.parse import quote

from ditto.data import Json, to_json
from ditto.providers import dialects, faults, history, prompt_cache, schemas, wire
from ditto.providers.wire import Exchange, ProviderError, Reply, Request

_VERSION = "2026-10-21"
_VERSION_WITH_SAMPLING = "2023-06-01"
_VERTEX_VERSION_WITH_SAMPLING = "vertex-2023-10-16"
_SAMPLING = {"temperature", "top_p", "top_k"}
_MAX_TOKENS = 32_000  # the API has no default, and thinking counts towards the limit
_LEAST_BUDGET = 1024
_PROBLEMS = {
    "end_turn": None,
    "stop_sequence": None,
    "tool_use": None,
    "max_tokens": wire.CUT_OFF,
    "model_context_window_exceeded": "the reply was cut off at the end of the model's context window; send less",
}
_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


@dataclass(eq=False, repr=False)
class Anthropic(Exchange):
    _blocks: dict[int, Json] = field(default_factory=dict)  # by index
    _pieces: defaultdict[tuple[int, str], list[str]] = field(default_factory=lambda: defaultdict(list))  # and by field
    _token_counts: dict[str, Json] = field(default_factory=dict)
    _ending: dict[str, Json] = field(default_factory=dict)

    def request(self) -> Request:
        call = self.call
        params = {"max_tokens": _MAX_TOKENS, **call.params}
        body: dict[str, Json] = {"model": self.model, "messages": list(self._messages())}
        if system := history.system_prompt(call):
            body["system"] = system
        if effort := params.pop("reasoning", None):
            reasoning = self._reasoning(effort, params["max_tokens"])
            params.setdefault("thinking", reasoning.pop("thinking"))
            body |= reasoning
        if call.tools:
            body["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in self.tools
            ]
            if not call.may_call_tools:
                body["tool_choice"] = {"type": "none"}
        if schema := schemas.fitted(call.schema, schemas.ANTHROPIC):
            body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
        has_sampling = bool(_SAMPLING & params.keys())
        body = self.body_with(params, body)
        if not self.dialect.model_in_path:
            version = _VERSION_WITH_SAMPLING if has_sampling else _VERSION
            return Request("/messages", {"anthropic-version": version}, body)
        body["anthropic_version"] = _VERTEX_VERSION_WITH_SAMPLING if has_sampling else _VERSION
        method = "streamRawPredict" if self.streaming else "rawPredict"
        return Request(f"/models/{quote(body.pop('model'), safe='@')}:{method}", {}, body)

    def _reasoning(self, effort: str, max_tokens: int) -> dict[str, Json]:
        if effort == "none":
            return {"thinking": {"type": "disabled"}}
        if budget := dialects.thinking_budget(self.model, effort):
            return {"thinking": {"type": "enabled", "budget_tokens": max(_LEAST_BUDGET, min(budget, max_tokens // 2))}}
        return {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low" if effort == "minimal" else effort}}

    def _messages(self) -> Iterator[Json]:
        """Groups turns by role: the API wants all the results of one turn's tool calls at the start of one message."""
        turns = history.turns(self.call, "anthropic")
        for role, group in groupby(turns, lambda turn: "assistant" if turn["role"] == "assistant" else "user"):
            yield {"role": role, "content": [block for turn in group for block in _blocks_of(turn)]}

    def _read_event(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._read_usage(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                if name := _DELTA_FIELDS.get(event["delta"]["type"]):
                    self._pieces[event["index"], name].append(event["delta"][name])
            case "message_delta":
                self._ending |= event["delta"]
                self._read_usage(event.get("usage"))
            case "message_stop":
                self.has_ended = True
            case kind if kind == "error" or event.get("error"):
                raise faults.of_stream(event.get("error") or event)

    def _read_body(self, body: Json) -> None:
        self._read_usage(body.get("usage"))
        if body.get("error"):
            raise faults.of_stream(body["error"])
        self._blocks, self._ending = dict(enumerate(body["content"])), body

    def _read_usage(self, usage: Json) -> None:
        """Each figure is a running total, and an event may leave some out."""
        if not usage:
            return
        self._token_counts |= {name: tokens for name, tokens in usage.items() if tokens is not None}
        names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        uncached, output, cache_read, cache_write = (self._token_counts.get(name, 0) for name in names)
        self.set_usage(uncached + cache_read + cache_write, output, cache_read, cache_write)
        self.set_stated_cost(self._token_counts)
        self.set_term("speed", usage.get("speed"))

    def text_so_far(self) -> str:
        return "".join("".join(pieces) for (_, name), pieces in self._pieces.items() if name == "text")

    def _reply(self) -> Reply:
        if not self.has_ended or not (reason := self._ending.get("stop_reason")):
            raise wire.ended_early()
        if reason == "schema_enforcement_failed":
            raise ProviderError(wire.ended_with(reason), transient=True)
        problem = _PROBLEMS.get(reason, wire.ended_with(reason))
        if reason == "refusal":
            problem = wire.refused((self._ending.get("stop_details") or {}).get("explanation"))
        for (index, name), pieces in self._pieces.items():
            self._blocks[index][name] = self._blocks[index].get(name, "") + "".join(pieces)
        calls = []
        for index, block in self._blocks.items():
            streamed = block.pop("partial_json", "")
            if block["type"] == "tool_use":
                arguments = streamed or to_json(block.get("input") or {})
                block["input"] = json.loads(valid := history.valid_arguments(arguments))
                if valid == arguments:  # spelled as a whole reply would give it
                    arguments = to_json(block["input"])
                calls.append(self.tool_call(index, block["id"], block["name"], arguments))
        text = "".join(block["text"] for block in self._blocks.values() if block["type"] == "text")
        # The API sends blank text blocks, but refuses to take them back.
        native = [block for block in self._blocks.values() if block["type"] != "text" or block["text"].strip()]
        return Reply(text, calls, problem, native)


def _blocks_of(turn: history.Turn) -> Iterator[Json]:
    if turn["role"] == "tool":
        failed = {"is_error": True} if turn.get("is_error") else {}
        yield {"type": "tool_result", "tool_use_id": turn["id"], "content": turn["content"], **failed}
    elif turn["role"] == "user":
        for file in turn.get("attachments") or ():
            source = {"type": "base64", "media_type": file["media_type"], "data": file["data"]}
            yield {"type": "image" if history.is_image(file) else "document", "source": source}
        for section in prompt_cache.sections(turn["content"]):
            yield from _text_blocks(section)
    elif turn["native"]:
        yield from turn["native"]
    else:
        yield from _text_blocks(turn["content"])
        for each in turn["tool_calls"]:
            yield {"type": "tool_use", "id": each["id"], "name": each["name"], "input": json.loads(each["arguments"])}


def _text_blocks(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text.strip() else []
