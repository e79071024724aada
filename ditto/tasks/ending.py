"""What a completed `end` task does to its list: it gives the output, and skips the tasks that have not started.

On a resume, an `end` task that completed earlier may turn out to be skipped this time. So no task is skipped for its
sake until it has had its turn again.
"""

from collections.abc import Sequence

from ditto.frozen import replace
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.namespace import Namespace, OpenList
from ditto.workflow.definitions import Task


def ended_by(listed: OpenList) -> TaskState | None:
    """The `end` task that has completed the list, if any."""
    return next(iter(_completed_ends(listed)), None)


def why_too_late(state: TaskState, namespace: Namespace) -> str | None:
    """The reason to skip a task, if its list has ended without it."""
    if not namespace.lists or state.parent is not (listed := namespace.lists[0]).owner:
        return None
    for end in _completed_ends(listed):
        if state.name in listed.tasks.ends[end.name].after or _is_left_behind(state.name, end, listed):
            return f"the task `{end.name}` ended the list"
    return None


def waiting_for_ends(listed: OpenList) -> Sequence[Task]:
    """The list's tasks. Each that an earlier pass's `end` would skip now waits for that `end`."""
    tasks = listed.tasks.tasks
    for end in _completed_ends(listed)[:1]:
        tasks = tuple(
            replace(task, dependencies=(*task.dependencies, end.name))
            if _is_left_behind(task.id, end, listed)
            else task
            for task in tasks
        )
    return tasks


def _completed_ends(listed: OpenList) -> list[TaskState]:
    return [state for name in listed.tasks.ends if (state := listed.get(name)) and state.status is Status.COMPLETED]


def _is_left_behind(name: str, end: TaskState, listed: OpenList) -> bool:
    """Whether a task could have run beside the `end` task, but has never started."""
    order, state = listed.tasks.ends[end.name], listed.get(name)
    return not (name == end.name or name in order.before or name in order.after or (state and state.attempts.total))
