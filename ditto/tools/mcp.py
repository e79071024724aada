"""Tools from MCP servers, over stdio or streamable HTTP. One connection to each serves a run, or a working copy."""

import logging
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, TypeAlias, TypeVar

import trio
from mcp import Client, MCPError, SessionNotFoundError, types

from ditto.data import Json
from ditto.effects.models import ToolDescription
from ditto.effects.results import McpAnswer, ToolListing, ToolResult
from ditto.errors import Code, Failure, first_of
from ditto.processes.children import Child
from ditto.tools.mcp_http import http_transport
from ditto.tools.mcp_questions import Elicitations
from ditto.tools.mcp_results import tool_result
from ditto.tools.mcp_specs import McpSpec, McpStdioSpec
from ditto.tools.mcp_stdio import stdio_transport
from ditto.words import shorten

T = TypeVar("T")
StartServer: TypeAlias = Callable[[McpStdioSpec, IO[str]], AbstractAsyncContextManager[Child]]  # given its stderr

_START_TIMEOUT = 120.0  # seconds; `npx` and `uvx` may have to download the server
_READ_TIMEOUT = 600.0
_MAX_PAGES = 1000  # stops a server whose pages never end
_RENEWALS = 2  # of an expired session, for one call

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
    elicitations: Elicitations = field(default_factory=Elicitations)
    calls: int = 0  # under way
    retired: bool = False  # it takes no new calls, and closes once those under way have ended


class McpServers:
    def __init__(self, specs: Mapping[str, McpSpec], nursery: trio.Nursery, start: StartServer) -> None:
        self._specs = specs
        self._nursery = nursery
        self._start = start
        self._connections: dict[str, _Connection] = {}

    def close(self) -> None:
        for connection in self._connections.values():
            connection.closed.set()

    async def list_tools(self, server: str) -> ToolListing:
        async def every_page(client: Client, _: Elicitations) -> list[types.Tool]:
            tools: dict[str, types.Tool] = {}
            cursors: list[str | None] = [None]
            while len(cursors) <= _MAX_PAGES:
                page = await client.list_tools(cursor=cursors[-1])
                tools |= {tool.name: tool for tool in page.tools}
                if page.next_cursor in cursors:  # an empty cursor is one like any other
                    break
                cursors.append(page.next_cursor)
            return list(tools.values())

        listed = sorted(await self._with_client(server, every_page), key=lambda tool: tool.name)
        return {
            "tools": [
                ToolDescription(name=tool.name, description=tool.description or "", parameters=tool.input_schema)
                for tool in listed
            ]
        }

    async def call(self, server: str, tool: str, arguments: Json, answers: Sequence[McpAnswer] = ()) -> ToolResult:
        """The result has a `question` if the server asks one that `answers` has no answer to."""

        async def call_tool(client: Client) -> ToolResult:
            try:
                result = await client.call_tool(tool, arguments)
            except MCPError as error:
                if error.code != types.INVALID_PARAMS:
                    raise
                return {"error": error.message}
            except ValueError as error:
                return _unusable(error)
            try:
                with suppress(MCPError):  # the schema could not be fetched, which is no reason to call the tool again
                    if not result.is_error:
                        await client.session.validate_tool_result(tool, result)
            except RuntimeError as error:
                return _unusable(error)
            return tool_result(result)

        return await self._with_client(server, lambda client, asked: asked.around(partial(call_tool, client), answers))

    async def _with_client(
        self, server: str, action: Callable[[Client, Elicitations], Awaitable[T]], renewals: int = _RENEWALS
    ) -> T:
        """A server that has died fails the task, and is started again for the next attempt."""
        connection = self._connection_to(server)
        connection.calls += 1
        fault = None
        try:
            await connection.settled.wait()
            if connection.client:
                return await action(connection.client, connection.elicitations)
        except SessionNotFoundError:  # the server has not acted on the request, so it is safe to send again
            connection.retired = True
            if renewals:
                return await self._with_client(server, action, renewals - 1)
            fault = "it forgets each new session; if there are several servers at its address, they must share sessions"
        except Exception as error:  # the SDK lets through whatever its transport raises
            fault = _explain(error, connection)
            if not isinstance(error, MCPError) or error.code == types.CONNECTION_CLOSED:
                connection.retired = True
        finally:
            connection.calls -= 1
            if connection.retired and not connection.calls:
                connection.closed.set()
        raise Failure(Code.TOOL_FAILED, f"MCP server {server}: {fault or connection.fault}")

    def _connection_to(self, server: str) -> _Connection:
        connection = self._connections.get(server)
        if not connection or connection.retired or connection.closed.is_set():
            connection = self._connections[server] = _Connection()
            self._nursery.start_soon(self._keep_connected, self._specs[server], connection)
        return connection

    async def _keep_connected(self, spec: McpSpec, connection: _Connection) -> None:
        with tempfile.TemporaryFile("a+", errors="replace") as connection.stderr:
            try:
                with trio.fail_after(_START_TIMEOUT) as starting:
                    async with Client(
                        self._transport(spec, connection.stderr),
                        read_timeout_seconds=_READ_TIMEOUT,
                        elicitation_callback=connection.elicitations.respond,
                        elicitation_capabilities=types.ElicitationCapability(form=types.FormElicitationCapability()),
                        validate_tool_results=False,  # `call` does it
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
            async with http_transport(spec, _READ_TIMEOUT) as streams:
                yield streams
        else:
            async with self._start(spec, stderr) as server, stdio_transport(server) as streams:
                yield streams


def _explain(error: BaseException, connection: _Connection) -> str:
    cause = first_of(error)
    message = "it did not start in time" if isinstance(cause, trio.TooSlowError) else str(cause) or type(cause).__name__
    if connection.stderr:
        connection.stderr.seek(0)
        if last_lines := connection.stderr.read().strip().splitlines()[-1:]:
            message += f"; its last words: {last_lines[0]}"
    return shorten(message, 2000)


def _unusable(error: Exception) -> ToolResult:
    reason = " ".join(str(error).partition("\n\n")[0].split())
    return {"error": f"the tool ran, but its result cannot be used: {shorten(reason, 500)}"}
