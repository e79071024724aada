"""Compares two versions of a workflow, for `ditto plan --against`."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass

from ditto.frozen import frozen
from ditto.kinds.workflow import WorkflowKind
from ditto.views.contexts import contexts_in
from ditto.views.permissions import KINDS, permissions_of
from ditto.views.reordering import Reordering
from ditto.words import listing
from ditto.workflow.agents import Agent
from ditto.workflow.definitions import Task, TaskList, Workflow
from ditto.workflow.keys import NOT_COMPARED
from ditto.workflow.order import dependents_in, reachable
from ditto.workflow.references import named
from ditto.workflow.settings import Settings, Temporal

Loaded = tuple[Workflow, Settings]

# Every other field is compared, so a new key is noticed without being listed anywhere.
_NOT_COMPARED: dict[type, set[str]] = {
    Task: {*NOT_COMPARED, "follows"},  # `Reordering` compares the order of each list
    Agent: {"file"},
    WorkflowKind: {"path"},
    Temporal: {"tls", "store"},  # paths, which differ in the copy of the other commit
    Workflow: {"path", "source", "included", "fetched", "root", "inputs", "agents", "functions", "positions"},
    Settings: {"home", "environment", "variables", "model", "aliases", "providers", "mcp_servers"},
}


@frozen
class WorkflowChanges:
    """Tasks are named by address. A task has changed if any task inside it has."""

    added: list[str]
    removed: list[str]
    changed: list[str]
    affected: list[str]  # not changed themselves, but downstream of a change
    settings_changed: list[str]  # changed keys of the workflow itself, and of ditto.yaml
    context_changed: list[str]  # as sentences
    permissions: dict[str, list[str]]  # newly reachable
    approvals_removed: list[str]
    checks_removed: list[str]
    waits_removed: list[str]  # as sentences
    new_commits: list[str]  # of shared workflows, as sentences


def compare(old: Loaded | None, new: Loaded) -> WorkflowChanges:
    old_top, new_top = old[0].top if old else TaskList(()), new[0].top
    before, after = dict(_flattened(old_top)), dict(_flattened(new_top))
    orders = {prefix: Reordering(*lists) for prefix, lists in _lists_in_both(old_top, new_top)}
    moved = {prefix + name for prefix, order in orders.items() for name in order.moved()}
    added = [name for name in after if name not in before]
    changed = [
        name
        for name in after
        if name in before and (name in moved or _comparable(before[name]) != _comparable(after[name]))
    ]
    inputs = {name for name, each in new[0].inputs.items() if old and old[0].inputs.get(name, each) != each}
    context = dict(_context_changes(old_top, new_top, before.keys() & after.keys()))
    touched = {*added, *changed}
    using_inputs = {task.id for task in new_top.tasks if inputs.intersection(named("inputs", task.uses))}
    downstream = {*_downstream(new_top, "", touched | using_inputs | context.keys())}
    gained = permissions_of(*new) - (permissions_of(*old) if old else set())
    return WorkflowChanges(
        added=added,
        removed=[name for name in before if name not in after],
        changed=changed,
        affected=[name for name in after if name in downstream and name not in touched],
        settings_changed=_changed_settings(old, new) if old else [],
        context_changed=list(context.values()),
        permissions={kind: sorted(what for each, what in gained if each == kind) for kind in KINDS},
        approvals_removed=[
            name
            for name, task in before.items()
            if _needs_approval(task) and not (name in after and _needs_approval(after[name]))
        ],
        checks_removed=[
            name
            for name, task in before.items()
            if len(task.body.checks) > (len(after[name].body.checks) if name in after else 0)
        ],
        waits_removed=[line for prefix, order in orders.items() for line in order.waits_removed(prefix)],
        new_commits=[line for name in changed for line in _new_commit(name, before[name], after[name])],
    )


def _new_commit(address: str, old: Task, new: Task) -> Iterator[str]:
    """The caller's own diff shows only a hash, so a reviewer must be told where to read the change."""
    was, now = (each.body.kind.shared if isinstance(each.body.kind, WorkflowKind) else None for each in (old, new))
    if was and now and was.revision.commit != now.revision.commit:
        commits = f"{was.revision.commit[:12]} {now.revision.commit[:12]}"
        yield f"{address}: to read the changes, run `git diff {commits}` in a clone of {now.revision.url}"


