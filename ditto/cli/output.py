"""What goes to stdout, and the exit status."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from ditto.core.data import Json
from ditto.core.statuses import RunStatus
from ditto.loader.project import find_project, shown
from ditto.views.text import harmless

EXIT_STATUS: dict[str, int] = {
    RunStatus.COMPLETED: 0,
    RunStatus.FAILED: 1,
    RunStatus.PARTIAL: 3,
    RunStatus.BLOCKED: 4,
    RunStatus.PAUSED: 4,
    RunStatus.INTERRUPTED: 130,
    RunStatus.STOPPED: 130,
}


def print_json(value: Json, indent: int | None = 2) -> None:
    """Valid JSON whatever the console's encoding."""
    escape = sys.stdout.encoding.lower().replace("-", "") != "utf8"
    text = json.dumps(value, ensure_ascii=escape, indent=indent)
    if sys.stdout.isatty() and harmless(text) != text:
        text = json.dumps(value, indent=indent)
    print_lines([text])


def print_result(value: Json) -> None:
    if not isinstance(value, str):
        return print_json(value)
    text = value if value.endswith("\n") else value + "\n"
    if sys.stdout.isatty():
        return print_lines([harmless(text[:-1])])
    sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
    return None


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        sys.stdout.buffer.write(f"{line}\n".encode(sys.stdout.encoding, "backslashreplace"))
    sys.stdout.buffer.flush()


def painted(lines: Iterable[tuple[str, str | None]], *, colour: bool) -> str:
    return "\n".join(click.style(text, fg=hue) if colour and hue else text for text, hue in lines)


def flags_to_find(state_folder: Path, config: str | None) -> list[str]:
    """The options that a later command needs, typed here, to find the same run."""
    flags = ["--config", config] if config else []
    return flags if find_project(config).state == state_folder else [*flags, "--state", shown(state_folder)]
