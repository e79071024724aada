"""A child process under trio. Unlike `trio.Process`, a `Child` can be started from a sandboxed thread."""

import os
import subprocess
from collections.abc import Callable
from typing import IO, TypeAlias

import trio

Popen: TypeAlias = subprocess.Popen[bytes]
Starter: TypeAlias = Callable[[Callable[[], Popen]], Popen]  # calls its argument, for example in a sandbox


class Child:
    def __init__(self, popen: Popen) -> None:
        self._popen = popen
        self.pid = popen.pid
        self.stdin, self.stdout, self.stderr = map(_stream, (popen.stdin, popen.stdout, popen.stderr))

    def poll(self) -> int | None:
        return self._popen.poll()

    async def wait(self) -> int:
        if self.poll() is None:
            try:
                pidfd = os.pidfd_open(self.pid)
            except (AttributeError, OSError):  # not Linux
                return await trio.to_thread.run_sync(
                    self._popen.wait, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1)
                )
            try:
                await trio.lowlevel.wait_readable(pidfd)
            finally:
                trio.lowlevel.notify_closing(pidfd)
                os.close(pidfd)
        return self._popen.wait()


def _stream(pipe: IO[bytes] | None) -> trio.lowlevel.FdStream | None:
    if not pipe:
        return None
    with pipe:
        return trio.lowlevel.FdStream(os.dup(pipe.fileno()))
