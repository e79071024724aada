"""Whose outputs each prompt of a workflow is given, for `ditto plan`."""

from collections.abc import Iterator

from ditto.kinds.plan.kind import PlanKind
from ditto.kinds.workflow import WorkflowKind
from ditto.workflow.context import Lineage, context_of, prompts_among, reachable_from
from ditto.workflow.definitions import TaskList

_MAX_LISTED = 100


def contexts_in(task_list: TaskList, prefix: str = "", outer: Lineage = ()) -> Iterator[tuple[str, list[str]]]:
    """The address of each prompt that is given any context, at any depth, with that context."""
    # Listing every context of a long sequence would take quadratic time and space, so later tasks cite these instead.
    long_contexts: set[str] = set()
    for task in task_list.tasks:
        lineage, context = ((task_list, task), *outer), task.body.context
        if task.follows and context.reach == "followed" and not context.mentioned:
            nearby = reachable_from(task_list, task.id, lambda each: () if each.id in long_contexts else each.follows)
            cited = [f"the context of {name}" for name in nearby if name in long_contexts]
            names = cited + prompts_among(task_list, nearby)
            if cited or len(names) >= _MAX_LISTED:
                long_contexts.add(task.id)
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
