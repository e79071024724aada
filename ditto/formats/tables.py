"""From a grid of cells to records, for CSV and workbooks alike. A row that could be read in two ways is refused."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from ditto.words import count, shorten

Record: TypeAlias = dict[str, str]

_MOST_TITLE_ROWS = 10
_NUMBER = re.compile(r"\W*+[0-9][\W0-9]*")  # also an amount or a date
_TOTAL = re.compile(r"((grand |sub)?totals?|sum):?", re.IGNORECASE)
_FOOTER = re.compile(
    r"(report )?(exported|generated|printed|downloaded)( (on|at|by|from)\b|:|$)|source:", re.IGNORECASE
)


class Row(NamedTuple):
    line: int
    cells: list[str]
    after_gap: bool = False  # the row above is empty

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def width(self) -> int:
        """Up to the last cell that is filled."""
        return max(index + 1 for index, cell in enumerate(self.cells) if cell)


class Skip(NamedTuple):
    """What the author has said of the layout. None leaves that end of the table to be worked out."""

    above: int | None = None  # lines above the header
    below: int | None = None  # rows under the last record, not counting empty ones


class TableError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


class TwoReadings(TableError):
    """The rows make a table, but in more than one way."""


class TooLarge(TableError):
    def __init__(self, line: int, limit: str) -> None:
        super().__init__(line, f"the table has more than the limit of {limit}; split it into several files")


def records_of(grid: Iterable[Row], skip: Skip) -> list[Record]:
    rows = [row for row in grid if any(row.cells) and row.line > (skip.above or 0)]
    if not (rows := rows[: max(len(rows) - (skip.below or 0), 0)]):
        return []
    header, *body = rows[0 if skip.above is not None else _header_position(rows) :]
    if len(header.filled) > 1:  # files that were joined together each bring a header
        body = [row for row in body if not _repeats(header, row)]
    if body and skip.below is None:
        _question_records(header, body)
    _check_widths(header, body)
    columns = _columns(header, body)
    return [{name: row.cells[index] for index, name in columns} for row in body]


def _repeats(header: Row, row: Row) -> bool:
    return row.cells[1:] == header.cells[1:] and row.cells[0].strip('\ufeff"') == header.cells[0]


def _header_position(rows: list[Row]) -> int:
    """Rows above the header are dropped only if they are narrower than the table, and something else marks them."""
    first, top = rows[0], rows[: _MOST_TITLE_ROWS + 1]
    has_row_labels = not first.cells[0] and all(first.cells[1:]) and all(row.cells[0] for row in rows[1:])
    if has_row_labels and not any(row.after_gap or heads_numbers(row, rows[2:]) for row in rows[1:2]):
        return 0
    comments = len(list(takewhile(lambda row: row.cells[0].startswith("#"), rows)))
    for position in sorted({*range(1, len(top)), comments} - {0, len(rows)}):
        above, header, body = rows[:position], rows[position], rows[position + 1 :]
        width = max(len(row.filled) for row in above)
        if width >= len(header.filled):
            continue
        is_table_wider = 2 * sum(len(row.filled) > width for row in body) > len(body)
        is_set_apart = (header.after_gap or position == comments) and not _NUMBER.fullmatch(header.filled[0])
        are_comments = all(row.cells[0].startswith("# ") for row in above)
        if (are_comments and position == comments) or (is_set_apart and _are_labelled(above)):
            return position
        if is_table_wider and (is_set_apart or (width == 1 and heads_numbers(header, body))):
            return position
        if width == 1:
            raise _which_header(first, header)
    under_gap = next((position for position, row in enumerate(top) if position and row.after_gap), 0)
    if under_gap and under_gap < len(rows) - 1 and not rows[under_gap + 1].after_gap:
        is_lone_title = under_gap == 1 and (len(first.filled) == 1 or heads_numbers(rows[1], rows[2:]))
        if is_lone_title or _are_labelled(rows[:under_gap]):
            raise _which_header(first, rows[under_gap])
    elif (len(first.filled) == 1 or _are_labelled([first])) and len(rows) > 2 and heads_numbers(rows[1], rows[2:]):
        raise _which_header(first, rows[1])
    if len(rows) > 1 and first.cells[0] != "0" and _is_numbers(rows, 0):  # pandas names columns 0, 1 and so on
        raise TwoReadings(first.line, "this could be a record or the header; add a header, or load it with skip=0")
    return 0


def _are_labelled(rows: list[Row]) -> bool:
    """As in "Report:, Sales"."""
    return all(len(row.filled) > 1 and row.filled[0].endswith(":") and not row.filled[1].endswith(":") for row in rows)


def heads_numbers(row: Row, below: list[Row]) -> bool:
    """Whether the row is all words, and one of them stands above a column of numbers. Such a row is no record."""
    has_only_words = not any(map(_NUMBER.fullmatch, row.cells))
    return has_only_words and any(cell and _is_numbers(below, index) for index, cell in enumerate(row.cells))


def _is_numbers(rows: list[Row], column: int) -> bool:
    return bool(rows) and all(column < len(row.cells) and _NUMBER.fullmatch(row.cells[column]) for row in rows)


def _which_header(one: Row, other: Row) -> TwoReadings:
    readings = (f"line {row.line} ({_shown(row)}; load it with skip={row.line - 1})" for row in (one, other))
    return TwoReadings(one.line, "the header could be " + " or ".join(readings))


def _question_records(header: Row, body: list[Row]) -> None:
    """Refuses totals, a footer, units or a second header, any of which might also be a record."""
    above, first = header.line - 1, body[0]
    keep = f"load it with skip=[{above}, 0] to keep it as a record"
    for position in range(max(len(body) - _MOST_TITLE_ROWS, 1), len(body)):
        if what := _as_ending(body[position], body[:position], body[position + 1 :]):
            drop = f"skip=[{above}, {len(body) - position}] to end the table above it"
            raise TwoReadings(body[position].line, f"{_shown(body[position])} could be {what}; {keep}, or {drop}")
    if again := next((row for row in body if _repeats(header, row)), None):
        raise TwoReadings(again.line, f"this could be the header again; remove it, or {keep}")
    units = [index for index, cell in enumerate(first.cells) if cell]
    lacks_label = not first.cells[0] and all(row.cells[0] for row in body[1:])
    if lacks_label and heads_numbers(first, body[1:]) and all(_is_numbers(body[1:], index) for index in units):
        raise TwoReadings(first.line, f"this could be a row of units; remove it, or {keep}")


def _as_ending(row: Row, above: list[Row], below: list[Row]) -> str | None:
    label, *rest = row.filled
    if any(len(each.filled) > 2 for each in below):
        return None
    if _TOTAL.fullmatch(label) and rest and all(map(_NUMBER.fullmatch, rest)):
        return "a row of totals"
    if len(rest) < 2 and _FOOTER.match(label):
        return "a footer"
    is_alone = all(len(each.filled) == 1 for each in (row, *below)) and all(len(each.filled) > 1 for each in above)
    breaks_numbers = label == row.cells[0] and " " in label and _is_numbers(above, 0)
    is_set_apart = row.after_gap and not any(each.after_gap for each in above)
    return "a footer" if is_alone and (breaks_numbers or is_set_apart) else None


def _check_widths(header: Row, body: list[Row]) -> None:
    # An exporter may end only the header, or every row but the header, with a separator.
    is_even = len({len(row.cells) for row in body}) == 1
    for row in body:
        cells, expected = len(row.cells), len(header.cells)
        if cells == expected or (is_even and cells >= header.width and row.width <= expected):
            continue
        if cells < expected:
            advice = "give every row a cell for each column, even an empty one"
        elif is_even and cells == expected + 1 and row.cells[0] == "1":
            advice = "if R added row names, save it with row.names=FALSE; else quote each cell that holds the separator"
        else:
            advice = "put a cell that holds the separator in quotes, or use skip= to pass over a title"
        cause = f"this row has {count(cells, 'cell')}, but the header on line {header.line} has {expected}"
        raise TableError(row.line, f"{cause}; {advice}")


def _columns(header: Row, body: list[Row]) -> list[tuple[int, str]]:
    """The position and name of each column that is kept."""
    names = [cell.strip() for cell in header.cells]
    if not any(names):
        raise TableError(header.line, "the header names no column")
    for index in (index for index, name in enumerate(names) if not name):
        values = [row.cells[index] if index < len(row.cells) else "" for row in body]
        if index == 0 and all(values) and "index" not in names:  # pandas and R leave their row labels unnamed
            is_counter = any(values == list(map(str, range(start, start + len(values)))) for start in (0, 1))
            names[0] = "" if is_counter else "index"
        elif row := next((row for row, value in zip(body, values, strict=True) if value), None):
            cause = f"column {index + 1} has no name in this header, but has a value on line {row.line}"
            raise TableError(header.line, f"{cause}; name it, or use skip= to pass over a title")
    for name, times in Counter(filter(None, names)).items():
        if "\0" in name:
            raise TableError(header.line, "the header holds a NUL character; save the file as UTF-8")
        if times > 1:
            raise TableError(header.line, f"{times} columns are named {shorten(name, 60)!r}; each needs its own name")
    return [(index, name) for index, name in enumerate(names) if name]


def _shown(row: Row) -> str:
    return repr(shorten(", ".join(row.filled), 40))
