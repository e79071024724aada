"""Gives signals to a run that a listener has resumed. It may be on another thread, which cannot catch them."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ditto.runtime.runner import Runner


@contextmanager
def passing_signals(find_runner: Callable[[], "Runner | None"]) -> Iterator[None]:
    """While there is no runner, a signal does what it did before."""
    earlier = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        handler = earlier[signal.Signals(number)]
        if runner := find_runner():
            runner.pass_signal()
        elif callable(handler):
            handler(number, frame)
        elif handler is signal.SIG_DFL:
            signal.signal(number, handler)
            signal.raise_signal(number)

    for number in earlier:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
