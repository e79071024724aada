"""Asks for approvals and answers on a terminal, while the rest of the run goes on."""

import os
import termios
from contextlib import nullcontext, suppress
from itertools import chain
from typing import TYPE_CHECKING

import trio

from ditto.api.team import Team
from ditto.errors import DittoError
from ditto.state.events import TaskHeld
from ditto.state.question_events import QuestionAsked
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.views import questions, summary
from ditto.views.lines import to_stderr
from ditto.views.text import indented, one_line, wrapped

if TYPE_CHECKING:
    from ditto.cli.screen import Screen


async def ask_on_terminal(team: Team, screen: "Screen | None", stay: bool) -> None:
    asked: dict[str, TaskHeld | QuestionAsked | None] = {}  # by address: what the person was last asked about

    def unasked() -> TaskState | None:
        state = team.store.live
        if not state or state.status is not RunStatus.RUNNING:
            return None
        waiting = chain(state.awaiting_answer.values(), state.awaiting_approval.values())
        new = {task for task in waiting if asked.get(task.address) is not _request_of(task)}
        return next((task for task in state.root.walk() if task in new), None) if new else None  # in list order

    any_put_off = False
    while True:
        await trio.sleep(0.1)
        while task := unasked():
            asked[task.address] = _request_of(task)
            with screen.set_aside() if screen else nullcontext():
                any_put_off |= await _ask_until_settled(team, task)
        if any_put_off and not stay:
            team.stop_waiting()


def _request_of(task: TaskState) -> TaskHeld | QuestionAsked | None:
    return task.held or task.question


async def _ask_until_settled(team: Team, task: TaskState) -> bool:
    """Returns whether the person put the decision off. Stops asking if another process decides first."""
    from ditto.cli import dialogues
    from ditto.cli.typing_in import PutOff

    shown, put_off = _request_of(task), False
    assert shown

    async def until_decided_elsewhere() -> None:
        while _request_of(task) is shown:
            await trio.sleep(0.1)
        nursery.cancel_scope.cancel()

    text = questions.text_of(shown) if isinstance(shown, QuestionAsked) else summary.awaited(task)
    width = max(20, (os.get_terminal_size(2).columns or 80) - 5)
    to_stderr(f"\n{one_line(task.address)} {summary.awaits(task)}:\n{indented(wrapped(text, width))}\n")
    with suppress(termios.error):
        termios.tcflush(0, termios.TCIFLUSH)  # discard anything that was typed before the question
    async with trio.open_nursery() as nursery:
        nursery.start_soon(until_decided_elsewhere)
        try:
            if isinstance(shown, QuestionAsked):
                await dialogues.get_answer(team, task.address, shown)
            else:
                await dialogues.get_approval(team, task, shown)
        except PutOff:
            put_off = True
        except DittoError as error:
            to_stderr(one_line(str(error), 1000))
        nursery.cancel_scope.cancel()
    return put_off
