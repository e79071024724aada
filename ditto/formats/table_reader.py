"""CSV and TSV as spreadsheets and people save them. A table that could be read in two ways is refused."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ditto import limits
from ditto.errors import Code, Failure
from ditto.words import count, either, shorten

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}

_DECLARATION = re.compile(r'"?sep=([^\w"\n ])"?[,;\t ]*\n', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^,;|\t\n ])"[^"]*(?:""[^"]*)*+"')
_PADDING = re.compile(" *")
_AMOUNT = re.compile(r"\W*+[0-9][\W0-9]*")
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    cells: list[str]
    after_gap: bool  # the row above is empty

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class _TableError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


def parse_table(text: str, name: str, usual_separator: str) -> list[dict[str, str]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.PAYLOAD_BYTES))
    text = text.replace("\r", "\n")
    if declared := _DECLARATION.match(text):
        text, separators = text[declared.end() - 1 :], [declared[1]]
    else:
        separators = _likely_separators(text, usual_separator)
    lines = list(io.StringIO(text))
    readings, faults = {}, []
    for separator in separators:
        try:
            readings[separator] = _records(list(_rows(lines, separator)))
        except _TableError as fault:
            faults.append(f"{name}:{fault.line}: {fault.cause}")
    if not readings:
        raise Failure(Code.INVALID_SOURCE, faults[0])
    if len(readings) > 1:
        cause = f"cells could be separated by {either([SEPARATORS[each] for each in readings])}"
        raise Failure(Code.INVALID_SOURCE, f"{name}:1: {cause}; say which in a first line such as sep=;")
    return readings.popitem()[1]


def _likely_separators(text: str, usual: str) -> list[str]:
    """The separators that appear outside quotes in the first line or in most lines, likeliest first."""
    lines = [line for line in _QUOTED.sub('"', text).split("\n") if line.strip()] or [""]
    spread = {each: sum(each in line for line in lines) for each in (usual, *SEPARATORS)}
    likely = [each for each in spread if each in lines[0] or spread[each] > len(lines) / 2]
    if not likely or (usual == "\t" and usual in likely):  # a tab in a .tsv is no accident
        return [usual]
    return sorted(likely, key=lambda each: (each not in lines[0], -spread[each]))


def _rows(lines: list[str], separator: str) -> Iterator[_Row]:
    """The rows that are not empty."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start, after_gap = 0, False
    try:
        for cells in reader:
            written = "".join(lines[start : reader.line_num])
            cells = _trimmed(cells, written)
            if any(cells):
                yield _Row(start + 1, cells, after_gap)
            start, after_gap = reader.line_num, not any(cells) and written.strip() != '""'
    except csv.Error as error:
        if "end of data" in str(error) or reader.line_num > start + 1:
            raise _TableError(start + 1, "a quote in this row is not closed where its cell ends") from None
        raise _TableError(start + 1, 'text follows a closing quote; inside quotes, write a quote as ""') from None


def _trimmed(cells: list[str], written: str) -> list[str]:
    """Strips the unquoted cells. `csv` does not say which cells were quoted, so this looks at the row as written."""
    if '"' not in written:
        return [cell.strip() for cell in cells]
    trimmed, position = [], 0
    for cell in cells:
        padding = _PADDING.match(written, position)
        assert padding
        is_quoted = written.startswith('"', padding.end())
        trimmed.append(cell if is_quoted else cell.strip())
        quotes = 2 + cell.count('"') if is_quoted else 0
        position = padding.end() + len(cell) + quotes + 1
    return trimmed


def _records(rows: list[_Row]) -> list[dict[str, str]]:
    if not rows:
        return []
    header, *body = rows[_count_title_rows(rows) :]
    names = _names(header)
    columns = [(index, name) for index, name in enumerate(names) if name]
    # An exporter may end only the header, or every row but the header, with a separator.
    is_even = len({len(row.cells) for row in body}) == 1
    records = []
    for row in body:
        width = len(row.cells)
        if width != len(names) and (not is_even or width <= columns[-1][0] or any(row.cells[len(names) :])):
            raise _TableError(row.line, _explain_wrong_width(row, header))
        record = {name: row.cells[index] for index, name in columns}
        if sum(map(bool, record.values())) < row.filled:
            column = next(index for index, cell in enumerate(row.cells) if cell and not names[index]) + 1
            cause = f"column {column} has no name in this header, but has a value on line {row.line}"
            raise _TableError(header.line, f"{cause}; name it, or leave an empty row under a title")
        records.append(record)
    if len(body) > 2:
        _refuse_units_and_totals(body)
    return records


def _refuse_units_and_totals(body: list[_Row]) -> None:
    """Only a row with an empty cell is suspected, so an author can mark a real record by filling its cells."""
    first, *middle, last = body

    def always(index: int, test: Callable[[str], object]) -> bool:
        return all(test(row.cells[index]) for row in middle)

    def has_unusual_blank(row: _Row) -> bool:
        return any(not cell and always(index, bool) for index, cell in enumerate(row.cells))

    advice = "remove it, or fill its empty cells if it is a record"
    label, *amounts = filter(None, last.cells)
    if _TOTAL.fullmatch(label) and amounts and all(map(_AMOUNT.fullmatch, amounts)) and has_unusual_blank(last):
        raise _TableError(last.line, f"this looks like a row of totals; {advice}")
    units = ((index, cell) for index, cell in enumerate(first.cells) if cell)
    if all(not _AMOUNT.match(cell) and always(index, _AMOUNT.fullmatch) for index, cell in units) and has_unusual_blank(
        first
    ):
        raise _TableError(first.line, f"this looks like a row of units; {advice}")


def _count_title_rows(rows: list[_Row]) -> int:
    """How many rows are above the header. A title row has only one filled cell."""
    height = next((index for index, row in enumerate(rows) if row.filled > 1), None)
    if height is None:
        if len(rows) > 2 and rows[1].after_gap and not rows[2].after_gap:
            cause = "this could be a title or the name of the only column; remove it, or the empty row under it"
            raise _TableError(rows[0].line, cause)
        return 0
    titles, header = rows[:height], rows[height]
    if all(row.cells[0].startswith("#") for row in titles):
        return height
    if header is rows[-1]:
        return 0
    # With no empty row between, the titles may really be one-column data, or a header with missing names.
    is_plain = all(len(row.cells) > 1 or SEPARATORS.keys().isdisjoint(row.cells[0]) for row in titles)
    is_named = header.filled > 2 and not any(cell[:1].isdigit() for cell in header.cells)
    is_padded_or_terse = len(titles[-1].cells) > 1 or not any(" " in cell for cell in header.cells)
    return height if header.after_gap or (is_plain and is_named and is_padded_or_terse) else 0


def _names(header: _Row) -> list[str]:
    names = [cell.strip() for cell in header.cells]
    if not any(names):
        raise _TableError(header.line, "the header names no column")
    for name, times in Counter(filter(None, names)).items():
        if "\0" in name:
            raise _TableError(header.line, "the header holds a NUL character; save the file as UTF-8")
        if times > 1:
            raise _TableError(header.line, f"{times} columns are named {shorten(name, 60)!r}; each needs its own name")
    return names


def _explain_wrong_width(row: _Row, header: _Row) -> str:
    cause = (
        f"this row has {count(len(row.cells), 'cell')}, but the header on line {header.line} has {len(header.cells)}"
    )
    if len(row.cells) < len(header.cells):
        return f"{cause}; give every row a cell for each column, even an empty one"
    return f"{cause}; put a cell that holds the separator in quotes, or leave an empty row under a title"
