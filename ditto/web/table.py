"""A fan-out as a table: each item's columns beside its answer, searched, filtered and sorted."""

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple, TypeAlias, TypedDict
from weakref import WeakKeyDictionary

from ditto.data import File, Json, as_text, unpack
from ditto.state.parts import Progress
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.views import outcome
from ditto.views.shown_status import Decided, shown_status
from ditto.views.text import harmless
from ditto.web import rows
from ditto.web.answers import latest_answer
from ditto.web.watch import RunSnapshot
from ditto.words import shorten

_MOST_OFFERED = 200  # the table of any other fan-out is reached from its panel
_MOST_COLUMNS = 40
_LONGEST_CELL = 300
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}

Cells: TypeAlias = dict[str, str]  # by column: `key`, `item` or `item.NAME`, `answer` or `answer.NAME`, and so on


class Query(NamedTuple):
    search: str = ""
    statuses: Collection[str] = ()
    filters: Mapping[str, str] = {}  # by column
    sort: str = ""  # a column, after a minus sign to descend
    offset: int = 0
    limit: int = 100


class TableRow(rows.Row):
    cells: Cells


class Table(TypedDict):
    columns: list[str]  # of the items and their answers
    columns_left_out: int
    counts: dict[str, int]  # by status, of the items that the search and the filters find
    total: int
    tasks: list[TableRow]


class _Entry(NamedTuple):
    address: str
    cells: Cells
    searched: str
    # What it was made from:
    progress: Progress
    item: Json


# By address. They are kept so that a search of 100,000 items only has to compare text.
_KEPT: WeakKeyDictionary[RunState, dict[str, _Entry]] = WeakKeyDictionary()


def fan_outs(state: RunState) -> Iterator[TaskState]:
    return (task for task in state.tasks.values() if task.children and task.has_items)


def fan_out_rows(snapshot: RunSnapshot) -> list[rows.Row]:
    return [rows.row(snapshot, task) for task in islice(fan_outs(snapshot.state), _MOST_OFFERED)]


def table(snapshot: RunSnapshot, fan_out: TaskState, query: Query, *, whole: bool = False) -> Table:
    """With `whole`, no cell is shortened."""
    entries = list(_entries(snapshot, fan_out))
    groups = _columns(entries)
    entries = _found(entries, query)
    counts = Counter(entry.cells["status"] for entry in entries)
    if query.statuses:
        entries = [entry for entry in entries if entry.cells["status"] in query.statuses]
    if query.sort:
        entries = _sorted(entries, query.sort)
    return {
        "columns": [name for group in groups for name in group[:_MOST_COLUMNS]],
        "columns_left_out": sum(len(group[_MOST_COLUMNS:]) for group in groups),
        "counts": dict(counts),
        "total": len(entries),
        "tasks": [_row(snapshot, entry, whole) for entry in entries[query.offset : query.offset + query.limit]],
    }


def counted_tasks(snapshot: RunSnapshot, fan_out: TaskState, query: Query) -> list[TaskState]:
    """The tasks of the items that the search and the filters find, in the table's order."""
    entries = _found(list(_entries(snapshot, fan_out)), query)
    if query.sort:
        entries = _sorted(entries, query.sort)
    return [task for entry in entries for task in snapshot.find(entry.address).walk() if task.is_counted]


def searched_tasks(snapshot: RunSnapshot, search: str) -> list[TaskState]:
    """The tasks of the whole run that a search finds, by their address or by what their item holds."""
    items = {entry.address: entry for fan_out in fan_outs(snapshot.state) for entry in _entries(snapshot, fan_out)}
    words = search.lower().split()

    def is_found(task: TaskState) -> bool:
        item = next((items[each.address] for each in task.lineage() if each.address in items), None)
        text = f"{task.address.lower()}\n{(item or _entry(snapshot, task)).searched}"
        return all(word in text for word in words)

    return list(filter(is_found, rows.counted_tasks(snapshot)))


def _found(entries: list[_Entry], query: Query) -> list[_Entry]:
    for word in query.search.lower().split():
        entries = [entry for entry in entries if word in entry.searched]
    for column, wanted in query.filters.items():
        matches = _matcher(wanted.strip().lower())
        entries = [entry for entry in entries if matches(entry.cells.get(column, "").lower())]
    return entries


