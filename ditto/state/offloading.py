"""Leaves a waiting task's rendered form, and the result that it waited for, in the journal rather than in memory.

A batch has tens of thousands of tasks waiting at once, each with its whole prompt.
"""

from collections.abc import Iterator, Mapping
from typing import cast

from ditto.data import Json
from ditto.effects.results import AnyResult
from ditto.state.envelope import Event
from ditto.state.events import EffectDeferred, EffectFinished
from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState


class _Offloaded(Mapping[str, Json]):
    """One field of an event, which is read again when it is used."""

    __slots__ = ("_field", "_run", "_seq")

    def __init__(self, run: RunState, seq: int, field: str) -> None:
        self._run, self._seq, self._field = run, seq, field

    def __getitem__(self, key: str) -> Json:
        return self._value()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._value())

    def __len__(self) -> int:
        return len(self._value())

    def _value(self) -> Mapping[str, Json]:
        assert self._run.read_event
        return cast(Mapping[str, Json], self._run.read_event(self._seq).data[self._field])


def offload(run: RunState, task: TaskState, event: Event) -> None:
    """For an event that has just been applied."""
    work, body = task.work, event.body
    if isinstance(body, EffectDeferred) and task.is_leaf and work.rendered is not None:
        task.work = work._replace(rendered=cast(Rendered, _Offloaded(run, work.rendered_at, "rendered")))
    elif isinstance(body, EffectFinished) and work.unread is body.result:
        result = cast(AnyResult, _Offloaded(run, event.seq, "result"))
        task.work = work._replace(effects={**work.effects, body.key: body._replace(result=result)}, unread=result)
