"""The state of one task, folded from only the events that bear on it.

A task is changed by its own events, by those of the tasks around it and in it, and by any event that reopens one of the
tasks around it. Other tasks are left as if they had not begun, and other items are left out.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import cast

from ditto.data import Json
from ditto.journal.large_values import LazyMapping
from ditto.journal.store import Journal
from ditto.memory import building
from ditto.state import fold
from ditto.state.envelope import Event
from ditto.state.events import ROOT, GraphOpened, TaskRendered
from ditto.state.run import RunState
from ditto.state.shapes import RenderedItems
from ditto.state.task import TaskState
from ditto.statuses import Status

# This event of the root changes no task, and cannot be folded without every task's artifacts.
_NEEDS_THE_WHOLE_RUN = "files_superseded"


def view_task(journal: Journal, run_id: str, address: str) -> TaskState:
    """The task as `Journal.view` has it, with the tasks in it and, until it ends, those that it waits for."""
    if not journal.has_task_index:
        return journal.view(run_id).find(address)
    was_live = journal.is_live(run_id)
    with journal.snapshot():
        state = _fold(journal, run_id, address, [])
        task = state.tasks.get(address)
        if task and task.parent and task.outline.waits_for and not task.result.ended:
            awaited = [task.parent.address_of(name) for name in task.outline.waits_for]
            state = _fold(journal, run_id, address, awaited)
    if not task or state.has_moved_items:  # the hint at a near name needs every address, and a moved item its old one
        return journal.view(run_id).find(address)
    if not was_live and not journal.is_live(run_id):
        if any(each.status is Status.IN_PROGRESS for each in task.walk()):
            return journal.view(run_id).find(address)  # it was cut off at the run's last event, whoever's that is
        state.lose_runner()
    return state.find(address)


def _fold(journal: Journal, run_id: str, address: str, others: Iterable[str]) -> RunState:
    tasks = {outer for each in (address, *others, *journal.reopened_tasks(run_id)) for outer in _with_ancestors(each)}
    state = RunState(run_id)
    with journal.explained(), building():
        for event in journal.events_to_fold(run_id, tasks, within=address):
            owner = state.tasks.get(event.task)
            if owner and owner.has_items and all(each.address != address for each in owner.lineage()):
                event = _without_other_items(event, owner, tasks)
            if event.type != _NEEDS_THE_WHOLE_RUN:
                fold.apply(state, event)
    # This may include decisions already taken up by tasks that were left out, which is harmless.
    for decision in journal.decisions(state):
        fold.apply(state, decision)
    return state


def _without_other_items(event: Event, fan_out: TaskState, addresses: Collection[str]) -> Event:
    """The event as if the fan-out had only the items at these addresses. It may have a million."""
    wanted = {key for address in addresses if (key := fan_out.key_in(address)) is not None}
    match event.body:
        case TaskRendered(rendered) as body:
            keys = {at: key for at, key in enumerate(cast(RenderedItems, rendered)["keys"]) if key in wanted}
            items = [_element(rendered, "items", position) for position in keys]
            fewer = RenderedItems(keys=list(keys.values()), items=items, product=bool(rendered.get("product")))
            if "columns" in rendered:
                fewer["columns"] = cast(RenderedItems, rendered)["columns"]
            return event._replace(body=body._replace(rendered=fewer))
        case GraphOpened(children) as body:
            return event._replace(body=body._replace(children=[each for each in children if each in wanted]))
    return event


def _element(form: Mapping[str, Json], key: str, index: int) -> Json:
    return form.element(key, index) if isinstance(form, LazyMapping) else form[key][index]


def _with_ancestors(address: str) -> list[str]:
    """An item's key may hold a dot or a bracket, so some of these may not be tasks."""
    return [ROOT, *(address[: mark.start()] for mark in re.finditer(r"[.\[]", address)), address]
