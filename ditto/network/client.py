"""The one module that speaks HTTP."""

import math
import os
import ssl
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

import httpx
import httpx_sse
import trio

from ditto import limits
from ditto.errors import Code, Failure
from ditto.network.proxies import proxy_for

CONNECT_TIMEOUT = 10.0
_WAIT_FOR_END = 0.25  # seconds after a stream's last event. A connection can be reused only if its body ends
_DEFAULT_HEADERS = {"accept": "*/*", "accept-encoding": "gzip, deflate", "user-agent": "ditto"}
_CA_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")

Body: TypeAlias = bytes | AsyncIterable[bytes] | None


class ConnectionFailed(Exception):
    """No complete reply arrived."""

    def __init__(
        self, message: str, *, transient: bool = True, connected: bool = True, had_replied: bool = False
    ) -> None:
        super().__init__(message)
        self.transient = transient
        self.connected = connected  # if not, the server cannot have had the request
        self.had_replied = had_replied  # the response had begun


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    def is_same_site(self, other: "Origin") -> bool:
        """Whether `other` is this origin, or its upgrade from HTTP to HTTPS."""
        return other == self or (self.port == 80 and other == ("https", self.host, 443))


_parse = lru_cache(httpx.URL)


def origin_of(url: str) -> Origin:
    """Uses httpx's parser, so that the host that is checked is the host that the request goes to."""
    try:
        parsed = _parse(url)
        host = parsed.raw_host.decode("ascii")
    except (httpx.InvalidURL, UnicodeError) as error:
        raise ConnectionFailed(f"not a valid address: {error}", transient=False) from None
    if parsed.scheme not in ("http", "https") or not host or not 0 <= (parsed.port or 0) < 2**16:
        raise ConnectionFailed("an address must start with http:// or https:// and a host", transient=False)
    return Origin(parsed.scheme, host, parsed.port or (443 if parsed.scheme == "https" else 80))


class Response:
    def __init__(self, response: httpx.Response) -> None:
        self._response = response
        self.status = response.status_code
        self.headers: Mapping[str, str] = response.headers

    async def text(self, timeout: float = math.inf) -> str:
        """`timeout` is for the whole body."""
        parts = []
        size = 0
        with trio.fail_after(timeout):
            async with aclosing(self._response.aiter_text()) as chunks:  # type: ignore[type-var]
                async for chunk in chunks:
                    parts.append(chunk)
                    size += len(chunk)
                    _check_size(size, limits.PAYLOAD_BYTES)
        return "".join(parts)

    async def content(self) -> bytes:
        content = bytearray()
        async with aclosing(self._response.aiter_bytes()) as chunks:  # type: ignore[type-var]
            async for chunk in chunks:
                content += chunk
                _check_size(len(content), limits.OUTPUT_BYTES)
        return bytes(content)

    async def each_chunk(self, on_chunk: Callable[[bytes], Awaitable[None]]) -> None:
        """For a download of any size, which is never held in memory."""
        assert isinstance(self._response.stream, _SizeLimitedStream)
        self._response.stream.is_limited = False
        async with aclosing(self._response.aiter_bytes()) as chunks:  # type: ignore[type-var]
            async for chunk in chunks:
                await on_chunk(chunk)

    async def each_event(self, on_data: Callable[[str], bool], timeout: float) -> None:
        """Calls `on_data` with the data of each server-sent event, until it says that one was the last.

        `timeout` is for each event with data, so that a server cannot stall for ever by sending only comments.
        """
        has_ended = False
        try:
            with trio.fail_after(timeout) as waiting:
                async with aclosing(httpx_sse.EventSource(self._response).aiter_sse()) as events:
                    async for event in events:
                        if event.data and not has_ended:
                            has_ended = on_data(event.data)
                            waiting.relative_deadline = _WAIT_FOR_END if has_ended else timeout
        except (trio.TooSlowError, httpx.RequestError, ssl.SSLError):
            if not has_ended:
                raise


class _SizeLimitedStream(httpx.AsyncByteStream):
    """Fails once a body exceeds the size limit, before it has all been read."""

    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream
        self._chunks = aiter(stream)
        self._size = 0
        self.is_limited = True

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        chunk = await anext(self._chunks)
        self._size += len(chunk)
        if self.is_limited:
            _check_size(self._size, limits.PAYLOAD_BYTES)
        return chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Failure(Code.LIMIT_EXCEEDED, f"the reply is larger than the limit of {limit // limits.MIB} MiB")


def _request(method: str, url: httpx.URL, headers: Mapping[str, str], body: Body, timeout: float) -> httpx.Request:
    all_headers = _DEFAULT_HEADERS | {name.lower(): value for name, value in headers.items()}
    timeouts = httpx.Timeout(timeout, connect=CONNECT_TIMEOUT).as_dict()
    request = httpx.Request(method, url, headers=all_headers, content=body, extensions={"timeout": timeouts})
    if url.userinfo:
        return next(httpx.BasicAuth(url.username, url.password).auth_flow(request))
    return request


