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
from ditto.effects.models import ToolDescription
from ditto.effects.results import ToolListing, ToolResult
from ditto.errors import Code, Failure, first_of
from ditto.processes.spawning import Processes
from ditto.tools.mcp_specs import McpSpec
from ditto.tools.mcp_stdio import stdio_transport
from ditto.words import shorten

T = TypeVar("T")

_START_TIMEOUT = 120.0  # seconds; `npx` and `uvx` may have to download the server
_READ_TIMEOUT = 600.0
_MAX_TOOLS = 10_000  # stops a server whose pages never end

# Without a handler, the SDK's tracebacks would reach stderr with secrets unmasked.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())


@dataclass
class _Connection:
    client: Client | None = None
    fault: str = "the connection closed"
    stderr: IO[str] | None = None
    settled: trio.Event = field(default_factory=trio.Event)  # set once connecting has succeeded or failed
    closed: trio.Event = field(default_factory=trio.Event)


class McpServers:
    def __init__(
        self,
        specs: Mapping[str, McpSpec],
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
            connection.closed.set()

    async def list_tools(self, server: str) -> ToolListing:
        async def every_page(client: Client) -> list[types.Tool]:
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor and len(tools) < _MAX_TOOLS:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            return tools

        listed = sorted(await self._with_client(server, every_page), key=lambda tool: tool.name)
        return {
            "tools": [
                ToolDescription(name=tool.name, description=tool.description or "", parameters=tool.input_schema)
                for tool in listed
            ]
        }

    async def call(self, server: str, tool: str, arguments: Json) -> ToolResult:
        async def call_tool(client: Client) -> ToolResult:
            try:
                result = await client.call_tool(tool, arguments)
            except MCPError as error:
                if error.code != types.INVALID_PARAMS:
                    raise
                return {"error": error.message}
            text = "\n".join(map(_as_text, result.content)) or to_json(result.structured_content or "")
            return {"error": text} if result.is_error else {"text": text}

        return await self._with_client(server, call_tool)

    async def _with_client(self, server: str, action: Callable[[Client], Awaitable[T]]) -> T:
        """A server that has died fails the task, and is started again for the next attempt."""
        if server not in self._connections or self._connections[server].closed.is_set():
            self._connections[server] = _Connection()
            self._nursery.start_soon(self._keep_connected, self._specs[server], self._connections[server])
        connection = self._connections[server]
        await connection.settled.wait()
        fault = None
        try:
            if connection.client:
                return await action(connection.client)
        except Exception as error:  # the SDK lets through whatever its transport raises
            fault = _explain(error, connection)
            if not isinstance(error, MCPError) or error.code == types.CONNECTION_CLOSED:
                connection.closed.set()
        raise Failure(Code.TOOL_FAILED, f"MCP server {server}: {fault or connection.fault}")

    async def _keep_connected(self, spec: McpSpec, connection: _Connection) -> None:
        with tempfile.TemporaryFile("a+", errors="replace") as connection.stderr:
            try:
                with trio.fail_after(_START_TIMEOUT) as starting:
                    async with Client(
                        self._transport(spec, connection.stderr), read_timeout_seconds=_READ_TIMEOUT
                    ) as client:
                        starting.deadline, connection.client = float("inf"), client
                        connection.settled.set()
                        await connection.closed.wait()
            except Exception as error:
                connection.fault = _explain(error, connection)
            finally:
                connection.client = connection.stderr = None
                connection.settled.set()
                connection.closed.set()

    @asynccontextmanager
    async def _transport(self, spec: McpSpec, stderr: IO[str]) -> AsyncIterator[Any]:
        if "url" in spec:
            timeout = httpx2.Timeout(_READ_TIMEOUT, connect=10)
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
    if connection.stderr:
        connection.stderr.seek(0)
        if last_lines := connection.stderr.read().strip().splitlines()[-1:]:
            message += f"; its last words: {last_lines[0]}"
    return shorten(message, 2000)


def _as_text(block: types.ContentBlock) -> str:
    """The block's text, or a placeholder for content such as an image."""
    content = block.resource if isinstance(block, types.EmbeddedResource) else block
    if isinstance(content, types.TextContent | types.TextResourceContents):
        return content.text
    return f"[{block.type} {block.uri if isinstance(block, types.ResourceLink) else 'not shown'}]"
