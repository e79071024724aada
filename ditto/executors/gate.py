"""The gate, through which every effect passes.

An effect's result comes from the journal, or else the recording or the cache, or else an executor. A result that the
journal did not have is masked and recorded.
"""

import time
from contextlib import nullcontext
from itertools import takewhile
from typing import cast

import trio

from ditto.data import digest
from ditto.effects.actions import MAY_CHANGE_ANY_FILE, Effect, FileRead, FileWrite, ModelCall, identity
from ditto.effects.clipping import clipped
from ditto.effects.models import Message, Usage
from ditto.effects.results import AnyResult
from ditto.effects.streams import OpenStreams
from ditto.errors import Code, Failure, Refusal
from ditto.executors.activity import Activity
from ditto.executors.context import EffectContext, EffectOptions, Performer
from ditto.executors.dry import refuse_unless_safe
from ditto.executors.replies.cache import CacheKey, ReplyCache
from ditto.executors.replies.entries import with_figures
from ditto.executors.sources import SourceReader
from ditto.frozen import replace
from ditto.journal.log import RunLog
from ditto.masking.masker import Masker
from ditto.masking.results import masked_result
from ditto.state import waiting
from ditto.state.events import CallFailed, EffectFinished, EffectStarted, FilesChanged
from ditto.state.task import TaskState
from ditto.timeouts import time_limit

# These failures of a tool fail the task. The model is told of any other, and may try another way.
_NOT_THE_MODELS_FAULT = (Code.TOOL_FAILED, Code.NOT_SAFE, Code.NO_WORKER, Code.NOT_SHARED)


