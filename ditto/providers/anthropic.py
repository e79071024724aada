"""Anthropic's Messages format."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from ditto.data import Json, to_json
from ditto.providers import faults, history, schemas, wire
from ditto.providers.wire import Exchange, ProviderError, Reply, Request

_VERSION = "2026-10-21"
_VERSION_WITH_SAMPLING = "2023-06-01"
_SAMPLING = {"temperature", "top_p", "top_k"}
_MAX_TOKENS = 32_000  # the API has no default, and thinking counts towards the limit
_PROBLEMS = {
    "end_turn": None,
    "stop_sequence": None,
    "tool_use": None,
    "max_tokens": wire.CUT_OFF,
    "model_context_window_exceeded": "the reply was cut off at the end of the model's context window; send less",
}
_DELTA_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


@dataclass(eq=False, repr=False)
class Anthropic(Exchange):
    _blocks: dict[int, Json] = field(default_factory=dict)  # by index, as are `_arguments`
    _arguments: defaultdict[int, str] = field(default_factory=lambda: defaultdict(str))
    _token_counts: dict[str, Json] = field(default_factory=dict)
    _ending: dict[str, Json] = field(default_factory=dict)
    _stopped: bool = False

    def request(self) -> Request:
        call = self.call
        params = {"max_tokens": _MAX_TOKENS, **call.params}
        body: dict[str, Json] = {"model": self.model, "messages": list(self._messages())}
        if system := history.system_prompt(call):
            body["system"] = system
        if effort := params.pop("reasoning", None):
            params.setdefault("thinking", {"type": "disabled" if effort == "none" else "adaptive"})
            if effort != "none":
                body["output_config"] = {"effort": "low" if effort == "minimal" else effort}
        if call.tools:
            body["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in call.tools
            ]
            if not call.may_call_tools:
                body["tool_choice"] = {"type": "none"}
        if schema := schemas.fitted(call.schema, schemas.ANTHROPIC):
            body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
        version = _VERSION_WITH_SAMPLING if _SAMPLING & params.keys() else _VERSION
        return Request("/messages", {"anthropic-version": version}, self.body_with(params, body))

    def _messages(self) -> Iterator[Json]:
        """Groups turns by role: the API wants all the results of one turn's tool calls at the start of one message."""
        turns = history.turns(self.call, "anthropic")
        for role, group in groupby(turns, lambda turn: "assistant" if turn["role"] == "assistant" else "user"):
            yield {"role": role, "content": [block for turn in group for block in _blocks_of(turn)]}

    def read_event(self, data: str) -> None:
        event = {} if data == "[DONE]" else json.loads(data)  # some gateways add [DONE]
        match event.get("type"):
            case "message_start":
                self._read_usage(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                block, delta = self._blocks[event["index"]], event["delta"]
                if name := _DELTA_FIELDS.get(delta["type"]):
                    block[name] = block.get(name, "") + delta[name]
                elif delta["type"] == "input_json_delta":
                    self._arguments[event["index"]] += delta["partial_json"]
            case "message_delta":
                self._ending |= event["delta"]
                self._read_usage(event.get("usage"))
            case "message_stop":
                self._stopped = True
            case kind if kind == "error" or event.get("error"):
                raise faults.of_stream(event.get("error") or event)

    def _read_body(self, body: Json) -> None:
        self._read_usage(body.get("usage"))
        if body.get("error"):
            raise faults.of_stream(body["error"])
        self._blocks, self._ending, self._stopped = dict(enumerate(body["content"])), body, True

    def _read_usage(self, usage: Json) -> None:
        """Each figure is a running total, and an event may leave some out."""
        if not usage:
            return
        self._token_counts |= {name: tokens for name, tokens in usage.items() if tokens is not None}
        names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        uncached, output, cache_read, cache_write = (self._token_counts.get(name, 0) for name in names)
        self.set_usage(uncached + cache_read + cache_write, output, cache_read, cache_write)

    def reply(self) -> Reply:
        if not self._stopped or not (reason := self._ending.get("stop_reason")):
            raise wire.ended_early()
        if reason == "schema_enforcement_failed":
            raise ProviderError(wire.ended_with(reason), transient=True)
        problem = _PROBLEMS.get(reason, wire.ended_with(reason))
        if reason == "refusal":
            problem = wire.refused((self._ending.get("stop_details") or {}).get("explanation"))
        calls = []
        for index, block in self._blocks.items():
            if block["type"] == "tool_use":
                arguments = self._arguments[index] or to_json(block.get("input") or {})
                block["input"] = json.loads(history.valid_arguments(arguments))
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
        yield from _text_blocks(turn["content"])
    elif turn["native"]:
        yield from turn["native"]
    else:
        yield from _text_blocks(turn["content"])
        for each in turn["tool_calls"]:
            yield {"type": "tool_use", "id": each["id"], "name": each["name"], "input": json.loads(each["arguments"])}


def _text_blocks(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text.strip() else []
