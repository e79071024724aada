"""The deadline that templates, regular expressions and schema checks watch, so that they can be interrupted.

`interruptible.py` sets the deadline. Where none is set, work runs to its end or until Ctrl-C.
"""

from contextvars import ContextVar
from typing import Protocol


class Interrupted(BaseException):
    """Unwinds work that must stop. Not an `Exception`, so that handlers of the work's own errors miss it."""


class Deadline(Protocol):
    blocks_event_loop: bool

    def check(self) -> None:
        """Raises `Interrupted` if the work must stop."""


current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


def check_deadline() -> None:
    if deadline := current.get():
        deadline.check()


def leave_event_loop() -> None:
    """Call before a long step that cannot check the deadline. Work on the event loop restarts on a thread."""
    if (deadline := current.get()) and deadline.blocks_event_loop:
        raise Interrupted