class Gate:
    def __init__(
        self, log: RunLog, executor: Performer, masker: Masker, replies: ReplyCache, sources: SourceReader, is_dry: bool
    ) -> None:
        self.replies = replies
        self.activity = Activity()
        self.streams = OpenStreams()
        self.discard_working_copy = executor.discard_working_copy
        self._log = log
        self._executor = executor
        self._masker = masker
        self._sources = sources
        self._is_dry = is_dry
        self._first_calls: dict[tuple[TaskState, int], tuple[ModelCall, bool]] = {}  # and whether each is cached

    async def perform(self, task: TaskState, effect: Effect, options: EffectOptions) -> AnyResult:
        key = digest(effect.kind, options.step, self._masker.mask(identity(effect)))
        cache_key = None
        if isinstance(effect, ModelCall):
            cache_key = self.replies.key_for(task, options.step, effect, options.cache)
            if cache_key and (cache_key.cached or self.replies.is_recording) and not options.step:
                self._first_calls.setdefault((task, task.basis.since), (effect, cache_key.cached))
        if key in task.work.effects and not options.unrecorded_as:
            result = AnyResult(**task.work.effects[key].result)
        else:
            result = await self._perform_anew(effect, self._context(task, key, options), cache_key)
        if cache_key and options.keep_reply:
            if "usage" in result:
                result = with_figures(result, task.work.effects[key].seconds)
            self.keep_reply(task, cache_key, result)
        return result

    async def write(self, task: TaskState, effect: FileWrite) -> None:
        """Performs a write with no look-up or record: the publisher journals it, and repeating it does no harm."""
        await self._executor.perform(effect, EffectContext(task))

    def keep_reply(self, task: TaskState, cache_key: CacheKey, reply: AnyResult) -> None:
        """Notes a reply, which is kept for other runs when the task ends."""
        if cache_key.key not in task.attempts.replies and (used := self.replies.use(cache_key, reply)):
            self._log.emit(task.address, used)

    def keep_revised(self, task: TaskState, answer: str | None, *, has_judges: bool) -> None:
        """Keeps an answer that came of a person's feedback or correction as the reply to the task's first request.

        Otherwise the next run would take the first draft from the cache or the recording, and undo the person's work.
        """
        call, is_cached = self._first_calls.pop((task, task.basis.since), (None, False))
        if call and answer is not None:
            *opening, question = takewhile(lambda each: each["role"] != "assistant" or "earlier" in each, call.messages)
            opening.append(cast(Message, {**question, "content": task.review.without_reminders(question["content"])}))
            cache_key = self.replies.key_for(task, "", replace(call, messages=opening), is_cached)
            used = cache_key and self.replies.use(cache_key, {"text": answer})
            assert used
            self._log.emit(task.address, used._replace(revised=True, replaces_others=not has_judges))

    def _context(self, task: TaskState, key: str, options: EffectOptions) -> EffectContext:
        def on_fault(message: str, usage: Usage) -> None:
            self._log.emit(task.address, CallFailed(message, usage))

        run = self._log.state
        return EffectContext(task, key, digest(run.setup.workflow, run.id, task.address, key), options, on_fault)

    async def _perform_anew(self, effect: Effect, context: EffectContext, cache_key: CacheKey | None) -> AnyResult:
        log, task, options = self._log, context.task, context.options
        if task.work.effects:  # commit the previous effect, and pick up any pause, before starting another
            await log.flush()
        if log.state.pausing and options.unrecorded_as != "cleanup":
            raise waiting.paused()
        began = time.monotonic()
        if cache_key and (found := self.replies.find(cache_key, task)):
            result = found
        elif cache_key and self.replies.is_replaying:
            raise self.replies.miss(cache_key)
        else:
            if not options.recoverable:
                await self._start_once(task, context.key)
            result = await self._execute_noting_sources(effect, context)
        if options.unrecorded_as != "secret":
            result = masked_result(effect, result, self._masker)
        if isinstance(effect, FileRead):
            result = clipped(result)
        kind, seconds = options.unrecorded_as or effect.kind, round(time.monotonic() - began, 4)
        recorded: AnyResult = {} if options.unrecorded_as else result
        log.emit(
            task.address,
            EffectFinished(context.key, kind, recorded, seconds, options.step, context.worker, context.site),
        )
        return result

    async def _start_once(self, task: TaskState, key: str) -> None:
        """Journals the start of an unrecoverable effect, so that a resume after a crash does not repeat it.

        Refuses an effect already made under another address, as by a renamed task or an item that has moved.
        """
        former = self._log.state.orphaned_effects.get(key)
        if former and not task.footprint.may_repeat:
            raise waiting.not_recoverable(
                f"{former} has already done the same thing, and has `recoverable: false`; to repeat it, use --from"
            )
        self._log.emit(task.address, EffectStarted(key))
        await self._log.flush()

    async def _execute_noting_sources(self, effect: Effect, context: EffectContext) -> AnyResult:
        before = self._sources.files_named_by(effect)
        try:
            with self.activity.working() if effect.kind in MAY_CHANGE_ANY_FILE else nullcontext():
                result = await self._execute(effect, context)
        finally:
            if changes := self._sources.changes_since(before, effect):
                self._log.emit(context.task.address, FilesChanged(changes))
        if isinstance(effect, FileRead) and (effect.tool != "read_file" or "error" in result):
            result["reads"] = await trio.to_thread.run_sync(self._sources.reads_of, effect, abandon_on_cancel=True)
        return result

    async def _execute(self, effect: Effect, context: EffectContext) -> AnyResult:
        if self._is_dry:
            refuse_unless_safe(effect, context)
        try:
            shown_as = None if context.options.unrecorded_as else context.task.address
            with time_limit(context.options.timeout), self.streams.of(shown_as):
                return cast(AnyResult, await self._executor.perform(effect, context))
        except Refusal as refusal:  # recorded as a reply, so that a resume or a replay goes the same way
            problem, final = refusal.message, refusal.final
            return {"text": "", "tool_calls": [], "problem": problem, "model": None, "native": None, "final": final}
        except Failure as failure:
            if not context.options.as_tool or failure.code in _NOT_THE_MODELS_FAULT:
                raise
            return {"error": failure.message}
