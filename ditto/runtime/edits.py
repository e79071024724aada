"""What has been edited since a run's last runner, and the approvals and cleanups that an edit must not take away.

A task is named here by its path in the file, such as "pages.check", which stands for all of its items and rounds.
"""

from collections.abc import Iterator, Mapping

from ditto.errors import DittoError
from ditto.state.run import RunState
from ditto.state.shapes import Definitions
from ditto.state.task import TaskState
from ditto.traits import Children
from ditto.words import listing
from ditto.workflow.definitions import Task, Workflow
from ditto.workflow.order import dependents_in, reachable


def definitions_of(workflow: Workflow) -> Definitions:
    definitions = Definitions(fingerprints={}, approvals={})
    for path, task, dependents in _written_tasks(workflow.root, "", []):
        definitions["fingerprints"][path] = task.definition_hash[:12]
        if any(layer.approval for layer in task.layers):
            definitions["approvals"][path] = dependents
    return definitions


def approvals_to_keep(earlier: Definitions, workflow: Workflow, run: RunState) -> frozenset[str]:
    """The paths of tasks that need approval although the edited file does not say so.

    A task keeps an `approval` that an edit removed. While an approval is outstanding, a task that used to wait for it,
    and now waits for no approval, needs one of its own.
    """
    now = definitions_of(workflow)
    kept = earlier["approvals"].keys() & now["fingerprints"].keys() - now["approvals"].keys()
    added = now["approvals"].keys() - earlier["approvals"].keys()
    if earlier == now:
        return frozenset(kept)
    for path, dependents in earlier["approvals"].items():
        states = [state for state in run.tasks.values() if state.parent and _path_of(state) == path]
        if states and all(state.status.is_clean for state in states):
            continue
        for dependent in now["fingerprints"].keys() & dependents - now["approvals"].keys():
            before = _paths_before(dependent, workflow)
            if not any(f"{gate}.".startswith(f"{each}.") for gate in (path, *added) for each in before):
                kept.add(dependent)
    return frozenset(kept)


def notice(earlier: Definitions, now: Definitions, kept: frozenset[str]) -> str | None:
    before, after = earlier["fingerprints"], now["fingerprints"]
    groups = {
        "Tasks edited since the run was last started": [
            path for path in after if before.get(path, after[path]) != after[path]
        ],
        "Added": [path for path in after if path not in before],
        "Removed": [path for path in before if path not in after],
    }
    # A parent's hash changes with its children, so only the children are listed.
    outer = {path.rpartition(".")[0] for paths in groups.values() for path in paths}
    groups = {heading: [path for path in paths if path not in outer] for heading, paths in groups.items()}
    groups["An edit cannot remove an approval from a run that has begun, so these still need one"] = sorted(kept)
    return " ".join(f"{heading}: {listing(paths)}." for heading, paths in groups.items() if paths) or None


def check_cleanups_remain(earlier: Definitions, now: Definitions, run: RunState) -> None:
    removed = earlier["fingerprints"].keys() - now["fingerprints"].keys()
    owing = (state for state in run.tasks.values() if state.cleanup.owed_since and not state.cleanup.has_run)
    if lost := [state.address for state in owing if _path_of(state) in removed]:
        raise DittoError(
            f"{listing(lost)} has a cleanup that has not run, but is no longer in the workflow; "
            f"put it back, or end the run and clean up with `ditto stop {run.id}`"
        )


def _written_tasks(parent: Task, prefix: str, behind_parent: list[str]) -> Iterator[tuple[str, Task, list[str]]]:
    """Each task in the file: its path, itself, and the paths of its direct dependents (or else its parent's)."""
    dependents = dependents_in(tasks := parent.body.inner)
    for task in tasks:
        behind = [prefix + name for name in dependents[task.id]] or behind_parent
        yield prefix + task.id, task, behind
        if task.body.inner:
            yield from _written_tasks(task, f"{prefix}{task.id}.", behind)


def _paths_before(path: str, workflow: Workflow) -> list[str]:
    """The paths of every task that this task, or a task around it, waits for."""
    paths: list[str] = []
    parent, prefix = workflow.root, ""
    for name in path.split("."):
        tasks = {task.id: task for task in parent.body.inner}
        paths += (prefix + each for each in _waited_for(name, tasks))
        parent, prefix = tasks[name], f"{prefix}{name}."
    return paths


def _waited_for(name: str, tasks: Mapping[str, Task]) -> set[str]:
    return reachable(tasks[name].waits_for, lambda each: tasks[each].waits_for)


def _path_of(state: TaskState) -> str:
    """A planned task gets the path of its `plan` task, since a model chose its id and the file does not have it."""
    names = []
    for each in reversed(list(state.lineage())):
        if each.parent and each.parent.traits.children is Children.PLANNED:
            break
        if each.parent and not each.is_bracketed:
            names.append(each.name)
    return ".".join(names)
