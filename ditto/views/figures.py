"""Counts and times, in words."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence

from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views.shown_status import Decided, shown_status
from ditto.views.text import error_line, one_line
from ditto.words import count, duration

_TALLY_ORDER = (
    Status.COMPLETED,
    Status.PARTIAL,
    Status.FAILED,
    Decided.REJECTED,
    Status.SKIPPED,
    Decided.APPROVED,
    Decided.ANSWERED,
    Status.IN_PROGRESS,
    Status.PAUSED,
    Status.AWAITING_APPROVAL,
    Status.AWAITING_ANSWER,
    Status.REVISING,
    Status.WAITING,
    Status.BLOCKED,
    Status.PENDING,
)


def spending(usage: Mapping[str, float], *, in_full: bool = False) -> str:
    words = {"cached_calls": "reused call", "unanswered_calls": "unanswered call"}
    unpaid = [count(int(usage[name]), word) for name, word in words.items() if usage.get(name)]
    if not usage.get("calls"):
        return ", ".join(unpaid)
    tokens = int(usage.get("input_tokens", 0) + usage.get("output_tokens", 0))
    parts = [count(int(usage["calls"]), "call"), *unpaid, count(tokens, "token")]
    if cost := usage.get("cost_usd"):
        parts.append(f"{dollars(cost)} and more at an unknown price" if usage.get("unpriced_calls") else dollars(cost))
    elif usage.get("unpriced_calls") and in_full:
        parts.append("cost unknown")
    return ", ".join(parts)


def spending_in_brief(usage: Mapping[str, float]) -> str:
    """The cost if it is known, and otherwise the calls."""
    if usage.get("cost_usd") and not usage.get("unpriced_calls"):
        return dollars(usage["cost_usd"])
    return count(int(usage["calls"]), "call") if usage.get("calls") else spending(usage)


def dollars(amount: float) -> str:
    if amount >= 1:
        return f"${amount:,.2f}"
    return f"${amount:.4f}" if amount >= 0.0001 else "under $0.0001"


def elapsed(task: TaskState) -> str:
    seconds = seconds_spent(task, time.time())
    return "" if seconds is None else duration(seconds)


def seconds_spent(task: TaskState, now: float) -> float | None:
    """How long the task took, or has taken so far, not counting the time between runners. None if it has not begun."""
    if not task.result.started:
        return None
    since_last_start = max(0, now - task.attempts.began) if task.status is Status.IN_PROGRESS else 0
    return task.active_until - task.active_from + since_last_start


def tally(tasks: Sequence[TaskState]) -> str:
    counts = Counter(map(shown_status, tasks))
    return ", ".join(f"{counts[status]:,} {status.replace('_', ' ')}" for status in _TALLY_ORDER if counts[status])


def remark(task: TaskState) -> str:
    """A note to show beside a task's status: its error, the tally of its items, or the reason for the status."""
    if task.own_error:
        return one_line(error_line(task.own_error))
    if task.question:
        return one_line(task.question.text)
    if task.has_items and task.children:
        return tally(task.children)
    return one_line(task.reason or "")
