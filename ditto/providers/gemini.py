"""Google's generateContent format."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from urllib.parse import quote

from ditto.data import Json, to_json
from ditto.effects.models import ToolMessage
from ditto.providers import dialects, faults, history, schemas, wire
from ditto.providers.wire import Exchange, ProviderError, Reply, Request

_FILTERS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "MODEL_ARMOR")
_PROBLEMS = {
    "STOP": None,
    "MAX_TOKENS": wire.CUT_OFF,
    "CONTINUATION": wire.CUT_OFF,
    **{reason: f"{wire.FILTERED} ({reason})" for reason in _FILTERS},
}
_TRANSIENT_ENDINGS = ("MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE")
_TOP_LEVEL_PARAMS = ("safetySettings", "labels", "cachedContent", "cacheControl", "serviceTier", "store")
_UNSIGNED = "skip_thought_signature_validator"  # the signature that Google accepts on another model's tool call


@dataclass(eq=False, repr=False)
class Gemini(Exchange):
    _parts: list[Json] = field(default_factory=list)
    _finish_reason: str | None = None
    _block_reason: str | None = None

    def request(self) -> Request:
        call = self.call
        config = {_camel_case(name): value for name, value in call.params.items()}
        body: dict[str, Json] = {"store": False} if self.dialect.takes_store else {}
        body |= {name: config.pop(name) for name in _TOP_LEVEL_PARAMS if name in config}
        body["contents"] = list(self._contents())
        if system := history.system_prompt(call):
            body["systemInstruction"] = {"parts": [{"text": system}]}
        if "maxTokens" in config:
            config["maxOutputTokens"] = config.pop("maxTokens")
        if effort := config.pop("reasoning", None):
            budget = 0 if effort == "none" else dialects.thinking_budget(self.model, effort)
            thinking = {"thinkingLevel": effort.upper()} if budget is None else {"thinkingBudget": budget}
            config = wire.merged(config, {"thinkingConfig": thinking})
        if call.tools:
            functions = [
                {"name": tool["name"], "description": tool["description"], "parametersJsonSchema": tool["parameters"]}
                for tool in self.tools
            ]
            body["tools"] = [{"functionDeclarations": functions}]
            if not call.may_call_tools:
                body["toolConfig"] = {"functionCallingConfig": {"mode": "NONE"}}
        elif call.schema is not None:  # older models refuse JSON output beside tools
            config["responseMimeType"] = "application/json"
            if schema := schemas.fitted(call.schema, schemas.GEMINI):
                config["responseJsonSchema"] = schema
        if config:
            body["generationConfig"] = config
        method = "streamGenerateContent?alt=sse" if self.streaming else "generateContent"
        return Request(f"/models/{quote(self.model.removeprefix('models/'), safe='')}:{method}", {}, body)

    def _contents(self) -> Iterator[Json]:
        call_ids: set[str | None] = set()  # a result may have an id only if its call had one
        for role, turns in groupby(history.turns(self.call, "gemini"), lambda turn: turn["role"]):
            parts = [part for turn in turns for part in _parts_of(turn, call_ids)]
            if role != "tool":
                call_ids = {part["functionCall"].get("id") for part in parts if "functionCall" in part}
            yield {"role": "model" if role == "assistant" else "user", "parts": parts}

    def _read_body(self, body: Json) -> None:
        for chunk in body if isinstance(body, list) else [body]:  # a list, if a gateway has dropped `alt=sse`
            self._read_event(chunk)
        if not (self._finish_reason or self._block_reason or self.usage):
            raise ValueError("it has no `candidates`")

    def _read_event(self, event: Json) -> None:
        if usage := event.get("usageMetadata"):
            input_tokens = usage.get("promptTokenCount", 0) + usage.get("toolUsePromptTokenCount", 0)
            output_tokens = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
            self.set_usage(input_tokens, output_tokens, usage.get("cachedContentTokenCount"))
            tier = usage.get("serviceTier") or usage.get("trafficType") or ""
            self.set_term("service_tier", tier.lower().removeprefix("on_demand_"))
        if event.get("error"):
            raise faults.of_stream(event["error"])
        self._block_reason = (event.get("promptFeedback") or {}).get("blockReason") or self._block_reason
        for candidate in event.get("candidates") or ():
            if not candidate.get("index"):
                self._parts += (candidate.get("content") or {}).get("parts") or ()
                self._finish_reason = candidate.get("finishReason") or self._finish_reason

    def text_so_far(self) -> str:
        return "".join(part.get("text", "") for part in self._parts if not part.get("thought"))

    def _reply(self) -> Reply:
        if self._block_reason:
            return Reply(
                "", [], f"the prompt was stopped by the provider's content filter ({self._block_reason})", None
            )
        if not self._finish_reason:
            raise wire.ended_early()
        if self._finish_reason in _TRANSIENT_ENDINGS:
            raise ProviderError(wire.ended_with(self._finish_reason), transient=True)
        parts = list(_joined(self._parts))
        calls = [
            self.tool_call(position, each.get("id"), each["name"], to_json(each.get("args") or {}))
            for position, part in enumerate(parts)
            if (each := part.get("functionCall"))
        ]
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        return Reply(text, calls, _PROBLEMS.get(self._finish_reason, wire.ended_with(self._finish_reason)), parts)


def _joined(parts: list[Json]) -> Iterator[Json]:
    """Only plain text is joined: a signature must stay on the part that it came with."""
    for is_plain, run in groupby(parts, lambda part: part.keys() == {"text"}):
        if not is_plain:
            yield from run
        elif text := "".join(part["text"] for part in run):
            yield {"text": text}


def _parts_of(turn: history.Turn, call_ids: set[str | None]) -> Iterator[Json]:
    if turn["role"] == "tool":
        yield _function_response(turn, with_id=turn["id"] in call_ids)
    elif turn["role"] == "user":
        for file in turn.get("attachments") or ():
            yield {"inlineData": {"mimeType": file["media_type"], "data": file["data"]}}
        if turn["content"]:
            yield {"text": turn["content"]}
    elif turn["native"]:
        yield from turn["native"]
    else:
        if turn["content"]:
            yield {"text": turn["content"]}
        for position, each in enumerate(turn["tool_calls"]):
            part = {"functionCall": {"id": each["id"], "name": each["name"], "args": json.loads(each["arguments"])}}
            yield {**part, "thoughtSignature": _UNSIGNED} if position == 0 else part  # only the first call is signed


def _function_response(result: ToolMessage, *, with_id: bool) -> Json:
    outcome = "error" if result.get("is_error") else "output"
    response = {"name": result["name"], "response": {outcome: result["content"]}}
    if with_id:
        response["id"] = result["id"]
    return {"functionResponse": response}


def _camel_case(name: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), name)
