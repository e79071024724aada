"""Makes the standard streams safe to use when they are closed, or when their reader has left."""

import errno
import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_NO_READER = (errno.EPIPE, errno.ECONNRESET, errno.EBADF)


class _Output(io.FileIO):
    """Discards output that has no reader. Other errors on stdout, such as a full disk, lose a result and are raised."""

    is_broken = False

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if self.fileno() == 1 and error.errno not in _NO_READER:
                raise
            self.is_broken = True
            return memoryview(data).nbytes


def protect() -> None:
    """Call this before opening any file, or that file could get the descriptor of a closed standard stream."""
    for number in range(3):
        try:
            os.fstat(number)
        except OSError:
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)  # it takes the lowest free number
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    sys.stdout, sys.stderr = _reopened(1, sys.stdout), _reopened(2, sys.stderr)


def stdout_is_broken() -> bool:
    raw = getattr(sys.stdout.buffer, "raw", None)
    return isinstance(raw, _Output) and raw.is_broken


def _reopened(number: int, stream: TextIO | None) -> TextIO:
    return io.TextIOWrapper(
        io.BufferedWriter(_Output(number, "w", closefd=False)),
        encoding=stream.encoding if stream else "utf-8",
        errors=stream.errors if stream else "backslashreplace",
        line_buffering=number == 2 or os.isatty(number),
    )
