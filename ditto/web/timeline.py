"""When each task ran, how many overlapped, and which of them set the run's length."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import TypedDict

from ditto.state.events import ROOT, RunStarted
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.web import rows
from ditto.web.watch import RunSnapshot

_MOST_BARS = 1000
_MOST_ITEMS = 8
_SLICES = 120
_AT_ONCE = 0.1  # seconds; a longer gap after a task's dependencies means that something else delayed the task

Spans = dict[TaskState, tuple[float, float]]  # start and end
_Extent = TypedDict("_Extent", {"from": float, "to": float})


class Bar(rows.Row, _Extent):
    depth: int
    critical: bool


class Timeline(TypedDict):
    length: float
    resumes: list[float]  # the time of each
    overlap: list[float]
    bars: list[Bar]
    left_out: int  # the number of tasks that ran, but have no bar


def timeline(snapshot: RunSnapshot) -> Timeline:
    """Times are seconds on a clock that stands still while the run has no runner."""
    clock, root = _Clock(snapshot), snapshot.state.root
    spans: Spans = {
        task: (clock.at(task.result.started), clock.at(task.result.ended or snapshot.now))
        for task in snapshot.state.tasks.values()
        if task.result.started and (task.result.ended or task.status is not Status.PENDING)
    }
    critical = set(_critical_path(root, spans))
    bars: list[Bar] = [
        {
            **rows.row(snapshot, task),
            "depth": depth,
            "from": spans[task][0],
            "to": spans[task][1],
            "critical": task in critical,
        }
        for task, depth in islice(_shown(root, spans, critical, 0), _MOST_BARS)
    ]
    return {
        "length": clock.length,
        "resumes": clock.offsets[1:-1],
        "overlap": _overlap([span for task, span in spans.items() if task.is_leaf], clock.length),
        "bars": bars,
        "left_out": len(spans.keys() - {root}) - len(bars),
    }


class _Clock:
    """Turns real times into seconds of running, leaving out the gaps between runners."""

    def __init__(self, snapshot: RunSnapshot) -> None:
        events = snapshot.journal.task_events(snapshot.state.id, ROOT)
        self._starts = [event.time for event in events if isinstance(event.body, RunStarted)]
        # A runner that crashed recorded no end, so each runner is taken to end at its last known activity.
        activity = [event.time for event in events if not event.decision]
        if snapshot.is_live:
            activity.append(snapshot.now)
        activity += [
            when for task in snapshot.state.tasks.values() for when in (task.result.started, task.result.ended) if when
        ]
        self._ends = list(self._starts)
        for when in activity:
            runner = self._runner_at(when)
            self._ends[runner] = max(self._ends[runner], when)
        lengths = (end - start for start, end in zip(self._starts, self._ends, strict=True))
        self.offsets = [round(offset, 4) for offset in accumulate(lengths, initial=0.0)]
        self.length = self.offsets[-1]

    def at(self, when: float) -> float:
        runner = self._runner_at(when)
        return round(self.offsets[runner] + max(0, min(when, self._ends[runner]) - self._starts[runner]), 4)

    def _runner_at(self, when: float) -> int:
        return max(0, bisect_right(self._starts, when) - 1)


def _critical_path(parent: TaskState, spans: Spans) -> Iterator[TaskState]:
    """Starts at the task that ended last, and steps back to whichever task each one last waited for."""
    ran = sorted((child for child in parent.children if child in spans), key=lambda child: spans[child][1])
    positions = {child.name: position for position, child in enumerate(ran)}
    position = len(ran) - 1
    while position >= 0:
        task = ran[position]
        yield task
        yield from _critical_path(task, spans)
        if parent.has_items:
            return
        began = spans[task][0]
        needed = max(
            (positions[name] for name in task.outline.waits_for if positions.get(name, position) < position), default=-1
        )
        if needed >= 0 and began - spans[ran[needed]][1] < _AT_ONCE:
            position = needed
        else:  # the task waited for a slot or for its turn, so take the last task that ended before it began
            position = bisect_right(ran, began, hi=position, key=lambda child: spans[child][1]) - 1


def _shown(parent: TaskState, spans: Spans, critical: set[TaskState], depth: int) -> Iterator[tuple[TaskState, int]]:
    """The tasks that get a bar, each with its depth. A fan-out shows only its critical and slowest items."""
    ran = [child for child in parent.children if child in spans]
    if parent.has_items:
        ran = heapq.nlargest(_MOST_ITEMS, ran, key=lambda item: (item in critical, spans[item][1] - spans[item][0]))
    for task in sorted(ran, key=spans.__getitem__):
        yield task, depth
        yield from _shown(task, spans, critical, depth + 1)


def _overlap(spans: list[tuple[float, float]], length: float) -> list[float]:
    """The mean number of tasks under way in each slice of the run."""
    busy, width = [0.0] * _SLICES, length / _SLICES
    if not width:
        return busy
    for start, end in spans:
        for index in range(int(start / width), min(_SLICES, int(end / width) + 1)):
            busy[index] += max(0, min(end, (index + 1) * width) - max(start, index * width)) / width
    return [round(each, 2) for each in busy]
