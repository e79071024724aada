"""The runner's use of Temporal: starts or attaches to activities, reports why one waits, and cancels it."""

import asyncio
import json
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

import trio
from temporalio import exceptions
from temporalio.client import ActivityFailureError, ActivityHandle, PendingActivityState
from temporalio.common import ActivityIDReusePolicy, RetryPolicy
from temporalio.service import RPCError, RPCStatusCode

from ditto.errors import Code, Failure
from ditto.words import duration
from ditto.workers import jobs
from ditto.workers.cancelling import CANCEL_TIMEOUT, cancel, tell
from ditto.workers.connection import SERVER_TIMEOUT, Connection
from ditto.workers.live_output import RemoteOutput, job_id
from ditto.workflow.settings import Temporal

_HEARTBEAT_TIMEOUT = timedelta(seconds=jobs.HEARTBEAT_TIMEOUT)
_PICKUP_TIMEOUT = timedelta(seconds=3)  # for the queues that a live worker polls even when it is busy
_NO_TIMEOUT = timedelta(days=365)  # Temporal requires a limit, but the runner enforces tasks' timeouts
_NO_RETRIES = RetryPolicy(maximum_attempts=1)  # the runner decides what to send again
_CHECK_INTERVAL = 1.0  # seconds between checks on why an activity has not finished
_RECONNECT_DELAY = 0.25  # seconds
_REFUSALS = (
    RPCStatusCode.INVALID_ARGUMENT,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
    RPCStatusCode.UNIMPLEMENTED,
)


class WorkerLost(Exception):
    """The activity's worker fell silent or stopped, so the work may have been done in part."""


class WorkerUnresponsive(Exception):
    """The activity was sent to one particular worker, which did not take it in time."""


class Withdrawn(Exception):
    """An earlier runner's activity will give no answer: it was cancelled, or a worker of another version refused it."""


class _Ping(NamedTuple):
    at: float
    answered: bool


