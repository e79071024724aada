"""Leaves effects' results, a waiting task's rendered form and saved outputs in the journal rather than in memory.

A result is needed again only if its task carries on or starts over. A batch has tens of thousands of tasks waiting at
once, each with its whole prompt.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar, cast

from ditto.data import Json, as_text, unpack
from ditto.effects.results import AnyResult
from ditto.state.envelope import Event
from ditto.state.events import EffectDeferred, EffectFinished, TaskFinished
from ditto.state.parts import LazyOutput, TaskResult
from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState

_MOST_EFFECTS_TO_PACK = 10  # since each look-up unpacks them all
_LONGEST_OUTPUT_TO_KEEP = 1000  # characters


class _Offloaded(Mapping[str, Json]):
    """One field of an event, which is read again when it is used."""

    __slots__ = ("_run", "seq")
    field: ClassVar[str]

    def __init__(self, run: RunState, seq: int) -> None:
        self._run, self.seq = run, seq

    def __getitem__(self, key: str) -> Json:
        return self._value()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._value())

    def __len__(self) -> int:
        return len(self._value())

    def _value(self) -> Mapping[str, Json]:
        assert self._run.read_event
        return cast(Mapping[str, Json], self._run.read_event(self.seq).data[self.field])


class _OffloadedForm(_Offloaded):
    __slots__ = ()
    field = "rendered"


class _OffloadedResult(_Offloaded):
    """Keeps `reused`, since statistics ask that of every result."""

    __slots__ = ("is_reused",)
    field = "result"

    def __init__(self, run: RunState, seq: int, is_reused: bool | None) -> None:
        super().__init__(run, seq)
        self.is_reused = is_reused

    def __getitem__(self, key: str) -> Json:
        if key != "reused":
            return super().__getitem__(key)
        if self.is_reused is None:
            raise KeyError(key)
        return self.is_reused


class _EndedEffects(Mapping[str, EffectFinished]):
    """The effects of a task that has ended, as one piece of JSON, which takes less than half the memory."""

    __slots__ = ("_packed", "_run")

    def __init__(self, run: RunState, effects: Iterable[EffectFinished]) -> None:
        self._run = run
        rows = []
        for key, kind, result, *rest in effects:
            offloaded = cast(_OffloadedResult, result)
            rows.append((key, kind, offloaded.seq, offloaded.is_reused, rest))
        self._packed = json.dumps(rows, separators=(",", ":")).encode()

    def __getitem__(self, key: str) -> EffectFinished:
        for found, kind, seq, is_reused, rest in json.loads(self._packed):
            if found == key:
                return EffectFinished(key, kind, cast(AnyResult, _OffloadedResult(self._run, seq, is_reused)), *rest)
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return (key for key, *_ in json.loads(self._packed))

    def __len__(self) -> int:
        return len(json.loads(self._packed))


class _OffloadedOutput(LazyOutput):
    __slots__ = ("_run", "_seq")

    def __init__(self, run: RunState, seq: int) -> None:
        super().__init__()
        self._run, self._seq = run, seq

    def _load(self) -> Json:
        assert self._run.read_event
        return unpack(self._run.read_event(self._seq).data["output"])


class _GatheredOutputs(LazyOutput):
    __slots__ = ("_results",)

    def __init__(self, results: list[TaskResult]) -> None:
        super().__init__()
        self._results = results

    def _load(self) -> Json:
        return [result.output for result in self._results]


def offload(run: RunState, task: TaskState, event: Event) -> None:
    """For an event that has just been applied."""
    work, body = task.work, event.body
    if isinstance(body, EffectDeferred) and task.is_leaf and work.rendered is not None:
        task.work = work._replace(rendered=cast(Rendered, _OffloadedForm(run, work.rendered_at)))
    elif isinstance(body, EffectFinished):
        result = cast(AnyResult, _OffloadedResult(run, event.seq, body.result.get("reused")))
        effects = {**work.effects, body.key: body._replace(result=result)}
        task.work = work._replace(effects=effects, unread=result if work.unread is body.result else work.unread)
    elif isinstance(body, TaskFinished) and _can_be_packed(work.effects):
        task.work = work._replace(effects=_EndedEffects(run, work.effects.values()))


def offload_saved_output(run: RunState, finished: Event) -> None:
    """An item's output that has gone to a file of its own is seldom used again.

    Only a runner does this. A view that replays a run is likely to show every output.
    """
    task = run.tasks[finished.task]
    if task.footprint.files and task.is_item and task.is_leaf and len(as_text(task.output)) > _LONGEST_OUTPUT_TO_KEEP:
        task.result = task.result._replace(stored_output=_OffloadedOutput(run, finished.seq))


def outputs_of_items(fan_out: TaskState) -> list[Json] | LazyOutput:
    """The fan-out's own output. This does not load any item's output that has been left in the journal."""
    results = [item.result for item in fan_out.items if item.status.succeeded]
    gathered = _GatheredOutputs(results)
    return gathered if any(isinstance(each.stored_output, LazyOutput) for each in results) else gathered.get()


def _can_be_packed(effects: Mapping[str, EffectFinished]) -> bool:
    """A result that came as a decision is still in memory."""
    are_few = 0 < len(effects) <= _MOST_EFFECTS_TO_PACK
    return are_few and all(isinstance(each.result, _OffloadedResult) for each in effects.values())
