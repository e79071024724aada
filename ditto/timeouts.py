"""A time limit whose passing fails the task."""

from collections.abc import Iterator
from contextlib import contextmanager

import trio

from ditto.errors import Code, Failure
from ditto.words import duration


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    if not seconds:
        yield
        return
    with trio.move_on_after(seconds) as scope:
        yield
    if scope.cancelled_caught:
        raise Failure(Code.TIMEOUT, f"timed out after {duration(seconds)}")
