"""Tasks in brief, and a page at a time, since a run may have a million."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from ditto.data import Json
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views.text import one_line, readable
from ditto.web.watch import Scene
from ditto.words import shorten

_LONGEST_TEXT = 100_000


def row(scene: Scene, record: TaskState) -> dict[str, Json]:
    error = not record.result.inherited and record.error
    at_work = (
        record.result.started and record.status is Status.IN_PROGRESS and max(0, scene.now - record.result.started)
    )
    has_own_title = (
        record.parent and record.outline.title != record.parent.outline.title
    )  # items and rounds repeat their task's
    described = {
        "address": record.address,
        "name": one_line(record.name),
        "kind": record.kind,
        "status": record.status,
        "title": one_line(record.outline.title or "") if has_own_title else None,
        "agent": record.agent,
        "waits_for": record.outline.waits_for,
        "remark": one_line(error["message"] if error else record.progress.reason or ""),
        "duration": round(record.duration or at_work or 0, 3),
        "inside": counts(record.children),
    }
    return {key: value for key, value in described.items() if value}


def counts(records: Iterable[TaskState]) -> dict[str, int]:
    return dict(Counter(record.status for record in records))


def work(scene: Scene) -> list[TaskState]:
    return [record for record in scene.state.tasks.values() if record.is_counted]


def page(scene: Scene, records: Sequence[TaskState], statuses: Collection[str], offset: int, limit: int) -> Json:
    chosen = [record for record in records if record.status in statuses] if statuses else records
    return {"total": len(chosen), "tasks": [row(scene, record) for record in chosen[offset : offset + limit]]}


def passage(value: Json) -> str | None:
    """Data is sent as text, because a browser would round its large numbers."""
    return None if value is None else shorten(readable(value), _LONGEST_TEXT)
