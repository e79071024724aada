"""Events as plain lines, for CI and for `ditto logs`."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ditto.data import as_text
from ditto.errors import Code, DittoError
from ditto.state import batch_events, events, question_events
from ditto.state.envelope import Event
from ditto.state.run import RunState
from ditto.state.shapes import Evidence
from ditto.state.sources import OF_TOOLS, describe_source
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views.text import error_line, indented, one_line, without_advice
from ditto.views.workflow_commands import defused
from ditto.words import count, duration, listing, suggest

if TYPE_CHECKING:
    from ditto.views.eval_cases import CaseNames

LEVELS = ("debug", "verbose", "info", "warning", "error", "silent")
DEBUG, VERBOSE, INFO, WARNING, ERROR = range(5)
_NEVER_SHOWN = DEBUG - 1
_MOST_ITEM_LINES = 10  # of each sort, such as "failed", for one `for_each`
_PROGRESS_SECONDS = 10


def to_stderr(text: str) -> None:
    with suppress(OSError, ValueError):  # a closed or full log must not fail the run
        print(defused(text), file=sys.stderr, flush=True)


class LinePrinter:
    def __init__(
        self, level: str, write: Callable[[str], None] = to_stderr, run: Callable[[], RunState | None] = lambda: None
    ) -> None:
        """`run` gives the state of the run under way, from which a fan-out's items are summed up."""
        name = "warning" if level.lower() == "warn" else level.lower()
        if name not in LEVELS:
            raise DittoError(f"unknown log level '{level}'{suggest(level, LEVELS)}")
        self._level = LEVELS.index(name)
        self._write = write
        self._started: dict[str, float] = {}
        self._progress = ("", 0)
        self.case_names: CaseNames | None = None  # set for an eval
        self._run = run
        self._item_lines: Counter[tuple[str, str]] = Counter()  # by fan-out and word
        self._began = self._last_count = 0.0

    def print_event(self, event: Event) -> None:
        if self._level > ERROR:
            return
        if isinstance(event.body, events.RunStarted):
            self._began = self._last_count = event.time
            self._item_lines.clear()
        task = self._task_of(event) if self._level >= INFO else None
        if fan_outs := [each.parent for each in task.lineage() if each.parent and each.is_item] if task else []:
            self._print_for_item(event, fan_outs[-1])
            self._print_count(event, fan_outs[0])
        elif line := self.line(event):
            self._write(line)

    def _task_of(self, event: Event) -> TaskState | None:
        return run.tasks.get(event.task) if (run := self._run()) else None

    def _print_for_item(self, event: Event, fan_out: TaskState) -> None:
        """Only the first few problems and decisions are shown, since there may be one for each of thousands."""
        level, word, rest = self._describe(event)
        if level < self._level or (level < WARNING and not event.decision):
            return
        self._item_lines[fan_out.address, word] += 1
        most = 1 if self.case_names else _MOST_ITEM_LINES  # an eval's report lists its failed cases
        if (seen := self._item_lines[fan_out.address, word]) <= most:
            self._write(self._line(word, event.task, rest))
        elif seen == most + 1:
            self._write(
                self._line(word, fan_out.address, "more lines like these are left out; `ditto logs` has them all")
            )

    def _print_count(self, event: Event, fan_out: TaskState) -> None:
        """A long run is counted less and less often."""
        is_due = event.time - self._last_count >= max(_PROGRESS_SECONDS, (event.time - self._began) / 10)
        if is_due and self._level == INFO and isinstance(event.body, events.TaskFinished):
            self._last_count = event.time
            self._write(self._line("progress", fan_out.address, _items_done(fan_out)))

    def print_progress(self, doing: str, done: int, total: int) -> None:
        """Prints a notice once, and a download's progress at each fifth."""
        progress = (doing, 5 * done // total if total else 0)
        if self._level <= INFO and progress != self._progress:
            self._write(one_line(f"{doing}: {100 * done // total}%" if total else doing))
        self._progress = progress

    def line(self, event: Event) -> str | None:
        level, word, rest = self._describe(event)
        if level < self._level or (level == INFO and self._is_internal(event.task)):
            return None
        text = self._line(word, event.task, rest)
        return "\n".join([text, *_bodies(event)]) if self._level == DEBUG else text

    def _is_internal(self, address: str) -> bool:
        """An eval's progress is that of its answers, and not of the other tasks that it is compiled to."""
        return bool(address and self._level > DEBUG and self.case_names and not self.case_names.is_answer(address))

    def _line(self, word: str, address: str, rest: str) -> str:
        name = self.case_names.of(address) if self.case_names and self._level > DEBUG else address
        head = f"{word:<10} {one_line(name)} " if address else f"{word:<10}"
        return f"{head} {one_line(rest, 400)}".rstrip()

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
                items = _items_done(task) if (task := self._task_of(event)) and task.has_items else ""
                if body.error and body.error["code"] == Code.REJECTED:  # the decision has had a line of its own
                    return INFO if body.inherited else DEBUG, "rejected", ""
                if body.error and body.inherited:
                    return INFO, "failed", items
                if body.error:
                    return ERROR, "failed", without_advice(error_line(body.error))
                return INFO, body.status, f"{took}, {items}" if items else took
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
            case events.TaskRetrying(reused=True):
                return INFO, "retrying", f"with new calls, since the reused replies led to {error_line(body.error)}"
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
                return INFO, "reset", body.reason
            case events.SourcesAccepted():
                changed = [describe_source(key) for key in body.files if not key.startswith(OF_TOOLS)]
                if changed:
                    return WARNING, "kept", f"completed work, although {listing(changed)} changed since it was read"
            case events.TaskUndone():
                return INFO, "reset", "its cleanup has run"
            case events.CallFailed():
                return DEBUG if body.message == "cut off" else WARNING, "no reply", body.message
            case events.ReplyRejected():
                return DEBUG if body.reused else WARNING, "bad reply", "; ".join(body.problems)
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


def _items_done(fan_out: TaskState) -> str:
    statuses = Counter(item.status for item in fan_out.items)
    not_done = (Status.PARTIAL, Status.FAILED, Status.SKIPPED)
    others = (f", {statuses[each]:,} {each}" for each in not_done if statuses[each])
    return f"{statuses[Status.COMPLETED]:,} of {count(len(fan_out.items), 'item')} done{''.join(others)}"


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
