"""One task or item, in full."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TypedDict, cast

from ditto.data import ABSENT, to_json, unpack
from ditto.errors import ErrorInfo
from ditto.journal.live_output import LiveText, read_live_output
from ditto.state.envelope import Event
from ditto.state.events import EffectFinished, TaskHeld
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views import detail, outcome, summary
from ditto.views.file_effect import target_note
from ditto.views.text import harmless, one_line
from ditto.web import forms, rows, steering
from ditto.web.answers import is_prose, latest_answer
from ditto.web.content import Content, content, with_colours
from ditto.web.conversation import AttemptSummary, ConversationEntry, as_prompt, attempts, conversation
from ditto.web.watch import RunSnapshot


class Diff(TypedDict):
    path: str
    status: str
    diff: str


class ApprovalView(TypedDict):
    subject: str
    shown: str
    editable: str | None  # the result as text to correct; None if an action awaits approval
    fields: list[forms.Field]  # the same, as a form
    diffs: list[Diff]
    notes: list[str]


class QuestionView(TypedDict):
    text: str
    asker: str | None
    problem: str | None
    fields: list[forms.Field]


class TaskPanel(rows.Row):
    parents: list[str]  # outermost first
    started: str | None
    model: str | None
    workers: list[str]  # of every attempt
    usage: outcome.UsageJson
    reason: str | None
    after: list[rows.Row]
    blocked_by: list[rows.Row]
    item: str | None
    action: str | None
    approval: ApprovalView | None
    question: QuestionView | None
    live: list[LiveText]  # what a command or a model has said so far
    input: Content | None  # the item that the task is, or is in
    answer: Content | None
    is_corrected: bool
    output: str | None
    stderr: str | None
    errors: list[ErrorInfo]
    conversation: list[ConversationEntry]
    attempts: list[AttemptSummary]
    evidence: list[outcome.EvidenceJson]
    artifacts: list[rows.Artifact]
    actions: list[str]


def task_panel(snapshot: RunSnapshot, task: TaskState, events: Sequence[Event], *, whole: bool = False) -> TaskPanel:
    """`events` are the task's own. With `whole`, its input and answer are not cut, however long."""
    rendered = detail.last_rendered(events)
    prompt = as_prompt(rendered)
    action = summary.action(rendered) if rendered and task.is_leaf and not (prompt or task.question) else None
    dependencies = detail.dependencies(task)
    parents = [each.address for each in task.lineage() if each.parent and each is not task]
    published = (name for name in task.footprint.files if task.address in snapshot.state.files.artifacts.get(name, ()))
    item = next((unpack(each.item) for each in task.lineage() if each.is_item), None)
    verdict = task.review.verdict
    return {
        **rows.row(snapshot, task),
        "parents": parents[::-1],
        "started": outcome.start_time(task),
        "model": task.model or (prompt.get("model") if prompt else None),
        "workers": sorted(
            {each.body.worker for each in events if isinstance(each.body, EffectFinished) and each.body.worker}
        ),
        "usage": outcome.usage(task.usage),
        "reason": rows.reason(task),
        "after": [rows.row(snapshot, each) for each in dependencies],
        "blocked_by": [rows.row(snapshot, each) for each in dependencies if _holds_back(each, task)],
        "item": rows.display_text(task.item),
        "action": rows.display_text(action),
        "approval": _approval(task),
        "subject": task.subject,
        "question": _question(task),
        "live": [],
        "input": content(item, whole=whole),
        "answer": content(latest_answer(snapshot, task), is_markdown=is_prose(task), whole=whole or bool(task.held)),
        "is_corrected": bool(verdict and verdict.approved and verdict.output is not ABSENT),
        "output": rows.display_text(task.details.get("stdout") if task.output is None else task.output),
        "stderr": rows.display_text(task.details.get("stderr")),
        "errors": [
            {**error, "message": rows.clipped(error["message"])} for error in (task.error, task.cleanup.error) if error
        ],
        "conversation": conversation(events),
        "attempts": attempts(events),
        "evidence": [_shown_evidence(each) for each in outcome.evidence(task)],
        "artifacts": rows.artifacts(snapshot, published),
        "actions": steering.task_actions(snapshot, task),
    }


def live_output(snapshot: RunSnapshot, task: TaskState) -> list[LiveText]:
    """Asking is what makes the runner share it, so an export does not ask."""
    if task.status not in (Status.IN_PROGRESS, Status.REVISING):
        return []
    texts = read_live_output(snapshot.project.state, snapshot.state.id, task.address)
    return [{**each, "text": with_colours(each["text"])} for each in texts]


def _shown_evidence(entry: outcome.EvidenceJson) -> outcome.EvidenceJson:
    return cast(outcome.EvidenceJson, {key: _shown_field(value) for key, value in entry.items()})


def _shown_field(value: object) -> object:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = shlex.join(value)
    return rows.display_text(value) if isinstance(value, str | list | dict) else value


def _holds_back(dependency: TaskState, task: TaskState) -> bool:
    is_settled = (
        dependency.status.succeeded
        or dependency.status.is_clean
        or (dependency.outline.optional and dependency.result.ended)
    )
    return task.status in (Status.PENDING, Status.BLOCKED) and not is_settled


def _approval(task: TaskState) -> ApprovalView | None:
    """The text is never shortened, because a person must be able to see all that they approve."""
    if not (held := task.held):
        return None
    editable = None
    if held.has_output:
        editable = task.awaiting if held.is_text else to_json(task.awaiting, indent=2)
    return {
        "subject": held.subject,
        "shown": summary.awaited(task),
        "editable": editable,
        "fields": forms.fields(held.schema, task.awaiting) if held.has_output else [],
        "diffs": list(_diffs(held)),
        "notes": list(_notes(held)),
    }


def _question(task: TaskState) -> QuestionView | None:
    if not (asked := task.question):
        return None
    return {
        "text": harmless(asked.text),
        "asker": asked.asker and one_line(asked.asker),
        "problem": asked.problem and harmless(asked.problem),
        "fields": forms.fields(asked.schema),
    }


def _diffs(held: TaskHeld) -> Iterator[Diff]:
    if held.target and held.diff:
        yield {"path": one_line(held.target[0], 1000), "status": "replaces", "diff": harmless(held.diff)}
    for path, change in held.changes.items():
        yield {"path": one_line(path, 1000), "status": "changes", "diff": harmless(change["diff"])}


def _notes(held: TaskHeld) -> Iterator[str]:
    if held.problem:
        yield f"This correction was not accepted: {harmless(held.problem)}"
    elif held.corrects:
        yield "This is the corrected result."
    if held.again:
        yield "This, or the file that it goes to, has changed since it was last reviewed."
    if held.target and not held.diff:
        yield target_note(held)
