"""Short descriptions of tasks and artifacts, which the views of the page share."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TypedDict, cast

from ditto.data import ABSENT, Json, digest, to_json
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views.figures import seconds_spent
from ditto.views.file_effect import FileEffect, file_effect
from ditto.views.shown_status import Decided, shown_status
from ditto.views.text import one_line
from ditto.web.content import LONGEST_TEXT, with_colours
from ditto.web.watch import RunSnapshot
from ditto.words import count


class Row(TypedDict, total=False):
    """A task in brief. Empty fields are left out, to keep long lists small."""

    address: str
    identity: str | None  # stays the same when the task's row moves. If absent, the address does
    name: str
    kind: str
    status: str
    title: str | None
    agent: str | None
    waits_for: Sequence[str]
    remark: str
    duration: float
    subject: str | None  # the version that awaits approval
    effect: FileEffect | None  # of approving it
    decision: str | None  # what a person made of the result
    will_skip: bool
    inside: dict[str, int]  # the number of children with each status


class RowPage(TypedDict):
    total: int
    effects: dict[FileEffect, int]  # the number of tasks with each, whichever was asked for
    tasks: list[Row]


class Artifact(TypedDict):
    name: str
    size: int


def row(snapshot: RunSnapshot, task: TaskState) -> Row:
    error, seconds = task.own_error, seconds_spent(task, snapshot.now) or 0
    # Items and rounds repeat their parent's title.
    has_own_title = task.parent is not None and task.outline.title != task.parent.outline.title
    will_skip = task.address in snapshot.state.skips and not task.status.has_ended
    note = "will be skipped" if will_skip else task.question.text if task.question else reason(task)
    described: Row = {
        "address": task.address,
        "identity": _identity(task),
        "name": one_line(task.name),
        "kind": task.kind,
        "status": shown_status(task),
        "title": one_line(task.outline.title or "") if has_own_title else None,
        "agent": task.agent,
        "waits_for": task.outline.waits_for,
        "remark": one_line(error["message"] if error else note or ""),
        "subject": task.held.subject if task.held else None,
        "effect": file_effect(task.held),
        "decision": decision(task),
        "will_skip": will_skip,
        "duration": round(seconds, 3),
        "inside": counts(task.children),
    }
    return cast(Row, {key: value for key, value in described.items() if value})


def _identity(task: TaskState) -> str | None:
    first_address = next((address for address, _ in task.former_addresses if address), task.address)
    if rows := task.rows:
        return digest(first_address, rows)
    return None if first_address == task.address else first_address


def with_identity(snapshot: RunSnapshot, identity: str) -> list[TaskState]:
    return [task for task in snapshot.state.root.walk() if (_identity(task) or task.address) == identity]


def reason(task: TaskState) -> str | None:
    if task.status is Status.PENDING and isinstance(status := shown_status(task), Decided):
        return f"{status}; this takes effect when the run is resumed"
    return task.reason


def decision(task: TaskState) -> str | None:
    verdict = task.review.verdict
    if task.status.awaits_person:
        return None
    if verdict and verdict.approved:
        return "approved" if verdict.output is ABSENT else "corrected"
    return "rejected" if verdict or task.review.rejection else None


def counts(tasks: Iterable[TaskState]) -> dict[str, int]:
    return dict(Counter(map(shown_status, tasks)))


def counted_tasks(snapshot: RunSnapshot) -> list[TaskState]:
    return [task for task in snapshot.state.root.walk() if task.is_counted]


def page(
    snapshot: RunSnapshot, tasks: Sequence[TaskState], statuses: Collection[str], effect: str, offset: int, limit: int
) -> RowPage:
    """Tasks are sent a page at a time, since a run may have a million."""
    chosen = [task for task in tasks if shown_status(task) in statuses] if statuses else tasks
    effects = Counter(filter(None, (file_effect(task.held) for task in chosen)))
    if effect:
        chosen = [task for task in chosen if file_effect(task.held) == effect]
    shown = [row(snapshot, task) for task in chosen[offset : offset + limit]]
    return {"total": len(chosen), "effects": dict(effects), "tasks": shown}


def artifacts(snapshot: RunSnapshot, names: Iterable[str]) -> list[Artifact]:
    """Leaves out any whose file is gone."""
    return [{"name": name, "size": path.stat().st_size} for name in names if (path := snapshot.artifact_path(name))]


def display_text(value: Json) -> str | None:
    """Data is sent as text, because a browser would round its large numbers."""
    return None if value is None else clipped(value)


def clipped(value: Json) -> str:
    text = value if isinstance(value, str) else to_json(value, indent=2)
    if (left_out := len(text) - LONGEST_TEXT) <= 0:
        return with_colours(text)
    note = f"[{count(left_out, 'more character')}, which `ditto logs RUN --json` has.]"
    return f"{with_colours(text[:LONGEST_TEXT])}\n{note}"
