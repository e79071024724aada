"""Requests that are yet to be sent. Their bodies wait in a temporary file, which a resume does without."""

import os
import tempfile
from functools import cached_property
from typing import IO, NamedTuple

from ditto.data import digest
from ditto.errors import Code, Failure
from ditto.state.batch_events import CallOutline


class Route(NamedTuple):
    """What all the requests of one batch share."""

    model: str
    headers: tuple[tuple[str, str], ...]


class Spooled(NamedTuple):
    request: str  # its hash
    route: Route
    outline: CallOutline
    tokens: tuple[int, int]  # in and out, estimated
    offset: int
    size: int


class Spool:
    def __init__(self) -> None:
        self.requests: dict[str, Spooled] = {}
        self._end = 0
        self._shared: dict[tuple[Route, str], tuple[Route, CallOutline]] = {}  # one copy of each, to save memory

    def add(self, request: str, route: Route, outline: CallOutline, tokens: tuple[int, int], body: bytes) -> None:
        try:
            written = 0
            while written < len(body):
                written += os.pwrite(self._file.fileno(), body[written:], self._end + written)
        except OSError as error:
            message = f"cannot keep a request in {tempfile.gettempdir()} until its batch is sent: {error.strerror}"
            raise Failure(Code.WRITE_FAILED, message) from None
        shared = self._shared.setdefault((route, digest(outline)), (route, outline))
        self.requests[request] = Spooled(request, *shared, tokens, self._end, len(body))
        self._end += len(body)

    def body_of(self, spooled: Spooled) -> bytes:
        return os.pread(self._file.fileno(), spooled.size, spooled.offset)

    def close(self) -> None:
        if "_file" in vars(self):
            self._file.close()

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(buffering=0)
