"""Reads `.xlsx` workbooks."""

import datetime
from collections.abc import Callable
from typing import NamedTuple

from ditto.data import Json, as_text
from ditto.errors import Code, Failure
from ditto.formats.documents import extracted
from ditto.formats.tables import Record, Row, Skip, records_of
from ditto.words import listing, suggest

# JSON has no dates, so `extraction/workbook.py` gives each as {its type: its value}.
_DATE_TYPES: dict[str, Callable[[Json], object]] = {
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": lambda seconds: datetime.timedelta(seconds=seconds),
}


class Sheet(NamedTuple):
    name: str
    hidden: bool
    rows: list[list[object]]  # from cell A1
    uncalculated: str | None  # a cell whose formula was saved without its value
    only_values: bool  # it has no formulas, comments, charts or the like


def sheets_of(content: bytes, name: str) -> list[Sheet]:
    return [
        Sheet(**each | {"rows": [list(map(_value, row)) for row in each["rows"]]})
        for each in extracted(content, name, ".xlsx")
    ]


def read_workbook(content: bytes, name: str, sheet: str | None, skip: Skip) -> list[Record]:
    rows, after_gap = [], False
    for line, values in enumerate(_chosen(sheets_of(content, name), name, sheet), start=1):
        rows.append(Row(line, [cell_text(value).strip() for value in values], after_gap))
        after_gap = not any(rows[-1].cells)
    return records_of(rows, skip)


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.15g}"  # a spreadsheet shows 15 digits
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else as_text(value).replace("\r\n", "\n")


def _value(cell: Json) -> object:
    if not isinstance(cell, dict):
        return cell
    [(kind, value)] = cell.items()
    return _DATE_TYPES[kind](value)


def _chosen(sheets: list[Sheet], name: str, wanted: str | None) -> list[list[object]]:
    if wanted is None:
        found = [sheet for sheet in sheets if sheet.rows and not sheet.hidden]
        if len(found) > 1:
            names = listing([repr(sheet.name) for sheet in found])
            raise Failure(
                Code.INVALID_SOURCE, f"{name} has the sheets {names}; load it with sheet={found[0].name!r} or another"
            )
        if not found:
            raise Failure(Code.EMPTY_SOURCE, f"{name} is empty")
    elif not (found := [sheet for sheet in sheets if sheet.name.casefold() == wanted.casefold()]):
        known = [sheet.name for sheet in sheets]
        raise Failure(
            Code.INVALID_SOURCE,
            f"{name} has no sheet {wanted!r}{suggest(wanted, known) or f'; it has {listing(known)}'}",
        )
    if cell := found[0].uncalculated:
        message = f"{name}: the formula in {cell} has no saved value; open the workbook in a spreadsheet, and save it"
        raise Failure(Code.INVALID_SOURCE, message)
    return found[0].rows
