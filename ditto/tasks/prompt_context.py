"""Which earlier outputs a prompt is given. That depends on the graph alone, never on timing."""

from collections.abc import Callable, Iterable, Iterator

from ditto.data import as_text, to_json
from ditto.state.task import TaskState
from ditto.tasks.namespace import Namespace, OpenList
from ditto.workflow.context import ancestors, followed_prompts
from ditto.workflow.definitions import Task, TaskList


def given_to(task: Task, state: TaskState, namespace: Namespace) -> list[TaskState]:
    wanted = task.context
    found = [namespace.find(name) for name in wanted.named]
    if wanted.reach == "followed":
        followed = _above(state, namespace.lists[0], followed_prompts)
        found = [each for each in followed if each not in found] + found
    elif wanted.reach == "all":
        found = [each for listed in reversed(namespace.lists) for each in _above(state, listed, ancestors)]
    elif wanted.reach == "planned":
        found = [namespace.find(name) for name in namespace.values["planned_after"]]
    return [each for each in found if each.name not in wanted.mentioned]


def passages_of(tasks: Iterable[TaskState]) -> Iterator[str]:
    for earlier in tasks:
        if earlier.output is not None and not earlier.secret:
            yield f"Result of the task {to_json(earlier.name)}:\n{as_text(earlier.output)}"
        elif earlier.error:
            yield f"The task {to_json(earlier.name)} failed:\n{earlier.error['message']}"


def _above(state: TaskState, listed: OpenList, find: Callable[[TaskList, str], list[str]]) -> list[TaskState]:
    """What `find` gives for the task in `listed` that this task is, or is inside."""
    name = next(each.name for each in state.lineage() if each.parent is listed.owner)
    return [listed.state_of(each) for each in find(listed.tasks, name)]
