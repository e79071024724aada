"""What goes to stdout, and the exit status."""

import fcntl
import json
import os
import re
import shutil
import stat
import sys
import termios
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from ditto.cli import streams
from ditto.data import Json, json_in_pieces
from ditto.statuses import RunStatus
from ditto.views.text import harmless, wrapped
from ditto.views.workflow_commands import defused, defused_json, holds_command, on_github
from ditto.workflow.project import find_project, shown

EXIT_STATUS: dict[str, int] = {
    RunStatus.COMPLETED: 0,
    RunStatus.FAILED: 1,
    RunStatus.PARTIAL: 3,
    RunStatus.BLOCKED: 4,
    RunStatus.PAUSED: 4,
    RunStatus.INTERRUPTED: 130,
    RunStatus.STOPPED: 130,
}
_SUGGESTED_COMMAND = re.compile(r" {2,4}[A-Z][\w ,]*: +ditto ")


def print_json(value: object, indent: int | None = 2) -> None:
    """Prints valid JSON, whatever the console's encoding."""
    text = json.dumps(value, ensure_ascii=_needs_escapes(), indent=indent)
    if sys.stdout.isatty() and harmless(text) != text:
        text = json.dumps(value, indent=indent)
    print_verbatim([defused_json(text)])


def print_result(value: Json) -> None:
    if not isinstance(value, str):
        return print_json(value) if sys.stdout.isatty() else _stream_json(value)
    text = value if value.endswith("\n") else value + "\n"
    if sys.stdout.isatty():
        return print_lines([harmless(text[:-1])])
    if holds_command(text):
        _stop_workflow_commands()
    sys.stdout.buffer.write(re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text).encode("utf-8", "surrogateescape"))
    return None


def _stream_json(value: Json) -> None:
    """As `print_json` to a file or a pipe, without the whole text in memory."""
    for text in json_in_pieces(value, ensure_ascii=_needs_escapes()):
        sys.stdout.buffer.write(defused_json(text).encode(sys.stdout.encoding, "backslashreplace"))
    print_verbatim([""])


def _needs_escapes() -> bool:
    return sys.stdout.encoding.lower().replace("-", "") != "utf8"


def print_lines(lines: Iterable[str]) -> None:
    print_verbatim(map(defused, lines))


def width() -> int:
    """Of the terminal, or else 80."""
    return max(40, shutil.get_terminal_size().columns)


def print_fitted(texts: Iterable[str]) -> None:
    """Wraps long lines for a terminal. A program that reads them gets them whole."""
    if not sys.stdout.isatty():
        return print_lines(texts)
    most = width()
    return print_lines(_fitted(line, most) for text in texts for line in text.split("\n"))


def _fitted(line: str, most: int) -> str:
    """A command is broken only before an option, with a backslash, so that it can still be copied."""
    if len(line) > most and _SUGGESTED_COMMAND.match(line):
        return re.sub(r"('[^']*'|\"[^\"]*\")| (?=--)", lambda match: match[1] or " \\\n        ", line)
    return wrapped(line, most)


def print_verbatim(lines: Iterable[str]) -> None:
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode(sys.stdout.encoding, "backslashreplace"))
    sys.stdout.buffer.flush()
    if streams.stdout_is_broken() and click.get_current_context().params.get("follow"):
        raise click.exceptions.Exit  # only --follow would go on for ever; other commands keep their exit status


def tell_github(commands: Iterable[str]) -> None:
    """Sends workflow commands to GitHub Actions. They go to stderr, so that stdout holds only the result."""
    if not on_github():
        return
    for command in commands:
        with suppress(OSError, ValueError):
            print(command, file=sys.stderr, flush=True)


def _stop_workflow_commands() -> None:
    """Tells GitHub to ignore commands for the rest of the step, so that it does not obey any in the result.

    GitHub reads stdout and stderr in parallel. So this waits until the line has been read, and commands are never
    turned back on: that line could be read before the result.
    """
    tell_github([f"::stop-commands::{os.urandom(16).hex()}"])
    with suppress(OSError):
        if stat.S_ISFIFO(os.fstat(2).st_mode):
            deadline = time.monotonic() + 10
            while any(fcntl.ioctl(2, termios.FIONREAD, bytes(4))) and time.monotonic() < deadline:
                time.sleep(0.01)
            time.sleep(0.25)


def painted(lines: Iterable[tuple[str, str | None]], *, colour: bool) -> str:
    return "\n".join(click.style(text, fg=hue) if colour and hue else text for text, hue in lines)


def flags_to_find(state_folder: Path, config: str | None) -> list[str]:
    """The options that a later command, run from this folder, needs to find the same run."""
    flags = ["--config", config] if config else []
    return flags if find_project(config).state == state_folder else [*flags, "--state", shown(state_folder)]
