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


def ordered(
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
    places = {name: (number, index) for number, unit in enumerate(cycles) for index, name in enumerate(unit)}
    dependencies = untangled(needs, cycles) if cycles else needs
    serial = {task.id for task in tasks if not task.parallel}
    followers = {name for name in serial if "dependencies" not in specs[name] and not places.get(name, (0, 0))[1]}
    follows = list_order(dependencies, serial, followers)

    def ahead_of(name: str) -> frozenset[str]:
        own = places.get(name)
        return frozenset(other for other in needs[name] if own and own <= places.get(other, (-1, 0)) < (own[0] + 1, 0))

    return tuple(
        replace(task, dependencies=dependencies[task.id], follows=follows.get(task.id, ()), ahead=ahead_of(task.id))
        for task in tasks
    ), cycles
