"""Tools from MCP servers, over stdio or streamable HTTP. One connection to each serves the whole run."""

import logging
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar

import httpx2
import trio
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from ditto.data import Json, to_json
from ditto.errors import Code, Failure, first_of
from ditto.processes.spawning import Processes
from ditto.tools.mcp_stdio import stdio_transport
from ditto.words import shorten

T = TypeVar("T")

_TO_START = 120.0  # seconds; `npx` and `uvx` may have to download the server
_TO_ANSWER = 600.0

logging.getLogger("mcp").addHandler(logging.NullHandler())  # or its tracebacks would reach stderr unmasked
logging.getLogger("client").addHandler(logging.NullHandler())


@dataclass
class _Connection:
    client: Client | None = None
    fault: str = "the connection closed"
    said: IO[str] | None = None  # the server's stderr
    settled: trio.Event = field(default_factory=trio.Event)  # it has connected, or failed to
    over: trio.Event = field(default_factory=trio.Event)


class McpServers:
    def __init__(
        self,
        specs: Mapping[str, Json],
        nursery: trio.Nursery,
        processes: Processes,
        workdir: Path,
        env: Mapping[str, str],
    ) -> None:
        self._specs = specs
        self._nursery = nursery
        self._processes = processes
        self._workdir = workdir
        self._env = env
        self._connections: dict[str, _Connection] = {}

    def close(self) -> None:
        for connection in self._connections.values():
            connection.over.set()

    async def list_tools(self, server: str) -> Json:
        async def every_page(client: Client) -> list[types.Tool]:
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor and len(tools) < 10_000:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            return tools

        listed = sorted(await self._using(server, every_page), key=lambda tool: tool.name)
        return {
            "tools": [
                {"name": t.name, "description": t.description or "", "parameters": t.input_schema} for t in listed
            ]
        }

    async def call(self, server: str, tool: str, arguments: Json) -> Json:
        async def once(client: Client) -> Json:
            try:
                result = await client.call_tool(tool, arguments)
            except MCPError as error:
                if error.code != types.INVALID_PARAMS:
                    raise
                return {"error": error.message}
            text = "\n".join(map(_as_text, result.content)) or to_json(result.structured_content or "")
            return {"error" if result.is_error else "text": text}

        return await self._using(server, once)

    async def _using(self, server: str, act: Callable[[Client], Awaitable[T]]) -> T:
        """A server that has died fails the task, and is started again for the next attempt."""
        if server not in self._connections or self._connections[server].over.is_set():
            self._connections[server] = _Connection()
            self._nursery.start_soon(self._hold, self._specs[server], self._connections[server])
        connection = self._connections[server]
        await connection.settled.wait()
        fault = None
        try:
            if connection.client:
                return await act(connection.client)
        except Exception as error:  # the SDK lets through whatever its transport raises
            fault = _explain(error, connection)
            if not isinstance(error, MCPError) or error.code == types.CONNECTION_CLOSED:
                connection.over.set()
        raise Failure(Code.TOOL_FAILED, f"MCP server {server}: {fault or connection.fault}")

    async def _hold(self, spec: Json, connection: _Connection) -> None:
        with tempfile.TemporaryFile("a+", errors="replace") as connection.said:
            try:
                with trio.fail_after(_TO_START) as starting:
                    async with Client(
                        self._transport(spec, connection.said), read_timeout_seconds=_TO_ANSWER
                    ) as client:
                        starting.deadline, connection.client = float("inf"), client
                        connection.settled.set()
                        await connection.over.wait()
            except Exception as error:
                connection.fault = _explain(error, connection)
            finally:
                connection.client = connection.said = None
                connection.settled.set()
                connection.over.set()

    @asynccontextmanager
    async def _transport(self, spec: Json, stderr: IO[str]) -> AsyncIterator[Any]:
        if "url" in spec:
            timeout = httpx2.Timeout(_TO_ANSWER, connect=10)
            async with (
                httpx2.AsyncClient(headers=spec["headers"], timeout=timeout) as http,
                streamable_http_client(spec["url"], http_client=http) as streams,
            ):
                yield streams
        else:
            env = {**self._env, **spec["env"]}
            async with (
                self._processes.spawn(
                    spec["command"], cwd=self._workdir, env=env, piped_stdin=True, stderr=stderr
                ) as server,
                stdio_transport(server) as streams,
            ):
                yield streams


def _explain(error: BaseException, connection: _Connection) -> str:
    cause = first_of(error)
    message = "it did not start in time" if isinstance(cause, trio.TooSlowError) else str(cause) or type(cause).__name__
    if connection.said:
        connection.said.seek(0)
        if last_words := connection.said.read().strip().splitlines()[-1:]:
            message += f"; its last words: {last_words[0]}"
    return shorten(message, 2000)


def _as_text(block: Any) -> str:
    text = getattr(getattr(block, "resource", block), "text", None)
    return text if isinstance(text, str) else f"[{block.type} {getattr(block, 'uri', 'not shown')}]"
