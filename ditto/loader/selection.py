"""Cuts a workflow down to some of its tasks."""

from collections.abc import Sequence

from ditto.errors import DittoError
from ditto.frozen import replace
from ditto.kinds.nested_list import ListKind
from ditto.loader.ordering import surroundings_of_ends
from ditto.words import suggest
from ditto.workflow.definitions import Workflow
from ditto.workflow.order import reachable
from ditto.workflow.references import TASK_REFERENCES


def only(workflow: Workflow, names: Sequence[str]) -> Workflow:
    """The named top-level tasks and all that they wait for. The result is the last named task's output."""
    task_list = workflow.root.kind
    assert isinstance(task_list, ListKind)
    for name in names:
        if name not in task_list.by_id:
            raise DittoError(f"--only: no top-level task is called '{name}'{suggest(name, task_list.by_id)}")
    by_id = task_list.by_id
    cycle_of = {name: cycle for cycle in task_list.cycles for name in cycle}
    # A cycle runs whole, and its last member waits for all the others.
    needed = reachable(names, lambda name: (*by_id[name].waits_for, *cycle_of.get(name, ())[-1:]))
    kept = tuple(task for task in task_list.tasks if task.id in needed)
    left_out = tuple(task for task in task_list.tasks if task.id not in needed)
    task_list = replace(task_list, tasks=kept, output=f"{{{{ tasks['{names[-1]}'].output }}}}", left_out=left_out)
    task_list = replace(task_list, ends=surroundings_of_ends(kept))
    uses = frozenset(each for task in kept for each in task.uses if each[0] not in TASK_REFERENCES)
    return without_delivery(replace(workflow, root=replace(workflow.root, kind=task_list, uses=uses)))


def without_delivery(workflow: Workflow) -> Workflow:
    """For a run of part of a workflow, whose report could be mistaken for that of a full run."""
    return replace(workflow, deliver=None)
