"""What `run` and `resume` do around the runner: show progress, ask the person, and report the outcome."""

import gc
import os
import sys
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from ditto import limits
from ditto.api.options import FileOptions, TeamOptions
from ditto.api.report_files import clear_junit, write_junit
from ditto.api.result import RunResult, WorkflowFailed
from ditto.api.team import Team
from ditto.cli import output
from ditto.cli.options import RunFlags
from ditto.cli.values import gather_answers
from ditto.data import as_text
from ditto.errors import DittoError, first_of
from ditto.state.run import RunState
from ditto.views import check_report, outcome, summary
from ditto.views.lines import to_stderr
from ditto.views.text import harmless
from ditto.views.workflow_commands import annotation, on_github
from ditto.words import count
from ditto.workflow.project import absolute, shown

if TYPE_CHECKING:
    from ditto.api.dry_runs import CheckResult
    from ditto.cli.screen import Screen
    from ditto.evals.report import Report


class Session:
    def __init__(self, make_team: Callable[..., Team], flags: RunFlags, style: str = "text") -> None:
        """`style` is the format of an eval's report."""
        if flags["record"] and flags["replay"]:
            raise DittoError("--record and --replay cannot go together")
        self._wait, self._as_json, self._log_level = flags["wait"], flags["as_json"], flags["log_level"]
        self._config, self._junit = flags["config"], absolute(flags["junit"]) if flags["junit"] else None
        self.file_options = FileOptions(
            overwrite=flags.get("overwrite", False),
            keep_edits=flags.get("keep_edits", False),
            delete_orphans=flags.get("delete_orphans", False),
        )
        self._style = style
        self.answers = gather_answers(flags.get("answers", ()))
        if self._junit:
            clear_junit(self._junit)
        options = _team_options(flags)
        self._on_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")
        self._screen: Screen | None = None
        if self._on_terminal and self._log_level == "info":
            from ditto.cli import screen

            self._screen = screen.Screen()
            options["on_progress"] = self._screen.on_progress
            options["log_level"] = None
        self.team = make_team(**options)
        self.team.store.keeps_outputs = bool(self._as_json or self._junit)

    def run(self, begin: Callable[..., Awaitable[RunResult]]) -> int:
        """Returns the exit status."""
        gc.freeze()  # the modules and the workflow last for the whole run, so collections need not visit them
        try:
            result = trio.run(self._watch, begin)
        except BaseExceptionGroup as group:
            raise first_of(group) from None
        is_undelivered = result.state.delivery_failed and result.state.status.has_report
        status = 1 if is_undelivered else output.EXIT_STATUS[result.status]
        if self._log_level in ("debug", "verbose", "info") or (status and self._log_level != "silent"):
            flags = output.flags_to_find(self.team.store.folder, self._config)
            colour = self._on_terminal and not os.environ.get("NO_COLOR")
            to_stderr(output.painted(summary.closing(result.state, shown(result.artifacts), flags), colour=colour))
        if result.state.setup.request.evaluation:
            from ditto.views.eval_report import report_in

            if report := report_in(result.state):
                return self._report_eval(result.state, report, shown(result.artifacts))
        if self._junit and not _write_junit(self._junit, result.state):
            status = status or 1
        if on_github():
            _report_to_github(result)
        if self._as_json:
            output.print_result(result.as_json())
        elif result.has_output:
            output.print_result(result.output)
        return status

    def _report_eval(self, state: RunState, report: "Report", folder: str) -> int:
        from ditto.views import eval_report

        is_written = not self._junit or _write_junit(self._junit, state)
        if on_github():
            failed = (each for each in report["checks"] if each["problem"])
            output.tell_github(annotation("error", each["problem"] or "", title="Eval failed") for each in failed)
            _add_to_job_summary(eval_report.as_markdown(state))
        if self._as_json:
            output.print_json(report)
        else:
            output.print_lines(eval_report.in_style(self._style, state, folder))
        return 0 if report["passed"] and is_written else 1

    def report_check(self, checked: "CheckResult") -> int:
        result, differences = checked.result, checked.differences
        lines = check_report.failure_lines(result.failures, with_misses=self._log_level in ("debug", "verbose"))
        lines += [f"{each} awaits an answer; record one, or give --answer" for each in result.state.awaiting_answer]
        lines += check_report.difference_lines(differences, checked.stale)
        verdict = f"{count(len(differences), 'file')} would change." if differences else "Every file is up to date."
        if not checked.is_whole:
            verdict = f"The replay ended as {result.status}, so not every file could be checked."
        lines += list(check_report.stale_lines(checked.stale, result.failures)) or [verdict]
        if self._log_level != "silent":
            to_stderr(harmless("\n".join(lines)))
        if self._as_json:
            report: outcome.RunJson = {**result.as_json(), "artifacts": None, "differences": differences}
            report["failures"] = check_report.without_artifacts(result.failures)
            output.print_json(report)
        return 0 if checked.passed else 1

    async def _watch(self, begin: Callable[..., Awaitable[RunResult]]) -> RunResult:
        asking = _can_ask()
        async with trio.open_nursery() as nursery:
            if self._screen:
                nursery.start_soon(self._screen.show, self.team.store)
            if asking:
                from ditto.cli.questions import ask_on_terminal

                nursery.start_soon(ask_on_terminal, self.team, self._screen, self._wait)
            try:
                result = await begin(wait=self._wait or asking, answers=self.answers, **self.file_options)
            except WorkflowFailed as failed:
                result = failed.result
            nursery.cancel_scope.cancel()
        if self._screen:
            self._screen.show_last(result.state)
        return result


