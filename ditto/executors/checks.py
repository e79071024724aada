"""Runs a task's checks in turn, up to the first that fails."""

import time
from typing import TYPE_CHECKING

import trio

from ditto.effects.actions import Checks
from ditto.effects.results import CheckOutput, ChecksResult
from ditto.executors.commands import Commands
from ditto.words import duration

if TYPE_CHECKING:
    from ditto.files.copies.folder import CopyFolder


async def run_checks(
    checks: Checks, commands: Commands, idempotency_key: str, copy: "CopyFolder | None" = None
) -> ChecksResult:
    result = ChecksResult(results=[])
    for command, accepted, timeout in checks.steps:
        began, done = time.monotonic(), None
        with trio.move_on_after(timeout):
            done = await commands.run(command, idempotency_key, copy)
        seconds = round(time.monotonic() - began, 3)
        output = CheckOutput(stdout="", stderr=f"timed out after {duration(timeout)}", exit_code=None, seconds=seconds)
        if done:
            output |= {"stdout": done["stdout"], "stderr": done["stderr"], "exit_code": done["exit_code"]}
        result["results"].append(output)
        if output["exit_code"] not in accepted:
            return result | {"denials": done["denials"]} if done and "denials" in done else result
    return result
