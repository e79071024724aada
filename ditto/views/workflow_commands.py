"""GitHub Actions obeys commands that it finds in a step's output.

This module writes ditto's own commands, and disarms any that occur in text from models, files or programs.
"""

import os
import re

from ditto.errors import Problem
from ditto.views.text import harmless

# `::` after any indentation, or `##[` anywhere. The runner also ends a line at a carriage return.
_COMMAND = re.compile(r"(?<![^\r\n])(?:[^\S\r\n]|\ufeff)*+:(?=:)|##(?=\[)")


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def holds_command(text: str) -> bool:
    return on_github() and bool(_COMMAND.search(text))


def defused(text: str) -> str:
    """On GitHub, inserts a space in each command so that it is not obeyed. Only for text that a person reads."""
    return _COMMAND.sub(r"\g<0> ", text) if on_github() else text


def defused_json(text: str) -> str:
    """Disarms commands without changing the data. No line of JSON starts with `::`, and `#` occurs only in strings."""
    return text.replace("##[", r"#\u0023[") if on_github() else text


def annotation(level: str, message: str, *, file: str = "", **more: object) -> str:
    if file and (checkout := os.environ.get("GITHUB_WORKSPACE")):
        file = os.path.relpath(file, checkout)  # a step may work in another folder
    properties = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in {"file": file, **more}.items()
        if value
    )
    return f"::{level} {properties}".rstrip() + f"::{_escaped(message)}"


def problem_annotation(problem: Problem) -> str:
    return annotation("error", problem.message, file=problem.file, line=problem.line, col=problem.column)


def _escaped(text: str) -> str:
    return defused(harmless(text)).replace("%", "%25").replace("\n", "%0A")
