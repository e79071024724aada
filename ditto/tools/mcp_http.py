"""MCP over streamable HTTP. The SDK gives one message for every refusal, so they are read here first."""

import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from typing import Any

import httpx2
import trio
from mcp import types
from mcp.client.streamable_http import streamable_http_client

from ditto.tools.mcp_specs import McpHttpSpec
from ditto.words import shorten

_PATIENCE = 60.0  # seconds that one request may spend waiting out a rate limit
_LARGEST_EVENT = 32 * 2**20  # bytes; the SDK's own limit is too small for a screenshot
_EXPLANATIONS = {
    401: "it wants a valid token; check the server's `headers` in ditto.yaml",
    403: "the token in the server's `headers` does not allow this",
    429: f"it is limiting requests, and would not take this one within {_PATIENCE:.0f} s",
}


@asynccontextmanager
async def http_transport(spec: McpHttpSpec, read_timeout: float) -> AsyncIterator[Any]:
    async with (
        _Client(headers=spec["headers"], timeout=httpx2.Timeout(read_timeout, connect=10)) as http,
        streamable_http_client(
            spec["url"], http_client=http, max_sse_event_size=_LARGEST_EVENT, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams


class _Client(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        if request.method != "POST":
            return response
        give_up = trio.current_time() + _PATIENCE
        tries = count(1)
        while response.status_code == 429 and trio.current_time() + (wait := _wait(response, next(tries))) <= give_up:
            await response.aclose()
            await trio.sleep(wait)
            response = await super().send(request, **options)
        return await _explained(response) if response.is_error else response


def _wait(response: httpx2.Response, tries: int) -> float:
    asked = response.headers.get("retry-after", "")
    backoff = min(2.0**tries / 8, 10) * random.uniform(0.75, 1)
    return max(backoff, float(asked) if asked.isdecimal() else 0)


async def _explained(response: httpx2.Response) -> httpx2.Response:
    """The refusal as a JSON-RPC error, whose message the SDK passes on."""
    await response.aread()
    status, said = response.status_code, shorten(" ".join(response.text.split()), 300)
    if status == 400 and "mcp-session-id" in response.request.headers and "session" in said.lower():
        status = 404  # what the protocol says for a session that has expired; many servers send 400
    elif status not in _EXPLANATIONS and '"jsonrpc"' in response.text:
        return response
    message = f"HTTP {response.status_code}: {_EXPLANATIONS.get(status, response.reason_phrase)}"
    error = {"code": types.INTERNAL_ERROR, "message": f"{message} ({said})" if said else message}
    return httpx2.Response(status, json={"jsonrpc": "2.0", "id": None, "error": error}, request=response.request)
