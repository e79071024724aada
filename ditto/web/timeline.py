"""When each task ran, how many overlapped, and which of them set the run's length."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice

from ditto.data import Json
from ditto.state.events import ROOT, RunStarted
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.web import rows
from ditto.web.watch import Scene

_MOST_BARS = 1000
_MOST_ITEMS = 8
_SLICES = 120
_AT_ONCE = 0.1  # seconds; a task that starts later than this after its dependencies waited for something else

Spans = dict[TaskState, tuple[float, float]]


def timeline(scene: Scene) -> Json:
    """Times are seconds on a clock that stands still while the run has no runner."""
    clock, root = _Clock(scene), scene.state.root
    spans: Spans = {
        record: (clock.at(record.result.started), clock.at(record.result.ended or scene.now))
        for record in scene.state.tasks.values()
        if record.result.started and (record.result.ended or record.status is not Status.PENDING)
    }
    critical = set(_critical_path(root, spans))
    bars = [
        rows.row(scene, record)
        | {"depth": depth, "from": spans[record][0], "to": spans[record][1], "critical": record in critical}
        for record, depth in islice(_shown(root, spans, critical, 0), _MOST_BARS)
    ]
    return {
        "length": clock.length,
        "resumes": clock.offsets[1:-1],
        "overlap": _overlap([span for record, span in spans.items() if record.is_leaf], clock.length),
        "bars": bars,
        "left_out": len(spans.keys() - {root}) - len(bars),
    }


class _Clock:
    def __init__(self, scene: Scene) -> None:
        events = scene.journal.task_events(scene.state.id, ROOT)
        self._starts = [event.time for event in events if isinstance(event.body, RunStarted)]
        # A runner that crashed recorded no end, so each is taken to have lasted until the last sign of it.
        signs = [event.time for event in events if not event.decision] + [scene.now] * scene.is_live
        signs += [
            when
            for record in scene.state.tasks.values()
            for when in (record.result.started, record.result.ended)
            if when
        ]
        self._ends = list(self._starts)
        for when in signs:
            turn = self._turn(when)
            self._ends[turn] = max(self._ends[turn], when)
        lengths = (end - start for start, end in zip(self._starts, self._ends, strict=True))
        self.offsets = [round(offset, 4) for offset in accumulate(lengths, initial=0.0)]
        self.length = self.offsets[-1]

    def at(self, when: float) -> float:
        turn = self._turn(when)
        return round(self.offsets[turn] + max(0, min(when, self._ends[turn]) - self._starts[turn]), 4)

    def _turn(self, when: float) -> int:
        return max(0, bisect_right(self._starts, when) - 1)


def _critical_path(parent: TaskState, spans: Spans) -> Iterator[TaskState]:
    """Back from the task that ended last, through whatever each one waited for last."""
    ran = sorted((child for child in parent.children if child in spans), key=lambda child: spans[child][1])
    places = {child.name: place for place, child in enumerate(ran)}
    place = len(ran) - 1
    while place >= 0:
        yield (record := ran[place])
        yield from _critical_path(record, spans)
        if parent.has_items:
            return
        began = spans[record][0]
        needed = max((places[name] for name in record.outline.waits_for if places.get(name, place) < place), default=-1)
        if needed >= 0 and began - spans[ran[needed]][1] < _AT_ONCE:
            place = needed
        else:  # it waited for a slot, or for its turn
            place = bisect_right(ran, began, hi=place, key=lambda child: spans[child][1]) - 1


def _shown(parent: TaskState, spans: Spans, critical: set[TaskState], depth: int) -> Iterator[tuple[TaskState, int]]:
    """Of a large fan-out, only the items that took longest."""
    ran = [child for child in parent.children if child in spans]
    if parent.has_items:
        ran = heapq.nlargest(_MOST_ITEMS, ran, key=lambda item: (item in critical, spans[item][1] - spans[item][0]))
    for record in sorted(ran, key=spans.__getitem__):
        yield record, depth
        yield from _shown(record, spans, critical, depth + 1)


def _overlap(spans: list[tuple[float, float]], length: float) -> list[float]:
    """The mean number of tasks under way in each slice of the run."""
    busy, width = [0.0] * _SLICES, length / _SLICES
    for start, end in spans if width else ():
        for index in range(int(start / width), min(_SLICES, int(end / width) + 1)):
            busy[index] += max(0, min(end, (index + 1) * width) - max(start, index * width)) / width
    return [round(each, 2) for each in busy]
