"""The files that rows can be merged into. Each is opened, changed cell by cell, and saved as it was found."""

import datetime
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import webencodings

from ditto.data import Json
from ditto.errors import Code, Failure
from ditto.formats import data_files
from ditto.formats.csv_reader import DECLARATION, likely_separators, rows_of
from ditto.formats.documents import decoded
from ditto.formats.table_writer import csv_cell, csv_lines, is_typed_column, sheet_value, to_workbook, typed, unguarded
from ditto.formats.tables import TableError
from ditto.formats.workbooks import cell_text, sheets_of

if TYPE_CHECKING:
    from ditto.formats.sheet_editor import SheetEditor


class Ledger(ABC):
    """Rows by position. Columns are matched in any letter case."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def text(self, position: int, column: str) -> str:
        """Empty if there is no such cell."""

    @abstractmethod
    def row(self, position: int) -> dict[str, Json]: ...

    @abstractmethod
    def put(self, position: int, column: str, value: Json) -> None: ...

    @abstractmethod
    def add_row(self) -> int: ...

    @abstractmethod
    def content(self) -> bytes: ...


class _JsonLedger(Ledger):
    def __init__(self, old: bytes | None, key: str, name: str) -> None:
        self._name = name
        self._rows = data_files.load(old, name) if old else []
        if not isinstance(self._rows, list) or not all(isinstance(row, dict) for row in self._rows):
            raise refusal(name, "it holds something other than a list of mappings")

    def __len__(self) -> int:
        return len(self._rows)

    def text(self, position: int, column: str) -> str:
        return cell_text(self._rows[position].get(self._spelling(position, column)))

    def row(self, position: int) -> dict[str, Json]:
        return dict(self._rows[position])

    def put(self, position: int, column: str, value: Json) -> None:
        self._rows[position][self._spelling(position, column)] = value

    def add_row(self) -> int:
        self._rows.append({})
        return len(self._rows) - 1

    def content(self) -> bytes:
        return data_files.serialize(self._rows, self._name)

    def _spelling(self, position: int, column: str) -> str:
        row = self._rows[position]
        return column if column in row else next((each for each in row if each.casefold() == column.casefold()), column)


class _Grid(Ledger):
    """The header is the first row that names the key, so nothing about the layout has to be guessed."""

    def __init__(self, rows: list[list[object]], key: str, name: str) -> None:
        while rows and not any(map(self._read, rows[-1])):
            rows.pop()
        top = next((index for index, row in enumerate(rows) if key.casefold() in self._names_in(row)), None)
        if rows and top is None:
            raise refusal(name, f"it has no column `{key}`")
        self._above, (self._header, *self._body) = rows[: top or 0], rows[top:] or [[]]
        names = self._names_in(self._header)
        self._columns = {each: index for index, each in enumerate(names) if each}
        if len(self._columns) < len(names) - names.count(""):
            raise refusal(name, "two of its columns have the same name")
        # A new column goes past any notes that a person has typed beside the table.
        self._width = max(map(len, (self._header, *self._body)))

    @abstractmethod
    def _read(self, cell: object) -> str: ...

    @abstractmethod
    def _cell(self, value: Json) -> object: ...

    def _names_in(self, row: list[object]) -> list[str]:
        return [self._read(cell).strip().casefold() for cell in row]

    def __len__(self) -> int:
        return len(self._body)

    def text(self, position: int, column: str) -> str:
        row, index = self._body[position], self._columns.get(column.strip().casefold())
        return "" if index is None or index >= len(row) else self._read(row[index])

    def row(self, position: int) -> dict[str, Json]:
        names = (self._read(self._header[index]).strip() for index in self._columns.values())
        return {name: self.text(position, name).strip() for name in names}

    def put(self, position: int, column: str, value: Json) -> None:
        index = self._columns.setdefault(column.strip().casefold(), self._width)
        if index == self._width:
            self._width += 1
            self._header = self._padded(self._header)
            self._header[index] = self._cell(column)
            self._note_change(-1, index, "")
        row = self._body[position] = self._padded(self._body[position])
        was, row[index] = row[index], self._cell(value)
        self._note_change(position, index, was)

    @abstractmethod
    def _note_change(self, position: int, index: int, was: object) -> None:
        """The header is at position -1."""

    def add_row(self) -> int:
        self._body.append([])
        return len(self._body) - 1

    def _padded(self, row: list[object]) -> list[object]:
        return row + [""] * (self._width - len(row))


class _CsvLedger(_Grid):
    """Cells are kept as they stand in the file, so a person's formula is still one afterwards."""

    def __init__(self, old: bytes | None, key: str, name: str, usual_separator: str) -> None:
        self._lines: dict[int, str] = {}  # by position, so that a merge of one row does not format them all
        text = decoded(old or b"", name).replace("\r", "\n")
        as_saved, self._encoding = webencodings.decode(old or b"", "utf-8")
        self._line_end = "\r\n" if re.match(r"[^\n]*\r\n", as_saved) else "\n"
        declared = DECLARATION.match(text)
        self._declaration = declared[0].replace("\n", self._line_end) if declared else ""
        text = text[declared.end() :] if declared else text
        separators = [declared[1]] if declared else likely_separators(text, usual_separator)
        self._separator = next((each for each in separators if self._finds(text, each, key)), separators[0])
        try:
            super().__init__([list(row.cells) for row in rows_of(text, self._separator)], key, name)
        except TableError as error:
            raise refusal(name, f"line {error.line + bool(declared)}: {error.cause}") from None

    def _finds(self, text: str, separator: str, key: str) -> bool:
        with suppress(TableError):
            return any(key.casefold() in self._names_in(list(row.cells)) for row in rows_of(text, separator))
        return False

    def _read(self, cell: object) -> str:
        return unguarded(str(cell))

    def _cell(self, value: Json) -> object:
        return csv_cell(value)

    def _note_change(self, position: int, index: int, was: object) -> None:
        if position < 0:
            self._lines.clear()  # every row gets another cell
        self._lines.pop(position, None)

    def content(self) -> bytes:
        for position in range(len(self._body)):
            if position not in self._lines:
                self._lines[position] = self._line(self._body[position] and self._padded(self._body[position]))
        top = map(self._line, (*self._above, self._padded(self._header)) if self._width else ())
        lines = "".join([*top, *map(self._lines.__getitem__, range(len(self._body)))])
        return webencodings.encode(f"\ufeff{self._declaration}{lines}", self._encoding, "backslashreplace")

    def _line(self, row: list[object]) -> str:
        return csv_lines([[str(cell) for cell in row]], self._separator, self._line_end)