class Activities:
    """The public methods run in trio. The private coroutines run in the connection's asyncio loop."""

    def __init__(self, connection: Connection, temporal: Temporal, run_id: str, notify: Callable[[str], None]) -> None:
        self.has_cancelled = False
        self._connection, self._client = connection, connection.client
        self._temporal, self._run_id = temporal, run_id
        self._notify = notify
        self._trio_token = trio.lowlevel.current_trio_token()
        self._last_pings: dict[str, _Ping] = {}  # by queue
        self._ping_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by queue
        self._reported_at: dict[str, float] = {}  # by obstacle
        self._starting: dict[str, asyncio.Task[ActivityHandle[Any]]] = {}  # by activity id
        self._attached: set[str] = set()  # the ids of activities in hand that had been started already

    async def run(self, activity_id: str, payload: bytes, queue: str, worker: str | None) -> bytes:
        """Returns the worker's answer. Temporal starts an id only once, however many runners ask."""
        output = RemoteOutput()
        try:
            with output.shown():
                return await self._connection.call(self._watch(activity_id, payload, queue, worker, output))
        except (trio.Cancelled, Failure):
            self.has_cancelled = True
            with trio.move_on_after(CANCEL_TIMEOUT, shield=True):
                await self._connection.call(self._cancel(activity_id))
            raise
        finally:
            self._starting.pop(activity_id, None)
            self._attached.discard(activity_id)

    async def release(self, worker: str) -> None:
        """Tells a worker to close its session for the run. This may fail, since idle sessions expire anyway."""
        await self._connection.call(tell(self._client, worker, jobs.RELEASE, self._run_id))

    async def is_alive(self, worker: str) -> bool:
        """If the server does not answer, the worker is presumed alive."""
        with suppress(RPCError, TimeoutError):
            return await self._connection.call(self._ping(jobs.own_queue(worker), _HEARTBEAT_TIMEOUT))
        return True

    async def worker_of(self, activity_id: str) -> str | None:
        """The worker that has taken the activity, if any has."""
        with suppress(RPCError):
            description = await self._connection.call(self._client.get_activity_handle(activity_id).describe())
            return description.last_worker_identity
        return None

    async def _watch(
        self, activity_id: str, payload: bytes, queue: str, worker: str | None, output: RemoteOutput
    ) -> bytes:
        """Waits for the answer, but fails once the server or the queue's workers have been away for `patience`."""
        result = asyncio.create_task(self._result(activity_id, payload, queue, worker))
        following = asyncio.create_task(self._follow(activity_id, payload, output))
        stuck_since = None
        try:
            while True:
                await asyncio.wait([result], timeout=_CHECK_INTERVAL)
                if result.done():
                    return result.result()
                check = asyncio.create_task(self._obstacle(activity_id, queue))
                await asyncio.wait([result, check], return_when=asyncio.FIRST_COMPLETED)
                obstacle = check.result() if check.done() else None
                check.cancel()
                if not obstacle:
                    stuck_since = None
                    continue
                self._report(obstacle)
                stuck_since = stuck_since or time.monotonic()
                if time.monotonic() - stuck_since >= self._temporal.patience:
                    raise Failure(Code.NO_WORKER, obstacle, final=True)
        finally:
            result.cancel()
            following.cancel()

    async def _follow(self, activity_id: str, payload: bytes, output: RemoteOutput) -> None:
        """Asks the worker for the job's output while somebody watches. The job does not depend on an answer."""
        while True:
            await asyncio.sleep(_CHECK_INTERVAL)
            if not output.is_wanted:
                continue
            output.is_wanted = False
            with suppress(RPCError, ActivityFailureError):
                if worker := (await self._client.get_activity_handle(activity_id).describe()).last_worker_identity:
                    answer = await self._client.execute_activity(
                        jobs.READ_OUTPUT,
                        job_id(payload),
                        id=f"output-{os.urandom(12).hex()}",
                        task_queue=jobs.own_queue(worker),
                        schedule_to_close_timeout=_PICKUP_TIMEOUT,
                        retry_policy=_NO_RETRIES,
                    )
                    output.texts = json.loads(answer)

    def _report(self, obstacle: str) -> None:
        """Tells the user once in each period of `patience`, however many activities meet the obstacle."""
        patience = self._temporal.patience
        if time.monotonic() - self._reported_at.get(obstacle, -math.inf) > patience:
            self._reported_at[obstacle] = time.monotonic()
            self._trio_token.run_sync_soon(self._notify, f"Waiting up to {duration(patience)}: {obstacle}")

    async def _result(self, activity_id: str, payload: bytes, queue: str, worker: str | None) -> bytes:
        """Starts the activity and waits for its answer, through any outage of the server."""
        while True:
            try:
                starting = asyncio.create_task(self._start(activity_id, payload, queue, worker))
                self._starting[activity_id] = starting
                handle = await asyncio.shield(starting)
                answer: bytes = await handle.result()
                return answer
            except ActivityFailureError as error:
                raise _translate(error.cause, was_attached=activity_id in self._attached) from None
            except RPCError as error:
                if error.status in _REFUSALS:
                    raise Failure(Code.NO_WORKER, f"Temporal refuses: {error.message}", final=True) from None
            except asyncio.CancelledError:  # the SDK also raises this when the connection is cut
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
            await asyncio.sleep(_RECONNECT_DELAY)

    async def _start(self, activity_id: str, payload: bytes, queue: str, worker: str | None) -> ActivityHandle[Any]:
        try:
            return await self._client.start_activity(
                jobs.PERFORM,
                payload,
                id=activity_id,
                summary=self._run_id,
                task_queue=jobs.own_queue(worker) if worker else queue,
                id_reuse_policy=ActivityIDReusePolicy.REJECT_DUPLICATE,
                schedule_to_start_timeout=_PICKUP_TIMEOUT if worker else None,
                start_to_close_timeout=_NO_TIMEOUT,
                heartbeat_timeout=_HEARTBEAT_TIMEOUT,
                retry_policy=_NO_RETRIES,
            )
        except exceptions.ActivityAlreadyStartedError:
            self._attached.add(activity_id)
            return self._client.get_activity_handle(activity_id)

    async def _obstacle(self, activity_id: str, queue: str) -> str | None:
        """What keeps the activity from running, in words for the user. None if it is running or waits for a slot."""
        try:
            if await self._is_served(queue):
                return None
            handle = self._client.get_activity_handle(activity_id)
            description = await asyncio.wait_for(handle.describe(), SERVER_TIMEOUT.seconds)
        except (RPCError, TimeoutError):
            return f"the Temporal server at {self._temporal.address} does not answer"
        if description.run_state != PendingActivityState.SCHEDULED:  # a draining worker has it, and ignores pings
            return None
        return f"no worker serves the queue '{queue}'; start one with `ditto worker --queue {queue}`"

    async def _is_served(self, queue: str) -> bool:
        """All the activities that wait on a queue share one recent ping."""
        async with self._ping_locks[queue]:
            ping = self._last_pings.get(queue)
            if not ping or time.monotonic() - ping.at > _PICKUP_TIMEOUT.seconds:
                answered = await self._ping(jobs.ping_queue(queue), _PICKUP_TIMEOUT)
                ping = self._last_pings[queue] = _Ping(time.monotonic(), answered)
            return ping.answered

    async def _ping(self, queue: str, limit: timedelta) -> bool:
        with suppress(ActivityFailureError):
            async with asyncio.timeout((limit + SERVER_TIMEOUT).seconds):
                await self._client.execute_activity(
                    jobs.PING,
                    id=f"ping-{os.urandom(12).hex()}",
                    task_queue=queue,
                    schedule_to_close_timeout=limit,
                    retry_policy=_NO_RETRIES,
                )
            return True
        return False

    async def _cancel(self, activity_id: str) -> None:
        starting = self._starting.get(activity_id)  # a cancellation that arrived before the start would be lost
        with suppress(RPCError):
            await cancel(self._client, await starting if starting else self._client.get_activity_handle(activity_id))


def _translate(cause: BaseException | None, was_attached: bool) -> Exception:
    """Turns Temporal's reason for an activity's failure into one of ditto's exceptions."""
    match cause:
        case exceptions.CancelledError():
            return Withdrawn()
        case exceptions.TimeoutError(type=exceptions.TimeoutType.SCHEDULE_TO_START):
            return WorkerUnresponsive()
        case exceptions.TimeoutError():
            return WorkerLost()
        case exceptions.TerminatedError():
            return Failure(Code.TASK_EXECUTION_FAILED, "someone terminated its activity in Temporal")
        case exceptions.ApplicationError(type="NotFoundError"):  # the worker has no activity of that name
            if was_attached:  # the job never ran, and the runner or the workers may have been upgraded since
                return Withdrawn()
            message = "its worker runs another version of ditto; install the same version here and on every worker"
            return Failure(Code.NO_WORKER, message)
    return Failure(Code.NO_WORKER, f"the worker cannot do this; does it run the same release of ditto? ({cause})")
