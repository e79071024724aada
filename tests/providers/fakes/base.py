import json
from dataclasses import dataclass, field

from support.servers import Response, Server

KEY = "a-key-for-loopback-only"
READ, CACHED, WRITTEN, REASONED = 100, 30, 20, 8  # READ includes CACHED; WRITTEN includes REASONED


@dataclass
class Turn:
    """What a model says, in no provider's format."""

    text: str = ""
    calls: tuple = ()  # each a tool's name and its arguments
    ending: str = "done"  # or length, filter, or unheard_of
    thinks: bool = False


@dataclass
class Heard:
    """What a request says, in no provider's format."""

    system: str | None = None
    said: list = field(default_factory=list)  # each a role and its text
    calls: list = field(default_factory=list)  # each a name and its arguments
    results: list = field(default_factory=list)
    files: list = field(default_factory=list)  # as data URLs
    signatures: list = field(default_factory=list)
    tools: list = field(default_factory=list)
    may_call_tools: bool = True
    schema: object = None
    cap: int | None = None
    effort: str | None = None
    temperature: float | None = None


class Refusal(Exception):
    pass


def need(condition, complaint):
    if not condition:
        raise Refusal(complaint)


def only(mapping, keys):
    need(not (extra := mapping.keys() - set(keys.split())), f"unknown fields {extra}")


def parts_of(schema):
    yield schema
    for inner in (*schema.get("properties", {}).values(), *schema.get("anyOf", ())):
        yield from parts_of(inner)
    if "items" in schema:
        yield from parts_of(schema["items"])


def check_openai_schema(described):
    need(described["name"] and described["schema"].get("type") == "object", "the root must be an object")
    for part in parts_of(described["schema"]) if described.get("strict") else ():
        only(
            part,
            "type properties required additionalProperties items anyOf enum description format pattern "
            "minimum maximum minItems maxItems",
        )
        need("type" in part or "anyOf" in part, "a type is missing")
        if "object" in part.get("type", ""):
            need(part.get("additionalProperties") is False, "objects must be closed")
            need(set(part["required"]) == set(part["properties"]), "every property must be required")


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


def text_of(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


class Fake(Server):
    """An answer is a Turn, or anything that a Server can give."""

    named_events = False
    closing_events = 1  # how many events make up a stream's ending

    def __init__(self):
        super().__init__(lambda asked: Turn("hello"))
        self.heard = []
        self.refusals = []
        self.signature = f"signed{self.port:06}AAAA"  # valid base64
        self.signed_calls = set()

    def respond(self, asked):
        if self.key_of(asked) != KEY:
            self.requests.append(asked)
            return self.bad_key()
        try:
            heard = self.hear(asked)
            need(set(heard.signatures) <= {self.signature}, "a signature is not ours")
        except (Refusal, LookupError, TypeError, ValueError) as error:
            self.refusals.append(repr(error))
            return self.error(400, "malformed request")
        self.heard.append(heard)
        answer = super().respond(asked)
        if not isinstance(answer, Turn):
            return answer
        return self.streamed(self.events(answer)) if self.wants_stream(asked) else Response(self.whole(answer))

    def wants_stream(self, asked):
        return asked.json.get("stream", False)

    def key_of(self, asked):
        return asked.headers.get("authorization", "").removeprefix("Bearer ")

    def call_id(self, position, turn):
        call_id = self.id_form.format(len(self.requests) * 100 + position)
        if turn.thinks:
            self.signed_calls.add(call_id)
        return call_id

    def streamed(self, events, **options):
        body = "".join(
            (f"event: {each['type']}\n" if self.named_events else "") + f"data: {text_of(each)}\n\n" for each in events
        )
        return Response(body, headers={"content-type": "text/event-stream"}, **options)

    def unfinished(self, turn):
        return self.events(turn)[: -self.closing_events]

    def error(self, status, message, kind="invalid_request_error", **headers):
        return Response({"error": {"message": message, "type": kind, "param": None, "code": None}}, status, headers)

    def bad_key(self):
        return self.error(401, "Incorrect API key provided")

    def out_of_quota(self):
        return self.error(429, "You exceeded your current quota", "insufficient_quota")

    def overflow(self):
        return self.error(400, "This model's maximum context length is 8192 tokens")