def _reason(error: BaseException | None) -> str:
    """The first message in the chain of causes. On trio, a failed handshake's own message is empty."""
    while error and not str(error):
        error = error.__cause__ or error.__context__
    return str(error or "")


class HttpClient:
    """Lends each request a transport of its own: one shared pool costs ten times the CPU at 100 connections.

    Unlike a client, a transport keeps no cookies, so a request never depends on timing.
    """

    def __init__(self, variables: Mapping[str, str] = os.environ, max_idle: Callable[[], int] = lambda: 100) -> None:
        """`variables` may name proxies and certificate authorities. `max_idle` limits the connections kept open."""
        self._variables = variables
        self._max_idle = max_idle
        self._idle: dict[Origin, list[httpx.AsyncHTTPTransport]] = {}  # least recently used origin first
        self._idle_count = 0

    async def close(self) -> None:
        for transports in self._idle.values():
            for transport in transports:
                await transport.aclose()

    @asynccontextmanager
    async def request(
        self, method: str, url: str, *, headers: Mapping[str, str], body: Body, timeout: float
    ) -> AsyncIterator[Response]:
        """`timeout` limits each wait for data, not the whole request. Redirects are not followed."""
        origin = origin_of(url)
        host = f"{origin.host}:{origin.port}"
        try:
            transport = self._take_idle(origin) if origin in self._idle else self._new_transport(origin)
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            message = f"check the proxy and certificate variables: {error}"
            raise ConnectionFailed(message, transient=False) from None
        response = None
        try:
            request = _request(method, _parse(url), headers, body, timeout)
            async with aclosing(await transport.handle_async_request(request)) as response:
                assert isinstance(response.stream, httpx.AsyncByteStream)
                response.stream = _SizeLimitedStream(response.stream)
                yield Response(response)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in (reason := _reason(error)):
                message = f"{host} is not trusted; SSL_CERT_FILE can name its certificate authority: {reason}"
                raise ConnectionFailed(message, transient=False) from None
            raise ConnectionFailed(f"cannot connect to {host}: {reason or 'timed out'}", connected=False) from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError):
            # The library's message would quote the header, which may be a key.
            message = f"the address or a header for {host} is not valid in HTTP"
            raise ConnectionFailed(message, transient=False) from None
        except (httpx.TimeoutException, trio.TooSlowError):
            raise ConnectionFailed(f"{host} was silent for {timeout:g} s", had_replied=bool(response)) from None
        except (httpx.RequestError, ssl.SSLError) as error:
            message = f"the connection to {host} broke: {error}".rstrip(": ")
            raise ConnectionFailed(message, had_replied=bool(response)) from None
        finally:
            await self._keep_idle(origin, transport)

    def _take_idle(self, origin: Origin) -> httpx.AsyncHTTPTransport:
        transport = self._idle[origin].pop()
        self._idle_count -= 1
        if not self._idle[origin]:
            del self._idle[origin]
        return transport

    async def _keep_idle(self, origin: Origin, transport: httpx.AsyncHTTPTransport) -> None:
        self._idle[origin] = self._idle.pop(origin, [])
        self._idle[origin].append(transport)
        self._idle_count += 1
        if self._idle_count > self._max_idle():
            with trio.CancelScope(shield=True):
                await self._take_idle(next(iter(self._idle))).aclose()

    def _new_transport(self, origin: Origin) -> httpx.AsyncHTTPTransport:
        context = self._tls_context if origin.scheme == "https" else self._empty_tls_context
        return httpx.AsyncHTTPTransport(verify=context, proxy=self._proxy_for(origin), trust_env=False)

    def _proxy_for(self, origin: Origin) -> httpx.Proxy | None:
        if not (address := proxy_for(*origin, self._variables)):
            return None
        return httpx.Proxy(address, ssl_context=self._tls_context if address.startswith("https://") else None)

    @cached_property
    def _tls_context(self) -> ssl.SSLContext:
        """Not truststore's: on Linux, that reloads every certificate for each connection, at 20 ms of CPU a time."""
        path = next((self._variables[name] for name in _CA_VARIABLES if self._variables.get(name)), None)
        if path is None:
            context = httpx.create_ssl_context(trust_env=False)
            context.load_default_certs()  # the system's, beside certifi's
            return context
        if os.path.isdir(path):
            return ssl.create_default_context(capath=path)
        return ssl.create_default_context(cafile=path)

    @cached_property
    def _empty_tls_context(self) -> ssl.SSLContext:
        """For plain HTTP, where httpx would otherwise spend time loading certificates that are never used."""
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
