"""`cleanup`: commands that undo a task when its list ends."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import trio

from ditto.core.data import unpack
from ditto.core.errors import Code, Failure
from ditto.core.events import EventType
from ditto.core.records import Record
from ditto.core.workflow import Cleanup, FanOut, Group, Task
from ditto.effects.gate import Terms
from ditto.graph.order import dependents_in, reachable
from ditto.tasks import command
from ditto.tasks.attempt import Attempt
from ditto.tasks.scope import Listed, Scope


@dataclass
class Cleaning:
    failed: bool = False


@asynccontextmanager
async def afterwards(listed: Listed, scope_of: Callable[[int], Scope], attempt: Attempt) -> AsyncIterator[Cleaning]:
    """A list that only waits, or is paused, has not ended: what it set up stays for the resume."""
    cleaning = Cleaning()
    if not any(inner.cleanup for task in listed.group.tasks for inner in task.walk()):
        yield cleaning
        return
    _withdraw_what_is_needed_again(listed, attempt)
    try:
        yield cleaning
        await attempt.host.take_slot()
    finally:
        # A secret is not stored, so what needs it cannot wait.
        owed = [each for each in _owed(listed, scope_of) if each[0].secret or not attempt.host.is_suspending]
        with trio.CancelScope(shield=True):
            for record, cleanup, scope in sorted(owed, key=lambda each: -each[0].owes_cleanup):
                await _clean(record, cleanup, scope, attempt)
                cleaning.failed |= bool(record.cleanup_error)


async def before_work(cleanup: Cleanup, attempt: Attempt) -> None:
    """A task that is done again first undoes what it made before, which would otherwise be forgotten."""
    record = attempt.record
    if record.made and not attempt.task.secret:
        await _clean(record, cleanup, attempt.scope, attempt)
    if record.cleaned or not record.owes_cleanup:
        attempt.emit(EventType.CLEANUP_OWED)
        await attempt.log.flush()


def _owed(listed: Listed, scope_of: Callable[[int], Scope]) -> Iterator[tuple[Record, Cleanup, Scope]]:
    for index, task in enumerate(listed.group.tasks):
        if (record := listed.recorded(task.id)) and any(inner.cleanup for inner in task.walk()):
            yield from _owed_by(task, record, scope_of(index), listed)


def _owed_by(task: Task, record: Record, scope: Scope, around: Listed) -> Iterator[tuple[Record, Cleanup, Scope]]:
    """A nested list cleans up for itself, unless it was waiting and has not been started again."""
    if task.cleanup and record.owes_cleanup:
        yield record, task.cleanup, scope
    if isinstance(task.kind, FanOut):
        for index, item in enumerate((*record.children, *record.departed)):
            yield from _owed_by(task.kind.body, item, scope.adding(item=unpack(item.item), index=index), around)
    elif isinstance(task.kind, Group) and record.children and not record.ended:
        inner = Listed(task.kind, around.records, record)
        yield from (each for each in _owed(inner, lambda _: scope.inside(inner)) if not each[0].cleaned)


async def _clean(record: Record, cleanup: Cleanup, scope: Scope, attempt: Attempt) -> None:
    output = record.secret["output"] if record.secret else record.made and record.made[0]
    try:
        rendered = command.rendered_by(cleanup.command, attempt.renderer(scope.adding(output=output)))
        terms = Terms(
            str(record.owes_cleanup),
            safe=cleanup.safe,
            timeout=cleanup.timeout,
            unrecorded="cleanup",
            queue=cleanup.queue,
        )
        done = attempt.gate.mask(await attempt.gate.perform(record, command.command_of(rendered, scope), terms))
        fault = command.how_it_ended(done) if done["exit_code"] else None
    except Failure as failure:
        fault = attempt.gate.mask(failure.message)
    attempt.log.emit(
        EventType.CLEANUP_FINISHED, record.address, error=fault and Failure(Code.CLEANUP_FAILED, fault).error
    )


def _withdraw_what_is_needed_again(listed: Listed, attempt: Attempt) -> None:
    """A task that has been cleaned up runs again if anything behind it may have work to do."""
    tasks, dependents = listed.group.tasks, dependents_in(listed.group.tasks)

    def may_work(task: Task) -> bool:
        record = listed.recorded(task.id)
        if not record or not record.status.is_clean or record.since < attempt.record.since:
            return True
        return record.definition not in (None, task.fingerprint)

    by_id = listed.group.by_id
    working: set[str] = set()
    more = {task.id for task in tasks if may_work(task)}
    while more:
        working |= reachable(more, dependents.__getitem__)
        more = set()
        for name in reachable(working, lambda name: by_id[name].waits_for):
            record = listed.recorded(name)
            for each in (record, *(record.children if record.is_fan_out else ())) if record else ():
                if each.cleaned and each.stamp:
                    attempt.log.emit(EventType.TASK_WITHDRAWN, each.address, reason="its cleanup has run", inside=True)
                    more.add(name)
