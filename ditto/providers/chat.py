"""OpenAI's Chat Completions format, which most servers speak, each with a few differences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import TypedDict

from ditto.data import Json, as_text
from ditto.effects.models import Attachment
from ditto.providers import faults, history, schemas, wire
from ditto.providers.wire import Exchange, ProviderError, Reply, Request

_PROBLEMS = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end", "end_turn", "stop_sequence", "complete")),
    **dict.fromkeys(("tool_calls", "tool_call", "tool_use", "function_call")),
    **dict.fromkeys(("length", "model_length", "max_tokens"), wire.CUT_OFF),
    "content_filter": wire.FILTERED,
}
_REASONING_TEXTS = ("text", "summary", "thinking")  # the keys whose values arrive in pieces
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
    arguments: list[str] = field(default_factory=list)
    extra_content: Json = None  # Gemini's signature


@dataclass(eq=False, repr=False)
class Chat(Exchange):
    _texts: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _thinking: list[Json] = field(default_factory=list)  # pieces of Mistral's reasoning
    _details: list[Json] = field(default_factory=list)  # pieces of OpenRouter's
    _extra_content: Json = None  # Gemini's signature
    _calls: list[_PartialCall] = field(default_factory=list)
    _finish_reason: str | None = None

    def request(self) -> Request:
        body: dict[str, Json] = {"model": self.model, "messages": list(self._messages())}
        if "stream_options" not in self.omitted:
            body["stream_options"] = {"include_usage": True}
        if self.call.tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in self.tools]
            if not self.call.may_call_tools:
                body["tool_choice"] = "none"
        if response_format := self._response_format():
            body["response_format"] = response_format
        return Request("/chat/completions", {}, self.body_with(self._params(), body))

    def _params(self) -> dict[str, Json]:
        dialect = self.dialect
        given = {dialect.renamed_params.get(name, name): value for name, value in self.call.params.items()}
        params = {**dialect.default_params, **given}
        if not (setting := params.pop("reasoning", None)):
            return params
        if setting == "none" and dialect.without_reasoning:
            return {**params, **dialect.without_reasoning}
        for key in reversed(dialect.effort_path):
            setting = {key: setting}
        return {**params, **setting}

    def _response_format(self) -> Json:
        schema, form = self.call.schema, self.dialect.output_format
        if schema is None or self.schema_hinders_tools:
            return None
        if form == "json_object":
            return {"type": "json_object"} if schemas.is_object(schema) else None
        described = schemas.openai_format(schema) if form == "strict_schema" else {"name": "output", "schema": schema}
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
                if previous_role == "tool" and not self.dialect.user_may_follow_tool:
                    yield {"role": "assistant", "content": "I have the results."}
                files = [self._attachment(each) for each in turn.get("attachments") or ()]
                content = [*files, {"type": "text", "text": turn["content"]}] if files else turn["content"]
                yield {"role": "user", "content": content}
            previous_role = turn["role"]

    def _assistant(self, turn: history.AssistantTurn) -> Json:
        native: _Native = turn["native"] or {}
        message: dict[str, Json] = {"role": "assistant", "content": turn["content"]}
        if self.dialect.needs_reasoning_content and self.call.tools:  # even on another model's turn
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
        if self.dialect.document_part == "document_url":
            return {"type": "document_url", "document_url": url, "document_name": file["name"]}
        return {"type": "file", "file": {"filename": file["name"], "file_data": url}}

    def _read_body(self, body: Json) -> None:
        self._read_event(body)
        if "choices" not in body:
            raise ValueError("it has no `choices`")

    def _read_event(self, event: Json) -> None:
        self.set_term("service_tier", event.get("service_tier"))
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            self._read_usage(usage)
        if event.get("error"):
            raise faults.of_stream(event["error"])
        for choice in event.get("choices") or ():
            if choice.get("error"):
                raise faults.of_stream(choice["error"])
            if not choice.get("index"):
                self._read_delta((choice["delta"] or {}) if "delta" in choice else _as_delta(choice.get("message")))
                self._finish_reason = choice.get("finish_reason") or self._finish_reason

    def _read_usage(self, usage: dict[str, Json]) -> None:
        details = usage.get("prompt_tokens_details") or {}
        elsewhere = (usage.get(name) for name in ("prompt_cache_hit_tokens", "num_cached_tokens", "cached_tokens"))
        cache_read = details.get("cached_tokens") or next(filter(None, elsewhere), 0)
        read, written, total = (usage.get(f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
        self.set_usage(read, written, cache_read, details.get("cache_write_tokens"), total)
        self.set_stated_cost(usage)

    def _read_delta(self, delta: dict[str, Json]) -> None:
        if isinstance(chunks := delta.get("content"), list):
            delta = delta | {"content": "".join(each["text"] for each in chunks if each["type"] == "text")}
            self._thinking += [each for each in chunks if each["type"] == "thinking"]
        for name in ("content", "refusal", "reasoning", "reasoning_content"):
            if piece := delta.get(name):
                self._texts[name].append(piece)
        self._details += delta.get("reasoning_details") or ()
        self._extra_content = delta.get("extra_content") or self._extra_content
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
        call.arguments.append(as_text(function.get("arguments") or ""))
        call.extra_content = fragment.get("extra_content") or call.extra_content

    def text_so_far(self) -> str:
        return self._text("content")

    def _reply(self) -> Reply:
        problem = self._problem()
        text, refusal = self._text("content"), self._text("refusal")
        calls = [
            self.tool_call(position, each.id, each.name, "".join(each.arguments))
            for position, each in enumerate(self._calls)
        ]
        signatures = {
            call["id"]: {"extra_content": partial.extra_content}
            for call, partial in zip(calls, self._calls, strict=True)
            if partial.extra_content
        }
        reasoning = self._reasoning_fields()
        native = _Native(message=reasoning, calls=signatures) if reasoning or calls else None  # most have none to keep
        return Reply(text, calls, wire.refused(refusal) if refusal else problem, native)

    def _problem(self) -> str | None:
        if not self._finish_reason:
            if not (self.has_ended and (self._texts or self._calls)):
                raise wire.ended_early()
            return wire.CUT_OFF if self.used_all_tokens else None  # some servers never give a reason
        if not (self.has_ended or self.usage or "stream_options" in self.omitted):
            raise wire.ended_early()
        if self._finish_reason in _TRANSIENT_ENDINGS:
            raise ProviderError(wire.ended_with(self._finish_reason), transient=True)
        return _PROBLEMS.get(self._finish_reason.lower(), wire.ended_with(self._finish_reason))

    def _text(self, name: str) -> str:
        return "".join(self._texts.get(name, ()))

    def _reasoning_fields(self) -> dict[str, Json]:
        """The model's reasoning, under the keys that its server expects back."""
        fields: dict[str, Json] = {
            "reasoning": None if self._details else self._text("reasoning"),
            "reasoning_content": self._text("reasoning_content"),
            "reasoning_details": _blocks_from(self._details),
            "extra_content": self._extra_content,
        }
        if thinking := _blocks_from(self._thinking):
            text = self._text("content")
            fields["content"] = [*thinking, {"type": "text", "text": text}] if text else thinking
        return {name: value for name, value in fields.items() if value}


def _as_delta(message: Json) -> dict[str, Json]:
    """A whole message as one delta."""
    calls = (message or {}).get("tool_calls") or ()
    return {**(message or {}), "tool_calls": [call | {"index": index} for index, call in enumerate(calls)]}


def _blocks_from(pieces: list[Json]) -> list[Json]:
    """Joins each run of pieces of reasoning that have the same type and index. A signature ends a block."""
    runs: list[list[Json]] = []
    for piece in pieces:
        first, last = (runs[-1][0], runs[-1][-1]) if runs else ({}, {})
        is_open = any(key in first for key in _REASONING_TEXTS) and not last.get("signature")
        if is_open and all(first.get(key) == piece.get(key) for key in ("type", "index")):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return [_joined(run) for run in runs]


def _joined(pieces: list[Json]) -> Json:
    block = pieces[0] | {key: value for piece in pieces for key, value in piece.items() if value is not None}
    for key in _REASONING_TEXTS:
        if parts := [piece[key] for piece in pieces if piece.get(key)]:
            block[key] = "".join(parts) if isinstance(parts[0], str) else list(chain.from_iterable(parts))
    return block
