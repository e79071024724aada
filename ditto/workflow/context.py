"""Which tasks' outputs a prompt is given, worked out from the graph alone."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from ditto.workflow.definitions import Plan, Prompt, Subworkflow, Task, TaskList
from ditto.workflow.order import reachable

Lineage: TypeAlias = tuple[tuple[TaskList, Task], ...]  # each enclosing list and the task in it, innermost first

_MOST_SPELT_OUT = 100


def followed_prompts(group: TaskList, name: str) -> list[str]:
    """The prompts and plans that a task follows by list order."""
    return _prompts_among(group, _above(group, name, lambda task: task.follows))


def ancestors(group: TaskList, name: str) -> list[str]:
    """All that a task waits for in its own list, directly or not."""
    return _above(group, name, lambda task: task.waits_for)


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


def contexts_in(group: TaskList, prefix: str = "", outer: Lineage = ()) -> Iterator[tuple[str, list[str]]]:
    """The address of each prompt that is given any context, at any depth, with that context."""
    long: set[str] = set()  # spelling out each context of a long sequence would take quadratic time and space
    for task in group.tasks:
        lineage, context = ((group, task), *outer), task.body.context
        if task.follows and context.reach == "followed" and not context.mentioned:
            nearby = _above(group, task.id, lambda each: () if each.id in long else each.follows)
            cited = [f"the context of {name}" for name in nearby if name in long]
            names = cited + _prompts_among(group, nearby)
            if cited or len(names) >= _MOST_SPELT_OUT:
                long.add(task.id)
        else:
            names = context_of(lineage)
        if names:
            yield prefix + task.id, names
        yield from _contexts_inside(prefix + task.id, lineage)


def _contexts_inside(address: str, lineage: Lineage) -> Iterator[tuple[str, list[str]]]:
    match lineage[0][1].body.kind:
        case TaskList() as inner:
            yield from contexts_in(inner, f"{address}.", lineage)
        case Subworkflow(group=inner):
            yield from contexts_in(inner, f"{address}.")
        case Plan(operations=operations):
            # The leader orders the operations, so only the lists inside them are known.
            for name, operation in operations.items():
                yield from _contexts_inside(
                    f"{address}.{name}", ((TaskList((operation.task,)), operation.task), *lineage)
                )


def _prompts_among(group: TaskList, names: list[str]) -> list[str]:
    return [name for name in names if isinstance(group.by_id[name].body.kind, Prompt | Plan)]


def _above(group: TaskList, name: str, edges: Callable[[Task], Iterable[str]]) -> list[str]:
    names = reachable(edges(group.by_id[name]), lambda each: edges(group.by_id[each]))
    return sorted(names, key=group.position)
