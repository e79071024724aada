"""Templates, and what they refer to."""

from collections.abc import Iterable
from typing import TypeAlias

from ditto.data import Json

Template: TypeAlias = Json  # data whose strings may hold {{ … }}
Reference: TypeAlias = tuple[str, ...]  # ("tasks", "draft"), ("inputs", "topic"), ("item",), ("model", "lab/qwen")

# The kinds of reference that name a task:
#   tasks      waits for the task
#   results    mentions the task in a template
#   details    mentions more than its output or status
#   successes  mentions a part that leaves out what failed; it is no part of an input hash
#   usage      mentions what it has used
#   as table   mentions its `table`; this is no part of an input hash either
# One more, "outputs", is used only to build a `Join`, and is not kept in `Task.uses`.
TASK_REFERENCES = ("tasks", "results", "details", "successes", "usage", "as table")
# ("column of", "item", "text") stands beside ("item",) for `item.text`. The last part is empty for the whole item.
COLUMN = "column of"


class Verbatim(dict[str, Json]):
    """Data from another file that is used where a template may be, but is not rendered."""


def omits_failures(reference: Reference) -> bool:
    """Whether a reference in a template, such as ("tasks", "each", "output"), shows nothing of items that failed."""
    return reference[0] == "tasks" and reference[2:3] in ((), ("output",), ("rows",), ("joined",))


def named(kind: str, references: Iterable[Reference]) -> list[str]:
    """The names of one kind, such as "tasks" or "secrets", among `references`."""
    return sorted({each[1] for each in references if each[0] == kind and len(each) > 1})


def columns_used(name: str, references: Iterable[Reference]) -> list[str]:
    """The only parts of the item called `name` that are used. Empty if all of it is."""
    columns = {each[2] for each in references if each[:2] == (COLUMN, name)}
    return [] if "" in columns else sorted(columns)
