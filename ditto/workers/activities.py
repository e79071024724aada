"""Sees one activity through: starts it or attaches to it, says why it waits, and cancels it."""

import asyncio
import math
import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

import trio
from temporalio import exceptions
from temporalio.client import ActivityFailureError, ActivityHandle, PendingActivityState
from temporalio.common import ActivityIDReusePolicy, RetryPolicy
from temporalio.service import RPCError, RPCStatusCode

from ditto.errors import Code, Failure
from ditto.words import duration
from ditto.workers import jobs
from ditto.workers.connection import TO_ANSWER, Connection
from ditto.workflow.settings import Temporal

_SILENCE = timedelta(seconds=6)  # after which a worker counts as lost
_TO_PICK_UP = timedelta(seconds=3)  # for a queue that a live worker always polls
_FOR_EVER = timedelta(days=365)  # Temporal wants a limit, but timeouts are the runner's
_ONCE = RetryPolicy(maximum_attempts=1)
_LOOK_AGAIN = 1.0
_TO_CANCEL = 8.0
_REFUSALS = (
    *(RPCStatusCode.INVALID_ARGUMENT, RPCStatusCode.PERMISSION_DENIED),
    *(RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.UNIMPLEMENTED),
)


class Lost(Exception):
    """Its worker fell silent or stopped, so the work may have been done in part."""


class NotTaken(Exception):
    """The one worker that it was meant for did not take it in time."""


class Withdrawn(Exception):
    """An earlier runner cancelled it."""


