"""A run as data: the parts of what `--json` prints."""

from collections.abc import Mapping

from ditto.data import Json
from ditto.state.events import timestamp
from ditto.state.fold import RunState
from ditto.state.task import TaskState

_COUNTS = ("input_tokens", "output_tokens", "calls", "cached_calls", "call_errors", "parsing_errors")


def failures(state: RunState) -> list[dict[str, Json]]:
    own = (state.error, state.delivery and state.delivery.get("error"))
    return state.root.failures() + [{"task": None, **error} for error in own if error]


def failure_line(failure: Mapping[str, Json]) -> str:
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
        "results": record.results(),
        "evidence": evidence(record),
        "started": record.started and timestamp(record.started),
        "duration": None if record.duration is None else round(record.duration, 3),
        "error": record.error,
        "reason": record.reason,
        "attempts": record.attempts,
        "usage": usage(record.usage),
    }
    if record.workers:
        described["workers"] = list(record.workers)
    if record.held:
        described |= {"awaiting": record.awaiting, "subject": record.subject}
    if record.children and not record.is_fan_out:
        described["tasks"] = tasks(record)
    return described


def evidence(record: TaskState) -> list[dict[str, Json]]:
    found: list[dict[str, Json]] = list(record.evidence.values())
    if record.decision:
        found.append(
            {"type": "approval", "verdict": record.decision["verdict"], "corrected": "output" in record.decision}
        )
    if record.status.succeeded:
        found += [{"type": "file", "path": path, "sha256": digest} for path, digest in record.files.items()]
    return found
