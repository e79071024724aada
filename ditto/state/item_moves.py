"""When a fan-out's list changes, each item's work and decisions stay with that item, wherever it now is in the list."""

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from itertools import count, islice

from ditto.data import Json, digest, unpack, without_sizes
from ditto.state.envelope import Event
from ditto.state.run import RunState
from ditto.state.shapes import RenderedItems
from ditto.state.task import TaskState
from ditto.workflow.items import narrowed, natural_key

_MOST_TO_COMPARE = 100  # rows that have the same cells in the columns that the work uses


def moved_items(parent: TaskState, rendered: RenderedItems) -> dict[str, str]:
    """The old and new key of each item that is in the new list under another key."""
    if not parent.children:
        return {}
    left = {child.name: child.item for child in parent.children}
    free = dict(zip(rendered["keys"], rendered["items"], strict=True))
    moves = _pair_off(left, free, None)
    by_position = (is_named_by_position(*each) for each in zip(count(), rendered["keys"], rendered["items"]))
    if (columns := rendered.get("columns")) and all(by_position):  # a row may have gained a column since
        moves |= _pair_off(left, free, columns)
    # An item that has left keeps its state until its cleanup has run, so it must make way under a key of its own.
    displaced = set(moves.values()) - moves.keys()
    owing = (child.name for child in parent.children if child.name in displaced and child.owes_cleanup)
    return moves | {key: f"{key}, removed at event {parent.work.rendered_at}" for key in owing}


def _pair_off(old: dict[str, Json], new: dict[str, Json], columns: list[str] | None) -> dict[str, str]:
    """Takes the items that are the same out of both mappings. Returns the keys of those that have moved."""
    for key in [key for key in old if key in new and is_same_row(old[key], new[key], columns)]:
        del old[key], new[key]
    alike: defaultdict[str, deque[str]] = defaultdict(deque)
    for key in new if old else ():
        alike[digest(_essence(new[key], columns))].append(key)
    moves = {}
    for key, item in list(old.items()):
        others = alike[digest(_essence(item, columns))]
        same = (each for each in islice(others, _MOST_TO_COMPARE) if is_same_row(item, new[each], columns))
        if (new_key := next(same, None)) is not None:
            moves[key] = new_key
            others.remove(new_key)
            del old[key], new[new_key]
    return moves


def is_named_by_position(position: int, key: str, item: Json) -> bool:
    return key == str(position) and key != natural_key(unpack(item))


def has_same_columns(old: Json, new: Json, columns: list[str] | None) -> bool:
    """Compares packed items by the columns that the work uses, or else as a whole."""
    return bool(old == new or _essence(old, columns) == _essence(new, columns))


def is_same_row(old: Json, new: Json, columns: list[str] | None) -> bool:
    """For items with no key. Other columns may have come or gone, and blank cells may have been filled in."""
    if not has_same_columns(old, new, columns):
        return False
    if old == new or not columns or not (isinstance(old, dict) and isinstance(new, dict)):
        return True
    was, now = (without_sizes(unpack(each)) for each in (old, new))
    return all(cell in ("", None, now.get(name, cell)) for name, cell in was.items())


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
    run.sources.rename(addresses)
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
