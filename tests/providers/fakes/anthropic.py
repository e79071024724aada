import re

from providers.fakes.base import CACHED, READ, WRITTEN, Fake, Heard, halves, need, only, parts_of, text_of
from support.servers import Response


class Anthropic(Fake):
    id_form = "toolu_{}"
    named_events = True

    def hear(self, asked):
        body = asked.json
        need(asked.path.endswith("/v1/messages") and body["model"], "not a message")
        sampling = {"2026-10-21": "", "2023-06-01": "temperature"}[asked.headers["anthropic-version"]]
        fields = "model messages system stream max_tokens tools tool_choice thinking output_config cache_control"
        only(body, f"{fields} {sampling}")
        for tool in body.get("tools", ()):
            only(tool, "name description input_schema cache_control")
            need(not tool["input_schema"].keys() & {"anyOf", "oneOf", "allOf"}, "a combinator at the top level")
        config = body.get("output_config", {})
        heard = Heard(
            system=body.get("system"),
            tools=[tool["name"] for tool in body.get("tools", ())],
            may_call_tools=body.get("tool_choice") != {"type": "none"},
            schema=config.get("format", {}).get("schema"),
            cap=body["max_tokens"],
            effort=config.get("effort"),
            temperature=body.get("temperature"),
        )
        for part in parts_of(heard.schema) if heard.schema else ():
            only(part, "type properties required additionalProperties items anyOf enum const description title format")
            need(part.get("additionalProperties") is False or "object" not in part.get("type", ""), "an open object")
        awaited = set()
        for message in body["messages"]:
            only(message, "role content")
            need(message["role"] in ("user", "assistant") and message["content"], "a bad message")
            first = message["content"][: len(awaited)]
            need({block["tool_use_id"] for block in first} == awaited, "results must all come first")
            awaited = {block["id"] for block in message["content"] if block["type"] == "tool_use"}
            need(message["content"][0]["type"] == "thinking" or not awaited & self.signed_calls, "thinking is missing")
            for block in message["content"]:
                self.hear_block(block, message["role"], heard)
        need(message["role"] == "user", "the last turn must be the user's")
        return heard

    def hear_block(self, block, role, heard):
        match block["type"]:
            case "text":
                need(block["text"].strip(), "text must not be blank")
                heard.said.append((role, block["text"]))
            case "thinking":
                need(block["thinking"] == "Hmm.", "thinking was changed")
                heard.signatures.append(block["signature"])
            case "tool_use":
                need(re.fullmatch(r"[\w-]+", block["id"]) and isinstance(block["input"], dict), "a bad call")
                heard.calls.append((block["name"], block["input"]))
            case "tool_result":
                heard.results.append("Error: " * block.get("is_error", False) + block["content"])
            case kind:
                source = block["source"]
                need(kind == ("document" if source["media_type"] == "application/pdf" else "image"), "a bad block")
                heard.files.append(f"data:{source['media_type']};{source['type']},{source['data']}")

    def blocks(self, turn):
        if turn.thinks:
            deltas = [{"type": "thinking_delta", "thinking": half} for half in halves("Hmm.")]
            deltas.append({"type": "signature_delta", "signature": self.signature})
            yield {"type": "thinking", "thinking": "", "signature": ""}, deltas
        yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": half} for half in halves(turn.text)]
        for position, (name, arguments) in enumerate(turn.calls):
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(text_of(arguments or ""))]
            yield {"type": "tool_use", "id": self.call_id(position, turn), "name": name, "input": {}}, deltas

    def events(self, turn):
        usage = {"input_tokens": READ - CACHED, "cache_read_input_tokens": CACHED, "output_tokens": 1}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
        events = [{"type": "message_start", "message": message}, {"type": "ping"}]
        for index, (block, deltas) in enumerate(self.blocks(turn)):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        reasons = {"done": "tool_use" if turn.calls else "end_turn", "length": "max_tokens", "filter": "refusal"}
        delta = {"stop_reason": reasons.get(turn.ending, turn.ending), "stop_sequence": None}
        usage = {"input_tokens": None, "output_tokens": WRITTEN}
        return [*events, {"type": "message_delta", "delta": delta, "usage": usage}, {"type": "message_stop"}]

    def whole(self, turn):
        start, *_, ending, _ = self.events(turn)
        content = [{"type": "thinking", "thinking": "Hmm.", "signature": self.signature}] * turn.thinks
        content += [{"type": "text", "text": turn.text}] * bool(turn.text)
        for position, (name, arguments) in enumerate(turn.calls):
            content.append({"type": "tool_use", "id": self.call_id(position, turn), "name": name, "input": arguments})
        usage = start["message"]["usage"] | {"output_tokens": WRITTEN}
        return start["message"] | ending["delta"] | {"content": content, "usage": usage}

    def error_event(self):
        return {"type": "error", "error": {"type": "api_error", "message": "The server had an error"}}

    def error(self, status, message, kind="invalid_request_error", details=None, **headers):
        error = {"type": kind, "message": message, "details": details}
        return Response({"type": "error", "error": error}, status, headers)

    def out_of_quota(self):
        return self.error(429, "Over quota", "rate_limit_error", {"error_code": "enforced_spend_limit_reached"})

    def overflow(self):
        return self.error(400, "prompt is too long: 250000 tokens > 200000 maximum")
