"""The command line. Each command imports what it needs, so that `--help` is instant."""

import gc
import os
import sys

import click

from ditto.cli import authoring, evaluating, history, running, serving, steering, streams, trying, web, worker
from ditto.processes import host

_ARGUMENTS = {
    "run": "RUN is a run's id, the first characters of its id, or `last` for the newest run.",
    "task": "TASK is a task's id, or the address of an item or a nested task, such as 'page[intro.md].check'.",
}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ditto-workflows", prog_name="ditto")
def ditto() -> None:
    """Run teams of LLM agents from a YAML file.

    To get started, run `ditto init`. To learn about a command, run `ditto COMMAND --help`.

    \b
    Exit statuses:
      0    The run completed.
      1    The run failed.
      2    The command line, a file or an input is invalid.
      3    Only part of the run succeeded.
      4    The run is waiting or paused, and you can resume it.
      130  The run was interrupted or stopped.
    """


for module in (running, evaluating, authoring, trying, history, steering, web, serving, worker):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            command.short_help = (command.help or "").partition("\n")[0].rstrip(".")
            notes = [_ARGUMENTS[each.name] for each in command.params if each.name in _ARGUMENTS]
            command.epilog = " ".join(notes) or None
            ditto.add_command(command)


def main() -> None:
    streams.protect()
    host.own_process()
    gc.set_threshold(100_000)  # most of a run's objects live until it ends, so frequent collections are wasted
    # Stops httpx from importing its own command line, and with it rich. Saves 7% of the CPU time of a one-call run.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        status = ditto.main(prog_name="ditto", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = 2
    except (click.Abort, KeyboardInterrupt):
        status = 130
    except Exception as error:
        status = _report_error(error)
    gc.freeze()  # skips the garbage collection at exit
    sys.exit(status)


def _report_error(error: Exception) -> int:
    """Prints the error and returns the exit status. Re-raises an unexpected error."""
    from ditto.cli.output import tell_github
    from ditto.errors import DittoError, InvalidFile, JournalError
    from ditto.journal.database import JournalGone
    from ditto.views.lines import to_stderr
    from ditto.views.text import harmless
    from ditto.views.workflow_commands import annotation, problem_annotation

    if isinstance(error, MemoryError):
        to_stderr("ditto: out of memory. Give ditto more memory, or less data at once.")
        to_stderr("If a run had started, its finished work is kept, and `ditto resume` continues it.")
        return 1
    if isinstance(error, OSError):  # such as a full disk under stdout
        to_stderr(harmless(f"ditto: {error}"))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or flushing stdout at exit would fail again
        return 1
    if not isinstance(error, DittoError):
        raise error
    to_stderr(harmless(str(error) if isinstance(error, InvalidFile) else f"ditto: {error}"))
    tell_github(
        map(problem_annotation, error.problems) if isinstance(error, InvalidFile) else [annotation("error", str(error))]
    )
    if isinstance(error, JournalGone):
        to_stderr("The run was interrupted, and cannot be resumed. What its tasks did was not undone or cleaned up.")
        return 1
    if isinstance(error, JournalError) and error.during_run:
        to_stderr("The run was interrupted. Its finished work is kept. Fix the problem, then use `ditto resume`.")
        return 1
    return 2
