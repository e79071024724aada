"""Keeps the separator of a CSV file that `write` replaces. Excel splits only at the one that its locale uses."""

import csv
import io
from contextlib import suppress
from itertools import islice

from ditto.formats.csv_reader import likely_separators, rows_of
from ditto.formats.table_writer import csv_lines
from ditto.formats.tables import TableError

_SAMPLE = 65_536  # bytes


def separator_of(content: bytes) -> str:
    """A comma, unless another separator splits most of the first rows."""
    text = content[:_SAMPLE].decode("utf-8-sig", "replace").replace("\r\n", "\n")
    for separator in likely_separators(text, ","):
        with suppress(TableError):
            rows = [row.cells for row in islice(rows_of(text, separator), 10) if any(row.cells)]
            if 2 * sum(len(cells) > 1 for cells in rows) > len(rows):
                return separator
    return ","


def separated_like(table: bytes, other: bytes | None, current: str = ",") -> bytes:
    """CSV that ditto has made with the separator `current`, with that of the other file."""
    if not other or (separator := separator_of(other)) == current:
        return table
    rows = csv.reader(io.StringIO(table.decode("utf-8-sig"), newline=""), delimiter=current)
    return csv_lines(rows, separator).encode("utf-8-sig")
