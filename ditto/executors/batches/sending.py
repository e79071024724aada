"""Sends requests in the fewest batches that the provider's limits allow, and never sends a batch twice."""

import itertools
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from itertools import groupby

import trio

from ditto.effects.models import Usage
from ditto.errors import Code, Failure
from ditto.executors.batches.collecting import ResultReader
from ditto.executors.batches.services import BatchServices
from ditto.executors.batches.spool import Route, Spool, Spooled
from ditto.frozen import frozen
from ditto.providers import prices
from ditto.providers.batches.api import BatchApi, Report
from ditto.providers.batches.transport import Payload, RequestFailed
from ditto.providers.wire import ProviderError
from ditto.state.batch_events import BatchPolled, BatchPostponed, BatchPrepared, BatchSending, BatchSent, Estimate
from ditto.state.batches import Batch, Stage
from ditto.words import count

SETTLING = 30.0  # seconds after a request to create a batch in which the batch may still appear in the provider's list
FIRST_DELAY = 2.0  # seconds before a postponed batch is sent again
_LONGEST_WAIT = 60.0  # seconds before another try


@frozen
class Sender:
    services: BatchServices
    spool: Spool
    full: set[str] = field(default_factory=set)  # models that take no more until one of their batches has ended
    delays: dict[str, float] = field(default_factory=dict)  # by model: seconds before a postponed batch is sent again

    def divide(self, requests: Sequence[Spooled]) -> list[list[Spooled]]:
        """The batches to send now. Leaves out what the provider has shown that it will not take at once."""
        by_route: defaultdict[Route, list[Spooled]] = defaultdict(list)
        for each in requests:
            by_route[each.route].append(each)
        batches, divided = self.services.batches, []
        room = {model: max(0, most - batches.calls_out(model)) for model, most in batches.capacity.items()}
        room |= {model: 0 for model in self.full if batches.calls_out(model)}
        for route, same_route in by_route.items():
            taken = same_route[: room.get(route.model)]
            if route.model in room:
                room[route.model] -= len(taken)
            divided += _within_limits(taken, self._api_for(route))
        return divided

    def estimate(self, requests: Sequence[Spooled]) -> Estimate:
        total = Estimate(calls=len(requests), tokens=0, usd=0)
        for (model, (asked, answered)), calls in Counter((each.route.model, each.tokens) for each in requests).items():
            usage = Usage(input_tokens=asked, output_tokens=answered)
            total["tokens"] += calls * (asked + answered)
            total["usd"] += calls * prices.priced(self.services.settings, model, usage, batch=True).get("cost_usd", 0)
        return total

    async def send(self, requests: Sequence[Spooled], is_draining: Callable[[], bool]) -> bool:
        """Returns False if the requests must wait, or be divided anew.

        If the provider refuses the batch for good, each of its calls fails. If it has no batch API, the run fails.
        """
        services, model = self.services, requests[0].route.model
        api = self._api_for(requests[0].route)
        for tries in itertools.count(1):
            batch = await self._prepare(requests, api)
            if not (fault := await self._create(batch, api, self._payload(batch, requests, api))):
                self.delays.pop(model, None)
                break
            outcome = f"was not sent: {fault.message}"
            if fault.status == 413 and len(requests) > 1:
                await services.close(batch, "was too large", too_large=True)
                return False
            if fault.transient and tries <= services.retries_for(model):
                await services.close(batch, outcome)
                if is_draining():
                    return False
                await trio.sleep(min(max(2.0 ** min(tries, 10) / 8, fault.retry_after or 0), _LONGEST_WAIT))
            elif fault.throttled and services.batches.calls_out(model) > len(requests):
                await services.close(batch, outcome)
                self.full.add(model)
                return False
            elif fault.transient:
                delay = max(2 * self.delays.get(model, 0), FIRST_DELAY, fault.retry_after or 0)
                self.delays[model] = min(delay, _LONGEST_WAIT)
                problem = f"it will be sent again, since the provider could not take it: {fault.message}"
                await services.record(BatchPostponed(batch.name, services.masker.mask(problem)))
                return False
            elif fault.status in (404, 405) and not fault.permanent:
                await services.close(batch, outcome)
                message = f"the server of {model} seems to have no batch API ({fault.message}); resume with --no-batch"
                raise Failure(Code.MODEL_FAILED, services.masker.mask(message), final=True)
            else:
                refusal = replace(fault, message=f"its batch {outcome}")
                await ResultReader(services, batch, ()).fail_the_rest(Report(has_ended=True, fault=refusal))
                await services.close(batch, outcome)
                break
        for each in requests:
            self.spool.requests.pop(each.request, None)
        return True

    async def is_absent(self, batch: Batch, api: BatchApi) -> bool:
        """For a batch in doubt: whether the provider certainly lacks it. Otherwise records its id, or a question."""
        services, calls = self.services, batch.contents.calls
        while True:
            unsettled = min(SETTLING, batch.since + SETTLING - time.time())
            with api.reading():
                found = await api.find(batch.name, calls, batch.since)
            found = [each for each in found if each not in services.batches.known_ids]
            if found or unsettled <= 0:
                break
            await trio.sleep(min(unsettled, SETTLING / 6))
        if found and api.has_tags:
            await services.record(BatchSent(batch.name, found[0]))
        elif found:
            problem = (
                "ditto did not hear whether it arrived. At about that time the provider got a batch "
                f"of {count(calls, 'call')}, but it cannot say from whom"
            )
            services.note(batch, BatchPolled(batch.name, 0, problem, needs_answer=True, candidates=found[:5]))
        return not found

    async def _prepare(self, requests: Sequence[Spooled], api: BatchApi) -> Batch:
        services, route, name = self.services, requests[0].route, _new_name()
        outlines = [
            (len(list(alike)), services.masker.mask(outline))
            for outline, alike in groupby(requests, lambda each: each.outline)
        ]
        hashes, estimate = [each.request for each in requests], self.estimate(requests)
        wire_format = api.transport.provider.api
        await services.record(
            BatchPrepared(
                name, route.model, wire_format, len(requests), hashes, outlines, estimate, dict(route.headers)
            )
        )
        return services.batches.open[name]

    async def _create(self, batch: Batch, api: BatchApi, payload: Payload) -> ProviderError | None:
        """Returns the fault only if the provider certainly has no such batch."""
        services = self.services
        try:
            with api.reading():
                await services.record(BatchSending(batch.name, await api.upload(batch.name, payload)))
                await services.record(BatchSent(batch.name, await api.create(batch.name, batch.file, payload)))
            return None
        except ProviderError as error:
            fault = error
        if batch.stage is Stage.PREPARED or not (isinstance(fault, RequestFailed) and fault.in_doubt):
            return fault
        try:
            return fault if await self.is_absent(batch, api) else None
        except ProviderError as error:
            services.note_fault(batch, error)
            return None

    def _payload(self, batch: Batch, requests: Sequence[Spooled], api: BatchApi) -> Payload:
        def parts() -> Iterator[bytes]:
            for position, each in enumerate(requests):
                entry = api.entry(f"{batch.name}-{position}", self.spool.body_of(each))
                yield api.separator + entry if position else entry

        sizes = (_size_in_batch(each, api, batch.name, position) for position, each in enumerate(requests))
        return Payload(sum(sizes), parts)

    def _api_for(self, route: Route) -> BatchApi:
        return self.services.api_for(route.model, dict(route.headers))


def _new_name() -> str:
    """Random, since two copies of one state folder must not give different batches the same name."""
    return f"ditto-{os.urandom(6).hex()}"


def _within_limits(requests: Sequence[Spooled], api: BatchApi) -> list[list[Spooled]]:
    """Puts each request in the first batch that has room."""
    name = _new_name()  # only its length matters
    batches: list[list[Spooled]] = []
    sizes: list[int] = []
    for each in requests:
        for index, batch in enumerate(batches):
            size = sizes[index] + _size_in_batch(each, api, name, len(batch))
            if len(batch) < api.most_calls and size <= api.most_bytes:
                batch.append(each)
                sizes[index] = size
                break
        else:
            batches.append([each])
            sizes.append(_size_in_batch(each, api, name, 0))
    return batches


def _size_in_batch(request: Spooled, api: BatchApi, name: str, position: int) -> int:
    return len(api.separator) * bool(position) + len(api.entry(f"{name}-{position}", b"")) + request.size
