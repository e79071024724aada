"""Which tasks' outputs a prompt is given, worked out from the graph alone."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from ditto.workflow.definitions import Task, TaskList
from ditto.workflow.order import reachable

Lineage: TypeAlias = tuple[tuple[TaskList, Task], ...]  # each enclosing list and the task in it, innermost first


def followed_prompts(task_list: TaskList, name: str) -> list[str]:
    """The prompts and plans that a task follows by list order."""
    return prompts_among(task_list, reachable_from(task_list, name, lambda task: task.follows))


def ancestors(task_list: TaskList, name: str) -> list[str]:
    """Every task that a task waits for in its own list, directly or not."""
    return reachable_from(task_list, name, lambda task: task.waits_for)


def context_of(lineage: Lineage) -> list[str]:
    """The ids whose outputs are added to the prompt of the innermost task."""
    task_list, task = lineage[0]
    context = task.body.context
    names = list(context.named)
    if context.reach == "followed":
        names[:0] = [name for name in followed_prompts(task_list, task.id) if name not in context.named]
    elif context.reach == "all":
        names = [name for outer, enclosing in reversed(lineage) for name in ancestors(outer, enclosing.id)]
    return [name for name in names if name not in context.mentioned]


def prompts_among(task_list: TaskList, names: list[str]) -> list[str]:
    return [name for name in names if task_list.by_id[name].body.kind.asks_model]


def reachable_from(task_list: TaskList, name: str, edges: Callable[[Task], Iterable[str]]) -> list[str]:
    """The tasks that `edges` lead to from a task, in any number of steps, in list order."""
    names = reachable(edges(task_list.by_id[name]), lambda each: edges(task_list.by_id[each]))
    return sorted(names, key=task_list.position)
