"""When a fan-out's list changes, each item's work and decisions stay with that item, wherever it now is in the list."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from ditto.data import Json, digest, unpack, without_sizes
from ditto.state.envelope import Event
from ditto.state.run import RunState
from ditto.state.shapes import RenderedItems
from ditto.state.task import TaskState
from ditto.workflow.items import narrowed, natural_key


def moved_items(parent: TaskState, rendered: RenderedItems) -> dict[str, str]:
    """The old and new key of each item that is in the new list under another key."""
    if not parent.children:
        return {}
    left = {child.name: child.item for child in parent.children}
    free = dict(zip(rendered["keys"], rendered["items"], strict=True))
    moves = _pair_off(left, free, None)
    if is_named_by_position(rendered):  # only its columns can tell such a row, and it may have gained some
        moves |= _pair_off(left, free, rendered.get("columns"))
    # An item that owes a cleanup keeps its address until that has run.
    displaced = set(moves.values()) - moves.keys()
    return {} if any(child.owes_cleanup for child in parent.children if child.name in displaced) else moves


def _pair_off(old: dict[str, Json], new: dict[str, Json], columns: list[str] | None) -> dict[str, str]:
    """Takes the items that are the same out of both mappings. Returns the keys of those that have moved."""
    for key in [key for key in old if key in new and is_same_item(old[key], new[key], columns)]:
        del old[key], new[key]
    keys_of: defaultdict[str, list[str]] = defaultdict(list)  # by value, with the first key last
    for key in reversed(new) if old else ():
        keys_of[digest(_essence(new[key], columns))].append(key)
    moves = {key: found.pop() for key, item in old.items() if (found := keys_of[digest(_essence(item, columns))])}
    for key, new_key in moves.items():
        del old[key], new[new_key]
    return moves


def is_named_by_position(rendered: RenderedItems) -> bool:
    items = enumerate(zip(rendered["keys"], rendered["items"], strict=True))
    return all(key == str(position) != natural_key(unpack(item)) for position, (key, item) in items)


def is_same_item(one: Json, other: Json, columns: list[str] | None) -> bool:
    """Compares packed items, by these columns if there are any."""
    return bool(one == other or _essence(one, columns) == _essence(other, columns))


def _essence(item: Json, columns: list[str] | None) -> Json:
    return without_sizes(narrowed(unpack(item), columns or ()))


def rename(run: RunState, parent: TaskState, keys: Mapping[str, str]) -> None:
    """Gives items their new keys, which no other item may still have."""
    addresses: dict[str, str] = {}  # old → new
    for child in parent.children:
        if child.name in keys:
            child.name = keys[child.name]
            for each in child.walk():
                assert each.parent
                old, each.address = each.address, each.parent.address_of(each.name)
                each.former_addresses += ((old, run.seq),)
                addresses[old] = each.address
    run.tasks.update({new: run.tasks.pop(old) for old, new in addresses.items()})
    run.vacated.update(dict.fromkeys(addresses.keys() - run.tasks.keys(), run.seq))
    run.awaiting_approval = {task.address: task for task in run.awaiting_approval.values()}
    run.awaiting_answer = {task.address: task for task in run.awaiting_answer.values()}
    run.skips = {addresses.get(address, address) for address in run.skips}
    run.given_answers = {_renamed(pattern, addresses): answer for pattern, answer in run.given_answers.items()}
    for by_file in (run.files.artifacts, run.files.merges):
        for name, owners in by_file.items():
            by_file[name] = {addresses.get(address, address): value for address, value in owners.items()}
    run.has_moved_items = True


def _renamed(pattern: str, addresses: Mapping[str, str]) -> str:
    starts = (pattern[: at + 1] for at, mark in enumerate(pattern) if mark == "]")
    return next((addresses[each] + pattern.removeprefix(each) for each in starts if each in addresses), pattern)


def own_events(task: TaskState, events_at: Callable[[str], Iterable[Event]]) -> list[Event]:
    """A task's events from each address that it has had, as if it had always had its present one."""
    events, since = [], 0
    for address, until in (*task.former_addresses, (task.address, sys.maxsize)):
        found = () if address is None else events_at(address)
        events += [each._replace(task=task.address) for each in found if since < each.seq < until]
        since = until
    return events
