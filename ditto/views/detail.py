"""What `ditto list` and `ditto show` print."""

import time
from collections.abc import Iterator, Sequence

from ditto.data import Json
from ditto.errors import ErrorInfo
from ditto.journal.store import RunSummary
from ditto.state.events import (
    Body,
    CleanupFinished,
    Event,
    TaskFinished,
    TaskRendered,
    TaskRetrying,
    TaskStarted,
    timestamp,
)
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views import figures, outcome, summary
from ditto.views.text import LOOKS, columns, indented, one_line, readable
from ditto.words import duration

_ITEMS_SHOWN = 10
_BODIES = ("output", "diff", "text")


def runs(summaries: Sequence[RunSummary]) -> list[str]:
    rows = [["RUN", "WORKFLOW", "STATUS", "STARTED", "TOOK", "USED"]]
    for run in summaries:
        started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(run.started))
        rows.append(
            [
                run.id,
                one_line(run.workflow, 40),
                run.status + ", undelivered" * run.undelivered,
                started,
                duration(run.duration),
                figures.spending(run.usage),
            ]
        )
    return columns(rows)


def run_as_json(run: RunSummary) -> dict[str, Json]:
    head = {"run_id": run.id, "workflow": run.workflow, "status": run.status, "started": timestamp(run.started)}
    return head | {"duration": round(run.duration, 3), "undelivered": run.undelivered} | outcome.usage(run.usage)


def tree(parent: TaskState, *, every_item: bool = False) -> list[str]:
    return columns(list(_rows(parent, every_item)))


def _rows(parent: TaskState, every_item: bool) -> Iterator[list[str]]:
    shown = parent.children
    if parent.has_items and not every_item and len(shown) > _ITEMS_SHOWN:
        shown = [item for item in shown if item.status not in (Status.COMPLETED, Status.PENDING)][:_ITEMS_SHOWN]
    for record in shown:
        name = f"{LOOKS[record.status][0]} {one_line(record.address, 80)}"
        remark = figures.remark(record) or _waits_for(record)
        if not remark and record.attempts.rerun_reason:
            remark = one_line(f"ran again: {record.attempts.rerun_reason}")
        if record.attempts.workers:
            remark = f"{remark} on {one_line(', '.join(record.attempts.workers))}".lstrip()
        yield [name, record.status, record.agent or "", figures.elapsed(record), figures.spending(record.usage), remark]
        yield from _rows(record, False)


def _waits_for(record: TaskState) -> str:
    if record.status is not Status.PENDING or not record.parent or not record.outline.waits_for:
        return ""
    unfinished = (
        each.name for each in record.parent.children if each.name in record.outline.waits_for and not each.result.ended
    )
    return f"waits for {names}" if (names := ", ".join(unfinished)) else ""


def task_as_json(record: TaskState, events: Sequence[Event]) -> dict[str, Json]:
    own = [event.body for event in events if event.task == record.address]
    rendered = next((each.rendered for each in reversed(own) if isinstance(each, TaskRendered)), None)
    errors = [error for each in own if (error := _own_error(each))]
    reruns = [each.reason for each in own if isinstance(each, TaskStarted) and each.reason]
    more = {"waits_for": record.outline.waits_for, "rendered": rendered, "details": record.details, "errors": errors}
    feedback = [revision.feedback for revision in record.review.revisions]
    return (
        {"task": record.address, "kind": record.kind}
        | outcome.task(record)
        | more
        | {"feedback": feedback, "reruns": reruns}
    )


def _own_error(event: Body) -> ErrorInfo | None:
    match event:
        case TaskFinished(inherited=False) | TaskRetrying() | CleanupFinished():
            return event.error
    return None


def task(record: TaskState, events: Sequence[Event]) -> Iterator[str]:
    known = task_as_json(record, events)
    facts = {
        "Task": f"{record.address} ({record.kind})",
        "Title": record.outline.title,
        "State": record.status + (f": {why}" if (why := record.progress.reason or _waits_for(record)) else ""),
        "Subject": record.held and record.subject,
        "Agent": record.agent,
        "Worker": ", ".join(record.attempts.workers),
        "After": ", ".join(record.outline.waits_for),
        "Started": record.result.started and timestamp(record.result.started),
        "Took": figures.elapsed(record),
        "Attempts": record.attempts.total,
        "Used": figures.spending(record.usage),
    }
    yield from columns([[name, one_line(str(fact), 1000)] for name, fact in facts.items() if fact])
    sections = {
        "Rendered": record.is_leaf and known["rendered"] and summary.action(known["rendered"]),
        "Tasks": "\n".join(tree(record, every_item=True)),
        "Ran again because": "\n".join(known["reruns"]),
        "Feedback": "\n".join(known["feedback"]),
        "Awaiting approval": record.held and summary.awaited(record),
        "Output": record.output is not None and readable(record.output),
        "Stdout": record.output is None and record.details.get("stdout"),
        "Stderr": record.details.get("stderr"),
        "Errors": "\n".join(f"{error['code']}: {error['message']}" for error in known["errors"]),
        "Evidence": "\n".join(map(_evidence_line, known["evidence"])),
    }
    for heading, text in sections.items():
        if text:
            yield f"\n{heading}\n{indented(text, '  ')}"


def _evidence_line(entry: Json) -> str:
    body = next((entry[key] for key in _BODIES if entry.get(key)), "")
    head = ", ".join(f"{key} {one_line(str(value))}" for key, value in entry.items() if key not in ("type", *_BODIES))
    return f"{entry['type']}: {head}".removesuffix(" ") + (f"\n{indented(body)}" if body else "")
