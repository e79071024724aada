"""Which tasks' outputs a prompt is given, worked out from the graph alone."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from ditto.workflow.definitions import Task, TaskList
from ditto.workflow.order import reachable

Lineage: TypeAlias = tuple[tuple[TaskList, Task], ...]  # each enclosing list and the task in it, innermost first


def followed_prompts(group: TaskList, name: str) -> list[str]:
    """The prompts and plans that a task follows by list order."""
    return prompts_among(group, above(group, name, lambda task: task.follows))


def ancestors(group: TaskList, name: str) -> list[str]:
    """All that a task waits for in its own list, directly or not."""
    return above(group, name, lambda task: task.waits_for)


def context_of(lineage: Lineage) -> list[str]:
    """The ids whose outputs are added to the prompt of the innermost task."""
    group, task = lineage[0]
    context = task.body.context
    names = list(context.named)
    if context.reach == "followed":
        names[:0] = [name for name in followed_prompts(group, task.id) if name not in context.named]
    elif context.reach == "all":
        names = [name for outer, holder in reversed(lineage) for name in ancestors(outer, holder.id)]
    return [name for name in names if name not in context.mentioned]


def prompts_among(group: TaskList, names: list[str]) -> list[str]:
    return [name for name in names if group.by_id[name].body.kind.asks_model]


def above(group: TaskList, name: str, edges: Callable[[Task], Iterable[str]]) -> list[str]:
    names = reachable(edges(group.by_id[name]), lambda each: edges(group.by_id[each]))
    return sorted(names, key=group.position)
