import json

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


class Responses(Fake):
    id_form = "call_{}"
    named_events = True

    def hear(self, asked):
        body = asked.json
        need(asked.path.endswith("/v1/responses") and body["model"], "not a response")
        fields = "model input instructions stream store include tools tool_choice text max_output_tokens reasoning"
        only(body, f"{fields} temperature")
        for tool in body.get("tools", ()):
            only(tool, "type name description parameters strict")
        if described := body.get("text", {}).get("format"):
            check_openai_schema(described)
        heard = Heard(
            system=body.get("instructions"),
            tools=[tool["name"] for tool in body.get("tools", ())],
            may_call_tools=body.get("tool_choice") != "none",
            schema=described and described["schema"],
            cap=body.get("max_output_tokens"),
            effort=body.get("reasoning", {}).get("effort"),
            temperature=body.get("temperature"),
        )
        awaited = set()
        for item in body["input"]:
            match item.get("type", "message"):
                case "message":
                    self.hear_message(item, heard)
                case "reasoning":
                    heard.signatures.append(item["encrypted_content"])
                case "function_call":
                    only(item, "type id call_id name arguments status")
                    need(item.get("id", "fc").startswith("fc"), "an item's id must begin with fc")
                    need(heard.signatures or item["call_id"] not in self.signed_calls, "its reasoning is missing")
                    awaited.add(item["call_id"])
                    heard.calls.append((item["name"], json.loads(item["arguments"])))
                case kind:
                    need(kind == "function_call_output", "an unknown item")
                    awaited.remove(item["call_id"])
                    heard.results.append(item["output"])
        need(not awaited, "a call has no result")
        return heard

    def hear_message(self, item, heard):
        only(item, "type id role content status phase")
        kind = "output_text" if item["role"] == "assistant" else "input_text"
        content = item["content"]
        for part in [{"type": kind, "text": content}] if isinstance(content, str) else content:
            if part["type"] == kind:
                heard.said.append((item["role"], part["text"]))
            elif part["type"] == "input_image":
                heard.files.append(part["image_url"])
            else:
                need(part["type"] == "input_file" and part["filename"], "an unknown part")
                heard.files.append(part["file_data"])

    def items(self, turn):
        """Each finished item, how it looks at first, and the events between."""
        if turn.thinks:
            item = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": self.signature}
            yield item, {"encrypted_content": "partial"}, []
        if turn.text:
            part = {"type": "output_text", "text": turn.text, "annotations": []}
            item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}
            steps = [{"type": "response.content_part.added", "content_index": 0, "part": part | {"text": ""}}]
            delta = {"type": "response.output_text.delta", "content_index": 0, "logprobs": []}
            steps += [delta | {"delta": half} for half in halves(turn.text)]
            yield item | {"phase": "commentary" if turn.calls else "final_answer"}, {"content": []}, steps
        for position, (name, arguments) in enumerate(turn.calls):
            item = {"type": "function_call", "id": f"fc_{position}", "call_id": self.call_id(position, turn)}
            item |= {"name": name, "arguments": text_of(arguments), "status": "completed"}
            delta = {"type": "response.function_call_arguments.delta"}
            yield item, {"arguments": ""}, [delta | {"delta": half} for half in halves(item["arguments"])]

    def events(self, turn):
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": [], "tools": []}
        response |= {"parallel_tool_calls": True, "tool_choice": "auto", "status": "in_progress"}
        events, output = [{"type": "response.created", "response": response}], []
        for index, (item, at_first, steps) in enumerate(self.items(turn)):
            events.append({"type": "response.output_item.added", "output_index": index, "item": item | at_first})
            events += [step | {"output_index": index, "item_id": item["id"]} for step in steps]
            events.append({"type": "response.output_item.done", "output_index": index, "item": item})
            output.append(item)
        usage = {"input_tokens": READ, "output_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
        usage["input_tokens_details"] = {"cached_tokens": CACHED, "cache_write_tokens": 0}
        usage["output_tokens_details"] = {"reasoning_tokens": REASONED}
        ending = {"status": "completed", "output": output, "usage": usage}
        if turn.ending != "done":
            reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(turn.ending, turn.ending)
            ending |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        events.append({"type": f"response.{ending['status']}", "response": response | ending})
        return [event | {"sequence_number": number} for number, event in enumerate(events)]

    def whole(self, turn):
        return self.events(turn)[-1]["response"]

    def error_event(self):
        return {"type": "error", "code": "server_error", "message": "The server had an error", "sequence_number": 99}
