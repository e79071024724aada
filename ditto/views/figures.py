"""Counts and times, in words."""

import time
from collections import Counter
from collections.abc import Mapping

from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views.text import one_line
from ditto.words import count, duration


def spending(usage: Mapping[str, float], *, in_full: bool = False) -> str:
    reused = [f"{int(usage['cached_calls']):,} reused"] if usage.get("cached_calls") else []
    if not usage.get("calls"):
        return "".join(reused)
    tokens = int(usage.get("input_tokens", 0) + usage.get("output_tokens", 0))
    parts = [count(int(usage["calls"]), "call"), *reused, count(tokens, "token")]
    if cost := usage.get("cost_usd"):
        parts.append(dollars(cost) + " and more at an unknown price" * bool(usage.get("unpriced_calls")))
    elif usage.get("unpriced_calls") and in_full:
        parts.append("cost unknown")
    return ", ".join(parts)


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}" if amount >= 0.0001 else "under $0.0001"


def elapsed(record: TaskState) -> str:
    if record.duration is not None:
        return duration(record.duration)
    return (
        duration(time.time() - record.result.started)
        if record.result.started and record.status is Status.IN_PROGRESS
        else ""
    )


def tally(records: list[TaskState]) -> str:
    counts = Counter(record.status for record in records)
    order = (*list(Status)[6:], *list(Status)[1:6], Status.PENDING)
    return ", ".join(f"{counts[status]:,} {status.replace('_', ' ')}" for status in order if counts[status])


def remark(record: TaskState) -> str:
    """The one thing most worth saying of a task, beside its state."""
    if record.error and not record.result.inherited:
        return one_line(f"{record.error['code']}: {record.error['message']}")
    if record.has_items and record.children:
        return tally(record.children)
    return one_line(record.progress.reason or "")
