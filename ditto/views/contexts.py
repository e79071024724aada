"""Whose outputs each prompt of a workflow is given, for `ditto plan`."""

from collections.abc import Iterator

from ditto.kinds.plan.kind import PlanKind
from ditto.kinds.workflow import WorkflowKind
from ditto.workflow.context import Lineage, above, context_of, prompts_among
from ditto.workflow.definitions import TaskList

_MOST_SPELT_OUT = 100


def contexts_in(group: TaskList, prefix: str = "", outer: Lineage = ()) -> Iterator[tuple[str, list[str]]]:
    """The address of each prompt that is given any context, at any depth, with that context."""
    long: set[str] = set()  # spelling out each context of a long sequence would take quadratic time and space
    for task in group.tasks:
        lineage, context = ((group, task), *outer), task.body.context
        if task.follows and context.reach == "followed" and not context.mentioned:
            nearby = above(group, task.id, lambda each: () if each.id in long else each.follows)
            cited = [f"the context of {name}" for name in nearby if name in long]
            names = cited + prompts_among(group, nearby)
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
        case WorkflowKind(listed=inner):
            yield from contexts_in(inner, f"{address}.")
        case PlanKind(operations=operations):
            # The leader orders the operations, so only the lists inside them are known.
            for name, operation in operations.items():
                yield from _contexts_inside(
                    f"{address}.{name}", ((TaskList((operation.task,)), operation.task), *lineage)
                )
