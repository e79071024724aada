"""`cleanup`: commands that undo a task when its list ends."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple, cast

import trio

from ditto.data import as_text
from ditto.effects.results import CommandResult
from ditto.errors import Code, Failure
from ditto.executors.context import EffectOptions
from ditto.journal.log import RunLog
from ditto.masking.masker import MASK
from ditto.state.events import CleanupFinished, CleanupOwed, TaskUndone
from ditto.state.parts import TaskResult
from ditto.state.reuse import will_retry
from ditto.state.run import RunState
from ditto.state.shapes import CleanupTemplate
from ditto.state.task import TaskState
from ditto.tasks.attempt import Attempt
from ditto.tasks.commands import RenderedCommand, command_of, how_it_ended, render_command
from ditto.tasks.kind import InnerTask, kind_of
from ditto.tasks.masked_text import MaskedSecret
from ditto.tasks.namespace import Namespace, OpenList
from ditto.templates.interruptible import interruptible
from ditto.templates.rendering import Renderer
from ditto.timeouts import time_limit
from ditto.workflow.actions import CommandTemplate
from ditto.workflow.definitions import Cleanup, Task
from ditto.workflow.order import reachable


@dataclass(eq=False, repr=False)
class CleanupOutcome:
    failed: bool = False


class _Owed(NamedTuple):
    state: TaskState
    cleanup: Cleanup
    namespace: Namespace
    is_for_edited_task: bool

    @classmethod
    def of(cls, task: Task, state: TaskState, namespace: Namespace) -> "_Owed":
        assert task.cleanup
        return cls(state, task.cleanup, namespace, state.cleanup.definition_hash not in (None, task.definition_hash))


@asynccontextmanager
async def afterwards(
    listed: OpenList, namespace_of: Callable[[int], Namespace], attempt: Attempt
) -> AsyncIterator[CleanupOutcome]:
    """Runs a list's cleanups when the block ends. A list that waits or is paused keeps its setup for the resume."""
    outcome = CleanupOutcome()
    if not any(map(_holds_cleanup, listed.tasks.tasks)):
        yield outcome
        return
    _set_up_for_retries(listed, attempt)
    began = attempt.run.seq
    try:
        yield outcome
        await attempt.host.take_slot()
    finally:
        owed = [
            each
            for index, task in enumerate(listed.tasks.tasks)
            if (state := listed.get(task.id)) and _holds_cleanup(task)
            for each in _owed_by(InnerTask(task, state, namespace_of(index)), attempt.run)
        ]
        due = [each for each in owed if _is_due(each.state, began, attempt)]
        with trio.CancelScope(shield=True):
            for each in sorted(due, key=lambda each: -each.state.cleanup.owed_since):
                await _clean(each, attempt)
        # This includes those that failed further in, where an earlier round or an optional task would hide them.
        outcome.failed = any(each.state.cleanup.error for each in owed)


def _is_due(state: TaskState, began: int, attempt: Attempt) -> bool:
    if state.cleanup.has_run and state.cleanup.ran_at >= began:  # a nested list has just tried this cleanup
        return False
    # A secret is not stored, so a cleanup that needs one cannot wait for the resume.
    return bool(state.secret) or not attempt.host.is_suspending


async def before_work(cleanup: Cleanup, attempt: Attempt) -> None:
    """Records that a cleanup is owed. A task that runs again first cleans up after its earlier work."""
    state, owed = attempt.state, _Owed.of(attempt.task, attempt.state, attempt.namespace)
    has_failed = state.cleanup.has_run and state.cleanup.error
    if (state.cleanup.made or has_failed or owed.is_for_edited_task) and not attempt.task.secret:
        await _clean(owed, attempt)
    if state.cleanup.has_run or not state.cleanup.owed_since:
        written = cleanup.command
        attempt.emit(CleanupOwed(CleanupTemplate(command=written.command, env=dict(written.env), stdin=written.stdin)))
        await attempt.log.flush()


def _holds_cleanup(task: Task) -> bool:
    return any(inner.cleanup for inner in task.walk())


def _owed_by(inner: InnerTask, run: RunState) -> Iterator[_Owed]:
    """The cleanups owed by a task and those inside it. A nested list leaves some if it was suspended, not ended."""
    task, state, namespace = inner
    if task.cleanup and state.cleanup.owed_since:
        yield _Owed.of(task, state, namespace)
    if state.inner.rendered_at_opening and any(map(_holds_cleanup, task.inner)):
        for each in kind_of(task).started_inside(state, namespace, run):
            yield from _owed_by(each, run)


async def _clean(owed: _Owed, attempt: Attempt) -> None:
    try:
        done = await _run_cleanup(owed, attempt)
        fault = how_it_ended(done) if done["exit_code"] else None
    except Failure as failure:
        fault = failure.message
    error = Failure(Code.CLEANUP_FAILED, fault).error if fault else None
    attempt.log.emit(owed.state.address, CleanupFinished(error))
    await attempt.log.flush()


async def _run_cleanup(owed: _Owed, attempt: Attempt) -> CommandResult:
    state, cleanup, namespace, _ = owed
    made = state.cleanup.made or TaskResult()
    output = state.secret["output"] if state.secret else made.output
    renderer = attempt.sources.unrecorded().renderer(namespace.adding(output=output))
    with time_limit(cleanup.timeout):
        rendered = await interruptible(_rendered, owed, renderer)
    if made.masked and MASK in as_text(rendered):
        raise MaskedSecret(made.masked, "the cleanup")
    options = EffectOptions(
        str(state.cleanup.owed_since),
        safe=cleanup.safe,
        timeout=cleanup.timeout,
        unrecorded_as="cleanup",
        queue=cleanup.queue,
    )
    return cast(CommandResult, await attempt.gate.perform(state, command_of(rendered, namespace), options))


def _rendered(owed: _Owed, renderer: Renderer) -> RenderedCommand:
    """An edited task's new cleanup is for its new work. An edit of the cleanup alone is a repair."""
    earlier = owed.state.cleanup
    if owed.is_for_edited_task and earlier.template and not earlier.error:
        with suppress(Failure):  # it may name a task or a secret that the edit has renamed
            return render_command(CommandTemplate(**earlier.template), renderer)
    return render_command(owed.cleanup.command, renderer)


def undone_parts(task: Task, state: TaskState) -> list[TaskState]:
    """The task, or those of its items, that succeeded and have since been cleaned up."""
    if not any(layer.cleanup for layer in task.layers):
        return []
    return [each for each in (state, *state.items) if each.is_undone and each.status.succeeded]


def set_up_again(tasks: Iterable[TaskState], log: RunLog) -> None:
    """Makes these tasks, or their items, run again if they have been cleaned up."""
    for task in tasks:
        for each in (task, *task.items):
            if each.is_undone:
                log.emit(each.address, TaskUndone())


def _set_up_for_retries(listed: OpenList, attempt: Attempt) -> None:
    """Reopens the cleaned-up dependencies of all tasks due for a retry. One by one, each would cost a new pass."""
    by_id = listed.tasks.by_id
    states = {name: state for name in by_id if (state := listed.get(name))}
    retried = [
        name
        for name, state in states.items()
        if will_retry(state, attempt.run.runner_began) and not state.footprint.unrecoverable_effects
    ]
    needed = reachable((each for name in retried for each in by_id[name].waits_for), lambda name: by_id[name].waits_for)
    for name, state in states.items():
        if name in needed:
            set_up_again(undone_parts(by_id[name], state), attempt.log)
