"""What an executor is told about an effect, besides the effect itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from ditto.effects.actions import Effect
from ditto.effects.models import Usage
from ditto.effects.results import EffectResult
from ditto.state.shapes import WorkerSite
from ditto.state.task import TaskState


class EffectOptions(NamedTuple):
    step: str = ""  # within the task; tells apart identical effects that are made on purpose
    recoverable: bool = True
    cache: bool = False
    batch: bool = False
    keep_reply: bool = True  # whether a model's reply goes to the cache and the recording
    safe: bool = False  # even a dry run may perform the effect
    as_tool: bool = False  # return a failure as a result, for the model to read
    timeout: float | None = None
    unrecorded_as: Literal["secret", "cleanup"] | None = None  # no result is journaled, so it is never reused
    queue: str | None = None


def _ignore_fault(message: str, usage: Usage) -> None:
    pass


@dataclass(slots=True, eq=False, repr=False)
class EffectContext:
    task: TaskState
    key: str = ""  # identifies the effect within its task
    idempotency_key: str = ""  # identifies the effect among all runs
    options: EffectOptions = EffectOptions()
    on_fault: Callable[[str, Usage], None] = _ignore_fault  # called for each failed try of a model call

    # For the journal. An executor sets these if it has the effect performed elsewhere.
    worker: str | None = None
    site: WorkerSite | None = None


class Performer(Protocol):
    """What the gate needs of an executor."""

    async def perform(self, effect: Effect, context: EffectContext) -> EffectResult: ...

    def discard_working_copy(self, copy_id: str) -> None: ...
