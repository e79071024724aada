"""Cuts a workflow down to some of its tasks."""

from collections.abc import Sequence

from ditto.errors import DittoError
from ditto.frozen import replace
from ditto.kinds.nested_list import ListKind
from ditto.words import suggest
from ditto.workflow.definitions import Workflow
from ditto.workflow.order import reachable
from ditto.workflow.references import TASK_REFERENCES


def only(workflow: Workflow, names: Sequence[str]) -> Workflow:
    """The named top-level tasks and all that they wait for. The result is the last named task's output."""
    group = workflow.root.kind
    assert isinstance(group, ListKind)
    for name in names:
        if name not in group.by_id:
            raise DittoError(f"--only: no top-level task is called '{name}'{suggest(name, group.by_id)}")
    by_id = group.by_id
    units = {name: unit for unit in group.cycles for name in unit}
    needed = reachable(names, lambda name: (*by_id[name].waits_for, *units.get(name, ())[-1:]))
    kept = tuple(task for task in group.tasks if task.id in needed)
    left_out = tuple(task for task in group.tasks if task.id not in needed)
    group = replace(group, tasks=kept, output=f"{{{{ tasks['{names[-1]}'].output }}}}", left_out=left_out)
    uses = frozenset(each for task in kept for each in task.uses if each[0] not in TASK_REFERENCES)
    return without_delivery(replace(workflow, root=replace(workflow.root, kind=group, uses=uses)))


def without_delivery(workflow: Workflow) -> Workflow:
    """The report of part of a workflow must not pass for that of the whole."""
    return replace(workflow, deliver=None)
