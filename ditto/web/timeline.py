"""When each task ran, how many overlapped, and which of them set the run's length."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple, TypedDict

from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status
from ditto.web import rows
from ditto.web.watch import RunSnapshot

_MOST_BARS = 1000
_MOST_ITEMS = 8
_SLICES = 120
_AT_ONCE = 0.1  # seconds; a longer gap after a task's dependencies means that something else delayed the task


class Span(NamedTuple):
    start: float
    end: float


Spans = dict[TaskState, Span]
_Extent = TypedDict("_Extent", {"from": float, "to": float})


class Bar(rows.Row, _Extent):
    depth: int
    critical: bool


class Timeline(TypedDict):
    length: float
    resumes: list[float]  # the time of each
    overlap: list[int]  # the most tasks at work in each slice of the run
    bars: list[Bar]
    left_out: int  # the number of tasks that ran, but have no bar


def timeline(snapshot: RunSnapshot) -> Timeline:
    """Times are seconds on a clock that stands still while the run has no runner."""
    state, length = snapshot.state, snapshot.state.duration
    if snapshot.is_live and state.status is RunStatus.RUNNING:
        length = max(length, state.runner_offsets[-1] + snapshot.now - state.runner_began)
    spans = {task: _span(task, length) for task in state.tasks.values() if task.result.started and task.parent}
    critical = _CriticalPath(spans).tasks(state.root)
    bars: list[Bar] = [
        {
            **rows.row(snapshot, task),
            "depth": depth,
            "from": round(spans[task].start, 4),
            "to": round(spans[task].end, 4),
            "critical": task in critical,
        }
        for task, depth in islice(_shown(state.root, spans, critical, 0), _MOST_BARS)
    ]
    return {
        "length": round(length, 4),
        "resumes": [round(offset, 4) for offset in state.runner_offsets[1:]],
        "overlap": _overlap(state, length),
        "bars": bars,
        "left_out": len(spans) - len(bars),
    }


def _span(task: TaskState, length: float) -> Span:
    goes_on = not task.result.ended and (task.status is Status.IN_PROGRESS or task.is_waiting)
    return Span(task.active_from, length if goes_on else task.active_until)


class _CriticalPath:
    """Starts at the task that ended last, and steps back to whichever task each one last waited for."""

    def __init__(self, spans: Spans) -> None:
        self._spans = spans
        self._named = {task.address: task for task in spans}
        unfinished = (task for task in spans if task.is_leaf and not task.result.ended and not task.is_waiting)
        self._at_work = {each for task in unfinished for each in task.lineage()}
        innermost = (task for task in spans if not any(child in spans for child in task.children))
        self._by_end = sorted(innermost, key=self._lateness)

    def tasks(self, root: TaskState) -> set[TaskState]:
        found: set[TaskState] = set()
        task: TaskState | None = self._last_in(root)
        while task and task not in found:
            found.update(task.lineage())
            task = next(filter(None, map(self._awaited_by, task.lineage())), None)
        return found

    def _lateness(self, task: TaskState) -> tuple[float, bool, float]:
        """Of tasks that ended together, as at a kill, the last is one that was at work, and then the longest."""
        return self._spans[task].end, task in self._at_work, -self._spans[task].start

    def _last_in(self, task: TaskState) -> TaskState:
        ran = [child for child in task.children if child in self._spans]
        return self._last_in(max(ran, key=self._lateness)) if ran else task

    def _awaited_by(self, task: TaskState) -> TaskState | None:
        """None if the task waited only for the one around it to start."""
        spans, parent = self._spans, task.parent
        if not parent or task not in spans:
            return None
        began, opened = spans[task].start, spans[parent].start if parent in spans else 0
        named = (self._named.get(parent.address_of(name)) for name in task.outline.waits_for)
        needed = max((each for each in named if each and spans[each].end <= began), key=self._lateness, default=None)
        if needed and began - spans[needed].end < _AT_ONCE:
            return self._last_in(needed)
        if began - opened < _AT_ONCE:
            return None
        # The task waited for a slot or for its turn, which the last task to end before it gave up.
        position = bisect_right(self._by_end, began, key=lambda each: spans[each].end)
        earlier = (self._by_end[index] for index in reversed(range(position)))
        freed = next((each for each in earlier if spans[each].start < began), None)
        return freed if freed and spans[freed].end > opened else None


def _shown(parent: TaskState, spans: Spans, critical: set[TaskState], depth: int) -> Iterator[tuple[TaskState, int]]:
    """The tasks that get a bar, each with its depth. A fan-out shows only its critical and slowest items."""
    ran = [child for child in parent.children if child in spans]
    if parent.has_items:
        ran = heapq.nlargest(_MOST_ITEMS, ran, key=lambda item: (item in critical, spans[item].end - spans[item].start))
    for task in sorted(ran, key=spans.__getitem__):
        yield task, depth
        yield from _shown(task, spans, critical, depth + 1)


def _overlap(state: RunState, length: float) -> list[int]:
    """Counts every attempt, and no waiting, as `peak_concurrency` does."""
    most, working, reached = [0] * _SLICES, 0, 0
    for time, count in chain(zip(state.work_times, state.work_counts, strict=True), [(length, state.working)]):
        index = min(int(time / length * _SLICES), _SLICES - 1) if length else 0
        for each in range(reached, index + 1):
            most[each] = max(most[each], working)
        working, reached = count, index
        most[index] = max(most[index], working)
    return most
