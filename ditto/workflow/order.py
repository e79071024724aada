"""What waits for what, within one list of tasks."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias, TypeVar

from ditto.workflow.definitions import Task

Edges: TypeAlias = Mapping[str, Sequence[str]]  # id → the ids it depends on, in list order

_Node = TypeVar("_Node")


def find_cycle(dependencies: Edges) -> list[str] | None:
    """Ids that each wait for the next, ending where they began."""
    try:
        TopologicalSorter(dependencies).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return None


def list_order(dependencies: Edges, serial: Collection[str], followers: Collection[str]) -> dict[str, tuple[str, ...]]:
    """The serial tasks that each of `followers` waits for by list order, without those implied by the others.

    A serial task is followed only from below the last-listed task that it waits for, so that no cycle can form.
    """
    if not followers:
        return {}
    position = {name: index for index, name in enumerate(dependencies)}
    furthest: dict[str, int] = {}  # the last position that a task, or anything it waits for, is listed at
    for name in TopologicalSorter(dependencies).static_order():
        furthest[name] = max([position[name], *(furthest[other] for other in dependencies[name])])
    followable_after = defaultdict(list)
    for name in dependencies:
        if name in serial:
            followable_after[furthest[name]].append(name)

    follows: dict[str, tuple[str, ...]] = {}
    frontier: dict[str, None] = {}
    for index, name in enumerate(dependencies):
        if name in followers:
            follows[name] = tuple(frontier)
        for earlier in followable_after[index]:
            for implied in follows.get(earlier, ()):
                frontier.pop(implied, None)
            frontier[earlier] = None
    return follows


def reachable(start: Iterable[_Node], step: Callable[[_Node], Iterable[_Node]]) -> set[_Node]:
    """`start`, and all that repeated steps lead to from it."""
    found = set(start)
    stack = list(found)
    while stack:
        for name in step(stack.pop()):
            if name not in found:
                found.add(name)
                stack.append(name)
    return found


def dependents_in(tasks: Iterable[Task]) -> defaultdict[str, list[str]]:
    dependents = defaultdict(list)
    for task in tasks:
        for name in task.waits_for:
            dependents[name].append(task.id)
    return dependents


def in_order(dependencies: Edges) -> list[str]:
    """Each id after those that it depends on, and otherwise as early as it is listed."""
    names = list(dependencies)
    position = {name: index for index, name in enumerate(names)}
    sorter = TopologicalSorter(dependencies)
    sorter.prepare()
    ready: list[int] = []
    order = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, position[name])
        order.append(names[heapq.heappop(ready)])
        sorter.done(order[-1])
    return order
