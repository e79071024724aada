"""What `ditto list` and `ditto show` print."""

import time
from collections.abc import Iterator, Sequence

from ditto.data import Json
from ditto.journal.store import RunSummary
from ditto.state.events import Event, EventType, timestamp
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
    if parent.is_fan_out and not every_item and len(shown) > _ITEMS_SHOWN:
        shown = [item for item in shown if item.status not in (Status.COMPLETED, Status.PENDING)][:_ITEMS_SHOWN]
    for record in shown:
        name = f"{LOOKS[record.status][0]} {one_line(record.address, 80)}"
        remark = figures.remark(record) or _waits_for(record)
        if record.workers:
            remark = f"{remark} on {one_line(', '.join(record.workers))}".lstrip()
        yield [name, record.status, record.agent or "", figures.elapsed(record), figures.spending(record.usage), remark]
        yield from _rows(record, False)


def _waits_for(record: TaskState) -> str:
    if record.status is not Status.PENDING or not record.parent or not record.waits_for:
        return ""
    unfinished = (each.name for each in record.parent.children if each.name in record.waits_for and not each.ended)
    return f"waits for {names}" if (names := ", ".join(unfinished)) else ""


def task_as_json(record: TaskState, events: Sequence[Event]) -> dict[str, Json]:
    own = [event for event in events if event.task == record.address]
    rendered = next((event.data["rendered"] for event in reversed(own) if event.type is EventType.TASK_RENDERED), None)
    errors = [event.data["error"] for event in own if event.data.get("error") and not event.data.get("inherited")]
    more = {"waits_for": record.waits_for, "rendered": rendered, "details": record.details, "errors": errors}
    feedback = [revision["feedback"] for revision in record.revisions]
    return {"task": record.address, "kind": record.kind} | outcome.task(record) | more | {"feedback": feedback}


def task(record: TaskState, events: Sequence[Event]) -> Iterator[str]:
    known = task_as_json(record, events)
    facts = {
        "Task": f"{record.address} ({record.kind})",
        "Title": record.title,
        "State": record.status + (f": {why}" if (why := record.reason or _waits_for(record)) else ""),
        "Subject": record.held and record.subject,
        "Agent": record.agent,
        "Worker": ", ".join(record.workers),
        "After": ", ".join(record.waits_for),
        "Started": record.started and timestamp(record.started),
        "Took": figures.elapsed(record),
        "Attempts": record.attempts,
        "Used": figures.spending(record.usage),
    }
    yield from columns([[name, one_line(str(fact), 1000)] for name, fact in facts.items() if fact])
    sections = {
        "Rendered": record.is_leaf and known["rendered"] and summary.action(known["rendered"]),
        "Tasks": "\n".join(tree(record, every_item=True)),
        "Feedback": "\n".join(known["feedback"]),
        "Awaiting approval": record.held and summary.awaited(record),
        "Output": record.output is not None and readable(record.output),
        "Stdout": record.output is None and record.details.get("stdout"),
        "Stderr": record.details.get("stderr"),
        "Errors": "\n".join(f"{error['code']}: {error['message']}" for error in known["errors"]),
        "Evidence": "\n".join(map(_testimony, known["evidence"])),
    }
    for heading, text in sections.items():
        if text:
            yield f"\n{heading}\n{indented(text, '  ')}"


def _testimony(entry: Json) -> str:
    body = next((entry[key] for key in _BODIES if entry.get(key)), "")
    head = ", ".join(f"{key} {one_line(str(value))}" for key, value in entry.items() if key not in ("type", *_BODIES))
    return f"{entry['type']}: {head}".removesuffix(" ") + (f"\n{indented(body)}" if body else "")
