"""One task or item, in full."""

import shlex
from collections.abc import Sequence

from ditto.data import Json, to_json
from ditto.state.events import EffectFinished, Event, TaskRendered, timestamp
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views import outcome, summary
from ditto.web import artifacts, rows, steering
from ditto.web.conversation import attempts, conversation
from ditto.web.watch import Scene


def task(scene: Scene, record: TaskState, events: Sequence[Event]) -> Json:
    """`events` are its own."""
    renderings = (each.body.rendered for each in reversed(events) if isinstance(each.body, TaskRendered))
    rendered: Json = next(renderings, {})
    shows_action = rendered and record.is_leaf and "prompt" not in rendered
    published = (name for name in record.footprint.files if record.address in scene.state.files.artifacts.get(name, ()))
    return rows.row(scene, record) | {
        "parents": [each.address for each in record.lineage() if each.parent][:0:-1],
        "started": record.result.started and timestamp(record.result.started),
        "model": rendered.get("model"),
        "workers": sorted(
            {each.body.worker for each in events if isinstance(each.body, EffectFinished) and each.body.worker}
        ),
        "usage": outcome.usage(record.usage),
        "reason": record.progress.reason,
        "after": [rows.row(scene, each) for each in _dependencies(record)],
        "blocked_by": [rows.row(scene, each) for each in _dependencies(record) if _holds_back(each, record)],
        "item": rows.passage(record.item),
        "action": rows.passage(summary.action(rendered)) if shows_action else None,
        "approval": _approval(record),
        "subject": record.subject,
        "output": rows.passage(record.details.get("stdout") if record.output is None else record.output),
        "stderr": rows.passage(record.details.get("stderr")),
        "errors": [
            {**error, "message": rows.passage(error["message"])}
            for error in (record.error, record.cleanup.error)
            if error
        ],
        "conversation": conversation(events),
        "attempts": attempts(events),
        "evidence": [{key: _flat(value) for key, value in each.items()} for each in outcome.evidence(record)],
        "artifacts": artifacts.described(scene, published),
        "actions": steering.open_to_task(scene, record),
    }


def _flat(value: Json) -> Json:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = shlex.join(value)
    return rows.passage(value) if isinstance(value, str | list | dict) else value


def _dependencies(record: TaskState) -> list[TaskState]:
    if not (record.parent and record.outline.waits_for):
        return []
    names = set(record.outline.waits_for)
    return [each for each in record.parent.children if each.name in names]


def _holds_back(earlier: TaskState, record: TaskState) -> bool:
    is_settled = (
        earlier.status.succeeded or earlier.status.is_clean or (earlier.outline.optional and earlier.result.ended)
    )
    return record.status in (Status.PENDING, Status.BLOCKED) and not is_settled


def _approval(record: TaskState) -> Json:
    """Never cut short: a person must be able to see all that they approve."""
    if not record.held:
        return None
    editable = None
    if record.held.has_output:
        editable = record.awaiting if record.held.is_text else to_json(record.awaiting, indent=2)
    return {"subject": record.held.subject, "shown": summary.awaited(record), "editable": editable}
