"""Every effect passes here.

It is looked up in the journal, then in the recording or the cache; or else it is performed, masked and recorded.
"""

import time
from dataclasses import replace
from itertools import takewhile
from typing import Literal

import trio

from ditto.data import Json, digest
from ditto.effects.actions import Apply, Effect, FileEdit, FileRead, ModelCall, identity
from ditto.errors import Blocked, Code, Failure, NotRecoverable, Paused
from ditto.executors import recordings
from ditto.executors.local import Executor, Origin
from ditto.executors.replies import CacheKey, ReplyCache
from ditto.executors.sources import SourceReader
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.masking.masker import Masker
from ditto.masking.results import masked_result
from ditto.runtime.dry_run import DryRun
from ditto.state.events import EventType
from ditto.state.task import TaskState
from ditto.timeouts import time_limit


@frozen
class EffectOptions:
    """How one effect is to be treated."""

    place: str = ""  # tells apart identical effects that are made on purpose
    recoverable: bool = True
    cache: bool = False
    safe: bool = False  # even a rehearsal may perform it
    as_tool: bool = False  # a failure is a result, which the model is told
    timeout: float | None = None
    unrecorded: Literal["secret", "cleanup"] | None = None  # its result is not kept, so it is always performed
    queue: str | None = None


class Gate:
    def __init__(
        self,
        log: RunLog,
        executor: Executor,
        masker: Masker,
        replies: ReplyCache,
        sources: SourceReader,
        rehearsal: DryRun | None,
    ) -> None:
        self._sources = sources
        self._masker = masker
        self.mask = masker.mask
        self.discard = executor.discard
        self.replies = replies
        self._log = log
        self._executor = executor
        self._rehearsal = rehearsal
        self._openings: dict[TaskState, ModelCall] = {}

    async def perform(self, record: TaskState, effect: Effect, terms: EffectOptions) -> Json:
        key = digest(effect.kind, terms.place, self.mask(identity(effect)))
        question = (
            self.replies.question(record, terms.place, effect, terms.cache) if isinstance(effect, ModelCall) else None
        )
        if key in record.effects and not terms.unrecorded:
            result = dict(record.effects[key][1])
        else:
            result = await self._anew(record, effect, key, terms, question)
        if question and not terms.place.startswith("pick/"):  # who won is remembered in its place
            self.remember(record, question, result)
        if isinstance(effect, ModelCall) and self.replies.mode == "record" and not terms.place:
            self._openings.setdefault(record, effect)
        return result

    def amend(self, record: TaskState, answer: str | None) -> None:
        """Records an answer that a person had revised, or corrected, as the reply to the task's first request."""
        if (call := self._openings.pop(record, None)) and answer is not None:
            opening = list(takewhile(lambda message: message["role"] != "assistant", call.messages))
            question = self.replies.question(record, "", replace(call, messages=opening), False)
            assert question
            entry = recordings.entry_for(question.task, question.key, self.mask(question.describe()), {"text": answer})
            self._log.emit(EventType.REPLY_USED, record.address, entry=entry, to_cache=False, alone=True)

    def remember(self, record: TaskState, question: CacheKey, reply: Json) -> None:
        """Notes a reply, which is kept for other runs if the task succeeds."""
        to_cache = question.cached and not reply.get("reused")
        if (to_cache or self.replies.mode == "record") and question.key not in record.replies:
            request = self.mask(question.describe()) if self.replies.mode == "record" else ""
            entry = recordings.entry_for(question.task, question.key, request, reply)
            self._log.emit(EventType.REPLY_USED, record.address, entry=entry, to_cache=to_cache)

    async def _anew(
        self, record: TaskState, effect: Effect, key: str, terms: EffectOptions, question: CacheKey | None
    ) -> Json:
        log = self._log
        if record.effects:  # the last step is on disk, and any pause has been heard, before the next
            await log.flush()
        if log.state.pausing and terms.unrecorded != "cleanup":
            raise Paused
        began = time.monotonic()
        if question and (found := self.replies.find(question, record)):
            result = found | {"reused": True}
        else:
            self._check_allowed(record, effect, terms, question)
            if not terms.recoverable:
                self._refuse_repeat(record, key)
                log.emit(EventType.EFFECT_STARTED, record.address, key=key)
                await log.flush()
            result = await self._execute_noting_sources(record, effect, key, terms)
        by_worker = result.pop("by_worker", {})
        recorded = {} if terms.unrecorded else masked_result(effect, result, self._masker)
        more = {"seconds": round(time.monotonic() - began, 4)} | ({"place": terms.place} if terms.place else {})
        log.emit(
            EventType.EFFECT_FINISHED,
            record.address,
            key=key,
            kind=terms.unrecorded or effect.kind,
            result=recorded,
            **more,
            **by_worker,
        )
        return result if terms.unrecorded else recorded

    def _check_allowed(
        self, record: TaskState, effect: Effect, terms: EffectOptions, question: CacheKey | None
    ) -> None:
        if self._rehearsal and self._rehearsal.is_forecast and not isinstance(effect, FileRead):
            if isinstance(effect, ModelCall):
                self._rehearsal.unanswered.append((list(record.lineage())[-2].name, effect))
            raise Blocked("only a run can tell")
        if question and self.replies.mode == "replay":
            raise self.replies.miss(question)
        if self._rehearsal and not terms.safe and not isinstance(effect, ModelCall | FileRead | FileEdit | Apply):
            message = f"a dry replay will not act for {record.address}; stub it, or mark it `safe: true`"
            raise Failure(Code.NOT_SAFE, message, final=True)

    def _refuse_repeat(self, record: TaskState, key: str) -> None:
        """A task that was renamed, or an item that has moved in its list, has a new address but the same effect."""
        former = self._log.state.orphaned_effects.get(key)
        if former and not record.named_by_from:
            raise NotRecoverable(
                f"{former} has already done just this, and it is not recoverable; to repeat it, use --from"
            )

    async def _execute_noting_sources(self, record: TaskState, effect: Effect, key: str, terms: EffectOptions) -> Json:
        before = self._sources.files_named_by(effect)
        try:
            result = await self._execute(record, effect, key, terms)
        finally:
            if changes := self._sources.changes_since(before, effect):
                self._log.emit(EventType.FILES_CHANGED, record.address, files=changes)
        if isinstance(effect, FileRead) and (effect.tool != "read_file" or "error" in result):
            result["reads"] = await trio.to_thread.run_sync(self._sources.reads_of, effect, abandon_on_cancel=True)
        if isinstance(effect, Apply):
            befores = {name: change["before"] for name, change in effect.changes.items()}
            result["replaced"] = {name: each and each.removesuffix("+x") for name, each in befores.items()}
        return result

    async def _execute(self, record: TaskState, effect: Effect, key: str, terms: EffectOptions) -> Json:
        state = self._log.state
        idempotency_key = digest(state.setup["workflow"], state.id, record.address, key)

        def on_fault(message: str, usage: Json) -> None:
            self._log.emit(EventType.CALL_FAILED, record.address, message=self.mask(message), usage=usage)

        try:
            with time_limit(terms.timeout):
                origin = Origin(record, terms.queue, terms.recoverable)
                return await self._executor.perform(effect, idempotency_key, on_fault, origin)
        except Failure as failure:
            if not terms.as_tool or failure.code in (Code.TOOL_FAILED, Code.NO_WORKER, Code.NOT_SHARED):
                raise
            return {"error": failure.message}
