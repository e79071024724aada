"""A model server that costs almost nothing. "wait 100" in a prompt delays the reply by that many milliseconds.

Every answer is "ok". A GET returns the counts since the last one.
"""

import asyncio
import json
import re
from collections import Counter


def _response(content_type, body):
    return f"HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()


def _completion(kind, **fields):
    return json.dumps({"id": "c", "object": kind, "created": 1, "model": "m"} | fields)


_MESSAGE = {"role": "assistant", "content": "ok"}
_CHOICE = {"index": 0, "finish_reason": "stop"}
_USAGE = {"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 6}
_EVENTS = (
    _completion("chat.completion.chunk", choices=[_CHOICE | {"delta": _MESSAGE}]),
    _completion("chat.completion.chunk", choices=[], usage=_USAGE),
    "[DONE]",
)
_STREAMED = _response("text/event-stream", "".join(f"data: {event}\n\n" for event in _EVENTS))
_WHOLE = _response(
    "application/json", _completion("chat.completion", choices=[_CHOICE | {"message": _MESSAGE}], usage=_USAGE)
)

_counts = Counter()


async def _answer(body):
    _counts["calls"] += 1
    _counts["answers_passed_on"] += len(re.findall(rb"(?: |\\n)ok\b", body))
    _counts["in_flight"] += 1
    _counts["most_in_flight"] = max(_counts["most_in_flight"], _counts["in_flight"])
    if delay := re.search(rb"wait (\d+)", body):
        await asyncio.sleep(int(delay[1]) / 1000)
    _counts["in_flight"] -= 1
    return _STREAMED if re.search(rb'"stream": ?true', body) else _WHOLE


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
