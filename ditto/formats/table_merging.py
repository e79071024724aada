"""Three-way merges of a CSV or TSV file, by row and column.

A merge by line would put cells under the wrong headings once a column has moved, and lose or repeat rows after a sort.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import PurePath
from typing import NamedTuple, TypeAlias, TypeVar

from ditto.formats.csv_reader import USUAL_SEPARATORS, likely_separators, rows_of
from ditto.formats.respelling import is_same
from ditto.formats.table_writer import csv_lines
from ditto.formats.tables import TableError
from ditto.templates.deadline import leave_event_loop

_ROWS_TO_SEARCH = 20  # for the header, which a person may have put a title above
_ROWS_TO_SAMPLE = 200
_MOST_PAIRS = 1_000_000

_Column: TypeAlias = tuple[str, int]  # its name in the oldest version that has it, and how often that came before
_Row: TypeAlias = dict[_Column, str]
_RowKey: TypeAlias = tuple[tuple[str, ...], int]  # the cells that tell it from others, and how often they came before
_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")


class Table(NamedTuple):
    separator: str
    above: list[list[str]]  # any rows above the header
    header: dict[_Column, str]
    rows: list[_Row]


class Versions(NamedTuple):
    base: Table  # what ditto last wrote, from which both of the others come
    edited: Table
    new: Table


class _Clash(Exception):
    """Both versions have changed the same thing, or it cannot be told whether they have."""


def as_tables(name: str, base: str, edited: str, new: str) -> Versions | None:
    """None unless all three versions of the file are tables."""
    if usual := USUAL_SEPARATORS.get(PurePath(name).suffix.lower()):
        leave_event_loop()
        with suppress(TableError):
            was = _table(base, usual)
            return Versions(was, _table(edited, usual, was), _table(new, usual, was))
    return None


def merge(versions: Versions, *, edits_win: bool = False) -> str | None:
    """None if both versions have changed one row. With `edits_win`, only if their rows cannot be matched."""
    base, edited, new = versions
    try:
        above = _merged(base.above, edited.above, new.above)
        header = {
            column: _merged(base.header.get(column), edited.header.get(column), new.header.get(column)) or ""
            for column in _in_order(*(list(each.header) for each in versions))
            if column not in base.header or (column in edited.header and column in new.header)
        }
        rows = list(_merged_rows(versions, [column for column in header if column in base.header], edits_win))
    except _Clash:
        return None
    cells = ([row.get(column, "") for column in header] for row in rows)
    return csv_lines([*above, list(header.values()), *cells], edited.separator)


def _merged(base: _Value, edited: _Value, new: _Value) -> _Value:
    if base not in (edited, new) and edited != new:
        raise _Clash
    return new if edited == base else edited


def _merged_rows(versions: Versions, shared: list[_Column], edits_win: bool) -> Iterator[_Row]:
    """`shared` are the columns that all three versions have."""
    if not shared:
        raise _Clash
    key_column = _key_column(versions, shared)
    base, edited, new = (_by_key(table.rows, [key_column] if key_column else shared) for table in versions)
    gone = [row for key, row in base.items() if key not in edited and key not in new]
    added = [row for rows in (edited, new) for key, row in rows.items() if key not in base]
    # A row whose key has changed looks like one that has gone and one that is new.
    if len(gone) * len(added) > _MOST_PAIRS or any(_are_alike(*pair, shared) for pair in product(gone, added)):
        raise _Clash
    for key in _in_order(list(base), list(edited), list(new)):
        if row := _merged_row(base.get(key), edited.get(key), new.get(key), shared, edits_win):
            yield row


def _merged_row(
    base: _Row | None, edited: _Row | None, new: _Row | None, shared: list[_Column], edits_win: bool
) -> _Row | None:
    """None stands for a row that a version does not have."""
    if base is None or edited is None:
        is_edited = base is not edited
    else:  # what a spreadsheet does to a cell is no edit
        is_edited = not all(is_same(base.get(column, ""), cell) for column, cell in edited.items())
    is_changed = _cells(new, shared) not in (_cells(base, shared), _cells(edited, shared))
    if is_changed and not is_edited:
        return new
    if not edits_win and (is_changed or _loses_an_edit(base, edited, new)):
        raise _Clash
    return edited and {**(new or {}), **edited}


def _loses_an_edit(base: _Row | None, edited: _Row | None, new: _Row | None) -> bool:
    """Whether the person has changed a cell in a column that the new version no longer has."""
    if not (base and edited and new):
        return False
    return not all(is_same(base[column], edited[column]) for column in base.keys() & edited.keys() - new.keys())


def _cells(row: _Row | None, columns: list[_Column]) -> list[str] | None:
    return None if row is None else [row[column] for column in columns]


def _are_alike(one: _Row, other: _Row, columns: list[_Column]) -> bool:
    filled = [column for column in columns if one[column]]
    differing = sum(one[column] != other[column] for column in filled)
    return differing <= 1 or 2 * differing < len(filled)


def _table(text: str, usual_separator: str, base: Table | None = None) -> Table:
    separator = likely_separators(text, usual_separator)[0]
    grid = [row.cells for row in rows_of(text, separator)] or [[]]
    known = {name for name, _ in base.header if name} if base else set()
    # The header is the first row with the most names of the base's. A title or a comment has only one cell.
    matches = [(len(known.intersection(map(str.casefold, row))), len(row) > 1) for row in grid[:_ROWS_TO_SEARCH]]
    top = matches.index(max(matches))
    width = max(map(len, grid[top:]))
    names, *body = (row + [""] * (width - len(row)) for row in (grid[top], *filter(any, grid[top + 1 :])))
    columns = _numbered(map(str.casefold, names))
    if base:
        columns = _with_former_names(columns, body, base)
    rows = [dict(zip(columns, row, strict=True)) for row in body]
    return Table(separator, grid[:top], dict(zip(columns, names, strict=True)), rows)


def _with_former_names(columns: list[_Column], body: list[list[str]], base: Table) -> list[_Column]:
    """A new column that has most of the cells of one that has gone is that column, renamed."""
    gone = {column: _filled(row[column] for row in base.rows) for column in base.header if column not in columns}
    found = list(columns)
    for position, column in enumerate(columns):
        if gone and column not in base.header:
            cells = _filled(row[position] for row in body)
            former = max(gone, key=lambda each: (gone[each] & cells).total())
            if 2 * (gone[former] & cells).total() >= max(min(cells.total(), gone[former].total()), 1):
                found[position] = former
                del gone[former]
    return found


def _filled(cells: Iterable[str]) -> Counter[str]:
    return Counter(filter(None, cells))


def _key_column(versions: Versions, columns: list[_Column]) -> _Column | None:
    """Of the columns with no value twice, the one under which the versions' rows agree most. So an id beats a count."""
    base, *others = (each.rows for each in versions)

    def agreement(key: _Column) -> int:
        found = [{row[key]: row for row in rows} for rows in others]
        pairs = ((row, each[row[key]]) for row in base[:_ROWS_TO_SAMPLE] for each in found if row[key] in each)
        return sum(one[column] == other[column] for one, other in pairs for column in columns)

    unique = (column for column in columns if len({row[column] for row in base} - {""}) == len(base))
    return max(unique, key=agreement, default=None)


def _by_key(rows: list[_Row], columns: list[_Column]) -> dict[_RowKey, _Row]:
    return dict(zip(_numbered(tuple(row[column] for column in columns) for row in rows), rows, strict=True))


def _numbered(values: Iterable[_Key]) -> list[tuple[_Key, int]]:
    """Each value with the number of times that it has come before."""
    seen: Counter[_Key] = Counter()
    numbered = []
    for value in values:
        numbered.append((value, seen[value]))
        seen[value] += 1
    return numbered


def _in_order(base: Sequence[_Key], edited: Sequence[_Key], new: Sequence[_Key]) -> list[_Key]:
    """All that either version has: in the person's order if they have changed it, and otherwise in the new one."""
    in_edited, in_new, in_base = set(edited), set(new), set(base)
    if [each for each in edited if each in in_base] != [each for each in base if each in in_edited]:
        return [*edited, *(each for each in new if each not in in_edited)]
    after: defaultdict[_Key | None, list[_Key]] = defaultdict(list)  # what only the person's version has
    previous = None
    for each in edited:
        if each in in_new:
            previous = each
        else:
            after[previous].append(each)
    return [*after[None], *(each for first in new for each in (first, *after[first]))]
