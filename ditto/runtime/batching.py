"""Joins batches to a runner: diverts model calls, and has batches sent and collected when nothing else can run."""

import math
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from ditto.effects.actions import Effect, ModelCall
from ditto.effects.results import EffectResult
from ditto.errors import Failure
from ditto.executors.batches.reusing import take_spare_reply
from ditto.executors.context import EffectContext
from ditto.executors.local import Executor, ExecutorSetup
from ditto.executors.replies.cache import ReplyCache
from ditto.journal.log import RunLog
from ditto.runtime.dispatcher import Dispatcher
from ditto.runtime.mode import Prepared
from ditto.statuses import RunStatus, Status

if TYPE_CHECKING:  # most runs never need them
    from ditto.executors.batches.coordinator import Coordinator
    from ditto.executors.batches.deferring import Deferrer


class Batching:
    """Stands between the gate and the mode's executor, so batches work the same way with and without workers."""

    def __init__(
        self,
        prepared: Prepared,
        log: RunLog,
        executor: Executor,
        setup: ExecutorSetup,
        replies: ReplyCache,
        fail_run: Callable[[Failure], None],
        state_folder: Path,
    ) -> None:
        self.is_busy = False
        self._is_on = prepared.mode.sends_batches
        self._masker, self._log, self._executor, self._setup = prepared.masker, log, executor, setup
        self._replies, self._fail_run, self._state_folder = replies, fail_run, state_folder
        self._dispatcher: Dispatcher | None = None
        self._lull = trio.Event()
        self._seen: int | None = None  # the seq of the latest event when batches were last attended to

    # For the gate

    async def perform(self, effect: Effect, context: EffectContext) -> EffectResult:
        options = context.options
        if isinstance(effect, ModelCall) and self._is_on and not options.unrecorded_as:
            if options.batch:
                return await self._deferrer.perform(effect, context)
            if reply := take_spare_reply(self._log, context.key, context):
                return reply
        return await self._executor.perform(effect, context)

    def discard_working_copy(self, copy_id: str) -> None:
        self._executor.discard_working_copy(copy_id)

    # For the dispatcher

    def on_lull(self) -> bool:
        if not self._is_on or self._log.state.stopping:
            return False
        assert self._dispatcher
        stay = self._dispatcher.stay
        if self._seen == self._log.state.seq:
            if not stay or (self._coordinator.next_poll is None and self._log.state.batches.open):
                return False  # not asked to wait, or there is only a question for a person
            if (self._coordinator.next_poll or math.inf) > trio.current_time():
                return True
        self._lull.set()
        return True

    # For the runner

    async def attend(self, dispatcher: Dispatcher) -> Status:
        """Runs a pass."""
        self._dispatcher, self._seen = dispatcher, None
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._attend_to_lulls, dispatcher)
            status = await dispatcher.run()
            nursery.cancel_scope.cancel()
        return status

    async def conclude(self, status: RunStatus) -> None:
        """A run that may be resumed leaves its batches out. Any other no longer needs them."""
        if self._log.state.batches.open and status in (RunStatus.COMPLETED, RunStatus.STOPPED):
            await self._coordinator.cancel_all()
        elif self._log.state.batches.open and status not in (RunStatus.INTERRUPTED, RunStatus.PAUSED):
            await self._coordinator.collect_once()

    def close(self) -> None:
        if "_coordinator" in vars(self):
            self._coordinator.spool.close()

    async def _attend_to_lulls(self, dispatcher: Dispatcher) -> None:
        next_poll = None
        while True:
            with trio.move_on_at(math.inf if next_poll is None else next_poll):
                await self._lull.wait()
            self._lull, next_poll = trio.Event(), None
            if dispatcher.is_in_lull:
                await self._advance(dispatcher)
                next_poll = self._coordinator.next_poll if dispatcher.stay else None

    async def _advance(self, dispatcher: Dispatcher) -> None:
        self._seen, self.is_busy = self._log.state.seq, True
        try:
            waiting = dispatcher.deferred_tasks()
            ready = await self._coordinator.advance(waiting, lambda: dispatcher.is_draining, stay=dispatcher.stay)
            for address in ready:
                dispatcher.take_up(address)
        except Failure as failure:
            self._fail_run(failure)
        finally:
            self.is_busy = False
        dispatcher.review()

    @cached_property
    def _coordinator(self) -> "Coordinator":
        from ditto.executors.batches.coordinator import Coordinator
        from ditto.executors.batches.services import BatchServices

        setup, executor = self._setup, self._executor
        return Coordinator(
            BatchServices(
                setup.settings,
                executor.models,
                executor.http,
                setup.budget,
                self._log,
                self._masker,
                self._state_folder,
            )
        )

    @cached_property
    def _deferrer(self) -> "Deferrer":
        from ditto.executors.batches.deferring import Deferrer

        return Deferrer(self._coordinator.services, self._coordinator.spool, self._replies, self._executor)
