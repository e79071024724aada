"""Moves each of a run's batches on to its next step, and decides what to send."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import trio

from ditto.errors import Code, Failure
from ditto.executors.batches.collecting import ResultReader
from ditto.executors.batches.sending import Sender
from ditto.executors.batches.services import BatchServices
from ditto.executors.batches.spool import Spool, Spooled
from ditto.journal.batches import requests_out
from ditto.journal.store import Journal
from ditto.providers.batches.api import BatchApi, Report
from ditto.providers.wire import ProviderError
from ditto.state.batch_events import BatchCancelled, BatchPolled
from ditto.state.batched_calls import awaited_calls, is_in_batch
from ditto.state.batches import Batch, Stage
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.words import count

FIRST_POLL = 0.5  # seconds
_POLL_GROWTH = 1.5
_LONGEST_POLL = 60.0
CANCELLING = 5.0  # seconds to wait for a cancelled batch's results, which can take minutes


class _Poll(NamedTuple):
    due: float  # on trio's clock
    interval: float


class Coordinator:
    def __init__(self, services: BatchServices) -> None:
        self.services = services
        self.spool = Spool()
        self._sender = Sender(services, self.spool)
        self._open = services.batches.open
        self._tasks = services.log.state.tasks
        self._polls: dict[tuple[str, Stage, str | None], _Poll] = {}  # a new stage or id makes a batch due at once

    @property
    def next_poll(self) -> float | None:
        """When to ask about a batch again. None if none can make progress without a person."""
        polls = (self._polls.get(_poll_key(each)) for each in self._open.values() if not each.polled.needs_answer)
        return min((poll.due if poll else 0 for poll in polls), default=None)

    async def advance(self, waiting: Collection[str], is_draining: Callable[[], bool], *, stay: bool) -> list[str]:
        """Collects what has ended, or else sends what is waiting. Returns the addresses of the tasks that can go on.

        `waiting` are the tasks with a deferred effect. Without `stay`, a runner asks about each batch only once.
        """
        for batch in list(self._open.values()):
            poll = self._polls.get(_poll_key(batch))
            if not is_draining() and (not poll or (stay and poll.due <= trio.current_time())):
                await self._attend_to(batch, waiting, cancel=not self._is_wanted(batch))
        while not (ready := self._ready(waiting)) and not is_draining():
            unsent, to_ask_again = self._unsent(waiting)
            if to_ask_again:
                return to_ask_again
            if not await self._send(unsent, is_draining):
                break
        return ready

    async def collect_once(self) -> None:
        """Takes the results that a task awaits, if this runner has not yet asked for them. Providers delete results."""
        for batch in list(self._open.values()):
            if _poll_key(batch) not in self._polls and self._is_wanted(batch):
                await self._attend_to(batch, (), cancel=False)

    async def cancel_all(self) -> None:
        """Keeps the results that come within a few seconds. A batch that takes longer stays open."""
        deadline = trio.current_time() + CANCELLING
        while True:
            for batch in list(self._open.values()):
                await self._attend_to(batch, (), cancel=True)
            if self.next_poll is None or trio.current_time() + FIRST_POLL > deadline:
                return
            await trio.sleep(FIRST_POLL)

    # Sending

    def _ready(self, waiting: Collection[str]) -> list[str]:
        return [address for address in waiting if _can_go_on(self._tasks[address])]

    def _unsent(self, waiting: Collection[str]) -> tuple[list[Spooled], list[str]]:
        """The requests that are awaited and are not out, and the tasks that must make their requests again.

        Such a request is not in the spool, as after a resume, or else has a reply that another task has let go of.
        """
        batches = self.services.batches
        out, unsent, to_ask_again = batches.requests_out(), [], []
        for address in waiting:
            for request, _ in awaited_calls(self._tasks[address]):
                if out[request]:
                    out[request] -= 1
                elif (spooled := self.spool.requests.get(request)) and not batches.replies.spare(request, self._tasks):
                    unsent.append(spooled)
                else:
                    to_ask_again.append(address)
        return unsent, to_ask_again

    async def _send(self, unsent: list[Spooled], is_draining: Callable[[], bool]) -> bool:
        """Returns False if there was nothing that could be sent now."""
        if not (divided := self._sender.divide(unsent)):
            return False
        self._check_no_other_run_has(unsent)
        try:
            self.services.budget.admit_batches(self._sender.estimate([each for batch in divided for each in batch]))
        except Failure:
            if self.next_poll is not None:  # what is out may cost less than its estimate
                return False
            raise
        for requests in divided:
            if is_draining() or not await self._sender.send(requests, is_draining):
                break
        for batch in self._open.values():
            delay = self._sender.delays.get(batch.model, FIRST_POLL)
            self._polls.setdefault(_poll_key(batch), _Poll(trio.current_time() + delay, FIRST_POLL))
        return True

    def _check_no_other_run_has(self, unsent: list[Spooled]) -> None:
        run = self.services.log.state
        with Journal(self.services.state_folder) as journal:
            others = requests_out(journal, run.setup.workflow, other_than=run.id)
        for other, out in others.items():
            if shared := sum(each.request in out for each in unsent):
                message = (
                    f"run {other} already has {shared:,} of these calls in a batch, so they were not sent again.\n"
                    f"To collect them: ditto resume {other}\n"
                    f"To cancel them:  ditto stop {other}"
                )
                raise Failure(Code.ALREADY_SENT, message, final=True)

    # Polling and collecting

    def _is_wanted(self, batch: Batch) -> bool:
        requests = set(batch.unread.values())
        return any(request in requests for task in self._tasks.values() for request, _ in awaited_calls(task))

    async def _attend_to(self, batch: Batch, waiting: Collection[str], *, cancel: bool) -> None:
        services = self.services
        try:
            if batch.stage is Stage.GIVEN_UP:
                await services.close(batch, "was given up")
            elif not batch.unread:
                await services.close(batch, "has been collected")
            elif batch.stage is Stage.PREPARED or await self._is_absent(batch):
                await services.close(batch, "was never sent")
            elif batch.id:
                await self._poll(batch, batch.id, waiting, cancel=cancel)
        except ProviderError as fault:
            services.note_fault(batch, fault)
        earlier = self._polls.get(_poll_key(batch))
        interval = min(earlier.interval * _POLL_GROWTH, _LONGEST_POLL) if earlier else FIRST_POLL
        self._polls[_poll_key(batch)] = _Poll(trio.current_time() + interval, interval)

    async def _is_absent(self, batch: Batch) -> bool:
        return batch.stage is Stage.IN_DOUBT and await self._sender.is_absent(batch, self.services.api_of(batch))

    async def _poll(self, batch: Batch, batch_id: str, waiting: Collection[str], *, cancel: bool) -> None:
        services, api = self.services, self.services.api_of(batch)
        with api.reading():
            report = await api.report(batch_id)
        if not api.has_tags and report.total != batch.contents.calls:
            raise ProviderError(f"{batch_id} is some other batch: it has {count(report.total, 'call')}")
        if report.has_ended:
            await self._collect(batch, api, report, waiting)
            return
        if cancel and not batch.is_cancelled:
            try:
                await api.cancel(batch_id)
            except ProviderError as fault:  # the batch may be ending anyway, which the next poll will show
                raise ProviderError(f"it was not cancelled: {fault.message}", transient=True) from None
            await services.record(BatchCancelled(batch.name))
        services.note(batch, BatchPolled(batch.name, report.done))

    async def _collect(self, batch: Batch, api: BatchApi, report: Report, waiting: Collection[str]) -> None:
        services = self.services
        self._sender.full.discard(batch.model)
        if report.is_too_large and services.batches.calls_out(batch.model) > 1:
            await services.close(batch, "was too large for the account's queue", too_large=True)
            return
        reader = ResultReader(services, batch, waiting)
        await reader.read(api, report)
        await reader.fail_the_rest(report)
        await services.close(batch, "has been collected")


def _poll_key(batch: Batch) -> tuple[str, Stage, str | None]:
    return batch.name, batch.stage, batch.id


def _can_go_on(task: TaskState) -> bool:
    """Whether the task's call has had a reply, or a try at it has failed."""
    has_failed = any(isinstance(each.handle, dict) and "failed" in each.handle for each in task.work.deferred.values())
    return task.status is not Status.WAITING or (has_failed and not is_in_batch(task))
