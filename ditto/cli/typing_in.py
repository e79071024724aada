"""Reads what a person types, with line editing, while the run goes on."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

import trio
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.output import create_output

_POLL = 0.05  # seconds


class PutOff(Exception):
    """The input has ended, or the person has pressed Ctrl-D or Ctrl-C."""


async def read_line(label: str, *, choices: Sequence[str] = (), earlier: str = "") -> str:
    """The line starts as `earlier`. Tab completes one of the `choices`, and Ctrl-X Ctrl-E opens $EDITOR."""
    session = PromptSession[str](
        label,
        completer=WordCompleter(list(choices), ignore_case=True, sentence=True) if choices else None,
        complete_while_typing=False,
        reserve_space_for_menu=0,
        enable_open_in_editor=True,
        output=create_output(sys.stderr),
    )
    session.output.enable_cpr = False  # type: ignore[attr-defined]  # the terminal's reply could be taken for typing
    typed: str | None = None
    done = trio.Event()

    def prompt() -> str | None:
        try:
            return session.prompt(default=earlier, handle_sigint=False, set_exception_handler=False)
        except KeyboardInterrupt:  # the terminal is in raw mode, so it has sent no signal itself
            os.kill(os.getpid(), signal.SIGINT)
        except (EOFError, OSError):
            pass
        return None

    def close() -> None:
        if session.app.future and not session.app.future.done():
            session.app.exit(exception=EOFError)

    async def close_if_cancelled() -> None:
        """The thread must end by itself, so that it puts the terminal back as it was."""
        try:
            await done.wait()
        finally:
            with trio.CancelScope(shield=True):
                while not done.is_set():
                    if loop := session.app.loop:
                        with suppress(RuntimeError):  # the loop has just closed
                            loop.call_soon_threadsafe(close)
                    await trio.sleep(_POLL)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(close_if_cancelled)
        try:
            typed = await trio.to_thread.run_sync(prompt, limiter=trio.CapacityLimiter(1))
        finally:
            done.set()
    if typed is None:
        raise PutOff
    return typed
