"""A worker's use of Temporal: polls for jobs, sends heartbeats, and passes cancellations on to trio."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from datetime import timedelta
from functools import partial

import trio
from temporalio import activity
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from ditto.errors import DittoError, first_of
from ditto.workers import jobs
from ditto.workers.connection import Connection
from ditto.workers.live_output import JobOutputs

_TICK = timedelta(seconds=0.2)  # how often a job considers sending a heartbeat
_DRAINING_INTERVAL = 1.0  # seconds between the heartbeats of a draining worker, which cannot be asked to check in
_ALWAYS_POLLED_SLOTS = 1000  # so many that a queue never fills up
_MAX_POLLS = 2  # kept low, since each open poll of a stalled worker can take a job and hold it up

logging.getLogger("temporalio").addHandler(logging.NullHandler())


class Poller:
    def __init__(
        self,
        connection: Connection,
        name: str,
        nursery: trio.Nursery,
        answer: Callable[[bytes], Awaitable[bytes]],
        on_release: Callable[[str], None],
        outputs: JobOutputs,
    ) -> None:
        self._connection = connection
        self._name = name
        self._nursery = nursery
        self._answer = answer
        self._on_release = on_release
        self._outputs = outputs
        self._trio_token = trio.lowlevel.current_trio_token()
        self._draining = asyncio.Event()
        self._job_scopes: set[trio.CancelScope] = set()
        self._to_check_in: set[str] = set()  # the ids of activities that a runner has cancelled

    async def serve(self, queue: str, slots: int, drain_timeout: float) -> None:
        """Returns once the worker has drained."""
        try:
            await self._connection.call(self._serve(queue, slots, timedelta(seconds=drain_timeout)))
        except* RuntimeError as faults:
            fault = first_of(faults)
            raise DittoError(f"Temporal turned this worker away: {fault.__cause__ or fault}") from None

    def drain(self) -> None:
        """Takes no more jobs, and lets those in hand finish."""
        self._connection.loop.call_soon_threadsafe(self._draining.set)

    def abandon(self) -> None:
        """Cancels the jobs in hand, and tells their runners to send them elsewhere."""
        for scope in self._job_scopes:
            scope.cancel()

    async def _serve(self, queue: str, slots: int, drain_timeout: timedelta) -> None:
        # Even a busy worker polls its own queue and the one for pings, or the runner would take it for dead.
        slots_by_queue = {
            queue: slots,
            jobs.own_queue(self._name): _ALWAYS_POLLED_SLOTS,
            jobs.ping_queue(queue): _ALWAYS_POLLED_SLOTS,
        }
        activities: Sequence[Callable[..., object]] = [
            self._perform,
            self._release,
            self._check_in,
            self._read_output,
            _ping,
        ]
        workers = [
            Worker(
                self._connection.client,
                task_queue=name,
                activities=activities,
                build_id=jobs.PERFORM,  # without one, the SDK hashes every loaded module
                max_concurrent_activities=size,
                activity_task_poller_behavior=PollerBehaviorSimpleMaximum(min(size, _MAX_POLLS)),
                max_heartbeat_throttle_interval=_TICK,
                graceful_shutdown_timeout=drain_timeout,
            )
            for name, size in slots_by_queue.items()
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
        self._trio_token.run_sync_soon(self._nursery.start_soon, self._run_job, payload, scope, done)
        awaited, last_heartbeat = asyncio.wrap_future(done), time.monotonic()
        while not awaited.done():
            try:
                await asyncio.wait([awaited], timeout=_TICK.total_seconds())
                if not awaited.done() and self._is_heartbeat_due(time.monotonic() - last_heartbeat):
                    activity.heartbeat()
                    last_heartbeat = time.monotonic()
            except asyncio.CancelledError:  # keep waiting, so that the job's processes end before the activity does
                self._trio_token.run_sync_soon(scope.cancel)
        if answer := awaited.result():
            return answer
        if (details := activity.cancellation_details()) and details.cancel_requested:
            raise asyncio.CancelledError
        return jobs.encode(jobs.Abandoned(worker=self._name, abandoned=True))

    def _is_heartbeat_due(self, silence: float) -> bool:
        if (activity_id := activity.info().activity_id) in self._to_check_in:
            self._to_check_in.remove(activity_id)
            return True
        return silence >= (_DRAINING_INTERVAL if self._draining.is_set() else jobs.HEARTBEAT_INTERVAL)

    @activity.defn(name=jobs.CHECK_IN)
    async def _check_in(self, activity_id: str) -> None:
        """The job may have ended already, or may not have begun yet."""
        self._to_check_in.add(activity_id)
        self._connection.loop.call_later(jobs.HEARTBEAT_INTERVAL, self._to_check_in.discard, activity_id)

    @activity.defn(name=jobs.RELEASE)
    async def _release(self, run_id: str) -> None:
        self._trio_token.run_sync_soon(self._on_release, run_id)

    @activity.defn(name=jobs.READ_OUTPUT)
    async def _read_output(self, job_id: str) -> bytes:
        read = partial(self._outputs.read, job_id)
        return await asyncio.to_thread(lambda: trio.from_thread.run_sync(read, trio_token=self._trio_token))

    async def _run_job(self, payload: bytes, scope: trio.CancelScope, done: Future[bytes | None]) -> None:
        """Runs in trio. Sets `done` to the answer, or to None if the job was cancelled."""
        answer = None
        self._job_scopes.add(scope)
        try:
            with scope:
                answer = await self._answer(payload)
        finally:
            self._job_scopes.remove(scope)
            done.set_result(answer)


@activity.defn(name=jobs.PING)
async def _ping() -> None:
    """No-op: a reply shows that a worker is polling."""
