"""The files that rows can be merged into. Each is opened, changed cell by cell, and saved as it was found."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import webencodings

from ditto.data import Json
from ditto.errors import Code, Failure
from ditto.files import disk
from ditto.formats import data_files
from ditto.formats.csv_reader import DECLARATION, likely_separators, rows_of
from ditto.formats.table_writer import csv_cell, csv_lines, to_workbook, unguarded
from ditto.formats.tables import TableError
from ditto.formats.workbooks import cell_text, sheets_of


class Ledger(ABC):
    """Rows by position. Columns are matched in any letter case."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def text(self, position: int, column: str) -> str:
        """Empty if there is no such cell."""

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

    def put(self, position: int, column: str, value: Json) -> None:
        index = self._columns.setdefault(column.strip().casefold(), self._width)
        if index == self._width:
            self._width += 1
            self._header = self._padded(self._header)
            self._header[index] = self._cell(column)
        self._body[position] = self._padded(self._body[position])
        self._body[position][index] = self._cell(value)

    def add_row(self) -> int:
        self._body.append([])
        return len(self._body) - 1

    def _padded(self, row: list[object]) -> list[object]:
        return row + [""] * (self._width - len(row))

    def _rows(self) -> list[list[object]]:
        return [*self._above, *(self._padded(row) if row else row for row in (self._header, *self._body))]


class _CsvLedger(_Grid):
    """Cells are kept as they stand in the file, so a person's formula is still one afterwards."""

    def __init__(self, old: bytes | None, key: str, name: str, usual_separator: str) -> None:
        text = disk.decode(old or b"", name).replace("\r", "\n")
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

    def content(self) -> bytes:
        lines = csv_lines(
            ([str(cell) for cell in row] for row in self._rows() if self._width), self._separator, self._line_end
        )
        return webencodings.encode(f"\ufeff{self._declaration}{lines}", self._encoding, "backslashreplace")


class _WorkbookLedger(_Grid):
    def __init__(self, old: bytes | None, key: str, name: str) -> None:
        sheets = [sheet for sheet in sheets_of(old, name) if sheet.rows or not sheet.only_values] if old else []
        if len(sheets) > 1 or not all(sheet.only_values for sheet in sheets):
            advice = "keep those in a workbook of their own, or merge into a .csv"
            raise refusal(name, f"its other sheets, formulas, comments, links or charts would be lost; {advice}")
        self._name, self._sheet_name = name, sheets[0].name if sheets else None
        super().__init__(sheets[0].rows if sheets else [], key, name)

    def _read(self, cell: object) -> str:
        return cell_text(cell)

    def _cell(self, value: Json) -> object:
        return value

    def content(self) -> bytes:
        return to_workbook(self._rows(), self._name, self._sheet_name)


def refusal(name: str, cause: str) -> Failure:
    return Failure(Code.WRITE_FAILED, f"cannot merge into {name}: {cause}", final=True)


LEDGER_TYPES: dict[str, Callable[[bytes | None, str, str], Ledger]] = {
    ".csv": partial(_CsvLedger, usual_separator=","),
    ".tsv": partial(_CsvLedger, usual_separator="\t"),
    ".xlsx": _WorkbookLedger,
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _JsonLedger),
}
