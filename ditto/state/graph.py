"""Adds and removes a task's children, as `GraphOpened` and `GraphTrimmed` say."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import cast

from ditto.data import ABSENT, Json, digest, unpack, without_sizes
from ditto.state.envelope import Event
from ditto.state.events import GraphOpened
from ditto.state.parts import Outline, Progress
from ditto.state.run import RunState
from ditto.state.shapes import ChildOutline, RenderedItems
from ditto.state.task import TaskState
from ditto.state.withdrawal import withdraw
from ditto.statuses import Status
from ditto.workflow.items import natural_key


def open_graph(run: RunState, parent: TaskState, event: GraphOpened) -> None:
    """A child that is listed again keeps its state, unless an edit has changed its kind."""
    listed = list(_listed(run, event))
    parent.inner = parent.inner._replace(rendered_at_opening=parent.work.rendered, plans_at_opening=parent.inner.plans)
    parent.clear_memos()
    former: dict[str, TaskState] = {}
    if event.more:
        if parent.children and parent.children[0].kind != listed[0][1].traits.keyword:
            trim(run, parent, keep=0)
        listed = [each for each in listed if parent.address_of(each[0]) not in run.tasks]
    else:
        former, parent.children = {child.name: child for child in parent.children}, []
    children = parent.children = parent.children if isinstance(parent.children, list) else []
    for name, outline, why_skipped in listed:
        address, child = parent.address_of(name), former.pop(name, None)
        if not child or (child.kind, child.address) != (outline.traits.keyword, address):
            if child:
                _remove(run, child)
            child = run.tasks[address] = TaskState(address, name, parent)
        child.outline = outline
        if why_skipped:
            run.move(child, Progress(Status.SKIPPED, why_skipped))
        children.append(child)
    for child in former.values():
        _drop(run, parent, child)
    if parent.has_items:
        _assign_items(run, parent)


def moved_items(run: RunState, parent: TaskState, keys: list[str], items: list[Json]) -> dict[str, str]:
    """The old and new key of each item that cannot just run again, and that is in the new list under another key."""
    wanted = dict(zip(keys, items, strict=True))
    in_place = {
        each.name for each in parent.children if each.name in wanted and _is_same_item(each.item, wanted[each.name])
    }
    to_follow = [
        child
        for child in parent.children
        if child.name not in in_place and any(_is_irreplaceable(run, each) for each in child.walk())
    ]
    if not to_follow:
        return {}
    free: defaultdict[str, list[str]] = defaultdict(list)  # the keys for each value, the first last
    for key in reversed(keys):
        if key not in in_place:
            free[_item_hash(wanted[key])].append(key)
    moves = {child.name: found.pop() for child in to_follow if (found := free[_item_hash(child.item)])}
    # An item that owes a cleanup keeps its address until that has run.
    displaced = set(moves.values()) - moves.keys()
    return {} if any(_owes_cleanup(child) for child in parent.children if child.name in displaced) else moves


def _is_irreplaceable(run: RunState, task: TaskState) -> bool:
    """Whether the task has done what must not be repeated, or a person has had a say in it."""
    review = task.review
    said = review.verdict or review.correction or review.revisions or review.rejection or task.questions.answers
    return bool(task.footprint.unrecoverable_effects or said or task.address in run.skips)


def move_items(run: RunState, parent: TaskState, keys: Mapping[str, str]) -> None:
    displaced = set(keys.values()) - keys.keys()
    for child in parent.children:
        if child.name in displaced:
            _drop(run, parent, child)
    parent.children = [child for child in parent.children if child.name not in displaced]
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
    run.awaiting_approval = {task.address: task for task in run.awaiting_approval.values()}
    run.awaiting_answer = {task.address: task for task in run.awaiting_answer.values()}
    taken = set(addresses.values()) - addresses.keys()
    run.skips = {addresses.get(address, address) for address in run.skips - taken}
    for name, owners in run.files.artifacts.items():
        run.files.artifacts[name] = {addresses.get(address, address): sha256 for address, sha256 in owners.items()}
    run.has_moved_items = True


def own_events(task: TaskState, events_at: Callable[[str], Iterable[Event]]) -> list[Event]:
    """A task's events from each address that it has had, as if it had always had its present one."""
    events, since = [], 0
    for address, until in (*task.former_addresses, (task.address, sys.maxsize)):
        events += [each._replace(task=task.address) for each in events_at(address) if since < each.seq < until]
        since = until
    return events


