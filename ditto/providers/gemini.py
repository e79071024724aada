"""Google's generateContent format."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from urllib.parse import quote

from ditto.data import Json, to_json
from ditto.providers import faults, history, schemas, wire
from ditto.providers.wire import CallFailed, Exchange, Reply, Request

_FILTERS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "MODEL_ARMOR")
_PROBLEMS = {
    "STOP": None,
    "MAX_TOKENS": wire.CUT_OFF,
    "CONTINUATION": wire.CUT_OFF,
    **{reason: f"{wire.FILTERED} ({reason})" for reason in _FILTERS},
}
_MISHAPS = ("MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE")
_OUTER_PARAMS = ("safetySettings", "labels", "cachedContent", "cacheControl", "serviceTier", "store")
_UNSIGNED = "skip_thought_signature_validator"  # what Google takes as the signature of a call that it did not make


@dataclass
class Gemini(Exchange):
    _parts: list[Json] = field(default_factory=list)
    _finish: str | None = None
    _blocked: str | None = None

    def request(self, key: str | None) -> Request:
        call = self.call
        config = {_camel_case(name): value for name, value in call.params.items()}
        body = {"store": False} | {name: config.pop(name) for name in _OUTER_PARAMS if name in config}
        body["contents"] = list(self._contents())
        if system := history.system_prompt(call):
            body["systemInstruction"] = {"parts": [{"text": system}]}
        if "maxTokens" in config:
            config["maxOutputTokens"] = config.pop("maxTokens")
        if effort := config.pop("reasoning", None):
            thinking = {"thinkingBudget": 0} if effort == "none" else {"thinkingLevel": effort.upper()}
            config = wire.merged(config, {"thinkingConfig": thinking})
        if call.tools:
            functions = [
                {"name": tool["name"], "description": tool["description"], "parametersJsonSchema": tool["parameters"]}
                for tool in call.tools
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
        path = f"/models/{quote(self.model.removeprefix('models/'), safe='')}:streamGenerateContent?alt=sse"
        return Request(path, {"x-goog-api-key": key} if key else {}, body)

    def _contents(self) -> Iterator[Json]:
        ids: set[str | None] = set()  # a result has an id only if its call had one
        for role, turns in groupby(history.turns(self.call, "gemini"), lambda turn: turn["role"]):
            if role == "tool":
                yield {"role": "user", "parts": [_result(turn, turn["id"] in ids) for turn in turns]}
            else:
                parts = [part for turn in turns for part in turn.get("native") or _parts_of(turn)]
                ids = {part["functionCall"].get("id") for part in parts if "functionCall" in part}
                yield {"role": "model" if role == "assistant" else "user", "parts": parts}

    def take(self, data: str) -> None:
        chunk = json.loads(data)
        if usage := chunk.get("usageMetadata"):
            read = usage.get("promptTokenCount", 0) + usage.get("toolUsePromptTokenCount", 0)
            written = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
            self.count(read, written, usage.get("cachedContentTokenCount"))
        if chunk.get("error"):
            raise faults.of_stream(chunk["error"])
        self._blocked = (chunk.get("promptFeedback") or {}).get("blockReason") or self._blocked
        for candidate in chunk.get("candidates") or ():
            if not candidate.get("index"):
                for part in (candidate.get("content") or {}).get("parts") or ():
                    self._take_part(part)
                self._finish = candidate.get("finishReason") or self._finish

    def _take_part(self, part: dict[str, Json]) -> None:
        """Only plain text is joined: a signature must stay on the part that it came with."""
        if self._parts and part.keys() == self._parts[-1].keys() == {"text"}:
            self._parts[-1]["text"] += part["text"]
        elif part != {"text": ""}:
            self._parts.append(part)

    def reply(self) -> Reply:
        if self._blocked:
            return Reply("", [], f"the prompt was stopped by the provider's content filter ({self._blocked})", None)
        if not self._finish:
            raise wire.ended_early()
        if self._finish in _MISHAPS:
            raise CallFailed(wire.ended_with(self._finish), transient=True)
        calls = [
            self.tool_call(position, each.get("id"), each["name"], to_json(each.get("args") or {}))
            for position, part in enumerate(self._parts)
            if (each := part.get("functionCall"))
        ]
        text = "".join(part.get("text", "") for part in self._parts if not part.get("thought"))
        return Reply(text, calls, _PROBLEMS.get(self._finish, wire.ended_with(self._finish)), self._parts)


def _parts_of(turn: Mapping[str, Json]) -> Iterator[Json]:
    for file in turn.get("attachments") or ():
        yield {"inlineData": {"mimeType": file["media_type"], "data": file["data"]}}
    if turn["content"]:
        yield {"text": turn["content"]}
    for position, each in enumerate(turn.get("tool_calls") or ()):
        part = {"functionCall": {"id": each["id"], "name": each["name"], "args": json.loads(each["arguments"])}}
        yield part if position else {**part, "thoughtSignature": _UNSIGNED}


def _result(turn: Mapping[str, Json], with_id: bool) -> Json:
    result = {"name": turn["name"], "response": {"error" if turn.get("is_error") else "output": turn["content"]}}
    return {"functionResponse": result | ({"id": turn["id"]} if with_id else {})}


def _camel_case(name: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), name)
