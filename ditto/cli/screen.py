"""Keeps the live table of a run up to date on a terminal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import trio
from rich.console import Console
from rich.live import Live
from rich.text import Text

from ditto.api.store import Store
from ditto.state.run import RunState
from ditto.statuses import RunStatus
from ditto.views import live


class Screen:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self._live: Live | None = None
        self._aside = False
        self._progress: tuple[str, int, int] | None = None

    def on_progress(self, doing: str, done: int, total: int) -> None:
        if total:
            self._progress = doing, done, total
        else:
            with _ignoring_terminal_errors():
                self._console.print(Text(doing, "yellow"))

    async def show(self, store: Store) -> None:
        began = time.monotonic()
        try:
            while True:
                drawing = time.monotonic()
                if not self._aside:
                    self._draw(store.live, drawing - began)
                await trio.sleep(max(0.1, 20 * (time.monotonic() - drawing)))  # a large run is drawn less often
        finally:
            self._clear()

    def show_last(self, state: RunState) -> None:
        with _ignoring_terminal_errors():
            self._console.print(live.picture(state, 0, self._console.height, final=True))

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        self._clear()
        self._aside = True
        try:
            yield
        finally:
            self._aside = False

    def _draw(self, state: RunState | None, seconds: float) -> None:
        with _ignoring_terminal_errors():
            if state and state.root.children and state.status is RunStatus.RUNNING:
                picture = live.picture(state, seconds, self._console.height)
            elif self._progress:
                picture = live.progress(*self._progress)
            else:
                return
            if not self._live:
                self._live = Live(
                    console=self._console,
                    auto_refresh=False,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._live.start()
            self._live.update(picture, refresh=True)

    def _clear(self) -> None:
        with _ignoring_terminal_errors():
            if self._live:
                self._live.stop()
        self._live = None


def _ignoring_terminal_errors() -> suppress:
    """A terminal that has gone away, or cannot show a character, must not fail the run."""
    return suppress(OSError, ValueError)
