"""The interface that each batch API's adapter implements."""

import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field
from functools import partial
from typing import ClassVar, NamedTuple

from ditto.data import Json
from ditto.frozen import frozen
from ditto.providers import faults
from ditto.providers.batches.transport import Payload, RequestFailed, Transport, segment
from ditto.providers.wire import ProviderError

MEGABYTE = 1_000_000
_CLOCK_SKEW = 3600.0  # seconds by which a provider's clock may be behind this machine's


@frozen
class Report:
    """What a provider says of a batch."""

    has_ended: bool
    done: int = 0
    succeeded: int = 0  # the calls that were answered, and so are billed
    total: int = 0  # 0 if the provider has not counted yet
    results: Sequence[str] = ()  # where to download them
    was_cancelled: bool = False
    is_too_large: bool = False  # for the account's queue
    # Why calls have no result: for some, by their position in the batch, and for all the others.
    faults: Mapping[int, ProviderError] = field(default_factory=dict)
    fault: ProviderError | None = None


class Result(NamedTuple):
    id: str  # as it was sent
    outcome: Json | ProviderError  # a whole reply in the provider's wire format, or why there is none


class Listed(NamedTuple):
    """A batch or a file in one of the provider's lists."""

    id: str
    created: float
    may_be_ours: bool


class Page(NamedTuple):
    """Part of a list, which runs from the newest to the oldest."""

    entries: list[Listed]
    next: str | None  # where to get the next page


@frozen
class BatchApi(ABC):
    """Each request may raise ProviderError. Adapters take a reply's shape on trust, so call them within `reading`."""

    most_calls: ClassVar[int]
    most_bytes: ClassVar[int]
    separator: ClassVar[bytes] = b"\n"  # between requests
    has_tags: ClassVar[bool] = True  # if not, `find` can tell only that a batch does not exist

    transport: Transport
    model: str  # as the provider names it

    @abstractmethod
    def entry(self, request_id: str, body: bytes) -> bytes:
        """One request, as the batch holds it."""

    def body_of(self, body: Json) -> Json:
        """A live request's body, as a batch takes it."""
        return body

    async def upload(self, tag: str, requests: Payload) -> str | None:
        """The id of the uploaded file. None if the API takes the requests with `create` instead."""
        return None

    @abstractmethod
    async def create(self, tag: str, file: str | None, requests: Payload) -> str:
        """The provider's id for the batch. No provider makes this safe to repeat."""

    @abstractmethod
    async def report(self, batch_id: str) -> Report: ...

    @abstractmethod
    def result(self, line: Json) -> Result: ...

    @abstractmethod
    async def cancel(self, batch_id: str) -> None: ...

    @abstractmethod
    async def _batches(self, tag: str, calls: int, cursor: str | None) -> Page: ...

    async def _files(self, tag: str, cursor: str | None) -> Page:
        return Page([], None)

    async def delete_file(self, file: str) -> None:
        await self.transport.json("DELETE", self._file_path(file))

    def _file_path(self, file: str) -> str:
        return f"/files/{segment(file.removeprefix('files/'))}"

    async def find(self, tag: str, calls: int, since: float) -> list[str]:
        """The ids of the batches that may be the one that was sent at `since`."""
        return await _search(partial(self._batches, tag, calls), since)

    async def find_files(self, tag: str, since: float) -> list[str]:
        """The ids of the batch's uploads."""
        return await _search(partial(self._files, tag), since)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            message = f"the batch API's reply has an unexpected form ({type(error).__name__}: {error})"
            raise RequestFailed(message, transient=True, in_doubt=True) from None


async def _search(get_page: Callable[[str | None], Awaitable[Page]], since: float) -> list[str]:
    found: list[str] = []
    cursors: set[str | None] = set()
    cursor = None
    while cursor not in cursors:
        cursors.add(cursor)
        entries, cursor = await get_page(cursor)
        recent = [each for each in entries if each.created >= since - _CLOCK_SKEW]
        found += [each.id for each in recent if each.may_be_ours]
        if entries and not recent:
            break
    return list(dict.fromkeys(found))


def text_id(value: Json) -> str:
    if not value or not isinstance(value, str):
        raise TypeError("an id is missing")
    return value


def fault_of(status: int, error: Json) -> ProviderError:
    """A call's or a batch's error, read as if a live call had been refused with it."""
    return faults.of_response(status, {}, json.dumps(error))


def expired() -> ProviderError:
    return ProviderError("its batch expired before it was answered", transient=True)


def cancelled() -> ProviderError:
    """Not transient: whoever cancelled a batch at the provider would not want it sent again."""
    return ProviderError("its batch was cancelled at the provider", permanent="model")
