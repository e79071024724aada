import re

from providers.fakes.base import CACHED, READ, REASONED, WRITTEN, Fake, Heard, halves, need, only, parts_of
from support.servers import Response


class Gemini(Fake):
    def key_of(self, asked):
        return asked.headers.get("x-goog-api-key")

    def wants_stream(self, asked):
        return ":stream" in asked.path

    def hear(self, asked):
        body = asked.json
        need(
            re.fullmatch(r"/v1beta/models/[\w.-]+:(streamGenerateContent\?alt=sse|generateContent)", asked.path),
            "a bad path",
        )
        only(body, "contents systemInstruction tools toolConfig generationConfig safetySettings store")
        config = body.get("generationConfig", {})
        only(config, "maxOutputTokens temperature topP thinkingConfig responseMimeType responseJsonSchema")
        need(not ("tools" in body and "responseMimeType" in config), "function calling cannot go with JSON")
        heard = Heard(
            system=body["systemInstruction"]["parts"][0]["text"] if "systemInstruction" in body else None,
            tools=[each["name"] for tool in body.get("tools", ()) for each in tool["functionDeclarations"]],
            may_call_tools=body.get("toolConfig") != {"functionCallingConfig": {"mode": "NONE"}},
            schema=config.get("responseJsonSchema"),
            cap=config.get("maxOutputTokens"),
            effort=config.get("thinkingConfig", {}).get("thinkingLevel", "").lower() or None,
            temperature=config.get("temperature"),
        )
        for part in parts_of(heard.schema) if heard.schema else ():
            need(config["responseMimeType"] == "application/json", "a schema needs its media type")
            only(
                part,
                "type properties required additionalProperties items anyOf enum description format "
                "minimum maximum minItems maxItems",
            )
        awaited = []
        for content in body["contents"]:
            role, parts = {"user": "user", "model": "assistant"}[content["role"]], content["parts"]
            results = [part["functionResponse"] for part in parts if "functionResponse" in part]
            need(parts and [(each["name"], each.get("id")) for each in results] == awaited, "results do not match")
            calls = [part for part in parts if "functionCall" in part]
            need(not calls or "thoughtSignature" in calls[0], "the first call needs a thought signature")
            awaited = [(part["functionCall"]["name"], part["functionCall"].get("id")) for part in calls]
            for part in parts:
                self.hear_part(part, role, heard)
        need(not awaited, "a call has no result")
        return heard

    def hear_part(self, part, role, heard):
        if (signature := part.get("thoughtSignature")) not in (None, "skip_thought_signature_validator"):
            heard.signatures.append(signature)
        if call := part.get("functionCall"):
            need(isinstance(call["args"], dict), "args must be an object")
            heard.calls.append((call["name"], call["args"]))
        elif result := part.get("functionResponse", {}).get("response"):
            heard.results.append(f"Error: {result['error']}" if "error" in result else result["output"])
        elif file := part.get("inlineData"):
            heard.files.append(f"data:{file.get('mimeType') or file['mime_type']};base64,{file['data']}")
        elif not part.get("thought"):
            heard.said.append((role, part["text"]))

    def events(self, turn):
        parts = [{"text": "Hmm.", "thought": True}] * turn.thinks + [{"text": half} for half in halves(turn.text)]
        for position, (name, arguments) in enumerate(turn.calls):
            signed = {} if position else {"thoughtSignature": self.signature}
            parts.append({"functionCall": {"name": name, "args": arguments}, **signed})
        events = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
        reason = {"done": "STOP", "length": "MAX_TOKENS", "filter": "SAFETY"}.get(turn.ending, turn.ending)
        usage = {"promptTokenCount": READ, "cachedContentTokenCount": CACHED, "totalTokenCount": READ + WRITTEN}
        usage |= {"candidatesTokenCount": WRITTEN - REASONED, "thoughtsTokenCount": REASONED}
        return [*events, {"candidates": [{"finishReason": reason}], "usageMetadata": usage}]

    def whole(self, turn):
        *events, ending = self.events(turn)
        parts = [part for event in events for part in event["candidates"][0]["content"]["parts"]]
        return ending | {"candidates": [ending["candidates"][0] | {"content": {"role": "model", "parts": parts}}]}

    def error_event(self):
        return {"error": {"code": 500, "message": "The server had an error", "status": "INTERNAL"}}

    def error(self, status, message, kind="INVALID_ARGUMENT", details=(), **headers):
        error = {"code": status, "message": message, "status": kind, "details": details}
        return Response({"error": error}, status, headers)

    def bad_key(self):
        return self.error(400, "API key not valid. Please pass a valid API key.")

    def out_of_quota(self):
        details = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]
        return self.error(429, "You exceeded your current quota", "RESOURCE_EXHAUSTED", details)

    def overflow(self):
        return self.error(400, "The input token count (9) exceeds the maximum number of tokens allowed (8).")
