"""Events as plain lines, for CI and for `ditto logs`."""

import sys
from collections.abc import Callable
from contextlib import suppress

from ditto.data import Json, as_text
from ditto.errors import Code, DittoError
from ditto.state.events import Event, EventType
from ditto.statuses import Status
from ditto.views.text import indented, one_line
from ditto.views.workflow_commands import defused
from ditto.words import duration, listing, suggest

LEVELS = ("debug", "info", "warning", "error", "silent")
DEBUG, INFO, WARNING, ERROR = range(4)


def to_stderr(text: str) -> None:
    with suppress(OSError, ValueError):  # a closed or full log must not fail the run
        print(defused(text), file=sys.stderr, flush=True)


class LinePrinter:
    def __init__(self, level: str, write: Callable[[str], None] = to_stderr) -> None:
        if level.lower() not in LEVELS:
            raise DittoError(f"unknown log level '{level}'{suggest(level, LEVELS)}")
        self._level = LEVELS.index(level.lower())
        self._write = write
        self._started: dict[str, float] = {}
        self._progress = ("", 0)

    def print_event(self, event: Event) -> None:
        if self._level <= ERROR and (line := self.line(event)):
            self._write(line)

    def print_progress(self, doing: str, done: int, total: int) -> None:
        progress = (doing, 5 * done // total if total else 0)
        if self._level <= INFO and progress != self._progress:
            self._write(one_line(f"{doing}: {100 * done // total}%" if total else doing))
        self._progress = progress

    def line(self, event: Event) -> str | None:
        level, word, said = self._describe(event, **event.data)
        if level < self._level:
            return None
        head = f"{word:<10} {one_line(event.task)}" if event.task else f"{word:<10}"
        text = f"{head}{'  ' if event.task else ' '}{one_line(said, 400)}".rstrip()
        return "\n".join([text, *_bodies(event)]) if self._level == DEBUG else text

    def _describe(self, event: Event, /, **data: Json) -> tuple[int, str, str]:
        match event.type:
            case EventType.RUN_STARTED:
                return INFO, "run" if event.seq == 1 else "resume", f"{data['workflow']} ({data['run_id']})"
            case EventType.RUN_FINISHED:
                return DEBUG, "end", data["status"]
            case EventType.TASK_STARTED:
                self._started[event.task] = event.time
                return DEBUG if event.task.endswith("]") else INFO, "started", ""
            case EventType.TASK_FINISHED:
                took = duration(event.time - self._started.pop(event.task, event.time))
                if data["status"] == Status.FAILED:
                    return (INFO, "failed", "") if data.get("inherited") else (ERROR, "failed", _error(data))
                return INFO, data["status"], took
            case EventType.TASK_SKIPPED:
                return INFO, "skipped", data["reason"]
            case EventType.PLAN_MADE:
                return INFO, "planned", listing([task["id"] for task in data["tasks"]])
            case EventType.EVIDENCE_GIVEN:
                return _of_evidence(data["entry"])
            case EventType.PLAN_FAILED:
                return WARNING, "replanning", ""
            case EventType.CLEANUP_FINISHED:
                return (ERROR, "failed", _error(data)) if data["error"] else (INFO, "cleaned up", "")
            case EventType.TASK_RETRYING:
                return WARNING, "retrying", f"in {duration(data['delay'])}, after {_error(data)}"
            case EventType.TASK_HELD:
                return WARNING, "waiting", "for approval"
            case EventType.TASK_BLOCKED:
                return WARNING if data["waiting"] else INFO, "blocked", data["reason"]
            case EventType.TASK_SUSPENDED:
                return INFO, data["status"], data["reason"] or ""
            case EventType.TASK_WITHDRAWN:
                return INFO, "withdrawn", data["reason"]
            case EventType.TASK_UNDONE:
                return INFO, "withdrawn", "its cleanup has run"
            case EventType.CALL_FAILED:
                return DEBUG if data["message"] == "cut off" else WARNING, "no reply", data["message"]
            case EventType.REPLY_REJECTED:
                return WARNING, "bad reply", "; ".join(data["problems"])
            case EventType.TOOL_REFUSED:
                return DEBUG, "refused", data["result"]["error"]
            case EventType.FILE_PUBLISHED:
                return DEBUG, "artifact" if data["artifact"] else "write", data["path"]
            case EventType.DELIVERY_FINISHED:
                return (ERROR, "failed", _error(data)) if "error" in data else (INFO, "delivered", "the report")
            case EventType.EFFECT_FINISHED if str(data["result"].get("error")).startswith(Code.WRITE_SCOPE_VIOLATION):
                return WARNING, "refused", data["result"]["error"]
            case EventType.EFFECT_FINISHED:
                return (
                    DEBUG,
                    data["kind"],
                    duration(data["seconds"]) + (f" on {data['worker']}" if "worker" in data else ""),
                )
        if "decision" in data:
            return INFO, event.type.partition("_")[0], data.get("text") or data.get("reason") or data.get("address", "")
        return DEBUG - 1, "", ""


def _of_evidence(entry: Json) -> tuple[int, str, str]:
    if entry["type"] == "check":
        return INFO if entry["verdict"] == "pass" else WARNING, f"check {entry['verdict']}", entry["check"]
    if entry["type"] == "winner":
        return INFO, "winner", f"candidate {entry['candidate']}: {entry['reason']}"
    return DEBUG, entry["type"], entry.get("path") or entry.get("command") or entry["text"]


def _error(data: Json) -> str:
    return f"{data['error']['code']}: {data['error']['message']}"


def _bodies(event: Event) -> list[str]:
    """What a command printed, or a model or a server answered."""
    result = event.data["result"] if event.type is EventType.EFFECT_FINISHED else {}
    calls = "\n".join(f"{call['name']} {call['arguments']}" for call in result.get("tool_calls") or ())
    result, keys = result | {"calls": calls}, ("stdout", "stderr", "text", "calls", "error")
    return [indented(as_text(result[key]), f"  {key} | ") for key in keys if result.get(key)]
