"""Leaves effects' results, and a waiting task's rendered form, in the journal rather than in memory.

A result is needed again only if its task carries on or starts over. A batch has tens of thousands of tasks waiting at
once, each with its whole prompt.
"""

import sys
from collections.abc import Iterator, Mapping
from typing import ClassVar, cast

from ditto.data import Json
from ditto.effects.results import AnyResult
from ditto.state.envelope import Event
from ditto.state.events import EffectDeferred, EffectFinished
from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState


class _Offloaded(Mapping[str, Json]):
    """One field of an event, which is read again when it is used."""

    __slots__ = ("_run", "_seq")
    field: ClassVar[str]

    def __init__(self, run: RunState, seq: int) -> None:
        self._run, self._seq = run, seq

    def __getitem__(self, key: str) -> Json:
        return self._value()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._value())

    def __len__(self) -> int:
        return len(self._value())

    def _value(self) -> Mapping[str, Json]:
        assert self._run.read_event
        return cast(Mapping[str, Json], self._run.read_event(self._seq).data[self.field])


class _OffloadedForm(_Offloaded):
    __slots__ = ()
    field = "rendered"


class _OffloadedResult(_Offloaded):
    """Keeps `reused`, since statistics ask that of every result."""

    __slots__ = ("_is_reused",)
    field = "result"

    def __init__(self, run: RunState, seq: int, result: AnyResult) -> None:
        super().__init__(run, seq)
        self._is_reused = result.get("reused")

    def __getitem__(self, key: str) -> Json:
        if key != "reused":
            return super().__getitem__(key)
        if self._is_reused is None:
            raise KeyError(key)
        return self._is_reused


def offload(run: RunState, task: TaskState, event: Event) -> None:
    """For an event that has just been applied."""
    work, body = task.work, event.body
    if isinstance(body, EffectDeferred) and task.is_leaf and work.rendered is not None:
        task.work = work._replace(rendered=cast(Rendered, _OffloadedForm(run, work.rendered_at)))
    elif isinstance(body, EffectFinished):
        result = cast(AnyResult, _OffloadedResult(run, event.seq, body.result))
        effects = {**work.effects, body.key: body._replace(kind=sys.intern(body.kind), result=result)}
        task.work = work._replace(effects=effects, unread=result if work.unread is body.result else work.unread)
