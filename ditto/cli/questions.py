"""Asks for approvals on a terminal, while the rest of the run goes on."""

import os
import sys
import termios
import textwrap
from contextlib import nullcontext
from typing import TYPE_CHECKING

import trio

from ditto.api.team import Team
from ditto.errors import DittoError
from ditto.state.events import TaskHeld
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.views import summary
from ditto.views.lines import to_stderr
from ditto.views.text import indented, one_line

if TYPE_CHECKING:
    from ditto.cli.screen import Screen


async def ask_about_approvals(team: Team, screen: "Screen | None", stay: bool) -> None:
    asked: dict[str, TaskHeld | None] = {}  # by address: the version that the person was last asked about

    def unasked() -> TaskState | None:
        state = team.store.live
        if not state or state.status is not RunStatus.RUNNING:
            return None
        held = state.awaiting_approval.values()
        return next((task for task in held if asked.get(task.address) is not task.held), None)

    any_put_off = False
    while True:
        await trio.sleep(0.1)
        while task := unasked():
            asked[task.address] = task.held
            with screen.set_aside() if screen else nullcontext():
                any_put_off |= await _ask_until_settled(team, task)
        if any_put_off and not stay:
            team.stop_waiting()


async def _ask_until_settled(team: Team, task: TaskState) -> bool:
    """Returns whether the person put the decision off. Stops asking if another process decides first."""
    shown, put_off = task.held, False

    async def until_decided_elsewhere() -> None:
        while task.held is shown:
            await trio.sleep(0.1)
        nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(until_decided_elsewhere)
        try:
            put_off = await _ask(team, task)
        except DittoError as error:
            to_stderr(one_line(str(error), 1000))
        nursery.cancel_scope.cancel()
    return put_off


async def _ask(team: Team, task: TaskState) -> bool:
    assert task.held
    subject, revisable = task.held.subject, task.traits.asks_model
    to_stderr(f"\n{one_line(task.address)} awaits approval:\n{indented(_wrapped(summary.awaited(task)))}\n")
    termios.tcflush(0, termios.TCIFLUSH)  # discard anything that was typed before the question
    choices = "[y]es, [n]o, [f]eedback, [l]ater" if revisable else "[y]es, [n]o, [l]ater"
    while True:
        match (await _line(f"Approve? {choices}: ")).strip().lower():
            case "y" | "yes":
                team.validate_task(task.address, subject=subject)
            case "n" | "no":
                team.reject_task(task.address, subject=subject)
            case "f" | "feedback" if revisable and (text := (await _line("Feedback: ", at_end="")).strip()):
                team.provide_feedback(task.address, text, subject=subject)
            case "l" | "later":
                return True
            case _:
                continue
        return False


async def _line(question: str, at_end: str = "later") -> str:
    """Reads one line, or returns `at_end` if the input has ended."""
    print(question, end="", file=sys.stderr, flush=True)
    typed = b""
    try:
        await trio.lowlevel.wait_readable(0)
        typed = os.read(0, 65536)
    except OSError:
        pass  # the terminal has gone
    finally:
        if not typed.endswith(b"\n"):
            to_stderr("")
    if b"\x1b" in typed:
        to_stderr("Arrow keys do not work here; use Backspace. Please type it again.")
        return await _line(question, at_end)
    return typed.decode(errors="replace") or at_end


def _wrapped(text: str) -> str:
    width = max(20, (os.get_terminal_size(2).columns or 80) - 5)
    return "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in text.split("\n"))
