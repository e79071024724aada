"""What a change to a workflow does."""

from collections.abc import Iterator

from ditto.core.data import digest
from ditto.core.frozen import frozen
from ditto.core.settings import Settings
from ditto.core.workflow import Group, Subworkflow, Task, Workflow, named
from ditto.graph.order import dependents_in, reachable
from ditto.views.permissions import KINDS, permissions_of

Loaded = tuple[Workflow, Settings]


@frozen
class Changes:
    """Tasks go by address; one that holds others has changed if any of those has."""

    added: list[str]
    removed: list[str]
    changed: list[str]
    affected: list[str]  # not changed themselves, but behind something that is
    permissions: dict[str, list[str]]  # newly reachable
    approvals_removed: list[str]


def compare(old: Loaded | None, new: Loaded) -> Changes:
    before, after = dict(_flattened(old[0].top)) if old else {}, dict(_flattened(new[0].top))
    added = [name for name in after if name not in before]
    changed = [name for name in after if name in before and _outline(before[name]) != _outline(after[name])]
    inputs = {name for name, each in new[0].inputs.items() if old and old[0].inputs.get(name, each) != each}
    moved = [task.id for task in new[0].top.tasks if inputs.intersection(named("inputs", task.uses))]
    touched = {*added, *changed}
    behind = {*_behind(new[0].top, "", touched | set(moved))}
    gained = permissions_of(*new) - (permissions_of(*old) if old else set())
    return Changes(
        added=added,
        removed=[name for name in before if name not in after],
        changed=changed,
        affected=[name for name in after if name in behind and name not in touched],
        permissions={kind: sorted(what for each, what in gained if each == kind) for kind in KINDS},
        approvals_removed=[
            name
            for name, task in before.items()
            if _needs_approval(task) and not (name in after and _needs_approval(after[name]))
        ],
    )


def _list_in(task: Task) -> Group | None:
    kind = task.body.kind
    return kind.group if isinstance(kind, Subworkflow) else kind if isinstance(kind, Group) else None


def _flattened(group: Group, prefix: str = "") -> Iterator[tuple[str, Task]]:
    for task in group.tasks:
        yield prefix + task.id, task
        if inner := _list_in(task):
            yield from _flattened(inner, f"{prefix}{task.id}.")


def _behind(group: Group, prefix: str, touched: set[str]) -> Iterator[str]:
    for name in reachable(
        (task.id for task in group.tasks if prefix + task.id in touched), dependents_in(group.tasks).__getitem__
    ):
        yield prefix + name
        if inner := _list_in(group.by_id[name]):
            yield from _behind(inner, f"{prefix}{name}.", touched)


def _outline(task: Task) -> str:
    """Its result's fingerprint, and all else about how it runs."""
    hows = [
        (
            each.dependencies,
            each.parallel,
            each.join.mode,
            each.optional,
            each.retries,
            each.timeout,
            each.recoverable,
            each.cache,
            each.safe,
        )
        + ((each.cleanup.command.command, dict(each.cleanup.command.env)) if each.cleanup else ())
        + (getattr(each.kind, "on_failure", None), getattr(each.kind, "concurrency", None))
        for each in task.walk()
    ]
    return digest(task.fingerprint, hows)


def _needs_approval(task: Task) -> bool:
    return task.approval or (task.body is not task and _needs_approval(task.inner[0]))
