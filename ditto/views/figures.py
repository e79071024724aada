"""Counts and times, in words."""

import time
from collections import Counter
from collections.abc import Mapping

from ditto.core.records import Record
from ditto.core.statuses import Status
from ditto.core.words import count, duration
from ditto.views.text import one_line


def spending(usage: Mapping[str, float]) -> str:
    if not usage.get("calls"):
        return ""
    tokens = int(usage.get("input_tokens", 0) + usage.get("output_tokens", 0))
    return f"{count(int(usage['calls']), 'call')}, {count(tokens, 'token')}"


def elapsed(record: Record) -> str:
    if record.duration is not None:
        return duration(record.duration)
    return duration(time.time() - record.started) if record.started and record.status is Status.IN_PROGRESS else ""


def tally(records: list[Record]) -> str:
    counts = Counter(record.status for record in records)
    order = (*list(Status)[6:], *list(Status)[1:6], Status.PENDING)
    return ", ".join(f"{counts[status]:,} {status.replace('_', ' ')}" for status in order if counts[status])


def remark(record: Record) -> str:
    """The one thing most worth saying of a task, beside its state."""
    if record.error and not record.inherited_error:
        return one_line(f"{record.error['code']}: {record.error['message']}")
    if record.is_fan_out and record.children:
        return tally(record.children)
    return one_line(record.reason or "")
