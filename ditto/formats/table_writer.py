"""Data as CSV, TSV or a workbook that a spreadsheet shows as it is, and never evaluates."""

import csv
import datetime
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest

from ditto import limits
from ditto.data import Json, as_text
from ditto.errors import Code, Failure
from ditto.formats.documents import require
from ditto.templates.deadline import check_deadline, leave_event_loop
from ditto.words import shorten

# With the full-width forms. Text that already has a guard gets another, so that reading can take exactly one off.
_FORMULA = re.compile(r"'*+[\s\0]*[-=+@\uff0d\uff1d\uff0b\uff20]")
_NEGATIVE_NUMBER = re.compile(r"'*+-[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?%?")
# `csv` quotes only its own separator, but a spreadsheet may split at the others too.
_NEEDS_QUOTES = re.compile(r"[;|\t\r]|\A\s|\s\Z")

# A sheet shows a whole number of more than 11 digits with an exponent, and such a number is mostly a code.
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,11}(\.[0-9]+)?")
_ISO_MOMENT = re.compile(r"(19(0[4-9]|[1-9].)|[2-9]...)-..-..(T(?!00:00:00)..:..:..)?|..:..:..")

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_WIDEST_COLUMN = 60  # characters
DATE_FORMATS = {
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


def to_csv(value: Json, name: str, separator: str) -> Iterator[str]:
    """The text, a few rows at a time."""
    rows = ([csv_cell(each) for each in row] for row in grid_of(value, name))
    yield "\ufeff"  # without a BOM, Excel assumes a local code page
    while text := csv_lines(islice(rows, 100), separator):
        yield text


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


def to_workbook(grid: Sequence[Sequence[object]], name: str) -> bytes:
    """The same cells always give the same bytes, so that an unchanged table is an unchanged file."""
    require(".xlsx", name)
    leave_event_loop()
    import xlsxwriter

    if len(grid) > _SHEET_ROWS or max(map(len, grid), default=0) > _SHEET_COLUMNS:
        raise _refusal(name, f"a sheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns; use .csv")
    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    book.set_properties({"created": datetime.datetime(2000, 1, 1)})
    sheet = book.add_worksheet()
    as_typed = book.add_format({"quote_prefix": True})  # stays text even after a person edits the cell
    dates = {kind: book.add_format({"num_format": pattern}) for kind, pattern in DATE_FORMATS.items()}
    is_typed = [is_typed_column(column) for column in zip_longest(*grid[1:] or grid)]
    widths: dict[int, int] = {}
    for row, cells in enumerate(grid):
        check_deadline()
        for column, cell in enumerate(cells):
            if (value := sheet_value(typed(cell) if is_typed[column] else cell, row, name)) is None:
                continue
            if row < 100:
                widths[column] = max(widths.get(column, 0), _width(value))
            if type(value) in dates:
                sheet.write_datetime(row, column, value, dates[type(value)])
            elif not isinstance(value, str):
                sheet.write(row, column, value)
            elif value.startswith("<r>"):  # XlsxWriter would take this for its own XML, unless it comes in parts
                sheet.write_rich_string(row, column, value[0], value[1], value[2:], as_typed)
            else:
                sheet.write_string(row, column, value, as_typed)
    for column, width in widths.items():
        sheet.set_column(column, column, min(width + 2, _WIDEST_COLUMN))
    if widths:
        sheet.freeze_panes(1, 0)
    book.close()
    return content.getvalue()


def _width(value: object) -> int:
    """In characters. It must stay the same when the cell is read back, though 5 may then be 5.0."""
    if type(value) in DATE_FORMATS:
        return len(DATE_FORMATS[datetime.datetime])
    return max(len(value) if isinstance(value, str) else 0, 10)


def sheet_value(value: object, row: int, name: str) -> object:
    """The value as a sheet holds it: nothing, a boolean, a number of up to 15 digits, a date, a time or text."""
    if value is None or value == "":
        return None
    if isinstance(value, float):
        return float(f"{value:.15g}")
    if type(value) in DATE_FORMATS or (isinstance(value, int) and abs(value) < 10**15):
        return value
    if len(text := as_text(value).encode("utf-8", "backslashreplace").decode()) > _CELL_CHARACTERS:
        cause = f"a cell in row {row + 1} passes a sheet's limit of {_CELL_CHARACTERS:,} characters; use .csv"
        raise _refusal(name, cause)
    return text


def typed(value: object) -> object:
    """The number, date, time or boolean that `load` reads as exactly this text. Any other value stays as it is."""
    if not isinstance(value, str):
        return value
    if _PLAIN_NUMBER.fullmatch(value) and f"{float(value):.15g}" == value != "-0":
        return float(value)
    if _ISO_MOMENT.fullmatch(value):
        kind = datetime.datetime if "T" in value else datetime.time if ":" in value else datetime.date
        with suppress(ValueError):
            return moment if (moment := kind.fromisoformat(value)).isoformat() == value else value
    return {"true": True, "false": False}.get(value, value)


def is_typed_column(cells: Iterable[object]) -> bool:
    """Whether its text may become numbers and dates. Beside `00501`, `10001` is a code too, but `n/a` is only a gap."""
    texts = [cell for cell in cells if cell and isinstance(cell, str)]
    others = [text for text in texts if isinstance(typed(text), str)]
    return 2 * len(others) <= len(texts) and not any(character.isdigit() for text in others for character in text)


def _refusal(name: str, cause: str) -> Failure:
    return Failure(Code.WRITE_FAILED, f"cannot write {name} as a table: {cause}", final=True)