class Activities:
    def __init__(self, connection: Connection, engine: Temporal, notify: Callable[[str], None]) -> None:
        self.has_cancelled = False
        self._connection, self._client = connection, connection.client
        self._engine = engine
        self._notify = notify
        self._roll_calls: dict[str, tuple[float, bool]] = {}  # by queue: when, and whether anyone answered
        self._calling: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._said: dict[str, float] = {}
        self._starting: dict[str, asyncio.Task[ActivityHandle[Any]]] = {}

    async def outcome(self, name: str, payload: bytes, queue: str, worker: str | None) -> bytes:
        """An activity of that name is started only once, however many runners ask."""
        work = self._outcome(name, payload, queue, worker, self._hearer())
        try:
            return await self._connection.call(work)
        except (trio.Cancelled, Failure):
            self.has_cancelled = True
            with trio.move_on_after(_TO_CANCEL, shield=True):
                await self._connection.call(self._cancel(name))
            raise
        finally:
            self._starting.pop(name, None)

    async def bid_farewell(self, worker: str, run_id: str) -> None:
        """It need not arrive, since a worker also lets go of a run that has fallen silent."""
        sending = self._client.start_activity(
            jobs.FAREWELL,
            run_id,
            id=f"farewell-{os.urandom(12).hex()}",
            task_queue=jobs.own_queue(worker),
            schedule_to_close_timeout=timedelta(minutes=1),
            retry_policy=_ONCE,
        )
        with suppress(RPCError):
            await self._connection.call(sending)

    async def is_alive(self, worker: str) -> bool:
        """While the server does not answer, there is no reason to think otherwise."""
        with suppress(RPCError, TimeoutError):
            return await self._connection.call(self._roll_call(jobs.own_queue(worker), _SILENCE))
        return True

    async def taker_of(self, name: str) -> str | None:
        with suppress(RPCError):
            described = await self._connection.call(self._client.get_activity_handle(name).describe())
            return described.last_worker_identity
        return None

    def _hearer(self) -> Callable[[str], None]:
        token = trio.lowlevel.current_trio_token()

        def hear(trouble: str) -> None:
            if time.monotonic() - self._said.get(trouble, -math.inf) > self._engine.patience:
                self._said[trouble] = time.monotonic()
                token.run_sync_soon(self._notify, f"Waiting up to {duration(self._engine.patience)}: {trouble}")

        return hear

    async def _outcome(
        self, name: str, payload: bytes, queue: str, worker: str | None, hear: Callable[[str], None]
    ) -> bytes:
        result = asyncio.create_task(self._result(name, payload, queue, worker))
        try:
            since = None
            while not (await asyncio.wait([result], timeout=_LOOK_AGAIN))[0]:
                looking = asyncio.create_task(self._trouble(name, queue))
                await asyncio.wait([result, looking], return_when=asyncio.FIRST_COMPLETED)
                if looking.cancel() or not (trouble := looking.result()):
                    since = None
                    continue
                hear(trouble)
                if time.monotonic() - (since := since or time.monotonic()) >= self._engine.patience:
                    raise Failure(Code.NO_WORKER, trouble, final=True)
            return result.result()
        finally:
            result.cancel()

    async def _result(self, name: str, payload: bytes, queue: str, worker: str | None) -> bytes:
        while True:
            try:
                starting = self._starting[name] = asyncio.create_task(self._start(name, payload, queue, worker))
                answer: bytes = await (await asyncio.shield(starting)).result()
                return answer
            except ActivityFailureError as error:
                raise _meaning(error.cause) from None
            except RPCError as error:
                if error.status in _REFUSALS:
                    raise Failure(Code.NO_WORKER, f"Temporal refuses: {error.message}", final=True) from None
            except asyncio.CancelledError:  # which is also how the SDK reports a connection that was cut
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
            await asyncio.sleep(_LOOK_AGAIN / 4)

    async def _start(self, name: str, payload: bytes, queue: str, worker: str | None) -> ActivityHandle[Any]:
        try:
            return await self._client.start_activity(
                jobs.PERFORM,
                payload,
                id=name,
                task_queue=jobs.own_queue(worker) if worker else queue,
                id_reuse_policy=ActivityIDReusePolicy.REJECT_DUPLICATE,
                schedule_to_start_timeout=_TO_PICK_UP if worker else None,
                start_to_close_timeout=_FOR_EVER,
                heartbeat_timeout=_SILENCE,
                retry_policy=_ONCE,
            )
        except exceptions.ActivityAlreadyStartedError:
            return self._client.get_activity_handle(name)

    async def _trouble(self, name: str, queue: str) -> str | None:
        try:
            async with self._calling[queue]:
                when, answered = self._roll_calls.get(queue, (-math.inf, False))
                if time.monotonic() - when > _TO_PICK_UP.seconds:
                    answered = await self._roll_call(jobs.roll_call_queue(queue), _TO_PICK_UP)
                    self._roll_calls[queue] = time.monotonic(), answered
            if answered:
                return None
            described = await asyncio.wait_for(self._client.get_activity_handle(name).describe(), TO_ANSWER.seconds)
        except (RPCError, TimeoutError):
            return f"the Temporal server at {self._engine.address} does not answer"
        if described.run_state != PendingActivityState.SCHEDULED:  # a draining worker has it
            return None
        return f"no worker serves the queue '{queue}'; start one with `ditto worker --queue {queue}`"

    async def _roll_call(self, queue: str, limit: timedelta) -> bool:
        with suppress(ActivityFailureError):
            async with asyncio.timeout((limit + TO_ANSWER).seconds):
                await self._client.execute_activity(
                    jobs.ROLL_CALL,
                    id=f"roll-call-{os.urandom(12).hex()}",
                    task_queue=queue,
                    schedule_to_close_timeout=limit,
                    retry_policy=_ONCE,
                )
            return True
        return False

    async def _cancel(self, name: str) -> None:
        """Waits for the end, since a cleanup or the next attempt must not overlap it."""
        with suppress(RPCError, ActivityFailureError):  # it may have ended meanwhile
            starting = self._starting.get(name)  # which a cancellation must not overtake
            handle = await starting if starting else self._client.get_activity_handle(name)
            await handle.cancel()
            await handle.result()


def _meaning(cause: BaseException | None) -> Exception:
    if isinstance(cause, exceptions.CancelledError):
        return Withdrawn()
    if isinstance(cause, exceptions.TimeoutError):
        return NotTaken() if cause.type == exceptions.TimeoutType.SCHEDULE_TO_START else Lost()
    if isinstance(cause, exceptions.TerminatedError):
        return Failure(Code.TASK_EXECUTION_FAILED, "someone terminated its activity in Temporal")
    return Failure(Code.NO_WORKER, f"the worker cannot do this; does it run the same release of ditto? ({cause})")
