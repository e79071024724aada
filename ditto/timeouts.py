"""A time limit whose passing fails the task."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import trio

from ditto.errors import Code, Failure
from ditto.words import duration

_NO_LIMIT = nullcontext()


def time_limit(seconds: float | None) -> AbstractContextManager[None]:
    return _limited(seconds) if seconds else _NO_LIMIT


@contextmanager
def _limited(seconds: float) -> Iterator[None]:
    with trio.move_on_after(seconds) as scope:
        yield
    if scope.cancelled_caught:
        raise Failure(Code.TIMEOUT, f"timed out after {duration(seconds)}")
