"""Every effect passes here: it is looked up in the journal, or else limited, performed, masked and recorded."""

import time
from dataclasses import dataclass
from typing import Literal

import trio

from ditto.core.data import Json, digest
from ditto.core.effects import Effect, identity
from ditto.core.errors import Code, Failure, Paused
from ditto.core.events import EventType
from ditto.core.records import Record
from ditto.core.words import duration
from ditto.effects.executor import Executor
from ditto.effects.secrets import Masker
from ditto.journal.log import RunLog


@dataclass(frozen=True)
class Terms:
    """How one effect is to be treated."""

    place: str = ""  # tells apart identical effects that are made on purpose
    recoverable: bool = True
    as_tool: bool = False  # a failure is a result, which the model is told
    timeout: float | None = None
    unrecorded: Literal["secret", "cleanup"] | None = None  # its result is not kept, so it is always performed


class Gate:
    def __init__(self, log: RunLog, executor: Executor, masker: Masker) -> None:
        self.mask = masker.mask
        self.discard = executor.discard
        self._log = log
        self._executor = executor

    async def perform(self, record: Record, effect: Effect, terms: Terms) -> Json:
        log = self._log
        key = digest(effect.kind, terms.place, self.mask(identity(effect)))
        if key in record.effects and not terms.unrecorded:
            return record.effects[key][1]
        if record.effects:  # the last step is on disk, and any pause has been heard, before the next
            await log.flush()
        if log.state.pausing and terms.unrecorded != "cleanup":
            raise Paused
        if not terms.recoverable:
            log.emit(EventType.EFFECT_STARTED, record.address, key=key)
            await log.flush()
        began = time.monotonic()
        result = await self._perform(record, effect, key, terms)
        recorded = {} if terms.unrecorded else self.mask(result)
        kind, seconds = terms.unrecorded or effect.kind, round(time.monotonic() - began, 4)
        where = {"place": terms.place} if terms.place else {}
        log.emit(
            EventType.EFFECT_FINISHED, record.address, key=key, kind=kind, result=recorded, seconds=seconds, **where
        )
        return result if terms.unrecorded else recorded

    async def _perform(self, record: Record, effect: Effect, key: str, terms: Terms) -> Json:
        state = self._log.state
        idempotency_key = digest(state.setup["workflow"], state.id, record.address, key)

        def on_fault(message: str, usage: Json) -> None:
            self._log.emit(EventType.CALL_FAILED, record.address, message=self.mask(message), usage=usage)

        try:
            with trio.move_on_after(terms.timeout or float("inf")):
                return await self._executor.perform(effect, idempotency_key, on_fault)
            raise Failure(Code.TIMEOUT, f"timed out after {duration(terms.timeout or 0)}")
        except Failure as failure:
            if not terms.as_tool or failure.code == Code.TOOL_FAILED:
                raise
            return {"error": failure.message}
