"""The worker's side: takes jobs from Temporal, shows that it is alive, and hears of cancellation."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from datetime import timedelta

import trio
from temporalio import activity
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from ditto.errors import DittoError, first_of
from ditto.workers import jobs
from ditto.workers.connection import Connection

_HEARTBEAT = timedelta(seconds=0.4)  # a cancellation arrives only as the reply to one
_MOST_WAITING = 1000
_POLLS = 2  # each open poll of a stalled worker can swallow one more job

logging.getLogger("temporalio").addHandler(logging.NullHandler())


class Poller:
    def __init__(
        self,
        connection: Connection,
        name: str,
        nursery: trio.Nursery,
        answer: Callable[[bytes], Awaitable[bytes]],
        on_farewell: Callable[[str], None],
    ) -> None:
        self._connection = connection
        self._name = name
        self._nursery = nursery
        self._answer = answer
        self._on_farewell = on_farewell
        self._token = trio.lowlevel.current_trio_token()
        self._draining = asyncio.Event()
        self._work: set[trio.CancelScope] = set()

    async def serve(self, queue: str, slots: int, drain_timeout: float) -> None:
        """Returns once it has drained."""
        try:
            await self._connection.call(self._serve(queue, slots, timedelta(seconds=drain_timeout)))
        except* RuntimeError as faults:
            fault = first_of(faults)
            raise DittoError(f"Temporal turned this worker away: {fault.__cause__ or fault}") from None

    def drain(self) -> None:
        self._connection.loop.call_soon_threadsafe(self._draining.set)

    def abandon(self) -> None:
        for scope in self._work:
            scope.cancel()

    async def _serve(self, queue: str, slots: int, drain_timeout: timedelta) -> None:
        # Its own queue is always polled, or a busy worker would pass for one that is gone.
        sizes = {queue: slots, jobs.own_queue(self._name): _MOST_WAITING, jobs.roll_call_queue(queue): _MOST_WAITING}
        activities: Sequence[Callable[..., object]] = [self._perform, self._farewell, _roll_call]
        workers = [
            Worker(
                self._connection.client,
                task_queue=name,
                activities=activities,
                build_id=jobs.PERFORM,  # or the SDK hashes every loaded module
                max_concurrent_activities=size,
                activity_task_poller_behavior=PollerBehaviorSimpleMaximum(min(size, _POLLS)),
                max_heartbeat_throttle_interval=_HEARTBEAT,
                graceful_shutdown_timeout=drain_timeout,
            )
            for name, size in sizes.items()
        ]
        async with asyncio.TaskGroup() as group:
            for worker in workers:
                group.create_task(worker.run())
            await self._draining.wait()
            for worker in workers:
                group.create_task(worker.shutdown())

    @activity.defn(name=jobs.PERFORM)
    async def _perform(self, payload: bytes) -> bytes:
        scope, done = trio.CancelScope(), Future[bytes | None]()
        self._token.run_sync_soon(self._nursery.start_soon, self._carry, payload, scope, done)
        awaited = asyncio.wrap_future(done)
        while not awaited.done():
            try:
                if not (await asyncio.wait([awaited], timeout=_HEARTBEAT.total_seconds() / 2))[0]:
                    activity.heartbeat()
            except asyncio.CancelledError:
                self._token.run_sync_soon(scope.cancel)
        if answer := awaited.result():
            return answer
        if (why := activity.cancellation_details()) and why.cancel_requested:
            raise asyncio.CancelledError
        return json.dumps({"worker": self._name, "abandoned": True}).encode()

    @activity.defn(name=jobs.FAREWELL)
    async def _farewell(self, run_id: str) -> None:
        self._token.run_sync_soon(self._on_farewell, run_id)

    async def _carry(self, payload: bytes, scope: trio.CancelScope, done: Future[bytes | None]) -> None:
        answer = None
        self._work.add(scope)
        try:
            with scope:
                answer = await self._answer(payload)
        finally:
            self._work.remove(scope)
            done.set_result(answer)


@activity.defn(name=jobs.ROLL_CALL)
async def _roll_call() -> None:
    """To be answered is all."""
