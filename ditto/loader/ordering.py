"""Works out what each task of a list waits for."""

from collections.abc import Mapping

from ditto.formats.yaml_reader import Document
from ditto.frozen import replace
from ditto.specs.spec import Spec
from ditto.words import shorten
from ditto.workflow.cycles import cycles_in, untangled
from ditto.workflow.definitions import Task
from ditto.workflow.order import find_cycle, list_order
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
    return linked, cycles
