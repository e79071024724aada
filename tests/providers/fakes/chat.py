import json
import re

from providers.fakes.base import (
    CACHED,
    READ,
    REASONED,
    WRITTEN,
    Fake,
    Heard,
    check_openai_schema,
    halves,
    need,
    only,
    text_of,
)


class Chat(Fake):
    """As OpenAI and Azure serve it."""

    id_form = "call_{}"
    closing_events = 3
    fields = "stream_options store max_completion_tokens seed reasoning_effort"
    document = "file"

    def hear(self, asked):
        body = asked.json
        need(asked.path.endswith("/chat/completions") and body["model"], "not a chat")
        need(body.get("stream") or "stream_options" not in body, "stream_options needs a stream")
        only(body, f"model messages stream tools tool_choice response_format temperature {self.fields}")
        need(body.get("tools") != [] and ("tools" in body or "tool_choice" not in body), "there are no tools")
        heard = Heard(
            tools=[tool["function"]["name"] for tool in body.get("tools", ()) if tool["type"] == "function"],
            may_call_tools=body.get("tool_choice") != "none",
            schema=self.hear_format(body["response_format"]) if "response_format" in body else None,
            cap=body.get("max_completion_tokens", body.get("max_tokens")),
            effort=body.get("reasoning_effort") or body.get("reasoning", {}).get("effort"),
            temperature=body.get("temperature"),
        )
        awaited = set()
        for message in body["messages"]:
            if message["role"] == "tool":
                only(message, "role tool_call_id content name")
                awaited.remove(message["tool_call_id"])
                heard.results.append(message["content"])
                continue
            need(not awaited, "a call has no result")
            if message["role"] == "system":
                heard.system = message["content"]
                continue
            self.hear_message(message, heard)
            for call in message.get("tool_calls", ()):
                need(call["id"] not in awaited and len(call["id"]) <= 40, "a bad id")
                awaited.add(call["id"])
                heard.calls.append((call["function"]["name"], json.loads(call["function"]["arguments"])))
        need(not awaited, "a call has no result")
        return heard

    def hear_format(self, wanted):
        need(wanted["type"] == "json_schema", "an unknown format")
        check_openai_schema(wanted["json_schema"])
        return wanted["json_schema"]["schema"]

    def hear_message(self, message, heard):
        only(message, "role content tool_calls prefix")
        content = message["content"] or []
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if part["type"] == "text":
                heard.said.append((message["role"], part["text"]))
            elif part["type"] == "image_url":
                heard.files.append(part["image_url"]["url"])
            else:
                need(part["type"] == self.document, "an unknown part")
                heard.files.append(part["file"]["file_data"] if self.document == "file" else part["document_url"])

    def thoughts(self):
        return []

    def call_deltas(self, index, call_id, name, arguments):
        yield {"index": index, "id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
        yield from ({"index": index, "function": {"arguments": half}} for half in halves(arguments))

    def usage(self):
        totals = {"prompt_tokens": READ, "completion_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
        details = {"prompt_tokens_details": {"cached_tokens": CACHED}}
        return totals | details | {"completion_tokens_details": {"reasoning_tokens": REASONED}}

    def chunk(self, delta=None, finish=None, **more):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices, **more}

    def events(self, turn):
        deltas = [{"role": "assistant", "content": ""}, *(self.thoughts() if turn.thinks else ())]
        deltas += [{"content": half} for half in halves(turn.text)]
        for index, (name, arguments) in enumerate(turn.calls):
            pieces = self.call_deltas(index, self.call_id(index, turn), name, text_of(arguments))
            deltas += [{"tool_calls": [piece]} for piece in pieces]
        finishes = {"done": "tool_calls" if turn.calls else "stop", "filter": "content_filter"}
        ending = self.chunk({}, finishes.get(turn.ending, turn.ending))
        return [*map(self.chunk, deltas), ending, self.chunk(usage=self.usage()), "[DONE]"]

    def whole(self, turn):
        *_, ending, _, _ = self.events(turn)
        message = {"role": "assistant", "content": turn.text, **(self.whole_thoughts(turn) if turn.thinks else {})}
        for index, (name, arguments) in enumerate(turn.calls):
            function = {"name": name, "arguments": text_of(arguments)}
            call = {"id": self.call_id(index, turn), "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(call)
        choice = {"index": 0, "message": message, "finish_reason": ending["choices"][0]["finish_reason"]}
        return ending | {"object": "chat.completion", "choices": [choice], "usage": self.usage()}

    def whole_thoughts(self, turn):
        return {}

    def error_event(self):
        return {"error": {"message": "The server had an error", "type": "server_error"}}


class Mistral(Chat):
    id_form = "m{:08}"
    fields = "max_tokens random_seed reasoning_effort"
    document = "document_url"

    def hear(self, asked):
        need(not re.search("tool user", " ".join(each["role"] for each in asked.messages)), "a user after a tool")
        return super().hear(asked)

    def hear_message(self, message, heard):
        for call in message.get("tool_calls", ()):
            need(re.fullmatch("[A-Za-z0-9]{9}", call["id"]), "an id must be nine letters and digits")
        if isinstance(parts := message["content"], list):
            heard.signatures += [part["signature"] for part in parts if part["type"] == "thinking"]
            message = message | {"content": [part for part in parts if part["type"] != "thinking"]}
        super().hear_message(message, heard)

    def thoughts(self):
        thinking = [{"type": "text", "text": "Hmm."}]
        return [{"content": [{"type": "thinking", "thinking": thinking, "signature": self.signature}]}]

    def whole_thoughts(self, turn):
        return {"content": [*self.thoughts()[0]["content"], {"type": "text", "text": turn.text}]}

    def call_deltas(self, index, call_id, name, arguments):
        yield {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}

    def out_of_quota(self):
        return self.error(402, "Your quota is used up")


class DeepSeek(Chat):
    fields = "stream_options max_tokens reasoning_effort thinking"

    def hear_format(self, wanted):
        need(wanted == {"type": "json_object"}, "only json_object is available")

    def hear_message(self, message, heard):
        need("reasoning_content" in message or "tool_calls" not in message, "reasoning_content must be passed back")
        if reasoning := message.pop("reasoning_content", None):
            heard.signatures.append(reasoning)
        super().hear_message(message, heard)

    def thoughts(self):
        return [{"content": None, "reasoning_content": half} for half in halves(self.signature)]

    def whole_thoughts(self, turn):
        return {"reasoning_content": self.signature}

    def usage(self):
        return super().usage() | {"prompt_tokens_details": None, "prompt_cache_hit_tokens": CACHED}


class OpenRouter(Chat):
    fields = "stream_options max_tokens reasoning"

    def hear_message(self, message, heard):
        for detail in message.pop("reasoning_details", ()):
            need(detail["text"] == "Hmm.", "the reasoning was changed")
            heard.signatures.append(detail["signature"])
        super().hear_message(message, heard)

    def thoughts(self):
        pieces = [{"text": "Hm"}, {"text": "m."}, {"signature": self.signature}]
        return [
            {"reasoning": each.get("text"), "reasoning_details": [{"type": "reasoning.text", "index": 0, **each}]}
            for each in pieces
        ]

    def whole_thoughts(self, turn):
        detail = {"type": "reasoning.text", "index": 0, "text": "Hmm.", "signature": self.signature}
        return {"reasoning": "Hmm.", "reasoning_details": [detail]}


class SelfHosted(Chat):
    """As llama.cpp, vLLM and Ollama serve it: any schema becomes a grammar."""

    fields = "stream_options max_tokens reasoning_effort"

    def hear(self, asked):
        heard = super().hear(asked)
        need(not (heard.schema and heard.tools and heard.may_call_tools), "constraints cannot go with tools")
        return heard

    def hear_format(self, wanted):
        return wanted["json_schema"]["schema"]

    def hear_message(self, message, heard):
        if reasoning := message.pop("reasoning", None):
            heard.signatures.append(reasoning)
        super().hear_message(message, heard)

    def thoughts(self):
        return [{"reasoning": half} for half in halves(self.signature)]

    def whole_thoughts(self, turn):
        return {"reasoning": self.signature}
