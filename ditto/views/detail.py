"""What `ditto list` and `ditto show` print."""

import time
from collections.abc import Iterator, Sequence

from ditto.errors import Details, ErrorInfo
from ditto.journal.store import RunSummary
from ditto.state.envelope import Event, timestamp
from ditto.state.events import (
    Body,
    CleanupFinished,
    EvidenceGiven,
    FeedbackGiven,
    TaskFinished,
    TaskRendered,
    TaskRetrying,
    TaskStarted,
)
from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status
from ditto.views import answers, evidence, figures, outcome, summary
from ditto.views.shown_status import shown_status
from ditto.views.text import LOOKS, columns, columns_within, error_line, indented, one_line, readable
from ditto.words import duration

_ITEMS_SHOWN = 10
_LONGEST_NAME = 40
_INTERRUPTED = "the run ended before this task finished"


class RunSummaryJson(outcome.UsageJson):
    run_id: str
    workflow: str
    status: str
    started: str
    duration: float
    undelivered: bool


class TaskDetailJson(outcome.TaskJson):
    task: str
    kind: str
    waits_for: Sequence[str]
    rendered: Rendered | None
    details: Details
    errors: list[ErrorInfo]  # of every attempt
    feedback: list[str]
    reruns: list[str]  # the reason for each


def dependencies(task: TaskState) -> list[TaskState]:
    """The tasks that this one waits for, in list order."""
    if not (task.parent and task.outline.waits_for):
        return []
    names = set(task.outline.waits_for)
    return [each for each in task.parent.children if each.name in names]


def last_rendered(events: Sequence[Event]) -> Rendered | None:
    """Read from a task's events, because its state drops the rendered form once the task has ended."""
    return next((event.body.rendered for event in reversed(events) if isinstance(event.body, TaskRendered)), None)


def runs(summaries: Sequence[RunSummary], width: int) -> list[str]:
    """A table that is too wide gives up some detail, and then the ends of workflows' names. Ids stay whole."""
    heading = ["RUN", "WORKFLOW", "STATUS", "STARTED", "TOOK", "USED"]
    lines = columns([heading, *(_run_row(run, _LONGEST_NAME, in_brief=False) for run in summaries)])
    if max(map(len, lines)) <= width:
        return lines
    rows = [heading, *(_run_row(run, _LONGEST_NAME, in_brief=True) for run in summaries)]
    excess = max(map(len, columns(rows))) - width
    room = max(len(heading[1]), max(len(row[1]) for row in rows) - max(0, excess))
    return columns_within([heading, *(_run_row(run, room, in_brief=True) for run in summaries)], width)


def _run_row(run: RunSummary, longest_name: int, *, in_brief: bool) -> list[str]:
    return [
        run.id,
        one_line(run.workflow, longest_name),
        f"{run.status}, undelivered" if run.undelivered else run.status,
        time.strftime("%Y-%m-%d %H:%M" if in_brief else "%Y-%m-%d %H:%M:%S", time.localtime(run.started)),
        duration(run.duration),
        figures.spending_in_brief(run.usage) if in_brief else figures.spending(run.usage),
    ]


def agents(state: RunState, width: int) -> list[str]:
    """What each agent has used, if there are several."""
    spent = state.usage_by_agent.items()
    rows = [[one_line(name or "(no agent)"), figures.spending(usage)] for name, usage in spent]
    return ["", *columns_within([["AGENT", "USED"], *rows], width)] if len(rows) > 1 else []


def run_as_json(run: RunSummary) -> RunSummaryJson:
    return {
        "run_id": run.id,
        "workflow": run.workflow,
        "status": run.status,
        "started": timestamp(run.started),
        "duration": round(run.duration, 3),
        "undelivered": run.undelivered,
        **outcome.usage(run.usage),
    }


def tree(parent: TaskState, width: int, *, every_item: bool = False) -> list[str]:
    return columns_within(list(_rows(parent, every_item)), width)