def trim(run: RunState, parent: TaskState, keep: int) -> None:
    removed, parent.children = parent.children[keep:], parent.children[:keep]
    for child in reversed(removed):
        _remove(run, child)


def _listed(run: RunState, event: GraphOpened) -> Iterator[tuple[str, Outline, str | None]]:
    """Each child's name and outline, and why it is skipped, if it is."""
    shared = _outline(run, event.shared) if event.shared else Outline()
    for child in event.children:
        if isinstance(child, str):
            yield child, shared, None
        else:
            yield child["id"], _outline(run, child), child.get("skipped")


def _outline(run: RunState, stored: ChildOutline) -> Outline:
    return Outline(
        run.kinds[stored["kind"]],
        stored.get("title"),
        stored.get("agent"),
        tuple(stored.get("waits_for", ())),
        stored.get("optional", False),
    )


def _assign_items(run: RunState, parent: TaskState) -> None:
    items = cast(RenderedItems, parent.work.rendered)["items"]
    for position, (child, item) in enumerate(zip(parent.children, items, strict=True)):
        if child.item is not None and not _is_same_item(child.item, item):
            _disown(run, child)
            if child.name == str(position):
                _note_displaced(child, item)
                if natural_key(unpack(item)) != child.name:  # otherwise this is the same row, edited
                    _forget_what_people_said(run, child)
        child.item = item


def _is_same_item(one: Json, other: Json) -> bool:
    return bool(one == other or without_sizes(unpack(one)) == without_sizes(unpack(other)))


def _item_hash(item: Json) -> str:
    return digest(without_sizes(unpack(item)))


def _note_displaced(item: TaskState, new_value: Json) -> None:
    """For an item keyed by its position: remembers the value that its work was for, until that value returns."""
    for task in item.walk():
        former = item.item if task.basis.former_item is ABSENT else task.basis.former_item
        task.basis = task.basis._replace(former_item=ABSENT if _is_same_item(former, new_value) else former)


def _forget_what_people_said(run: RunState, item: TaskState) -> None:
    """It was said of the item that had this position before."""
    for task in item.walk():
        task.review = task.review._replace(correction=None, revisions=())
        run.skips.discard(task.address)


def _disown(run: RunState, task: TaskState) -> None:
    """For a task that was removed, or whose address now means another item.

    Remembers its unrecoverable effects, so that the gate can refuse to repeat them under a new address.
    """
    for each in task.walk():
        run.orphaned_effects.update(dict.fromkeys(each.footprint.unrecoverable_effects, each.address))
        each.review = each.review._replace(rejection=None)


def _owes_cleanup(task: TaskState) -> bool:
    return any(each.cleanup.owed_since for each in task.walk())


def _drop(run: RunState, parent: TaskState, child: TaskState) -> None:
    """Removes a child that is no longer listed. Its parent answers for what it touched, and for its cleanup."""
    parent.footprint = parent.footprint._replace(touched=max(parent.footprint.touched, child.last_touch()))
    if _owes_cleanup(child):
        parent.inner = parent.inner._replace(departed=(*parent.inner.departed, child))
    _remove(run, child)


def _remove(run: RunState, task: TaskState) -> None:
    _disown(run, task)
    for each in task.walk():
        withdraw(run, each, "it was no longer in its list")
        if not each.cleanup.owed_since:
            del run.tasks[each.address]
