"""A mistake in a file, for a person, a program or GitHub."""

from ditto.data import Json
from ditto.errors import Problem
from ditto.views.text import harmless
from ditto.views.workflow_commands import annotation


def as_text(problem: Problem) -> str:
    return harmless(str(problem))


def as_json(problem: Problem) -> dict[str, Json]:
    return {"file": problem.file, "line": problem.line, "column": problem.column, "message": problem.message}


def as_annotation(problem: Problem) -> str:
    return annotation("error", problem.message, file=problem.file, line=problem.line, col=problem.column)
