"""The only way out of a sandbox that has a list of hosts: an HTTP proxy, and forwarded ports for this machine's own."""

import re
import socket
import sys
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import trio

from ditto.sandbox import listener
from ditto.workflow.hosts import is_listed

_LOCAL_PORT = re.compile(r"(?:localhost|127\.0\.0\.1):(\d+)", re.IGNORECASE)
_LONGEST_HEAD = 65536
_BROKEN = (OSError, ValueError, trio.BrokenResourceError, trio.ClosedResourceError)

PYTHON = Path(sys.executable).resolve()
LISTENER = Path(listener.__file__).resolve()


class Proxy:
    def __init__(self, hosts: Sequence[str], upstream_for: Callable[[str, int], str | None]) -> None:
        """`upstream_for` gives the runner's own proxy for a host and port, if it has one."""
        self.refused: list[str] = []
        self._hosts = hosts
        self._upstream_for = upstream_for
        self._ports = list(dict.fromkeys(int(found[1]) for host in hosts if (found := _LOCAL_PORT.fullmatch(host))))
        self._outer, self.inner = socket.socketpair()

    def close(self) -> None:
        self._outer.close()
        self.inner.close()

    def in_front_of(self, argv: Sequence[str]) -> list[str]:
        ports = " ".join(map(str, self._ports))
        return [str(PYTHON), "-I", "-S", str(LISTENER), str(self.inner.fileno()), ports, *argv]

    async def serve(self) -> None:
        await trio.lowlevel.wait_readable(self._outer)
        descriptors = socket.recv_fds(self._outer, 1, len(self._ports) + 1)[1]
        async with trio.open_nursery() as nursery:
            for port, descriptor in zip([*self._ports, None], descriptors, strict=False):
                nursery.start_soon(self._accept, socket.socket(fileno=descriptor), port)

    async def _accept(self, listening: socket.socket, port: int | None) -> None:
        async def handle(client: trio.SocketStream) -> None:
            with suppress(*_BROKEN):
                server = await trio.open_tcp_stream("localhost", port) if port else await self._connect(client)
                if server:
                    async with server, trio.open_nursery() as nursery:
                        nursery.start_soon(_relay, client, server)
                        await _relay(server, client)
                        nursery.cancel_scope.cancel()

        await trio.serve_listeners(handle, [trio.SocketListener(trio.socket.from_stdlib_socket(listening))])

    async def _connect(self, client: trio.SocketStream) -> trio.SocketStream | None:
        """Reads a proxy request. Returns a connection to its host, and only to that, whatever is sent later."""
        received = b""
        while b"\r\n\r\n" not in received:
            if len(received) > _LONGEST_HEAD or not (more := await client.receive_some()):
                return None
            received += more
        head, _, body = received.partition(b"\r\n\r\n")
        request, *headers = head.decode("latin-1").split("\r\n")
        method, target, version = request.split(" ")
        is_tunnel = method == "CONNECT"
        url = urlsplit(f"//{target}" if is_tunnel else target)
        host, port = url.hostname or "", url.port or 80
        if not re.fullmatch(r"[\w.:-]+", host) or not is_listed(host, port, self._hosts):
            self.refused.append(f"{host}:{port}")
            await client.send_all(_reply("403 Forbidden", "The sandbox does not allow this host.\n"))
            return None
        try:
            server = await self._open(host, port)
        except OSError as error:
            await client.send_all(_reply("502 Bad Gateway", f"{error}\n"))
            return None
        if is_tunnel:
            await client.send_all(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            kept = [line for line in headers if not line.lower().startswith(("connection:", "proxy-"))]
            path = (url.path or "/") + (f"?{url.query}" if url.query else "")
            lines = [f"{method} {path} {version}", *kept, "Connection: close", "", ""]
            body = "\r\n".join(lines).encode("latin-1") + body
        await server.send_all(body)
        return server

    async def _open(self, host: str, port: int) -> trio.SocketStream:
        if not (address := self._upstream_for(host, port)):
            return await trio.open_tcp_stream(host, port)
        upstream = urlsplit(address)
        lines = [f"CONNECT {host}:{port} HTTP/1.1", f"Host: {host}:{port}"]
        if upstream.username:
            credentials = b64encode(unquote(f"{upstream.username}:{upstream.password or ''}").encode()).decode()
            lines.append(f"Proxy-Authorization: Basic {credentials}")
        server, reply = await trio.open_tcp_stream(upstream.hostname or "", upstream.port or 80), b""
        await server.send_all("\r\n".join([*lines, "", ""]).encode())
        while not reply.endswith(b"\r\n\r\n") and (more := await server.receive_some(1)):
            reply += more
        if reply.split()[1:2] != [b"200"]:
            await server.aclose()
            raise OSError(f"the runner's proxy does not reach {host}")
        return server


async def _relay(source: trio.SocketStream, sink: trio.SocketStream) -> None:
    with suppress(*_BROKEN):
        async for chunk in source:
            await sink.send_all(chunk)
        await sink.send_eof()


def _reply(status: str, text: str) -> bytes:
    return f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len(text.encode())}\r\n\r\n{text}".encode()
