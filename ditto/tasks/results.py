"""A task as a template sees it: `tasks.ID`."""

from collections.abc import Iterator, Mapping

from ditto.data import Json
from ditto.state.task import TaskState
from ditto.state.usage import as_if_fresh, usage_as_json


class ResultView(Mapping[str, Json]):
    """Works out only what is asked for, since a fan-out may have a million items."""

    def __init__(self, task: TaskState) -> None:
        self._task = task

    def __getitem__(self, key: str) -> Json:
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
                return usage_as_json(as_if_fresh(task.usage))
            case "results":
                return task.item_results()
            case "failures":
                return [{"key": child.name, **child.error} for child in task.children if child.error]
            case "rows" if task.has_items:
                return [_row(item) for item in task.children if item.status.succeeded]
        return dict(task.details)[key]

    def __iter__(self) -> Iterator[str]:
        """Leaves out `usage`, or a prompt that holds a whole task would differ from run to run."""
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
