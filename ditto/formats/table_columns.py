"""Lines up the versions of a CSV or TSV file whose columns have changed. Merging them by line would shift cells."""

from collections.abc import Sequence
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from ditto.formats.csv_reader import likely_separators, rows_of
from ditto.formats.table_writer import csv_lines
from ditto.formats.tables import TableError

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_ROWS_TO_SEARCH = 20  # for the header, which a person may have put a title above


class ColumnsClash(Exception):
    """It is not clear where each column has gone."""


class _Table(NamedTuple):
    text: str
    separator: str
    position: int  # of the header among the rows
    header: list[str]

    @property
    def names(self) -> list[str]:
        return [name.casefold() for name in self.header]


def lined_up(name: str, base: str, edited: str, new: str) -> tuple[str, str, str]:
    """The three versions, each with the columns of the one that has changed them. Raises ColumnsClash."""
    if not (usual := _SEPARATORS.get(PurePath(name).suffix.lower())):
        return base, edited, new
    try:
        was = _table(base, usual)
        theirs, ours = (_table(text, usual, was.names) for text in (edited, new))
        changed = [each for each in (theirs, ours) if _has_shifted(was.names, each.names)]
        if not changed:
            return base, edited, new
        model = changed[0]
        is_agreed = all(each.names in (was.names, model.names) for each in (theirs, ours))
        if not (is_agreed and _can_follow(was.names, model.names)):
            raise ColumnsClash
        return _like(was, model), _like(theirs, model), _like(ours, model)
    except TableError:  # it is not a table, so its lines are all there is to go by
        return base, edited, new


def have_same_columns(name: str, one: str, other: str) -> bool:
    try:
        return lined_up(name, one, other, one) == (one, other, one)
    except ColumnsClash:
        return False


def _table(text: str, usual_separator: str, known: Sequence[str] = ()) -> _Table:
    """The header is the first of the rows that have the most `known` names."""
    separator = likely_separators(text, usual_separator)[0]
    rows = [row.cells for row in islice(rows_of(text, separator), _ROWS_TO_SEARCH)] or [[]]
    matches = [sum(bool(cell) and cell.casefold() in known for cell in row) for row in rows]
    position = matches.index(max(matches))
    return _Table(text, separator, position, rows[position])


def _has_shifted(before: list[str], after: list[str]) -> bool:
    """A column that is only renamed stays where it was."""
    return len(before) != len(after) or any(old != new and old in after for old, new in zip(before, after, strict=True))


def _can_follow(before: list[str], after: list[str]) -> bool:
    """If one column has gone and another has come, it may have been renamed."""
    kept = [name for name in after if name in before]
    is_distinct = len(set(before)) == len(before) and len(set(kept)) == len(kept)
    return is_distinct and len(kept) in (len(before), len(after))


def _like(table: _Table, model: _Table) -> str:
    if table.names == model.names:
        return table.text
    rows = [row.cells for row in rows_of(table.text, table.separator)]
    if any(any(row[len(table.header) :]) for row in rows[table.position + 1 :]):  # a cell with no column
        raise ColumnsClash
    body = (dict(zip(table.names, row, strict=False)) for row in rows[table.position + 1 :])
    cells = ([row.get(name, "") for name in model.names] for row in body)
    return csv_lines([*rows[: table.position], model.header, *cells], model.separator)
