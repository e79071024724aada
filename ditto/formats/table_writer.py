"""Data as CSV or TSV that a spreadsheet shows as it is, and never evaluates."""

import csv
import io
import re

from ditto import limits
from ditto.data import Json, as_text
from ditto.errors import Code, Failure
from ditto.words import shorten

_FORMULA = re.compile(r"[\s\0]*[-=+@\uff0d\uff1d\uff0b\uff20]")  # with the full-width forms
_NEGATIVE_NUMBER = re.compile(r"-[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?%?")
# `csv` quotes only its own separator, but a spreadsheet may split at the others too.
_NEEDS_QUOTES = re.compile(r"[;|\t\r]|\A\s|\s\Z")


def to_table(value: Json, name: str, separator: str) -> str:
    text = io.StringIO()
    plain, quoted = (
        csv.writer(text, delimiter=separator, lineterminator="\n", quoting=quoting)
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    for row in _rows([value] if isinstance(value, dict) else value, name):
        cells = [_cell(each) for each in row]
        needs_quotes = any(_NEEDS_QUOTES.search(cell) or (separator != "," and "," in cell) for cell in cells)
        (quoted if needs_quotes else plain).writerow(cells)
    return "\ufeff" + text.getvalue()  # without a BOM, Excel assumes a local code page


def _rows(rows: Json, name: str) -> list[list[Json]]:
    def refusal(cause: str) -> Failure:
        return Failure(Code.WRITE_FAILED, f"cannot write {name} as a table: {cause}", final=True)

    if not isinstance(rows, list):
        raise refusal(f"expected a list of mappings, not {as_text(rows)}")
    if all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        return rows
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, dict):
            found = shorten(as_text(row), 60)
            raise refusal(f"expected mappings, or lists of one length, but row {number} is {found!r}")
    names = list(dict.fromkeys(key for row in rows for key in row))
    if len(names) * len(rows) > limits.VALUES:
        raise refusal(f"{len(rows):,} rows of {len(names):,} columns pass the limit of {limits.VALUES:,} cells")
    return [names, *([row.get(key) for key in names] for row in rows)]


def _cell(value: Json) -> str:
    text = "" if value is None else as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text
