"""A task as a template sees it: `tasks.ID`."""

from collections.abc import Iterator, Mapping

from ditto.data import Json
from ditto.state.task import TaskState


class ResultView(Mapping[str, Json]):
    """Works out only what is asked for, since a fan-out may have a million items."""

    def __init__(self, record: TaskState) -> None:
        self._record = record

    def __getitem__(self, key: str) -> Json:
        record = self._record
        if record.secret and key in record.secret:
            return record.secret[key]
        match key:
            case "output":
                return record.output
            case "status":
                return record.status.value
            case "error":
                return record.error
            case "results":
                return record.results()
            case "failures":
                return [{"key": child.name, **child.error} for child in record.children if child.error]
            case "rows" if record.is_fan_out:
                return [_row(item) for item in record.children if item.status.succeeded]
        return record.details[key]

    def __iter__(self) -> Iterator[str]:
        yield from ("output", "status", "error", *self._record.details)
        if self._record.is_fan_out:
            yield from ("results", "failures", "rows")

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def explain_missing(self, key: str) -> str:
        return f"the task {self._record.address} ({self._record.status}) has no `{key}`"


def _row(item: TaskState) -> dict[str, Json]:
    """A field of the output that is itself called `key` is kept."""
    return {"key": item.name} | (item.output if isinstance(item.output, dict) else {"output": item.output})