class _WorkbookLedger(_Grid):
    """Works on the one visible sheet that names the key."""

    def __init__(self, old: bytes | None, key: str, name: str) -> None:
        self._name, self._old = name, old or to_workbook([], name)
        sheets = [sheet for sheet in sheets_of(self._old, name) if not sheet.hidden]
        keyed = [sheet for sheet in sheets if any(key.casefold() in self._names_in(row) for row in sheet.rows)]
        headed = [sheet for sheet in keyed if key.casefold() in self._names_in(sheet.rows[0])]
        if len(found := headed or keyed) > 1:
            both = f"{found[0].name!r} and {found[1].name!r}"
            raise refusal(name, f"the sheets {both} both have a column `{key}`; rename it in one, or hide that sheet")
        if not sheets:
            raise refusal(name, "it has no visible sheet")
        sheet = next(iter(found or [sheet for sheet in sheets if sheet.rows] or sheets))
        super().__init__(sheet.rows, key, name)
        self._sheet_name, self._saved_rows = sheet.name, len(self._body)
        self._changes: dict[tuple[int, int], object] = {}  # position and column → what the cell held
        self._is_typed: dict[int, bool] = {}  # by column
        self._editor: SheetEditor | None = None

    def _read(self, cell: object) -> str:
        return cell_text(cell)

    def _cell(self, value: Json) -> object:
        return value

    def _note_change(self, position: int, index: int, was: object) -> None:
        self._changes.setdefault((position, index), was)

    def content(self) -> bytes:
        from ditto.formats.sheet_editor import CannotEdit, SheetEditor

        editor = self._editor = self._editor or SheetEditor(self._old, self._sheet_name)
        top = len(self._above) + 1
        for index in {index for _, index in self._changes} - self._is_typed.keys():
            self._is_typed[index] = is_typed_column(row[index] for row in self._body if index < len(row))
        for (position, index), was in sorted(self._changes.items()):
            cell = self._header[index] if position < 0 else self._body[position][index]
            value = sheet_value(
                typed(cell) if position >= 0 and self._is_typed[index] else cell, top + position, self._name
            )
            above = self._padded(self._body[position - 1])[index] if position > 0 else None
            is_like_above = position >= self._saved_rows and _kind(above) is _kind(value)
            was_date = isinstance(was, datetime.date | datetime.time | datetime.timedelta)
            try:
                editor.put(top + position, index, value, is_like_above=is_like_above, was_date=was_date)
            except CannotEdit as error:
                raise refusal(self._name, str(error)) from None
        for position in range(self._saved_rows, len(self._body)):
            editor.extend_ranges(top + position - 1)
        self._changes, self._saved_rows = {}, len(self._body)
        return editor.content()


def _kind(cell: object) -> type:
    return float if type(cell) is int else type(typed(cell))


def refusal(name: str, cause: str) -> Failure:
    return Failure(Code.WRITE_FAILED, f"cannot merge into {name}: {cause}", final=True)


LEDGER_TYPES: dict[str, Callable[[bytes | None, str, str], Ledger]] = {
    ".csv": partial(_CsvLedger, usual_separator=","),
    ".tsv": partial(_CsvLedger, usual_separator="\t"),
    ".xlsx": _WorkbookLedger,
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _JsonLedger),
}
