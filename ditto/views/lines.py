"""Events as plain lines, for CI and for `ditto logs`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ditto.data import as_text
from ditto.errors import Code, DittoError
from ditto.state import batch_events, events, question_events
from ditto.state.envelope import Event
from ditto.state.shapes import Evidence
from ditto.state.sources import OF_TOOLS, describe_source
from ditto.statuses import Status
from ditto.views.text import error_line, indented, one_line
from ditto.views.workflow_commands import defused
from ditto.words import count, duration, listing, suggest

if TYPE_CHECKING:
    from ditto.views.eval_cases import CaseNames

LEVELS = ("debug", "info", "warning", "error", "silent")
DEBUG, INFO, WARNING, ERROR = range(4)
_NEVER_SHOWN = DEBUG - 1


def to_stderr(text: str) -> None:
    with suppress(OSError, ValueError):  # a closed or full log must not fail the run
        print(defused(text), file=sys.stderr, flush=True)


class LinePrinter:
    def __init__(self, level: str, write: Callable[[str], None] = to_stderr) -> None:
        name = "warning" if level.lower() == "warn" else level.lower()
        if name not in LEVELS:
            raise DittoError(f"unknown log level '{level}'{suggest(level, LEVELS)}")
        self._level = LEVELS.index(name)
        self._write = write
        self._started: dict[str, float] = {}
        self._progress = ("", 0)
        self.case_names: CaseNames | None = None  # set for an eval

    def print_event(self, event: Event) -> None:
        if self._level <= ERROR and (line := self.line(event)):
            self._write(line)

    def print_progress(self, doing: str, done: int, total: int) -> None:
        """Prints a notice once, and a download's progress at each fifth."""
        progress = (doing, 5 * done // total if total else 0)
        if self._level <= INFO and progress != self._progress:
            self._write(one_line(f"{doing}: {100 * done // total}%" if total else doing))
        self._progress = progress

    def line(self, event: Event) -> str | None:
        level, word, rest = self._describe(event)
        if level < self._level:
            return None
        name = event.task
        if name and self._level > DEBUG and (cases := self.case_names):
            if level == INFO and not cases.is_answer(name):
                return None
            name = cases.of(name)
        head = f"{word:<10} {one_line(name)} " if event.task else f"{word:<10}"
        text = f"{head} {one_line(rest, 400)}".rstrip()
        return "\n".join([text, *_bodies(event)]) if self._level == DEBUG else text

    def _describe(self, event: Event) -> tuple[int, str, str]:
        """A level, a word for what happened, and the rest of the line."""
        match body := event.body:
            case events.RunStarted():
                return INFO, "run" if event.seq == 1 else "resume", f"{body.workflow} ({body.run_id})"
            case events.RunFinished():
                return DEBUG, "end", body.status
            case events.TaskStarted():
                self._started[event.task] = event.time
                return (
                    DEBUG if event.task.endswith("]") else INFO,
                    "started",
                    f"again: {body.reason}" if body.reason else "",
                )
            case events.TaskFinished():
                took = duration(event.time - self._started.pop(event.task, event.time))
                if body.error and body.error["code"] == Code.REJECTED:  # the decision has had a line of its own
                    return INFO if body.inherited else DEBUG, "rejected", ""
                if body.error:
                    return (INFO, "failed", "") if body.inherited else (ERROR, "failed", error_line(body.error))
                return INFO, body.status, took
            case events.TaskSkipped():
                return INFO, "skipped", body.reason
            case events.PlanMade():
                return INFO, "planned", listing([task["id"] for task in body.tasks])
            case events.EvidenceGiven():
                return _describe_evidence(body.entry)
            case events.PlanFailed():
                return WARNING, "replanning", ""
            case events.CleanupFinished():
                return (ERROR, "failed", error_line(body.error)) if body.error else (INFO, "cleaned up", "")
            case events.TaskRetrying():
                return WARNING, "retrying", f"in {duration(body.delay)}, after {error_line(body.error)}"
            case events.TaskHeld():
                return WARNING, "waiting", "for approval"
            case question_events.QuestionAsked():
                return WARNING, "waiting", f"for an answer: {body.text}"
            case question_events.QuestionAnswered() if body.is_declined:
                return INFO, "declined", body.reason or ""
            case question_events.QuestionAnswered():
                return INFO, "answered", as_text(body.answer)
            case events.EffectDeferred():
                return DEBUG, "waiting", body.reason
            case events.TaskBlocked():
                return WARNING if body.waiting else INFO, "blocked", body.reason
            case events.TaskSuspended():
                return DEBUG if body.status == Status.WAITING else INFO, body.status, body.reason or ""
            case events.TaskWithdrawn():
                return INFO, "withdrawn", body.reason
            case events.SourcesAccepted():
                changed = [describe_source(key) for key in body.files if not key.startswith(OF_TOOLS)]
                if changed:
                    return WARNING, "kept", f"completed work, although {listing(changed)} changed since it was read"
            case events.TaskUndone():
                return INFO, "withdrawn", "its cleanup has run"
            case events.CallFailed():
                return DEBUG if body.message == "cut off" else WARNING, "no reply", body.message
            case events.ReplyRejected():
                return WARNING, "bad reply", "; ".join(body.problems)
            case events.ToolRefused():
                return DEBUG, "refused", body.result["error"]
            case events.FilePublished():
                return DEBUG, "artifact" if body.artifact else "write", body.path
            case events.DeliveryFinished():
                return (ERROR, "failed", error_line(body.error)) if body.error else (INFO, "delivered", "the report")
            case events.EffectFinished() if body.result.get("error", "").startswith(Code.WRITE_SCOPE_VIOLATION):
                return WARNING, "refused", body.result["error"]
            case events.EffectFinished():
                return DEBUG, body.kind, duration(body.seconds) + (f" on {body.worker}" if body.worker else "")
            case events.Approved():
                return INFO, "approved", ""
            case events.Rejected():
                return INFO, "rejected", body.reason or ""
            case events.FeedbackGiven():
                return INFO, "feedback", body.text
            case events.SkipRequested() if event.decision:
                return INFO, "skip", body.address
            case events.PauseRequested():
                return INFO, "pause", ""
            case events.StopRequested():
                return INFO, "stop", ""
        return _describe_batch(body)


def _describe_batch(event: events.Body) -> tuple[int, str, str]:
    match event:
        case batch_events.BatchPrepared():
            return INFO, "batch", f"{event.batch} has {count(event.calls, 'call')} for {event.model}"
        case batch_events.BatchSent() | batch_events.BatchResolved() if event.id:
            return INFO, "batch", f"{event.batch} is with the provider, as {event.id}"
        case batch_events.BatchPolled() | batch_events.BatchPostponed() if event.problem:
            return WARNING, "batch", f"{event.batch}: {event.problem}"
        case batch_events.BatchPolled():
            return INFO, "batch", f"{event.batch} has {event.done:,} done"
        case batch_events.BatchCancelled():
            return INFO, "batch", f"{event.batch} is no longer needed, and is being cancelled"
        case batch_events.BatchClosed():
            return INFO, "batch", f"{event.batch} {event.outcome}"
    return _NEVER_SHOWN, "", ""


def _describe_evidence(entry: Evidence) -> tuple[int, str, str]:
    match entry["type"]:
        case "check":
            return INFO if entry["verdict"] == "pass" else WARNING, f"check {entry['verdict']}", entry["check"]
        case "winner":
            return INFO, "winner", f"candidate {entry['candidate']}: {entry['reason']}"
        case "change":
            return DEBUG, "change", entry["path"]
        case "command":
            return DEBUG, "command", entry["command"]
        case "contract":
            return DEBUG, "contract", entry["text"]
        case "denial":  # if it matters, the task's error will say it
            return DEBUG, "denial", entry["text"]
        case "undone" | "ignored" | "unchanged":
            return INFO, entry["type"], entry["text"]
        case "model":
            return DEBUG, "model", entry["model"]
        case "escalation":
            return INFO, "escalated", f"from {entry['model']} to {entry['to']}: {entry['reason']}"


def _bodies(event: Event) -> list[str]:
    """What a command printed, or a model or a server answered."""
    if not isinstance(event.body, events.EffectFinished):
        return []
    result = event.body.result
    parts = {
        "stdout": result.get("stdout"),
        "stderr": result.get("stderr"),
        "text": result.get("text"),
        "calls": "\n".join(f"{call['name']} {call['arguments']}" for call in result.get("tool_calls") or ()),
        "error": result.get("error"),
    }
    return [indented(as_text(part), f"  {name} | ") for name, part in parts.items() if part]