def _team_options(flags: RunFlags) -> TeamOptions:
    options: TeamOptions = {
        "config": flags["config"],
        "state": flags["state"],
        "model": flags["model"],
        "concurrency": flags["concurrency"],
        "on_failure": flags.get("on_failure"),
        "cache": flags["cache"],
        "batch": flags["batch"],
        "events": flags["events"],
        "log_level": flags["log_level"],
        "handle_signals": True,
    }
    if flags["record"] or flags["replay"]:
        options["recording"] = "record" if flags["record"] else "replay"
    return options


def _write_junit(path: Path, state: RunState) -> bool:
    try:
        write_junit(path, state)
    except DittoError as error:
        to_stderr(f"ditto: {error}")
        return False
    return True


def _can_ask() -> bool:
    """A job in the background would be stopped if it read the terminal."""
    try:
        return os.isatty(0) and sys.stderr.isatty() and os.tcgetpgrp(0) == os.getpgrp() and not os.environ.get("CI")
    except OSError:
        return False


def _report_to_github(result: RunResult) -> None:
    """Gives GitHub Actions the run's annotations, job summary and step outputs."""
    from ditto.views import github

    output.tell_github(github.annotations(result.state, result.state.setup.file))
    _add_to_job_summary(github.job_summary(result.state))
    text = as_text(result.output) if result.has_output else ""
    output_file = _save_for_later_steps(text) if result.has_output else ""
    if len(_encoded(text)) > limits.MIB:
        output.tell_github(
            [annotation("warning", "the result is over 1 MiB, too large for a step output; use output_file")]
        )
        text = ""
    values = {"status": result.status, "run_id": result.run_id, "output": text, "artifacts": result.artifacts}
    values |= {"output_file": output_file, "commit": (result.branch and result.branch["commit"]) or ""}
    end = os.urandom(16).hex()  # a random delimiter, so that no value can end itself and set another output
    _append_to_github_file(
        "GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in values.items())
    )


def _save_for_later_steps(text: str) -> str:
    """Returns the file's path. Linux starts no program with a variable of over 128 KiB, so `env` is not enough."""
    import tempfile

    folder = os.environ.get("RUNNER_TEMP")
    try:
        with tempfile.NamedTemporaryFile(prefix="ditto-output-", dir=folder, delete=False) as file:
            file.write(_encoded(text))
    except OSError as error:
        output.tell_github([annotation("warning", f"cannot write output_file: {error.strerror}")])
        return ""
    return file.name


def _add_to_job_summary(parts: Iterable[str]) -> None:
    from ditto.views.github import summary_text

    path = Path(os.environ.get("GITHUB_STEP_SUMMARY", ""))
    _append_to_github_file("GITHUB_STEP_SUMMARY", summary_text(parts, path.stat().st_size if path.is_file() else 0))


def _append_to_github_file(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        try:
            with Path(path).open("ab") as file:
                file.write(_encoded(text))
        except OSError as error:
            output.tell_github([annotation("warning", f"cannot write {variable}: {error.strerror}")])


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
