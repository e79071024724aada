"""Executors for runs that must not act on the world."""

from typing import TypedDict

from ditto.data import to_json
from ditto.effects.actions import Apply, Effect, FileEdit, FileRead, FileWrite, ModelCall, UnsavedChanges
from ditto.effects.results import CommandResult, EffectResult
from ditto.errors import Code, Failure
from ditto.executors.context import EffectContext
from ditto.executors.local import Executor
from ditto.state.events import EffectDeferred
from ditto.state.waiting import Waiting

_HARMLESS = ModelCall | FileRead | FileEdit | UnsavedChanges | Apply | FileWrite


def refuse_unless_safe(effect: Effect, context: EffectContext) -> None:
    """A test or an eval works in a copy of the workdir, and refuses commands, requests and outside tools."""
    if not context.options.safe and not isinstance(effect, _HARMLESS):
        message = f"a dry replay or an eval will not act for {context.task.address}; stub it, or mark it `safe: true`"
        raise Failure(Code.NOT_SAFE, message, final=True)


class UnansweredCall(TypedDict):
    """The handle of a model call that a forecast has deferred."""

    model: str
    characters: int
    max_tokens: int | None


class ForecastExecutor(Executor):
    """Only reads. A task stops at its first effect whose result is not already known."""

    async def perform(self, effect: Effect, context: EffectContext) -> EffectResult:
        if isinstance(effect, FileRead):
            return await super().perform(effect, context)
        if (
            isinstance(effect, FileWrite) or context.options.unrecorded_as == "cleanup"
        ):  # no task waits for their results
            return CommandResult(stdout="", stderr="", exit_code=0)
        handle = None
        if isinstance(effect, ModelCall):
            text = to_json([[each["content"] for each in effect.messages], effect.tools])
            handle = UnansweredCall(
                model=effect.model, characters=len(text), max_tokens=effect.params.get("max_tokens")
            )
        raise Waiting(EffectDeferred(context.key, "only a run can tell", handle))
