"""A task as a template sees it: `tasks.ID`."""

import re
from collections.abc import Iterator, Mapping

from ditto.data import Json, as_text
from ditto.errors import Code, Failure
from ditto.state.task import TaskState
from ditto.state.usage import as_if_fresh, usage
from ditto.tasks.item_table import table_of
from ditto.tasks.memo import Lookups

_FENCED = re.compile(r"(`{3,})(markdown|md)?[ \t]*\n(.*)\n\1", re.DOTALL | re.IGNORECASE)
_FENCE_LINE = re.compile(r"^[ \t]*```", re.MULTILINE)
_OF_EVERY_ITEM = ("results", "failures", "rows", "table", "joined")


class ResultView(Mapping[str, Json]):
    """Works out only what is asked for, since a fan-out may have very many items."""

    def __init__(self, task: TaskState, lookups: Lookups) -> None:
        self._task = task
        self._lookups = lookups

    def __getitem__(self, key: str) -> Json:
        task = self._task
        if key in _OF_EVERY_ITEM and task.has_items and task.status.has_ended:
            return self._lookups.at_version((task.address, key), task.result_hashes, lambda: self._part(key))
        return self._part(key)

    def _part(self, key: str) -> Json:
        task = self._task
        if task.secret and key in task.secret:
            return task.secret[key]
        match key:
            case "output":
                return task.output
            case "status":
                return task.status.value
            case "error":
                return task.error
            case "usage":
                return usage(as_if_fresh(task.usage))
            case "results":
                return task.item_results()
            case "failures":
                return [{"key": child.name, **child.error} for child in task.children if child.error]
            case "rows" if task.has_items:
                return [_row(item) for item in task.children if item.status.succeeded]
            case "table" if task.has_items:
                return table_of(task)
            case "joined" if task.has_items:
                return "".join(map(_in_place_of_piece, task.children))
        return dict(task.details)[key]

    def __contains__(self, key: object) -> bool:
        """A task as a whole lacks `table` and `joined`, which can fail, and `usage`, which differs between runs."""
        is_on_request = key == "usage" or (self._task.has_items and key in ("table", "joined"))
        return is_on_request or any(key == each for each in self) or key in (self._task.secret or ())

    def __iter__(self) -> Iterator[str]:
        yield from ("output", "status", "error", *self._task.details)
        if self._task.has_items:
            yield from ("results", "failures", "rows")

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def explain_missing(self, key: str) -> str:
        return f"the task {self._task.address} ({self._task.status}) has no `{key}`"


def _row(item: TaskState) -> dict[str, Json]:
    """A field of the output that is itself called `key` is kept."""
    return {"key": item.name} | (item.output if isinstance(item.output, dict) else {"output": item.output})


def _in_place_of_piece(item: TaskState) -> str:
    """The item's output with the white space that was around its piece, since models trim that or add their own.

    A piece that has no output stays as it was.
    """
    piece = item.item
    if not isinstance(piece, str):
        raise Failure(Code.TEMPLATE_ERROR, f"`joined` needs items that are text, and {item.address} is not; use `join`")
    if not item.status.succeeded or not piece.strip():
        return piece
    output = as_text(item.output).strip()
    if fenced := _FENCED.fullmatch(output):
        is_added = len(_FENCE_LINE.findall(output)) >= len(_FENCE_LINE.findall(piece)) + 2
        if is_added or (fenced[2] and not piece.lstrip().startswith("```")):
            output = fenced[3].strip()
    return piece.removesuffix(piece.lstrip()) + output + piece.removeprefix(piece.rstrip())
