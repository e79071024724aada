"""Adds and removes a task's children, as `GraphOpened` and `GraphTrimmed` say."""

from collections.abc import Iterator, Mapping
from typing import cast

from ditto.data import ABSENT, Json
from ditto.state.events import GraphOpened
from ditto.state.item_moves import has_same_columns, is_named_by_position, is_same_row, rename
from ditto.state.parts import Outline, Progress
from ditto.state.run import RunState
from ditto.state.shapes import ChildOutline, RenderedItems
from ditto.state.task import TaskState
from ditto.state.withdrawal import withdraw
from ditto.statuses import Status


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
            if address in run.vacated:
                child.former_addresses = ((None, run.vacated.pop(address)),)
        child.outline = outline
        if why_skipped:
            run.move(child, Progress(Status.SKIPPED, why_skipped))
        children.append(child)
    for child in former.values():
        _drop(run, parent, child)
    if parent.has_items:
        _assign_items(run, parent)


def move_items(run: RunState, parent: TaskState, keys: Mapping[str, str]) -> None:
    displaced = set(keys.values()) - keys.keys()
    for child in parent.children:
        if child.name in displaced:
            _forget_what_people_said(run, child)
            _drop(run, parent, child)
    parent.children = [child for child in parent.children if child.name not in displaced]
    rename(run, parent, keys)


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
    rendered = cast(RenderedItems, parent.work.rendered)
    columns = rendered.get("columns")
    for position, (child, item) in enumerate(zip(parent.children, rendered["items"], strict=True)):
        by_position = is_named_by_position(position, child.name, item)
        if child.item is not None and not (is_same_row if by_position else has_same_columns)(child.item, item, columns):
            _disown(run, child)
            child.first_item = None
            if by_position:
                _note_displaced(child, item, columns)
                _forget_what_people_said(run, child)
        child.item = item
        if by_position and child.first_item in (None, item):  # an equal one is shared, to save memory
            child.first_item = item


def _note_displaced(item: TaskState, new_value: Json, columns: list[str] | None) -> None:
    """For an item keyed by its position: remembers the value that its work was for, until that value returns."""
    for task in item.walk():
        former = item.item if task.basis.former_item is ABSENT else task.basis.former_item
        task.basis = task.basis._replace(former_item=ABSENT if is_same_row(former, new_value, columns) else former)


def _forget_what_people_said(run: RunState, item: TaskState) -> None:
    """It was said of the item that had this position before."""
    for task in item.walk():
        task.review = task.review._replace(correction=None, revisions=())
        run.skips.discard(task.address)
    for pattern in [each for each in run.given_answers if each.startswith(item.address)]:
        del run.given_answers[pattern]


def _disown(run: RunState, task: TaskState) -> None:
    """For a task that was removed, or whose address now means another item.

    Remembers its unrecoverable effects, so that the gate can refuse to repeat them under a new address.
    """
    for each in task.walk():
        run.orphaned_effects.update(dict.fromkeys(each.footprint.unrecoverable_effects, each.address))
        each.review = each.review._replace(rejection=None)


def _drop(run: RunState, parent: TaskState, child: TaskState) -> None:
    """Removes a child that is no longer listed. Its parent answers for what it touched, and for its cleanup."""
    parent.footprint = parent.footprint._replace(touched=max(parent.footprint.touched, child.last_touch()))
    if child.owes_cleanup:
        parent.inner = parent.inner._replace(departed=(*parent.inner.departed, child))
    _remove(run, child)


def _remove(run: RunState, task: TaskState) -> None:
    _disown(run, task)
    for each in task.walk():
        withdraw(run, each, "it was no longer in its list")
        if not each.cleanup.owed_since:
            del run.tasks[each.address]
