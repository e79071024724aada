"""A runner as the command line attends it: the display, questions, and the outcome."""

import json
import os
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import trio

from ditto.api.result import RunResult, WorkflowFailed
from ditto.api.team import Team
from ditto.cli import output
from ditto.errors import DittoError, first_of
from ditto.state.events import Event
from ditto.views import outcome, summary
from ditto.views.lines import to_stderr
from ditto.views.text import harmless
from ditto.views.workflow_commands import on_github
from ditto.words import count
from ditto.workflow.project import shown

if TYPE_CHECKING:
    from ditto.api.dry_runs import CheckResult
    from ditto.cli.screen import Screen


class Session:
    def __init__(
        self,
        make_team: Callable[..., Team],
        *,
        wait: bool,
        as_json: bool,
        events: str | None,
        junit: str | None,
        log_level: str,
        record: bool,
        replay: bool,
        **options: Any,
    ) -> None:
        if record and replay:
            raise DittoError("--record and --replay cannot go together")
        options["recording"] = "record" if record else "replay" if replay else None
        self._wait, self._as_json, self._events, self._log_level = wait, as_json, events, log_level
        self._config, self._junit = options["config"], junit
        if junit:
            _make_way_for(junit)
        self._on_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")
        self._screen: Screen | None = None
        if self._on_terminal and log_level == "info":
            from ditto.cli import screen

            self._screen = screen.Screen()
            options["on_progress"] = self._screen.on_progress
        self.team = make_team(log_level=None if self._screen else log_level, handle_signals=True, **options)

    def attend(self, begin: Callable[..., Awaitable[RunResult]]) -> int:
        with self._recording_events():
            try:
                result = trio.run(self._watch, begin)
            except BaseExceptionGroup as group:
                raise first_of(group) from None
        status = (
            1 if result.state.delivery_failed and result.state.status.has_report else output.EXIT_STATUS[result.status]
        )
        if self._log_level in ("debug", "info") or (status and self._log_level != "silent"):
            flags = output.flags_to_find(self.team.store.folder, self._config)
            colour = self._on_terminal and not os.environ.get("NO_COLOR")
            to_stderr(output.painted(summary.closing(result.state, shown(result.artifacts), flags), colour=colour))
        if self._junit and not _write_junit(self._junit, result):
            status = status or 1
        if on_github():
            from ditto.cli import github

            github.report(result)
        if self._as_json:
            output.print_json(result.as_json())
        elif result.has_output:
            output.print_result(result.output)
        return status

    def report_check(self, checked: "CheckResult") -> int:
        result, differences = checked.result, checked.differences
        failures = [outcome.failure_line(each) for each in result.failures]
        verdict = f"{count(len(differences), 'file')} would change." if differences else "Every file is up to date."
        if result.status != "completed":
            verdict = f"The replay ended as {result.status}, so not every file could be checked."
        if self._log_level != "silent":
            to_stderr(harmless("\n".join([*failures[:20], *differences.values(), verdict])))
        if self._as_json:
            output.print_json(result.as_json() | {"artifacts": None, "differences": differences})
        return int(not checked.passed)

    async def _watch(self, begin: Callable[..., Awaitable[RunResult]]) -> RunResult:
        asking = _can_ask()
        async with trio.open_nursery() as nursery:
            if self._screen:
                nursery.start_soon(self._screen.show, self.team.store)
            if asking:
                from ditto.cli.questions import ask_about_approvals

                nursery.start_soon(ask_about_approvals, self.team, self._screen, self._wait)
            try:
                result = await begin(wait=self._wait or asking)
            except WorkflowFailed as failed:
                result = failed.result
            nursery.cancel_scope.cancel()
        if self._screen:
            self._screen.show_last(result.state)
        return result

    @contextmanager
    def _recording_events(self) -> Iterator[None]:
        if not self._events:
            yield
            return
        try:
            os.makedirs(os.path.dirname(self._events) or ".", exist_ok=True)
            file = open(self._events, "a", buffering=1, encoding="ascii")  # noqa: SIM115
        except OSError as error:
            raise DittoError(f"cannot write {self._events}: {error.strerror}") from None

        def record(event: Event) -> None:
            try:
                file.write(json.dumps({"run_id": self.team.store.run_id} | event.as_json()) + "\n")
            except OSError as error:
                unsubscribe()
                to_stderr(f"ditto: cannot write {self._events}: {error.strerror}; `ditto logs --json` has every event")

        unsubscribe = self.team.store.subscribe(record)
        try:
            yield
        finally:
            with suppress(OSError):
                file.close()


def _make_way_for(name: str) -> None:
    """A bad path is found before the run is paid for, and an earlier report cannot pass for this run's."""
    path = Path(name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
        if path.is_file() and not path.is_symlink():
            path.unlink()
    except OSError as error:
        raise DittoError(f"cannot write {name}: {error.strerror}") from None


def _write_junit(name: str, result: RunResult) -> bool:
    from ditto.views.junit import as_xml

    try:
        Path(name).write_bytes(as_xml(result.state))
    except OSError as error:
        to_stderr(f"ditto: cannot write {name}: {error.strerror}")
        return False
    return True


def _can_ask() -> bool:
    """A job in the background would be stopped if it read the terminal."""
    try:
        return os.isatty(0) and sys.stderr.isatty() and os.tcgetpgrp(0) == os.getpgrp() and not os.environ.get("CI")
    except OSError:
        return False
