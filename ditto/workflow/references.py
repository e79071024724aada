"""Templates, and what they refer to."""

from collections.abc import Iterable
from typing import TypeAlias

from ditto.data import Json

Template: TypeAlias = Json  # data whose strings may hold {{ … }}
Reference: TypeAlias = tuple[str, ...]  # ("tasks", "draft"), ("inputs", "topic"), ("item",), ("model", "lab/qwen")

# The kinds of reference that name a task:
#   tasks    waits for the task
#   results  mentions the task in a template
#   details  mentions more than its output or status
#   usage    mentions what it has used
# A fifth, "outputs", is used only to build a `Join`, and is not kept in `Task.uses`.
TASK_REFERENCES = ("tasks", "results", "details", "usage")


class Verbatim(dict[str, Json]):
    """Data from another file that is used where a template may be, but is not rendered."""


def named(kind: str, references: Iterable[Reference]) -> list[str]:
    """The names of one kind, such as "tasks" or "secrets", among `references`."""
    return sorted({each[1] for each in references if each[0] == kind and len(each) > 1})
