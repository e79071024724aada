"""`cleanup`: commands that undo a task when its list ends."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

import trio

from ditto.data import as_text
from ditto.errors import Code, Failure
from ditto.executors.gate import EffectOptions
from ditto.journal.log import RunLog
from ditto.kinds import run as command
from ditto.masking.masker import MASK
from ditto.state.events import EventType
from ditto.state.reuse import will_retry
from ditto.state.task import TaskState
from ditto.tasks import masking
from ditto.tasks.attempt import Attempt
from ditto.tasks.namespace import Listed, Namespace
from ditto.templates.interruptible import interruptible
from ditto.timeouts import time_limit
from ditto.workflow.definitions import Cleanup, Task
from ditto.workflow.order import reachable


@dataclass
class Cleaning:
    failed: bool = False


class _Owed(NamedTuple):
    record: TaskState
    cleanup: Cleanup
    scope: Namespace


@asynccontextmanager
async def afterwards(listed: Listed, scope_of: Callable[[int], Namespace], attempt: Attempt) -> AsyncIterator[Cleaning]:
    """A list that only waits, or is paused, has not ended: what it set up stays for the resume."""
    cleaning = Cleaning()
    if not any(map(_holds_cleanup, listed.group.tasks)):
        yield cleaning
        return
    _set_up_for_retries(listed, attempt)
    began = attempt.log.state.seq
    try:
        yield cleaning
        await attempt.host.take_slot()
    finally:
        owed = [
            each
            for index, task in enumerate(listed.group.tasks)
            if (record := listed.recorded(task.id)) and _holds_cleanup(task)
            for each in _owed_by(task, record, scope_of(index), attempt)
            # A nested list may have just tried. A secret is not stored, so what needs it cannot wait.
            if each.record.cleanup_tried < began and (each.record.secret or not attempt.host.is_suspending)
        ]
        with trio.CancelScope(shield=True):
            for each in sorted(owed, key=lambda each: -each.record.owes_cleanup):
                await _clean(each, attempt)
                cleaning.failed |= bool(each.record.cleanup_error)


async def before_work(cleanup: Cleanup, attempt: Attempt) -> None:
    """A task that is done again first undoes what it made before, which would otherwise be forgotten."""
    record = attempt.record
    if record.made and not attempt.task.secret:
        await _clean(_Owed(record, cleanup, attempt.scope), attempt)
    if record.cleaned or not record.owes_cleanup:
        attempt.emit(EventType.CLEANUP_OWED)
        await attempt.log.flush()


def _holds_cleanup(task: Task) -> bool:
    return any(inner.cleanup for inner in task.walk())


def _owed_by(task: Task, record: TaskState, scope: Namespace, attempt: Attempt) -> Iterator[_Owed]:
    """A nested list cleans up for itself, unless it was set aside and this runner has not gone back into it."""
    if task.cleanup and record.owes_cleanup:
        yield _Owed(record, task.cleanup, scope)
    if record.opened_with and any(map(_holds_cleanup, task.inner)):
        for inner in attempt.host.started_inside(task, record, scope):
            yield from _owed_by(*inner, attempt)


async def _clean(owed: _Owed, attempt: Attempt) -> None:
    record, cleanup, scope = owed
    output = record.secret["output"] if record.secret else record.made and record.made[0]
    try:
        renderer = attempt.sources.unrecorded().renderer(scope.adding(output=output))
        with time_limit(cleanup.timeout):
            rendered = await interruptible(command.rendered_by, cleanup.command, renderer)
        if (secrets := record.masked_in_result) and MASK in as_text(rendered):
            raise masking.masked_secret(sorted(secrets), "the cleanup")
        terms = EffectOptions(
            str(record.owes_cleanup),
            safe=cleanup.safe,
            timeout=cleanup.timeout,
            unrecorded="cleanup",
            queue=cleanup.queue,
        )
        done = await attempt.gate.perform(record, command.command_of(rendered, scope), terms)
        printed = {stream: attempt.gate.mask(done[stream]) for stream in ("stdout", "stderr")}
        fault = command.how_it_ended(done | printed) if done["exit_code"] else None
    except Failure as failure:
        fault = attempt.gate.mask(failure.message)
    attempt.log.emit(
        EventType.CLEANUP_FINISHED, record.address, error=fault and Failure(Code.CLEANUP_FAILED, fault).error
    )
    await attempt.log.flush()


def undone_parts(task: Task, record: TaskState) -> list[TaskState]:
    """The task, or those of its items, that succeeded and have since been cleaned up."""
    if not any(layer.cleanup for layer in task.layers):
        return []
    return [each for each in _with_items(record) if each.is_undone and each.status.succeeded]


def set_up_again(records: Iterable[TaskState], log: RunLog) -> None:
    """Withdraws what has been cleaned up of these tasks, so that it runs again."""
    for record in records:
        for each in _with_items(record):
            if each.is_undone:
                log.emit(EventType.TASK_UNDONE, each.address)


def _with_items(record: TaskState) -> tuple[TaskState, ...]:
    return (record, *record.children) if record.is_fan_out else (record,)


def _set_up_for_retries(listed: Listed, attempt: Attempt) -> None:
    """Does at once what each retried task would ask for as it starts, which would take a new pass each time."""
    by_id = listed.group.by_id
    records = {name: record for name in by_id if (record := listed.recorded(name))}
    retried = [name for name, record in records.items() if will_retry(record) and not record.unrecoverable_effects]
    needed = reachable((each for name in retried for each in by_id[name].waits_for), lambda name: by_id[name].waits_for)
    for name, record in records.items():
        if name in needed:
            set_up_again(undone_parts(by_id[name], record), attempt.log)
