"""Works out what each task of a list waits for."""

from collections.abc import Mapping, Sequence

from ditto.formats.yaml_reader import Document
from ditto.frozen import replace
from ditto.specs.spec import Spec
from ditto.words import shorten
from ditto.workflow.cycles import cycles_in, untangled
from ditto.workflow.definitions import Surroundings, Task
from ditto.workflow.order import dependents_in, find_cycle, list_order, reachable
from ditto.workflow.references import named


def with_dependencies(
    tasks: list[Task], specs: Mapping[str, Spec], document: Document, *, allow_cycles: bool
) -> tuple[tuple[Task, ...], list[tuple[str, ...]]]:
    """The tasks with their dependencies filled in, and the cycles among them."""
    needs = {task.id: tuple(name for name in named("tasks", task.uses) if name in specs) for task in tasks}
    if not allow_cycles and (cycle := find_cycle(needs)):
        message = f"these tasks wait for each other: {shorten(' → '.join(cycle), 500)}; for a loop, use `repeat`"
        if len(cycle) == 2:
            message = f"'{cycle[0]}' waits for itself, as it or a task in it depends on it or mentions it"
        spec = specs[cycle[0]]
        document.report(spec.at("dependencies" if "dependencies" in spec else "id"), message)
        return tuple(tasks), []
    cycles = cycles_in(needs) if allow_cycles else []
    cycle_of = {name: cycle for cycle in cycles for name in cycle}
    index_in_cycle = {name: index for cycle in cycles for index, name in enumerate(cycle)}
    dependencies = untangled(needs, cycles) if cycles else needs
    serial = {task.id for task in tasks if not task.parallel}
    # Only the first member of a cycle follows the tasks above it. Each other member waits for the member before.
    followers = {name for name in serial if "dependencies" not in specs[name] and index_in_cycle.get(name, 0) == 0}
    follows = list_order(dependencies, serial, followers)

    def ahead_of(name: str) -> frozenset[str]:
        """The members of its own cycle that a task refers to, but that will not have run before it."""
        if name not in cycle_of:
            return frozenset()
        in_same_cycle = (other for other in needs[name] if cycle_of.get(other) is cycle_of[name])
        return frozenset(other for other in in_same_cycle if index_in_cycle[other] >= index_in_cycle[name])

    linked = tuple(
        replace(task, dependencies=dependencies[task.id], follows=follows.get(task.id, ()), ahead=ahead_of(task.id))
        for task in tasks
    )
    return _waiting_for_ends(linked), cycles


def surroundings_of_ends(tasks: Sequence[Task]) -> dict[str, Surroundings]:
    ends = [task.id for task in tasks if task.kind.ends_list]
    if not ends:
        return {}
    needs, dependents = {task.id: task.waits_for for task in tasks}, dependents_in(tasks)
    return {
        name: Surroundings(
            reachable(needs[name], needs.__getitem__), reachable(dependents[name], dependents.__getitem__)
        )
        for name in ends
    }


def _waiting_for_ends(tasks: tuple[Task, ...]) -> tuple[Task, ...]:
    """Makes every task below an `end` wait for it, so that a parallel task cannot start before it is decided."""
    ends = [index for index, task in enumerate(tasks) if task.kind.ends_list]
    if not ends:
        return tasks
    by_id, dependents = {task.id: task for task in tasks}, dependents_in(tasks)
    for index in ends:
        end = tasks[index].id
        before, waiting = reachable([end], lambda name: by_id[name].waits_for), set(dependents[end])
        for name in (task.id for task in tasks[index + 1 :] if task.id not in before):
            if name not in waiting:
                by_id[name] = replace(by_id[name], dependencies=(*by_id[name].dependencies, end))
                dependents[end].append(name)
            waiting.update(dependents[name])  # so that only the edges which are needed show in a graph
    return tuple(by_id.values())
