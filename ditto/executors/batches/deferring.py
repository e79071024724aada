"""A task's side of a batch: choosing the model for a call, given the tries that have failed, and deferring the call."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import NoReturn

from ditto.data import digest
from ditto.effects.actions import ModelCall
from ditto.effects.results import EffectResult
from ditto.errors import Code, Failure, Refusal
from ditto.executors.batches.reusing import take_spare_reply
from ditto.executors.batches.services import BatchServices
from ditto.executors.batches.spool import Route, Spool
from ditto.executors.context import EffectContext, Performer
from ditto.executors.replies.cache import ReplyCache
from ditto.frozen import frozen, replace
from ditto.providers.batches import has_batch_api
from ditto.providers.limits import batch_estimate
from ditto.providers.wire import exchange_for
from ditto.state.batch_events import CallOutline
from ditto.state.batched_calls import BatchedCall, CachePlace, FailedTry
from ditto.state.events import EffectDeferred
from ditto.state.waiting import Waiting


@frozen
class Deferrer:
    services: BatchServices
    spool: Spool
    replies: ReplyCache
    live: Performer

    async def perform(self, call: ModelCall, context: EffectContext) -> EffectResult:
        """Raises `Waiting`, unless the call has come to a model with no batch API, or has no model left to try.

        Failed tries are journaled, so a task that is performed again from the top does not send them again.
        """
        earlier = context.task.work.deferred.get(context.key)
        failed: list[FailedTry] = earlier.handle.get("failed", []) if earlier else []
        last_tries = []
        for model in dict.fromkeys((call.model, *call.fallback)):
            tries = [each for each in failed if each["model"] == model]
            request = context.key if model == call.model else digest(context.key, model)
            if reply := take_spare_reply(self.services.log, request, context):
                return reply
            if not tries and not has_batch_api(self.services.settings, model):
                try:
                    return await self.live.perform(replace(call, model=model, fallback=()), context)
                except Failure as failure:
                    if failure.code != Code.MODEL_FAILED:
                        raise
                    tries = [_failed_live(model, failure)]
                    failed = failed + tries
            if all(each["transient"] for each in tries) and len(tries) <= self.services.retries_for(model):
                self._defer(request, call, model, context, failed)
            last_tries.append(tries)
        raise _failure(last_tries)

    def _defer(
        self, request: str, call: ModelCall, model: str, context: EffectContext, failed: list[FailedTry]
    ) -> NoReturn:
        options = context.options
        self._spool(request, replace(call, model=model))
        handle = BatchedCall(request=request)
        if failed:
            handle["failed"] = failed
        if options.step:
            handle["step"] = options.step
        cache_key = self.replies.key_for(context.task, options.step, call, options.cache)
        if cache_key and cache_key.cached and options.keep_reply and not cache_key.is_stand_in:
            handle["cached_as"] = CachePlace(
                task=cache_key.task, key=cache_key.key, request_key=cache_key.request_key, server=cache_key.server
            )
        raise Waiting(EffectDeferred(context.key, _reason(model), handle))

    def _spool(self, request: str, call: ModelCall) -> None:
        services = self.services
        wants_json = call.schema is not None
        schema = digest(call.model, call.schema, bool(call.tools)) if wants_json else None
        if schema in services.batches.refused_schemas:
            call, schema = replace(call, schema=None), None  # the prompt has the schema too, and the reply is checked
        exchange = exchange_for(services.settings.providers[call.model.partition("/")[0]], call, streaming=False)
        made = exchange.request()
        body = json.dumps(services.api_for(call.model, made.headers).body_of(made.body), separators=(",", ":"))
        outline = CallOutline(
            messages=len(call.messages),
            quotes_thought=any("</think>" in each["content"] for each in call.messages if each["role"] != "assistant"),
            params=dict(call.params),
            tools=call.tools,
            wants_json=wants_json,
            schema=schema,
        )
        route = Route(call.model, tuple(made.headers.items()))
        self.spool.add(request, route, outline, batch_estimate(call), body.encode())


@lru_cache
def _reason(model: str) -> str:
    return f"in a batch for {model}"


def _failed_live(model: str, failure: Failure) -> FailedTry:
    message, refused = failure.message.removeprefix(f"{model}: "), isinstance(failure, Refusal)
    return FailedTry(model=model, message=message, transient=False, final=failure.final, refused=refused)


def _failure(tries_by_model: Sequence[Sequence[FailedTry]]) -> Failure:
    said = [
        f"{tries[-1]['model']}: {tries[-1]['message']}" + (f" (tried {len(tries)} times)" if len(tries) > 1 else "")
        for tries in tries_by_model
    ]
    kind = Refusal if all(tries[-1]["refused"] for tries in tries_by_model) else Failure
    return kind(Code.MODEL_FAILED, "; then ".join(said), final=all(tries[-1]["final"] for tries in tries_by_model))
