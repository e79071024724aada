"""Data as CSV, TSV or a workbook that a spreadsheet shows as it is, and never evaluates."""

import csv
import datetime
import io
import re
from collections.abc import Iterable, Sequence

from ditto import limits
from ditto.data import Json, as_text
from ditto.errors import Code, Failure
from ditto.formats.documents import require
from ditto.words import shorten

# With the full-width forms. Text that already has a guard gets another, so that reading can take exactly one off.
_FORMULA = re.compile(r"'*+[\s\0]*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NEGATIVE_NUMBER = re.compile(r"'*+-[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?%?")
# `csv` quotes only its own separator, but a spreadsheet may split at the others too.
_NEEDS_QUOTES = re.compile(r"[;|\t\r]|\A\s|\s\Z")

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_DATE_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def grid_of(value: Json, name: str) -> list[list[Json]]:
    """The rows of cells that a value makes, with any header first."""
    rows = [value] if isinstance(value, dict) else value
    if not isinstance(rows, list):
        raise _refusal(name, f"expected a list of mappings, not {shorten(as_text(rows), 60)!r}")
    if all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        return rows
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, dict):
            found = shorten(as_text(row), 60)
            raise _refusal(name, f"expected mappings, or lists of one length, but row {number} is {found!r}")
    names = list(dict.fromkeys(key for row in rows for key in row))
    if len(names) * len(rows) > limits.VALUES:
        raise _refusal(name, f"{len(rows):,} rows of {len(names):,} columns pass the limit of {limits.VALUES:,} cells")
    return [names, *([row.get(key) for key in names] for row in rows)]


def to_csv(value: Json, name: str, separator: str) -> str:
    rows = ([csv_cell(each) for each in row] for row in grid_of(value, name))
    return "\ufeff" + csv_lines(rows, separator)  # without a BOM, Excel assumes a local code page


def csv_lines(rows: Iterable[Sequence[str]], separator: str, line_end: str = "\n") -> str:
    text = io.StringIO()
    plain, quoted = (
        csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    for cells in rows:
        needs_quotes = any(_NEEDS_QUOTES.search(cell) or (separator != "," and "," in cell) for cell in cells)
        (quoted if needs_quotes else plain).writerow(cells)
    return text.getvalue()


def csv_cell(value: Json) -> str:
    text = "" if value is None else as_text(value)
    return f"'{text}" if _needs_guard(text) else text


def unguarded(cell: str) -> str:
    """The text that `csv_cell` was given."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NEGATIVE_NUMBER.fullmatch(text)


def to_workbook(grid: Sequence[Sequence[object]], name: str, sheet_name: str | None = None) -> bytes:
    """The same cells always give the same bytes, so that an unchanged table is an unchanged file."""
    require(".xlsx", name)
    import xlsxwriter

    if len(grid) > _SHEET_ROWS or max(map(len, grid), default=0) > _SHEET_COLUMNS:
        raise _refusal(name, f"a sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns; use .csv")
    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    book.set_properties({"created": datetime.datetime(2000, 1, 1)})
    sheet = book.add_worksheet(sheet_name)
    as_typed = book.add_format({"quote_prefix": True})  # stays text even after a person edits the cell
    dates = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _DATE_FORMATS.items()}
    for row, cells in enumerate(grid):
        for column, value in enumerate(cells):
            if value is None or value == "":
                continue
            if type(value) in dates:
                sheet.write_datetime(row, column, value, dates[type(value)])
            elif isinstance(value, float | bool) or (isinstance(value, int) and abs(value) < 10**15):
                sheet.write(row, column, value)
            elif len(text := _storable(as_text(value))) > _CELL_CHARACTERS:
                cause = f"a cell in row {row + 1} passes a sheet's limit of {_CELL_CHARACTERS:,} characters; use .csv"
                raise _refusal(name, cause)
            elif text.startswith("<r>"):  # XlsxWriter would take this for its own XML, unless it comes in parts
                sheet.write_rich_string(row, column, text[0], text[1], text[2:], as_typed)
            else:
                sheet.write_string(row, column, text, as_typed)
    book.close()
    return content.getvalue()


def _storable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def _refusal(name: str, cause: str) -> Failure:
    return Failure(Code.WRITE_FAILED, f"cannot write {name} as a table: {cause}", final=True)
