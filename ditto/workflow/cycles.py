"""Makes a graph with cycles into one without, by treating each strongly connected component as a unit."""

from collections import defaultdict
from itertools import pairwise

from ditto.workflow.order import Edges


def cycles_in(dependencies: Edges) -> list[tuple[str, ...]]:
    """The components that hold a cycle, with their members in list order. Kosaraju's method, without recursion."""
    dependents = defaultdict(list)
    for name, needed in dependencies.items():
        for other in needed:
            dependents[other].append(name)
    root_of: dict[str, str] = {}
    for root in reversed(_by_finishing_time(dependencies)):
        stack = [root]
        while stack:
            if (name := stack.pop()) not in root_of:
                root_of[name] = root
                stack += dependents[name]
    members = defaultdict(list)
    for name in dependencies:
        members[root_of[name]].append(name)
    return [tuple(unit) for unit in members.values() if len(unit) > 1 or unit[0] in dependencies[unit[0]]]


def untangled(dependencies: Edges, cycles: list[tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """The dependencies with each cycle made into a chain, in list order.

    The chain's first task waits for everything that any member needs. What needs any member waits for the last.
    """
    unit_of = {name: unit for unit in cycles for name in unit}

    def from_outside(name: str) -> list[str]:
        others = [
            other for other in dependencies[name] if other not in unit_of or unit_of[other] is not unit_of.get(name)
        ]
        return [*others, *(unit_of[other][-1] for other in others if other in unit_of)]

    edges = {name: from_outside(name) for name in dependencies}
    for unit in cycles:
        edges[unit[0]] = [other for name in unit for other in edges[name]]
        for earlier, name in pairwise(unit):
            edges[name].append(earlier)
    return {name: tuple(dict.fromkeys(needed)) for name, needed in edges.items()}


def _by_finishing_time(dependencies: Edges) -> list[str]:
    seen: set[str] = set()
    finished = []
    stack = [(name, False) for name in dependencies]
    while stack:
        name, leaving = stack.pop()
        if leaving:
            finished.append(name)
        elif name not in seen:
            seen.add(name)
            stack += [(name, True), *((other, False) for other in dependencies[name])]
    return finished
