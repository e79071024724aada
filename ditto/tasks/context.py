"""Which earlier outputs a prompt is given. It depends on the graph alone, never on timing."""

from collections.abc import Callable, Iterator

from ditto.data import as_text, to_json
from ditto.state.task import TaskState
from ditto.tasks.namespace import Listed, Namespace
from ditto.workflow.context import ancestors, followed_prompts
from ditto.workflow.definitions import Task, TaskList


def records_for(task: Task, own: TaskState, scope: Namespace) -> list[TaskState]:
    wanted = task.context
    found = [scope.find(name) for name in wanted.named]
    if wanted.reach == "followed":
        found[:0] = [each for each in _above(own, scope.lists[0], followed_prompts) if each not in found]
    elif wanted.reach == "all":
        found = [each for listed in reversed(scope.lists) for each in _above(own, listed, ancestors)]
    elif wanted.reach == "planned":
        found = [scope.find(name) for name in scope.values["planned_after"]]
    return [record for record in found if record.name not in wanted.mentioned]


def passages(task: Task, own: TaskState, scope: Namespace) -> Iterator[str]:
    for record in records_for(task, own, scope):
        if record.output is not None and not record.secret:
            yield f"Result of the task {to_json(record.name)}:\n{as_text(record.output)}"
        elif record.error:
            yield f"The task {to_json(record.name)} failed:\n{record.error['message']}"


def _above(own: TaskState, listed: Listed, find: Callable[[TaskList, str], list[str]]) -> list[TaskState]:
    """What `find` gives for the task in `listed` that `own` is, or is inside."""
    name = next(record.name for record in own.lineage() if record.parent is listed.owner)
    return [listed.record(each) for each in find(listed.group, name)]
