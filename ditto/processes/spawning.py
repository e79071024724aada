"""Runs commands so that none outlives its task, or the runner."""

import errno
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any

import trio

from ditto import limits
from ditto.errors import Code, Failure
from ditto.frozen import frozen
from ditto.processes import marks, reaper
from ditto.processes.children import Child, Popen, Starter
from ditto.processes.groups import end_group, wait_for_detaching

_OUTPUT_WAIT_SECONDS = 1.0  # how long to wait for background processes' output once a command has exited


@frozen
class Launch:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    starter: Starter | None = None
    descriptors: Sequence[int] = ()  # for the command to inherit


class Processes:
    """The child processes of one runner, and the reaper that cleans up after them."""

    def __init__(self) -> None:
        self._mark = marks.new_runner_mark()
        self._numbers = count()
        self._marks_to_kill: set[str] = set()
        self._scratch: Path | None = None
        self._reaper: Popen | None = None

    def close(self) -> None:
        if self._reaper:
            self._tell_reaper("end")
            self._reaper.communicate()

    def scratch(self) -> Path:
        """A temporary folder, which is removed however the runner ends."""
        if not self._scratch:
            self._start_reaper()
            self._scratch = Path(tempfile.mkdtemp(prefix="ditto-")).resolve()
            self._tell_reaper(f"d{self._scratch}")
        return self._scratch

    def file_remover(self) -> Callable[[Path], None]:
        """Returns a thread-safe function that registers a file to be removed however the runner ends."""
        self._start_reaper()
        return lambda path: self._tell_reaper(f"f{path}")

    async def run(
        self, launch: Launch, stdin: bytes | None, into: tuple[bytearray, bytearray] | None = None
    ) -> tuple[int, bytes, bytes]:
        """Returns the exit status, stdout and stderr. `into` collects those two as they come."""
        stdout, stderr = into or (bytearray(), bytearray())
        async with (
            self.spawn(launch, piped_stdin=stdin is not None) as process,
            trio.open_nursery() as nursery,
        ):
            nursery.start_soon(_collect, process.stdout, stdout, nursery.cancel_scope)
            nursery.start_soon(_collect, process.stderr, stderr, nursery.cancel_scope)
            if process.stdin and stdin is not None:
                nursery.start_soon(_feed, process.stdin, stdin)
            await process.wait()
            nursery.cancel_scope.relative_deadline = _OUTPUT_WAIT_SECONDS
        if len(stdout) + len(stderr) > limits.OUTPUT_BYTES:
            message = f"the command printed more than the limit of {limits.OUTPUT_BYTES // limits.MIB} MiB"
            raise Failure(Code.LIMIT_EXCEEDED, f"{message}; send large output to a file instead")
        return await process.wait(), bytes(stdout), bytes(stderr)

    @asynccontextmanager
    async def spawn(self, launch: Launch, *, piped_stdin: bool, stderr: IO[str] | None = None) -> AsyncIterator[Child]:
        """Starts a command in a new session, so that Ctrl-C misses it and one signal reaches all its children."""
        mark = marks.command_mark(self._mark, next(self._numbers))
        popen: Callable[..., Any] = partial(
            subprocess.Popen,
            launch.argv,
            cwd=launch.cwd,
            pass_fds=launch.descriptors,
            env={**launch.env, reaper.VARIABLE + mark: "1"},
            stdin=subprocess.PIPE if piped_stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr or subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        await trio.lowlevel.checkpoint()
        try:
            self._start_reaper()
            process = Child(marks.start(popen, mark, launch.starter))
        except (OSError, ValueError) as error:
            raise Failure(Code.TASK_EXECUTION_FAILED, _why_not_started(launch.argv[0], error)) from None
        self._tell_reaper(f"+{process.pid}")
        may_leave_servers = False  # only a command that exits by itself, outside a sandbox, may
        try:
            yield process
            may_leave_servers = process.poll() is not None and not launch.starter
        finally:
            with trio.CancelScope(shield=True):
                if may_leave_servers:
                    await wait_for_detaching(process.pid)
                await end_group(process)
                if not may_leave_servers:
                    await self._kill_descendants(mark)
                await process.wait()
            for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
                stream.close()
            self._tell_reaper(f"-{process.pid}")

    async def _kill_descendants(self, mark: str) -> None:
        """Yields once before searching /proc, so that commands which end together share one search."""
        self._marks_to_kill.add(mark)
        await trio.lowlevel.checkpoint()
        if mark in self._marks_to_kill:
            reaper.kill_marked(self._mark, os.getsid(0), self._marks_to_kill)
            self._marks_to_kill.clear()

    def _start_reaper(self) -> None:
        """The reaper has no mark, so that an outer runner, which started this one, does not kill it."""
        if not self._reaper:
            popen: Callable[..., Any] = partial(
                subprocess.Popen,
                [sys.executable, "-I", "-S", reaper.__file__, self._mark, str(os.getpid()), str(os.getsid(0))],
                env={name: value for name, value in os.environ.items() if not name.startswith(reaper.VARIABLE)},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            self._reaper = marks.start(popen, None)

    def _tell_reaper(self, message: str) -> None:
        assert self._reaper and self._reaper.stdin
        with suppress(BrokenPipeError):
            self._reaper.stdin.write(os.fsencode(f"{message}\0"))


async def _collect(stream: trio.abc.ReceiveStream | None, into: bytearray, scope: trio.CancelScope) -> None:
    assert stream
    async for chunk in stream:
        into += chunk
        if len(into) > limits.OUTPUT_BYTES:
            scope.cancel()


async def _feed(stream: trio.abc.SendStream, content: bytes) -> None:
    with suppress(trio.BrokenResourceError):  # a command need not read all its input
        async with stream:
            await stream.send_all(content)


def _why_not_started(program: str, error: OSError | ValueError) -> str:
    if isinstance(error, ValueError):
        return f"cannot pass this to {program} ({error}); use `stdin`"
    if error.errno == errno.E2BIG:
        return f"an argument or variable is too large to pass to {program}; use `stdin`"
    if error.errno == errno.ENOENT and error.filename == program:
        return f"{program}: command not found"
    return f"cannot start {program}: {error.strerror}"
