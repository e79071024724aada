"""A mistake in a file, for a person, a program or GitHub."""

from ditto.core.data import Json
from ditto.core.errors import Problem
from ditto.views.text import harmless


def as_text(problem: Problem) -> str:
    return harmless(str(problem))


def as_json(problem: Problem) -> dict[str, Json]:
    return {"file": problem.file, "line": problem.line, "column": problem.column, "message": problem.message}


def as_annotation(problem: Problem) -> str:
    file = _escaped(problem.file).replace(":", "%3A").replace(",", "%2C")
    return f"::error file={file},line={problem.line},col={problem.column}::{_escaped(problem.message)}"


def _escaped(text: str) -> str:
    return harmless(text).replace("%", "%25").replace("\n", "%0A")
