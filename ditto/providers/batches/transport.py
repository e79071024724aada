"""Requests to a batch API. Uploads and downloads are streamed, since either may be hundreds of megabytes."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, TypeVar
from urllib.parse import quote

from ditto import limits
from ditto.data import EMPTY, Json
from ditto.errors import Failure
from ditto.frozen import frozen
from ditto.network.client import ConnectionFailed, HttpClient, Response, origin_of
from ditto.providers import faults
from ditto.providers.access import Access
from ditto.providers.client import Models
from ditto.providers.wire import ProviderError
from ditto.words import shorten
from ditto.workflow.settings import Provider

T = TypeVar("T")

_CHUNK = 256 * 1024
_JSON = {"content-type": "application/json"}


@dataclass(eq=False, repr=False)
class RequestFailed(ProviderError):
    in_doubt: bool = False  # the provider may have acted on the request


class Payload(NamedTuple):
    """A request's body, which can be produced again without being held in memory."""

    size: int
    parts: Callable[[], Iterator[bytes]]

    @classmethod
    def of(cls, content: bytes) -> "Payload":
        return cls(len(content), lambda: iter([content]))

    def between(self, head: bytes, tail: bytes) -> "Payload":
        return Payload(len(head) + self.size + len(tail), lambda: chain([head], self.parts(), [tail]))


class _Upload:
    """Not a generator, which trio would have to finalize if the request broke off."""

    def __init__(self, payload: Payload) -> None:
        self._parts = payload.parts()

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        chunk = bytearray()
        while len(chunk) < _CHUNK and (part := next(self._parts, None)) is not None:
            chunk += part
        if not chunk:
            raise StopAsyncIteration
        return bytes(chunk)


@frozen
class Transport:
    """Each method raises ProviderError. A `target` is a path after `base_url`, or else a whole address."""

    provider: Provider
    models: Models
    http: HttpClient
    headers: Mapping[str, str]  # the wire format's own

    async def json(self, method: str, target: str, data: Json = None) -> Json:
        payload = None if data is None else Payload.of(json.dumps(data).encode())
        return await self.request(method, target, read_json, payload, _JSON if payload else EMPTY)

    async def each_line(self, target: str, on_line: Callable[[bytes], Awaitable[None]]) -> None:
        async def read(response: Response) -> None:
            rest = bytearray()

            async def on_chunk(chunk: bytes) -> None:
                *ends, start = chunk.split(b"\n")
                for end in ends:
                    if (line := bytes(rest) + end).strip():
                        await on_line(line)
                    rest.clear()
                rest.extend(start)
                if len(rest) > limits.PAYLOAD_BYTES:
                    raise ProviderError(f"a result is over the limit of {limits.PAYLOAD_BYTES // limits.MIB} MiB")

            await response.each_chunk(on_chunk)
            await on_chunk(b"\n")

        await self.request("GET", target, read)

    async def request(
        self,
        method: str,
        target: str,
        read: Callable[[Response], Awaitable[T]],
        payload: Payload | None = None,
        headers: Mapping[str, str] = EMPTY,
    ) -> T:
        async def send(access: Access) -> T:
            url = access.url(target) if target.startswith("/") else target
            is_own = origin_of(url) == origin_of(self.provider.base_url)  # the key goes to no other host
            all_headers = {**self.headers, **(access.headers if is_own else {}), **headers}
            if payload:
                all_headers["content-length"] = str(payload.size)
            body, timeout = _Upload(payload) if payload else None, self.provider.timeout
            async with self.http.request(method, url, headers=all_headers, body=body, timeout=timeout) as response:
                if 200 <= (status := response.status) < 300:
                    return await read(response)
                fault = faults.of_response(status, response.headers, await response.text())
                raise RequestFailed(**vars(fault), in_doubt=status >= 500 or status == 408)

        try:
            return await self.models.authorized(self.provider.name, send)
        except ConnectionFailed as error:
            in_doubt = error.transient and error.connected
            raise RequestFailed(str(error), transient=error.transient, in_doubt=in_doubt) from None
        except Failure as failure:  # the reply was too large
            raise RequestFailed(failure.message, in_doubt=True) from None


async def read_json(response: Response) -> Json:
    text = await response.text()
    try:
        return json.loads(text or "{}")
    except (ValueError, RecursionError):
        message = f"the reply is not from a batch API; check `base_url`: {shorten(text)}"
        raise RequestFailed(message, transient=True, in_doubt=True) from None


def segment(name: str) -> str:
    """An id as one segment of a path."""
    return quote(name, safe="")
