"""A task's input hash covers its definition and every value that it uses. Work is reused while the hash is the same."""

from typing import Literal

from ditto.data import digest
from ditto.frozen import replace
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.namespace import Namespace
from ditto.tasks.prompt_context import given_to
from ditto.tasks.saving import gap_in_values
from ditto.workflow.definitions import Task
from ditto.workflow.items import narrowed
from ditto.workflow.references import COLUMN, Reference, columns_used


def input_hash(task: Task, state: TaskState, namespace: Namespace) -> str:
    used = [(reference, _part_used(reference, task, namespace)) for reference in _hashed(task)]
    current, recorded = _hash(task, state, namespace, used, "name"), state.basis.input_hash
    if recorded and recorded != current and recorded == _first_release_hash(task, state, namespace):
        return recorded
    return current


def _hashed(task: Task) -> list[Reference]:
    return sorted(each for each in task.uses if each[0] not in ("successes", "as table", COLUMN))


def _part_used(reference: Reference, task: Task, namespace: Namespace) -> object:
    """A change to a row's other columns is no reason to repeat work, or to ask a person again."""
    value = namespace.hash_of(reference)
    return narrowed(value, columns_used(reference[0], task.uses)) if len(reference) == 1 else value


def _hash(
    task: Task,
    state: TaskState,
    namespace: Namespace,
    used: list[tuple[Reference, object]],
    label: Literal["name", "address"],
) -> str:
    given = [(getattr(each, label), each.result_hashes.output, each.error) for each in given_to(task, state, namespace)]
    skipped = [name for name in task.join.after if namespace.find(name).status is Status.SKIPPED]
    gap = gap_in_values(task, state, namespace)  # a value may stay the same when its gap is filled
    return digest(task.definition_hash, used, given, skipped, *filter(None, [gap]))


def _first_release_hash(task: Task, state: TaskState, namespace: Namespace) -> str:
    """The hash as release 0.1.0 made it, so that its runs resume without repeating work.

    That release also hashed the details of every task mentioned, whole items with their files' sizes, and
    every prompt followed. It hashed addresses, which change when an item moves.
    """

    def hash_of(reference: Reference) -> object:
        if reference[0] == "results":
            return namespace.hash_of(("details", reference[1]))
        return namespace.values["item"] if reference == ("item",) else namespace.hash_of(reference)

    if task.context.reach == "mentioned":
        task = replace(task, context=replace(task.context, reach="followed"))
    used = [(each, hash_of(each)) for each in _hashed(task) if each[0] != "details"]
    return _hash(task, state, namespace, used, "address")