def _list_in(task: Task) -> TaskList | None:
    return task.body.kind.task_list


def _flattened(task_list: TaskList, prefix: str = "") -> Iterator[tuple[str, Task]]:
    for task in task_list.tasks:
        yield prefix + task.id, task
        if inner := _list_in(task):
            yield from _flattened(inner, f"{prefix}{task.id}.")


def _lists_in_both(old: TaskList, new: TaskList, prefix: str = "") -> Iterator[tuple[str, tuple[TaskList, TaskList]]]:
    yield prefix, (old, new)
    for task in new.tasks:
        if task.id in old.by_id and (was := _list_in(old.by_id[task.id])) and (now := _list_in(task)):
            yield from _lists_in_both(was, now, f"{prefix}{task.id}.")


def _downstream(task_list: TaskList, prefix: str, touched: set[str]) -> Iterator[str]:
    """The addresses of the touched tasks, and of every task that waits for one."""
    dependents = dependents_in(task_list.tasks)
    start = (task.id for task in task_list.tasks if prefix + task.id in touched)
    for name in reachable(start, lambda each: dependents[each]):
        yield prefix + name
        if inner := _list_in(task_list.by_id[name]):
            yield from _downstream(inner, f"{prefix}{name}.", touched)


def _context_changes(old: TaskList, new: TaskList, kept: set[str]) -> Iterator[tuple[str, str]]:
    before, after = dict(contexts_in(old)), dict(contexts_in(new))
    for name in after | before:
        was, now = dict.fromkeys(before.get(name, ())), dict.fromkeys(after.get(name, ()))
        differences = {
            "now given": [other for other in now if other not in was],
            "no longer given": [other for other in was if other not in now],
        }
        if name in kept and was != now:
            said = (f"{words} {listing(names)}" for words, names in differences.items() if names)
            yield name, f"{name} is {', and '.join(said)}"


def _changed_settings(old: Loaded, new: Loaded) -> list[str]:
    before, after = _settings_of(*old), _settings_of(*new)
    # A provider or server that only one version uses shows among the permissions.
    optional = ("providers.", "mcp_servers.")
    return [
        key
        for key in after | before
        if before.get(key) != after.get(key) and not (key.startswith(optional) and (key in before) != (key in after))
    ]


def _settings_of(workflow: Workflow, settings: Settings) -> dict[str, object]:
    top, providers = workflow.top, {model.partition("/")[0] for model in workflow.models if model}
    output = top.final_task.id if top.output is None and top.final_task else [repr(top.output)]
    return {
        **_compared_fields(workflow),
        "output": output,
        "on_failure": top.on_failure,
        **{f"inputs.{name}": _comparable(each) for name, each in workflow.inputs.items()},
        **_compared_fields(settings),
        **{f"providers.{name}": settings.providers[name] for name in sorted(providers)},
        **{f"mcp_servers.{name}": settings.mcp_servers[name] for name in named("mcp", workflow.uses)},
    }


def _comparable(value: object) -> object:
    """A definition as plain values, without the fields in `_NOT_COMPARED`."""
    if is_dataclass(value):
        return type(value), _compared_fields(value)
    if isinstance(value, Mapping):
        return {key: _comparable(each) for key, each in value.items()}
    return [_comparable(each) for each in value] if isinstance(value, list | tuple) else value


def _compared_fields(value: object) -> dict[str, object]:
    assert is_dataclass(value)
    left_out = _NOT_COMPARED.get(type(value), ())
    return {each.name: _comparable(getattr(value, each.name)) for each in fields(value) if each.name not in left_out}


def _needs_approval(task: Task) -> bool:
    return any(layer.approval for layer in task.layers)