def _rows(parent: TaskState, every_item: bool) -> Iterator[list[str]]:
    shown = parent.children
    if parent.has_items and not every_item and len(shown) > _ITEMS_SHOWN:
        shown = [item for item in shown if item.status not in (Status.COMPLETED, Status.PENDING, Status.WAITING)][
            :_ITEMS_SHOWN
        ]
    for task in shown:
        status = RunStatus.INTERRUPTED if _is_interrupted(task) else shown_status(task)
        name = f"{LOOKS[status][0]} {one_line(task.address, 80)}"
        remark = figures.remark(task) or answers.remark(task)
        if _is_interrupted(task) and remark == task.reason:
            remark = _INTERRUPTED
        if task.attempts.rerun_reason and (not remark or task.status.succeeded):
            remark = one_line(f"{remark}; ran again: {task.attempts.rerun_reason}".removeprefix("; "))
        if task.attempts.workers:
            remark = f"{remark} on {one_line(', '.join(task.attempts.workers))}".lstrip()
        yield [name, status, task.agent or "", figures.elapsed(task), figures.spending(task.usage), remark]
        yield from _rows(task, False)


def _is_interrupted(task: TaskState) -> bool:
    return task.status is Status.PENDING and task.reason == "cut off"


def _state_of(task: TaskState) -> str:
    if _is_interrupted(task):
        return f"{RunStatus.INTERRUPTED}: {_INTERRUPTED}"
    return f"{task.status}: {task.reason}" if task.reason else shown_status(task)


def task_as_json(task: TaskState, events: Sequence[Event]) -> TaskDetailJson:
    own = [event for event in events if event.task == task.address]
    return {
        "task": task.address,
        "kind": task.kind,
        **outcome.task_as_json(task),
        "waits_for": task.outline.waits_for,
        "rendered": last_rendered(own),
        "details": task.details,
        "errors": [error for event in own if (error := _own_error(event.body))],
        "feedback": [revision.feedback for revision in task.review.revisions],
        "reruns": [event.body.reason for event in own if isinstance(event.body, TaskStarted) and event.body.reason],
    }


def _own_error(event: Body) -> ErrorInfo | None:
    match event:
        case TaskFinished(inherited=False) | TaskRetrying() | CleanupFinished():
            return event.error
    return None


def task(task: TaskState, events: Sequence[Event], width: int) -> Iterator[str]:
    """The lines of `ditto show RUN TASK`."""
    known = task_as_json(task, events)
    facts = {
        "Task": f"{task.address} ({task.kind})",
        "Title": task.outline.title,
        "State": _state_of(task),
        "Subject": task.subject if task.status.awaits_person else None,
        "Agent": task.agent,
        "Model": task.model,
        "Worker": ", ".join(task.attempts.workers),
        "After": ", ".join(task.outline.waits_for),
        "Started": known["started"],
        "Took": figures.elapsed(task),
        "Attempts": task.attempts.total,
        "Used": figures.spending(task.usage),
    }
    yield from columns([[name, one_line(str(fact), 1000)] for name, fact in facts.items() if fact])
    sections = {
        "Ran again because": "\n".join(known["reruns"]),
        "Rendered": summary.action(known["rendered"]) if task.is_leaf and known["rendered"] else None,
        "Tasks": "\n".join(tree(task, width - 2, every_item=True)),
        "Feedback": "\n".join(known["feedback"]),
        "Awaiting approval": summary.awaited(task) if task.held else None,
        "Awaiting an answer": summary.awaited(task) if task.question else None,
        "Output": None if task.output is None else readable(task.output),
        "Stdout": task.details.get("stdout") if task.output is None else None,
        "Stderr": task.details.get("stderr"),
        "Errors": "\n".join(map(error_line, known["errors"])),
        **_evidence_before_feedback(task, events),
        "Evidence": "\n".join(map(evidence.as_text, known["evidence"])),
    }
    for heading, text in sections.items():
        if text:
            yield f"\n{heading}\n{indented(text, '  ')}"


def _evidence_before_feedback(task: TaskState, events: Sequence[Event]) -> dict[str, str]:
    """A section for each answer that was sent back. The task's state has only the evidence of the latest one."""
    versions: list[dict[str, str]] = [{}]
    for event in (each.body for each in events if each.task == task.address):
        match event:
            case EvidenceGiven():
                versions[-1][event.key] = evidence.as_text(event.entry)
            case FeedbackGiven():
                versions.append({})
            case TaskRetrying() | TaskStarted(starts_over=True):
                versions[-1].clear()
    revised = versions[-1 - len(task.review.revisions) : -1]
    return {f"Evidence before feedback {number}": "\n".join(each.values()) for number, each in enumerate(revised, 1)}
