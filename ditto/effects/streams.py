"""Lets an effect show its output as it comes. Nothing is copied, decoded or masked unless somebody watches."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple, TypeAlias

StreamName: TypeAlias = Literal["stdout", "stderr", "reply"]


class Stream(NamedTuple):
    address: str  # of its task
    name: StreamName
    text_so_far: Callable[[], str]


_current: ContextVar["tuple[OpenStreams, str] | None"] = ContextVar("streams", default=None)


class OpenStreams:
    """The streams of one runner's effects, oldest first."""

    def __init__(self) -> None:
        self.streams: dict[Stream, None] = {}

    @contextmanager
    def of(self, address: str | None) -> Iterator[None]:
        """Streams that are shown within the block belong to this task. With None, they stay hidden."""
        token = _current.set(None if address is None else (self, address))
        try:
            yield
        finally:
            _current.reset(token)


@contextmanager
def showing(name: StreamName, text_so_far: Callable[[], str]) -> Iterator[None]:
    if not (current := _current.get()):
        yield
        return
    opened, address = current
    stream = Stream(address, name, text_so_far)
    opened.streams[stream] = None
    try:
        yield
    finally:
        del opened.streams[stream]


def decode_so_far(content: bytearray) -> str:
    """Leaves off a character of which only some bytes have come."""
    return codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(content)
