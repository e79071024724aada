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
from ditto.state.task import TaskState
from ditto.views import summary
from ditto.views.lines import to_stderr
from ditto.views.text import indented, one_line

if TYPE_CHECKING:
    from ditto.cli.screen import Screen


async def ask_about_approvals(team: Team, screen: "Screen | None", stay: bool) -> None:
    asked: dict[str, object] = {}  # for each task, the hold that has had an answer or was put off

    def unasked() -> TaskState | None:
        state = team.store.live
        held = state.awaiting_approval.values() if state and state.status == "running" else ()
        return next((record for record in held if asked.get(record.address) is not record.held), None)

    any_put_off = False
    while True:
        await trio.sleep(0.1)
        while record := unasked():
            asked[record.address] = record.held
            with screen.set_aside() if screen else nullcontext():
                any_put_off |= await _ask_until_settled(team, record)
        if any_put_off and not stay:
            team.stop_waiting()


async def _ask_until_settled(team: Team, record: TaskState) -> bool:
    """True if the person put it off. A decision from elsewhere ends the question."""
    shown, put_off = record.held, False

    async def until_decided_elsewhere() -> None:
        while record.held is shown:
            await trio.sleep(0.1)
        nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(until_decided_elsewhere)
        try:
            put_off = await _ask(team, record)
        except DittoError as error:
            to_stderr(one_line(str(error), 1000))
        nursery.cancel_scope.cancel()
    return put_off


async def _ask(team: Team, record: TaskState) -> bool:
    assert record.held
    subject, revisable = record.held.subject, record.traits.asks_model
    to_stderr(f"\n{one_line(record.address)} awaits approval:\n{indented(_wrapped(summary.awaited(record)))}\n")
    termios.tcflush(0, termios.TCIFLUSH)  # what was typed before the question is no answer to it
    while True:
        match (await _line(f"Approve? [y]es, [n]o, {'[f]eedback, ' * revisable}[l]ater: ")).strip().lower():
            case "y" | "yes":
                team.validate_task(record.address, subject=subject)
            case "n" | "no":
                team.reject_task(record.address, subject=subject)
            case "f" | "feedback" if revisable and (text := (await _line("Feedback: ", at_end="")).strip()):
                team.provide_feedback(record.address, text, subject=subject)
            case "l" | "later":
                return True
            case _:
                continue
        return False


async def _line(question: str, at_end: str = "later") -> str:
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
