"""A run as data: the parts of what `--json` prints."""

from collections.abc import Mapping

from ditto.data import ABSENT, Json
from ditto.errors import TaskError
from ditto.state.events import stored_fields, timestamp
from ditto.state.run import RunState
from ditto.state.task import TaskState

_COUNTS = ("input_tokens", "output_tokens", "calls", "cached_calls", "call_errors", "parsing_errors")


def delivery(state: RunState) -> dict[str, Json] | None:
    return stored_fields(state.delivery) if state.delivery else None


def failures(state: RunState) -> list[TaskError]:
    own = (state.error, state.delivery.error if state.delivery else None)
    return state.root.failures() + [{"task": None, **error} for error in own if error]


def failure_line(failure: TaskError) -> str:
    return f"{failure['task'] or 'the run'}: {failure['code']}: {failure['message']}"


def stats(state: RunState) -> dict[str, Json]:
    return {
        "duration": round(state.duration, 3),
        "peak_concurrency": state.peak_concurrency,
        "task_count": len(state.root.children),
        "agent_count": len({record.agent for record in list(state.tasks.values()) if record.agent}),
        "iteration_count": state.usage["iteration_count"],
        **usage(state.usage),
    }


def usage(spent: Mapping[str, float]) -> dict[str, Json]:
    cost = None if spent.get("unpriced_calls") else round(spent.get("cost_usd", 0), 8)
    return {key: spent.get(key, 0) for key in _COUNTS} | {"cost_usd": cost}


def tasks(parent: TaskState) -> dict[str, Json]:
    return {record.name: task(record) for record in parent.children}


def task(record: TaskState) -> dict[str, Json]:
    described = {
        "status": record.status.value,
        "agent": record.agent,
        "output": record.output,
        "results": record.item_results(),
        "evidence": evidence(record),
        "started": record.result.started and timestamp(record.result.started),
        "duration": None if record.duration is None else round(record.duration, 3),
        "error": record.error,
        "reason": record.progress.reason,
        "attempts": record.attempts.total,
        "usage": usage(record.usage),
    }
    if record.attempts.workers:
        described["workers"] = list(record.attempts.workers)
    if record.attempts.rerun_reason:
        described["rerun_reason"] = record.attempts.rerun_reason
    if record.held:
        described |= {"awaiting": record.awaiting, "subject": record.subject}
    if record.children and not record.has_items:
        described["tasks"] = tasks(record)
    return described


def evidence(record: TaskState) -> list[dict[str, Json]]:
    found: list[dict[str, Json]] = [dict(each) for each in record.evidence.values()]
    if verdict := record.review.verdict:
        word = "approved" if verdict.approved else "rejected"
        found.append({"type": "approval", "verdict": word, "corrected": verdict.output is not ABSENT})
    if record.status.succeeded:
        found += [{"type": "file", "path": path, "sha256": digest} for path, digest in record.footprint.files.items()]
    return found
