"""Every effect passes here: it is looked up in the journal, or else performed, masked and recorded."""

import time

from ditto.core.data import Json, digest
from ditto.core.effects import Effect
from ditto.core.errors import Paused
from ditto.core.events import EventType
from ditto.core.records import Record
from ditto.effects.executor import Executor
from ditto.effects.secrets import Masker
from ditto.journal.log import RunLog


class Gate:
    def __init__(self, log: RunLog, executor: Executor, masker: Masker) -> None:
        self._log = log
        self._executor = executor
        self._mask = masker.mask

    async def perform(self, record: Record, effect: Effect, *, recoverable: bool = True) -> Json:
        log, state = self._log, self._log.state
        key = digest(effect.kind, self._mask(vars(effect)))
        if key in record.effects:
            return record.effects[key][1]
        if state.pausing:
            raise Paused
        if not recoverable:
            log.emit(EventType.EFFECT_STARTED, record.address, key=key)
            await log.flush()

        def on_fault(message: str, usage: Json) -> None:
            log.emit(EventType.CALL_FAILED, record.address, message=self._mask(message), usage=usage)

        began = time.monotonic()
        idempotency_key = digest(state.setup["workflow"], state.id, record.address, key)
        result = self._mask(await self._executor.perform(effect, idempotency_key, on_fault))
        seconds = round(time.monotonic() - began, 4)
        log.emit(EventType.EFFECT_FINISHED, record.address, key=key, kind=effect.kind, result=result, seconds=seconds)
        return result
