"""Templates, and what they refer to."""

from collections.abc import Iterable
from typing import TypeAlias

from ditto.data import Json

Template: TypeAlias = Json  # data whose strings may hold {{ … }}
Reference: TypeAlias = tuple[str, ...]  # ("tasks", "draft"), ("inputs", "topic"), ("item",), ("model", "lab/qwen")

# The kinds of reference that name a task: waiting for it, mentioning it, and mentioning more than its output or status.
TASK_REFERENCES = ("tasks", "results", "details")


class Verbatim(dict[str, Json]):
    """Data from another file that stands in a template's place, and is not rendered."""


def named(kind: str, references: Iterable[Reference]) -> list[str]:
    """The names of one kind, such as "tasks" or "secrets", among `references`."""
    return sorted({each[1] for each in references if each[0] == kind and len(each) > 1})
