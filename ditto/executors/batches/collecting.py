"""Reads a batch's results, and journals each as the end of some task's deferred call."""

import json
import time
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from typing import cast

from ditto.data import Json
from ditto.effects.actions import ModelCall
from ditto.effects.models import Usage, UserMessage
from ditto.effects.results import AnyResult
from ditto.executors.batches.services import BatchServices
from ditto.executors.replies.entries import entry_for, with_figures
from ditto.masking.results import masked_result
from ditto.providers import prices
from ditto.providers.batches.api import BatchApi, Report, cancelled
from ditto.providers.wire import ProviderError, exchange_for
from ditto.state.batch_events import BatchRead, BatchReplyKept, CallOutline
from ditto.state.batched_calls import BatchedCall, CachePlace, FailedTry, awaited_calls
from ditto.state.batches import Batch
from ditto.state.events import ROOT, CallFailed, EffectDeferred, EffectFinished, ReplyUsed
from ditto.state.task import TaskState
from ditto.words import count

_PER_COMMIT = 500  # results
_DOWNLOADS = 2  # tries at results that come incomplete


class ResultReader:
    """Reads one batch. Results may come in any order, more than once or not at all."""

    def __init__(self, services: BatchServices, batch: Batch, first: Collection[str]) -> None:
        """Of tasks that await the same request, those with their addresses in `first` are answered first."""
        self._services, self._batch = services, batch
        self._provider = services.settings.providers[batch.model.partition("/")[0]]
        self._outlines = [outline for times, outline in batch.contents.outlines for _ in range(times)]
        self._pending: dict[int, Json | ProviderError] = {}  # by position: outcomes that are yet to be journaled
        self._waiting: defaultdict[str, list[TaskState]] = defaultdict(list)  # by request; the next to answer is last
        in_order = sorted(services.log.state.tasks.values(), key=lambda each: each.address not in first)
        for task in reversed(in_order):
            for request, _ in awaited_calls(task):
                self._waiting[request].append(task)
        self._has_own_results = True  # until only the calls that have none are left
        self._replied: set[int] = set()  # the positions that the download had a reply for
        self._strays = 0  # lines that could not be read, or that belong to some other batch

    async def read(self, api: BatchApi, report: Report) -> None:
        """Raises ProviderError if a download fails, or lacks results that may have been paid for.

        A later reader takes up the results that this one did not.
        """
        for _ in range(_DOWNLOADS):
            self._strays = 0
            try:
                for target in report.results:
                    await api.transport.each_line(target, partial(self._read_line, api))
            finally:
                self._journal()
            if not (flaw := self._flaw(report)):
                return
        raise ProviderError(f"the results of {self._batch.id} {flaw}")

    def _flaw(self, report: Report) -> str | None:
        is_cut_short = report.was_cancelled or report.fault
        if not self._batch.unread or (is_cut_short and not report.results):  # Gemini keeps no results of such a batch
            return None
        if len(self._replied) < report.succeeded and not self._strays:
            return f"have only {len(self._replied):,} of the {report.succeeded:,} replies that the provider counts"
        return f"have {count(self._strays, 'line')} that ditto cannot match to a call" if self._strays else None

    async def fail_the_rest(self, report: Report) -> None:
        self._has_own_results = False
        for position in list(self._batch.unread):
            await self._add(position, _why_missing(report, position))
        self._journal()

    async def _read_line(self, api: BatchApi, line: bytes) -> None:
        try:
            with api.reading():
                request_id, outcome = api.result(json.loads(line))
                name, _, number = request_id.rpartition("-")
                position = int(number) if name == self._batch.name else None
        except (ProviderError, RecursionError):
            position = None
        if position is None:
            self._strays += 1
            return
        if not isinstance(outcome, ProviderError):
            self._replied.add(position)
        await self._add(position, outcome)

    async def _add(self, position: int, outcome: Json | ProviderError) -> None:
        if position in self._batch.unread:
            self._pending.setdefault(position, outcome)
        if len(self._pending) >= _PER_COMMIT:
            self._journal()
            await self._services.log.flush()

    def _journal(self) -> None:
        """With no checkpoint in here, the tasks' events and the batch's own are committed together."""
        pending, self._pending = self._pending, {}
        unclaimed: list[Usage] = []
        refused_schemas: set[str] = set()
        calls_before = self._services.log.state.usage["calls"]
        for position, outcome in pending.items():
            outline = self._outlines[position]
            result, usage = self._parse(outcome, outline)
            if isinstance(result, ProviderError) and self._batch.is_cancelled:
                continue  # no fault of the call's; a task that still wants it asks again
            if not (waiting := self._next_waiting(self._batch.unread[position])):
                unclaimed += [usage] if usage else []
                if not isinstance(result, ProviderError):
                    self._keep(self._batch.unread[position], result)
            elif not isinstance(result, ProviderError):
                self._answer(*waiting, result)
            elif result.blames_schema and outline["schema"]:
                refused_schemas.add(outline["schema"])
                self._fail(*waiting, result, usage, counts_as_try=False)
            else:
                self._fail(*waiting, result, usage, counts_as_try=True)
        if pending:
            self._services.log.emit(
                ROOT, BatchRead(self._batch.name, list(pending), unclaimed, sorted(refused_schemas))
            )
        self._services.budget.note_batched_calls(int(self._services.log.state.usage["calls"] - calls_before))

    def _parse(self, outcome: Json | ProviderError, outline: CallOutline) -> tuple[AnyResult | ProviderError, Usage]:
        if isinstance(outcome, ProviderError):
            return outcome, {}
        messages = [UserMessage(role="user", content="</think>" * outline["quotes_thought"])] * outline["messages"]
        schema: Json = {} if outline["wants_json"] else None
        call = ModelCall(self._batch.model, messages, outline["params"], schema, outline["tools"])
        exchange = exchange_for(self._provider, call, streaming=False)
        try:
            reply = self._services.models.result(exchange.read_whole(outcome), exchange, batch=True)
        except ProviderError as fault:
            if not any(exchange.usage.values()):
                return fault, {}
            return fault, prices.priced(self._services.settings, call.model, exchange.usage, batch=True)
        return masked_result(call, cast(AnyResult, reply), self._services.masker), reply["usage"]

    def _next_waiting(self, request: str) -> tuple[TaskState, EffectDeferred] | None:
        tasks = self._waiting.pop(request, [])
        while tasks:
            task = tasks.pop()
            # A decision may have withdrawn the task since the reader was made.
            if deferred := next((each for awaited, each in awaited_calls(task) if awaited == request), None):
                if tasks:
                    self._waiting[request] = tasks
                return task, deferred
        return None

    def _answer(self, task: TaskState, deferred: EffectDeferred, reply: AnyResult) -> None:
        log, handle = self._services.log, cast(BatchedCall, deferred.handle)
        seconds = round(time.time() - self._batch.since, 1)
        log.emit(task.address, EffectFinished(deferred.key, ModelCall.kind, reply, seconds, handle.get("step", "")))
        # A reply is cached when its task succeeds, which in a stopped run it never will.
        if log.state.stopping:
            self._cache(handle.get("cached_as"), reply)

    def _keep(self, request: str, reply: AnyResult) -> None:
        """For a reply that no task is waiting for, but that one may ask for again."""
        self._cache(self._services.batches.replies.cache_places.get(request), reply)
        self._services.log.emit(ROOT, BatchReplyKept(request, reply))

    def _cache(self, place: CachePlace | None, reply: AnyResult) -> None:
        if place and not reply["problem"]:
            reply = with_figures(reply, round(time.time() - self._batch.since, 1))
            entry = entry_for(place["task"], place["key"], place["request_key"], "", reply, asked=None)
            self._services.log.cache([ReplyUsed(entry, to_cache=True, server=place["server"])])

    def _fail(
        self, task: TaskState, deferred: EffectDeferred, fault: ProviderError, usage: Usage, *, counts_as_try: bool
    ) -> None:
        handle, message = BatchedCall(request=None), self._services.masker.mask(fault.message)
        handle["failed"] = list(deferred.handle.get("failed", ()))
        if counts_as_try:
            refused = self._has_own_results and not fault.transient and fault.permanent in (None, "call")
            handle["failed"].append(
                FailedTry(
                    model=self._batch.model,
                    message=message,
                    transient=fault.transient,
                    final=bool(fault.permanent),
                    refused=refused,
                )
            )
        self._services.log.emit(task.address, CallFailed(message, usage, unanswered=not usage))
        self._services.log.emit(task.address, deferred._replace(handle=handle))


def _why_missing(report: Report, position: int) -> ProviderError:
    """The fault of a call that has no result in a batch that has ended."""
    if report.was_cancelled:
        return cancelled()
    return (
        report.faults.get(position) or report.fault or ProviderError("its batch had no result for it", transient=True)
    )
