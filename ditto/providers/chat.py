"""OpenAI's Chat Completions format, which most servers speak."""

import json
from dataclasses import dataclass, field

from ditto.core.data import Json
from ditto.providers import faults
from ditto.providers.wire import CUT_OFF, CallFailed, Exchange, Request, ended_early

_PROBLEMS = {
    "stop": None,
    "length": CUT_OFF,
    "model_length": CUT_OFF,
    "content_filter": "the reply was stopped by the provider's content filter",
}


@dataclass
class Chat(Exchange):
    _text: list[str] = field(default_factory=list)
    _refusal: list[str] = field(default_factory=list)
    _finish: str | None = None

    def request(self, key: str | None) -> Request:
        renamed = {"reasoning": "reasoning_effort"}
        if self.provider.name == "openai":
            renamed["max_tokens"] = "max_completion_tokens"
        body = {renamed.get(name, name): value for name, value in self.call.params.items()}
        body |= {"model": self.model, "messages": self.call.messages, "stream": True}
        if self.provider.name != "mistral":  # which sends usage unasked, and refuses unknown keys
            body["stream_options"] = {"include_usage": True}
        if self.call.schema is not None:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "output", "schema": self.call.schema},
            }
        headers = {"authorization": f"Bearer {key}"} if key else {}
        return Request(f"{self.provider.base_url.rstrip('/')}/chat/completions", headers, body)

    def take(self, data: str) -> None:
        if data == "[DONE]":
            return
        chunk = json.loads(data)
        if usage := chunk.get("usage"):
            self.usage = {
                "input_tokens": int(usage.get("prompt_tokens") or 0),
                "output_tokens": int(usage.get("completion_tokens") or 0),
            }
        if chunk.get("error"):
            raise faults.of_stream(chunk["error"])
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or {}
            self._text.append(delta.get("content") or "")
            self._refusal.append(delta.get("refusal") or "")
            self._finish = choice.get("finish_reason") or self._finish

    def reply(self) -> dict[str, Json]:
        if not self._finish:
            raise ended_early()
        if self._finish in ("error", "aborted", "insufficient_system_resource"):
            raise CallFailed(f"the reply ended with '{self._finish}'", transient=True)
        problem = _PROBLEMS.get(self._finish, f"the reply ended with '{self._finish}'")
        if refusal := "".join(self._refusal):
            problem = f"the model refused: {refusal}"
        return {"text": "".join(self._text), "problem": problem}
