"""Cancels jobs: one that its runner no longer wants, or all that a killed runner left behind."""

import asyncio
import os
from contextlib import suppress
from datetime import timedelta
from typing import Any

import trio
from temporalio.client import ActivityFailureError, ActivityHandle, Client
from temporalio.common import RetryPolicy
from temporalio.service import RPCError

from ditto.errors import DittoError, first_of
from ditto.workers import jobs
from ditto.workers.connection import connected
from ditto.workflow.settings import Settings

CANCEL_TIMEOUT = 8.0  # seconds for a cancelled activity to end
_SEARCH_TIMEOUT = 60.0  # seconds
_AT_ONCE = 50  # requests to the server


async def cancel(client: Client, handle: ActivityHandle[Any]) -> None:
    """Waits for the activity to end, since a cleanup or the next attempt must not overlap it."""
    with suppress(RPCError, ActivityFailureError):  # the activity may have ended meanwhile
        await handle.cancel()
        # A worker learns of a cancellation only in the reply to a heartbeat, so ask it to send one now.
        if worker := (await handle.describe()).last_worker_identity:
            await tell(client, worker, jobs.CHECK_IN, handle.id)
        await handle.result()


async def tell(client: Client, worker: str, activity: str, argument: str) -> None:
    """Sends a worker a hint that it can do without, and does not wait for it to be taken."""
    with suppress(RPCError):
        await client.start_activity(
            activity,
            argument,
            id=f"hint-{os.urandom(12).hex()}",
            task_queue=jobs.own_queue(worker),
            schedule_to_close_timeout=timedelta(minutes=1),
            retry_policy=RetryPolicy(maximum_attempts=1),
        )


async def cancel_left_behind(settings: Settings, nonce: str) -> None:
    """Cancels every job of a run that has no runner. Raises DittoError if the server cannot say which they are."""
    async with connected(settings) as connection:
        try:
            with trio.fail_after(_SEARCH_TIMEOUT):
                handles = await connection.call(_running(connection.client, jobs.run_id_of(nonce)))
        except (RPCError, trio.TooSlowError, ExceptionGroup) as error:
            raise DittoError(f"Temporal does not list them: {str(first_of(error)) or 'it timed out'}") from None
        with trio.move_on_after(CANCEL_TIMEOUT):
            async with trio.open_nursery() as nursery:
                for handle in handles:
                    nursery.start_soon(connection.call, cancel(connection.client, handle))


async def _running(client: Client, run_id: str) -> list[ActivityHandle[Any]]:
    """The journal does not have the ids of jobs in flight, so each activity has its run's id as its summary."""
    found: list[ActivityHandle[Any]] = []
    slots = asyncio.Semaphore(_AT_ONCE)

    async def inspect(handle: ActivityHandle[Any]) -> None:
        async with slots:
            summary = (await handle.describe()).raw_info.user_metadata.summary
        if run_id.encode() in summary.data:
            found.append(handle)

    async with asyncio.TaskGroup() as group:
        async for each in client.list_activities(f"ActivityType = '{jobs.PERFORM}' AND ExecutionStatus = 'Running'"):
            group.create_task(inspect(client.get_activity_handle(each.activity_id)))
    return found