def _columns(entries: list[_Entry]) -> tuple[list[str], list[str]]:
    """The items' columns, apart from any that only repeats the key, and the answers' columns."""
    names = dict.fromkeys(chain.from_iterable(entry.cells for entry in entries))
    given, answered = ([name for name in names if name.partition(".")[0] == group] for group in ("item", "answer"))
    return [name for name in given if any(each.cells.get(name) != each.cells["key"] for each in entries)], answered


def _row(snapshot: RunSnapshot, entry: _Entry, whole: bool) -> TableRow:
    cells = {name: harmless(text if whole else shorten(text, _LONGEST_CELL)) for name, text in entry.cells.items()}
    row = rows.row(snapshot, item := snapshot.find(entry.address))
    if decision := rows.decision(_shown(item)):
        row["decision"] = decision
    return {**row, "cells": cells}


def _entries(snapshot: RunSnapshot, fan_out: TaskState) -> Iterator[_Entry]:
    kept = _KEPT.setdefault(snapshot.state, {})
    for item in fan_out.items:
        entry = kept.get(item.address)
        is_same = entry and entry.progress is item.progress and entry.item is item.item
        is_changing = item.status is Status.IN_PROGRESS or (item.children and not item.status.has_ended)
        if not entry or not is_same or is_changing:
            entry = kept[item.address] = _entry(snapshot, item)
        yield entry


def _entry(snapshot: RunSnapshot, item: TaskState) -> _Entry:
    value, shown = unpack(item.item), _shown(item)
    cells = {
        "key": item.name,
        **_spread("item", value["path"] if isinstance(value, File) else value),
        **_spread("answer", latest_answer(snapshot, shown)),
    }
    if item.error:
        cells["error"] = item.error["message"]
    searched = "\n".join(cells.values()).lower()
    cells["status"] = shown_status(shown)
    if (usage := outcome.usage(item.usage))["calls"] and usage["cost_usd"] is not None:
        cells["cost"] = str(usage["cost_usd"])
    if item.duration:
        cells["duration"] = f"{item.duration:.3f}"
    return _Entry(item.address, cells, searched, item.progress, item.item)


def _shown(item: TaskState) -> TaskState:
    """An item that is a graph stands for the task in it that a person has to look at."""
    return next((each for each in item.walk() if _is_under_review(each)), item)


def _is_under_review(task: TaskState) -> bool:
    is_decided = task.status is Status.PENDING and isinstance(shown_status(task), Decided)
    return bool(task.status.awaits_person or task.review.rejection or is_decided)


def _spread(group: str, value: Json) -> Cells:
    named = {f"{group}.{name}": each for name, each in value.items()} if isinstance(value, dict) else {group: value}
    return {name: _cell(each) for name, each in named.items() if each is not None}


def _cell(value: Json) -> str:
    is_words = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return ", ".join(value) if is_words else as_text(value)


def _number(text: str) -> float:
    return float(text) if _NUMBER.fullmatch(text) else math.nan


def _matcher(wanted: str) -> Callable[[str], bool]:
    """A filter is text to contain, `=` and text to equal, or a comparison with a number."""
    if wanted.startswith("="):
        return wanted[1:].strip().__eq__
    sign = next((sign for sign in _COMPARISONS if wanted.startswith(sign)), "")
    if sign and not math.isnan(bound := _number(wanted.removeprefix(sign).strip())):
        return lambda text: _COMPARISONS[sign](_number(text), bound)
    return lambda text: wanted in text


def _sorted(entries: list[_Entry], sort: str) -> list[_Entry]:
    """Numbers come before text, and empty cells are last in either direction."""
    column, descending = sort.removeprefix("-"), sort.startswith("-")

    def rank(entry: _Entry) -> tuple[float, str]:
        number = _number(text := entry.cells[column])
        return (math.inf, text.lower()) if math.isnan(number) else (number, "")

    present = sorted((entry for entry in entries if entry.cells.get(column)), key=rank, reverse=descending)
    return present + [entry for entry in entries if not entry.cells.get(column)]
