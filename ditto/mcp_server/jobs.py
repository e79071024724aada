"""Starts the process that runs one call, and follows its progress.

A host kills a server seconds after it hangs up. A run in a process of its own can still finish its tasks and run its
cleanups, and cannot reach the protocol's streams. The process is sent one `Job` as a line of JSON, and answers with
lines of `Update`. Closing its stdin interrupts the run, so the run also ends in good order if the server is killed.
"""

import json
import os
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

import trio

from ditto.api.options import TeamOptions
from ditto.data import Json
from ditto.errors import AlreadyRunning, DittoError, InvalidFile

_CALLERS = "DITTO_MCP_CALLERS"  # the workflow files of the calls that led to this process, one on each line
_PROGRESS_INTERVAL = 0.1  # seconds
_KEEP_ALIVE_INTERVAL = 10.0  # some hosts give up on a call that has been silent for too long


class Job(TypedDict):
    file: str
    run_id: str
    arguments: dict[str, Json] | None  # None resumes the run
    options: TeamOptions  # only those that the command line sets, which are JSON data


class Update(TypedDict, total=False):
    progress: str
    error: str


def error_for_caller(error: DittoError) -> str:
    """Leaves out the quoted lines of an invalid file, since a line of ditto.yaml may hold a key."""
    if isinstance(error, InvalidFile):
        return "\n".join(f"{each.file}:{each.line}:{each.column}: {each.message}" for each in error.problems)
    if isinstance(error, AlreadyRunning):  # the caller has tools, and may have no shell
        return "the run is already running in another process; call ditto_show_run to see its status"
    return str(error)


async def run_job(job: Job, report_progress: Callable[[int, str], Awaitable[None]]) -> None:
    """Raises DittoError if the run is refused. When cancelled, this interrupts the run and waits for it to end."""
    file, callers = os.path.realpath(job["file"]), os.environ.get(_CALLERS, "").splitlines()
    if file in callers:
        chain = " -> ".join(Path(each).name for each in (*callers, file))
        raise DittoError(f"a workflow cannot call itself: {chain}")
    process = await trio.lowlevel.open_process(
        [sys.executable, "-P", "-m", "ditto.mcp_server.job_process"],  # -P imports nothing from the project's folder
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, _CALLERS: "\n".join([*callers, file])},
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    latest = Update(progress="starting")
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_send_progress, job["run_id"], latest, report_progress)
            with suppress(trio.BrokenResourceError):
                await process.stdin.send_all(f"{json.dumps(job)}\n".encode())
            await _read_updates(process.stdout, latest)
            await process.wait()
            nursery.cancel_scope.cancel()
    finally:
        with trio.CancelScope(shield=True):
            await process.stdin.aclose()
            await process.stdout.aclose()
            await process.wait()
    if "error" in latest:
        raise DittoError(latest["error"])
    if process.returncode:
        raise DittoError(f"the process of run {job['run_id']} ended unexpectedly, with status {process.returncode}")


async def _read_updates(stream: trio.abc.ReceiveStream, latest: Update) -> None:
    pending = b""
    async for chunk in stream:
        *lines, pending = (pending + chunk).split(b"\n")
        for line in lines:
            latest.update(json.loads(line))


async def _send_progress(run_id: str, latest: Update, report: Callable[[int, str], Awaitable[None]]) -> None:
    """Sends only the newest line, so that a large fan-out cannot flood the host, nor a slow host delay the run."""
    number, sent, sent_at = 0, "", 0.0
    while True:
        if latest["progress"] != sent or trio.current_time() - sent_at > _KEEP_ALIVE_INTERVAL:
            number, sent, sent_at = number + 1, latest["progress"], trio.current_time()
            await report(number, f"run {run_id}: {sent}")
        await trio.sleep(_PROGRESS_INTERVAL)
