"""`cleanup`: commands that undo a task when its list ends."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import trio

from ditto.core.data import unpack
from ditto.core.errors import Code, Failure
from ditto.core.events import EventType
from ditto.core.records import Record
from ditto.core.workflow import Cleanup, FanOut, Task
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
    if not any(map(_cleanup_of, listed.group.tasks)):
        yield cleaning
        return
    _withdraw_what_is_needed_again(listed, attempt)
    try:
        yield cleaning
        await attempt.host.take_slot()
    finally:
        owed = [] if attempt.host.is_suspending else list(_owed(listed, scope_of))
        with trio.CancelScope(shield=True):
            for record, cleanup, scope in sorted(owed, key=lambda each: -each[0].owes_cleanup):
                await _clean(record, cleanup, scope, attempt)
                cleaning.failed |= bool(record.cleanup_error)


def _cleanup_of(task: Task) -> Cleanup | None:
    return task.kind.body.cleanup if isinstance(task.kind, FanOut) else task.cleanup


def _owed(listed: Listed, scope_of: Callable[[int], Scope]) -> Iterator[tuple[Record, Cleanup, Scope]]:
    for index, task in enumerate(listed.group.tasks):
        if (cleanup := _cleanup_of(task)) and (record := listed.recorded(task.id)):
            if record.owes_cleanup:
                yield record, cleanup, scope_of(index)
            for position, item in enumerate(record.children if record.is_fan_out else ()):
                if item.owes_cleanup:
                    yield item, cleanup, scope_of(index).adding(item=unpack(item.item), index=position)


async def _clean(record: Record, cleanup: Cleanup, scope: Scope, attempt: Attempt) -> None:
    output = record.secret["output"] if record.secret else record.output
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
