"""OpenAI's Responses format."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ditto.data import Json
from ditto.effects.models import Attachment
from ditto.providers import faults, history, schemas, wire
from ditto.providers.wire import Exchange, Reply, Request

_PROBLEMS = {"completed": None, "max_output_tokens": wire.CUT_OFF, "content_filter": wire.FILTERED}


@dataclass(eq=False, repr=False)
class Responses(Exchange):
    _items: list[Json] = field(default_factory=list)
    _deltas: list[str] = field(default_factory=list)
    _response: Json = None  # from the stream's last event

    def request(self) -> Request:
        call = self.call
        params = {"store": False, **call.params}
        body: dict[str, Json] = {"model": self.model, "input": list(self._input())}
        if system := history.system_prompt(call):
            body["instructions"] = system
        if "max_tokens" in params:
            body["max_output_tokens"] = params.pop("max_tokens")
        if "reasoning" in params:
            body["reasoning"] = {"effort": params.pop("reasoning")}
        if call.tools:
            # Left to its default, `strict` makes every optional argument required.
            body["tools"] = [{"type": "function", **tool, "strict": False} for tool in self.tools]
            if not params["store"] and "include" not in params and "include" not in self.omitted:
                body["include"] = ["reasoning.encrypted_content"]  # or the next turn could not send the reasoning back
            if not call.may_call_tools:
                body["tool_choice"] = "none"
        if not self.schema_hinders_tools and (described := schemas.openai_format(call.schema)):
            body["text"] = {"format": {"type": "json_schema", **described}}
        return Request("/responses", {}, self.body_with(params, body))

    def _input(self) -> Iterator[Json]:
        for turn in history.turns(self.call, "responses"):
            if turn["role"] == "tool":
                yield {"type": "function_call_output", "call_id": turn["id"], "output": history.result_text(turn)}
            elif turn["role"] == "user":
                files = [_attachment(each) for each in turn.get("attachments") or ()]
                content = [*files, {"type": "input_text", "text": turn["content"]}] if files else turn["content"]
                yield {"role": "user", "content": content}
            elif turn["native"]:
                yield from _resendable(turn["native"])
            else:
                if turn["content"]:
                    yield {"type": "message", "role": "assistant", "content": turn["content"]}
                for each in turn["tool_calls"]:
                    yield {
                        "type": "function_call",
                        "call_id": each["id"],
                        "name": each["name"],
                        "arguments": each["arguments"],
                    }

    def _read_event(self, event: Json) -> None:
        match event.get("type"):
            case "response.output_text.delta":
                self._deltas.append(event.get("delta", ""))
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self.has_ended = True
                self._read_response(event["response"])
            case kind if kind == "error" or event.get("error"):
                raise faults.of_stream(event.get("error") or event)

    def _read_body(self, body: Json) -> None:
        self._read_response(body)
        if "output" not in body:
            raise ValueError("it has no `output`")

    def _read_response(self, body: Json) -> None:
        self._response = body
        self.set_term("service_tier", body.get("service_tier"))
        if usage := body.get("usage"):
            details = usage.get("input_tokens_details") or {}
            cache_read, cache_write = details.get("cached_tokens"), details.get("cache_write_tokens")
            read, written, total = (usage.get(f"{kind}_tokens") for kind in ("input", "output", "total"))
            self.set_usage(read, written, cache_read, cache_write, total)
            self.set_stated_cost(usage)
        if body.get("error") or body.get("status") == "failed":
            raise faults.of_stream(body.get("error") or "the response failed")

    def text_so_far(self) -> str:
        return "".join(self._deltas)

    def _reply(self) -> Reply:
        if self._response is None:
            raise wire.ended_early()
        items = self._items or self._response["output"]
        messages = [item for item in items if item["type"] == "message"]
        answers = [message for message in messages if message.get("phase") != "commentary"] or messages
        parts = [part for message in answers for part in message["content"]]
        calls = [
            self.tool_call(position, item["call_id"], item["name"], item["arguments"])
            for position, item in enumerate(filter(_is_call, items))
        ]
        refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
        text = "".join(part["text"] for part in parts if part["type"] == "output_text")
        return Reply(text, calls, wire.refused(refusal) if refusal else self._problem(), items)

    def _problem(self) -> str | None:
        reason = (self._response.get("incomplete_details") or {}).get("reason") or self._response["status"]
        if reason == "completed" and self.used_all_tokens:
            return wire.CUT_OFF  # llama.cpp and Ollama call such a reply complete
        return _PROBLEMS.get(reason, wire.ended_with(reason))


def _is_call(item: Json) -> bool:
    return bool(item["type"] == "function_call")


def _resendable(items: list[Json]) -> Iterator[Json]:
    """Reasoning that is only an id cannot go back, as nothing was stored, and nor can the ids that depend on it."""
    kept = [
        item for item in items if item["type"] != "reasoning" or item.get("encrypted_content") or item.get("content")
    ]
    for item in kept:
        sent = {key: value for key, value in item.items() if key != "id" or len(kept) == len(items)}
        yield sent | {"arguments": history.valid_arguments(item["arguments"])} if _is_call(item) else sent


def _attachment(file: Attachment) -> Json:
    if history.is_image(file):
        return {"type": "input_image", "image_url": history.data_url(file), "detail": "auto"}
    return {"type": "input_file", "filename": file["name"], "file_data": history.data_url(file)}
