"""A model server that costs almost nothing. A GET returns the counts since the last one.

The answer is "ok", unless the prompt has one of these:
- "wait 100" delays the reply by that many milliseconds.
- "ticket 7" gets that ticket's label, as JSON.
- "say 5000" gets that many characters.
- "read 20 parts of FILE" gets that many calls to `read_file`, one in each turn.
"""

import asyncio
import json
import random
import re
from collections import Counter
from functools import lru_cache

_CHOICE = {"index": 0, "finish_reason": "stop"}
_USAGE = {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 6}
_LABELS = ("billing", "bug", "other")
_LETTERS = random.Random(0)
_WORDS = ["".join(_LETTERS.choices("eeettaaooiinnsshrdlcumwfgypb", k=2 + n % 7)) for n in range(20_000)]

_counts = Counter()


def prose(rng, length):
    """Made-up words, none more common than another, so that the text compresses less well than English does."""
    return " ".join(rng.choices(_WORDS, k=length // 3 + 1))[: length - 1] + "."


def label_of(ticket):
    return _LABELS[ticket % len(_LABELS)]


def _response(content_type, body):
    return f"HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()


def _completion(kind, **fields):
    return json.dumps({"id": "c", "object": kind, "created": 1, "model": "m"} | fields)


@lru_cache
def _reply(is_streamed, text, tool=None):
    """With a tool's name, the text is the arguments of a call to it."""
    message, choice = {"role": "assistant", "content": text}, _CHOICE
    if tool:
        call = {"index": 0, "id": "c", "type": "function", "function": {"name": tool, "arguments": text}}
        message |= {"content": None, "tool_calls": [call]}
        choice = choice | {"finish_reason": "tool_calls"}
    if not is_streamed:
        whole = _completion("chat.completion", choices=[choice | {"message": message}], usage=_USAGE)
        return _response("application/json", whole)
    events = (
        _completion("chat.completion.chunk", choices=[choice | {"delta": message}]),
        _completion("chat.completion.chunk", choices=[], usage=_USAGE),
        "[DONE]",
    )
    return _response("text/event-stream", "".join(f"data: {event}\n\n" for event in events))


def _what_to_say(body):
    """The text, and the name of any tool that it is for."""
    if ticket := re.search(rb"ticket (\d+)", body):
        _counts["tickets"] += 1
        tool = json.loads(body)["tools"][0]["function"]["name"] if b'"tools"' in body else None  # as DocETL asks
        return json.dumps({"label": label_of(int(ticket[1]))}), tool
    if b"Jason is 25" in body:  # Curator asks this first, to learn whether the server gives JSON
        return json.dumps({"name": "Jason", "age": 25}), None
    if length := re.search(rb"say (\d+)", body):
        return prose(random.Random(body), int(length[1])), None
    reading = re.search(rb"read (\d+) parts of ([\w.]+)", body)
    if reading and (done := body.count(b'"tool_call_id"')) < int(reading[1]):
        return json.dumps({"path": reading[2].decode(), "first_line": 1 + 50 * done}), "read_file"
    return "ok", None


async def _answer(body):
    _counts["calls"] += 1
    _counts["answers_passed_on"] += len(re.findall(rb"(?: |\\n)ok\b", body))
    _counts["in_flight"] += 1
    _counts["most_in_flight"] = max(_counts["most_in_flight"], _counts["in_flight"])
    if delay := re.search(rb"wait (\d+)", body):
        await asyncio.sleep(int(delay[1]) / 1000)
    _counts["in_flight"] -= 1
    return _reply(bool(re.search(rb'"stream": ?true', body)), *_what_to_say(body))


async def _serve(reader, writer):
    try:
        while head := await reader.readuntil(b"\r\n\r\n"):
            if head.startswith(b"GET"):
                writer.write(_response("application/json", json.dumps(_counts)))
                _counts.clear()
            else:
                body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                writer.write(await _answer(body))
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(_serve, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
