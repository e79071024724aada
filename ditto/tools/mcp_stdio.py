"""MCP over a child's stdin and stdout. The SDK's own transport cannot use a process that ditto has started."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TypeAlias

import anyio
import trio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage

from ditto.processes.children import Child

_EXIT_TIMEOUT = 2.0  # seconds for a server to exit once its stdin has closed

_Incoming: TypeAlias = SessionMessage | Exception
_CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError, trio.BrokenResourceError)


@asynccontextmanager
async def stdio_transport(
    server: Child,
) -> AsyncIterator[tuple[MemoryObjectReceiveStream[_Incoming], MemoryObjectSendStream[SessionMessage]]]:
    to_client, incoming = anyio.create_memory_object_stream[_Incoming]()
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
    with to_client, incoming, outgoing, from_client:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_read, server, to_client)
            nursery.start_soon(_write, server, from_client, to_client)
            yield incoming, outgoing
            incoming.close()
            outgoing.close()
            with trio.move_on_after(_EXIT_TIMEOUT):
                await server.wait()
            nursery.cancel_scope.cancel()


async def _read(server: Child, to_client: MemoryObjectSendStream[_Incoming]) -> None:
    assert server.stdout
    pending = bytearray()
    with to_client:
        async for chunk in server.stdout:
            pending += chunk
            if b"\n" in chunk:
                *lines, pending = pending.split(b"\n")
                with suppress(*_CLOSED):  # keep reading, or a full pipe could stop the server from exiting
                    for line in lines:
                        await to_client.send(_parse(line))


async def _write(
    server: Child, from_client: MemoryObjectReceiveStream[SessionMessage], to_client: MemoryObjectSendStream[_Incoming]
) -> None:
    assert server.stdin
    async with server.stdin, from_client:
        try:
            async for each in from_client:
                line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                await server.stdin.send_all(f"{line}\n".encode())
        except _CLOSED:
            to_client.close()  # fails the pending requests, which would otherwise wait until they time out


def _parse(line: bytearray) -> _Incoming:
    try:
        text = line.decode("utf-8", "replace")
        return SessionMessage(types.jsonrpc_message_adapter.validate_json(text, by_name=False))
    except ValueError as error:
        return error
