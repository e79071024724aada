"""Whether a table that ditto wrote has only been saved again, which changes its bytes and none of its cells."""

from contextlib import suppress
from itertools import zip_longest
from pathlib import PurePath

from ditto.data import sha256
from ditto.errors import Failure
from ditto.files import disk
from ditto.formats.csv_reader import USUAL_SEPARATORS, likely_separators, rows_of
from ditto.formats.respelling import is_same
from ditto.formats.table_writer import to_workbook
from ditto.formats.tables import TableError
from ditto.formats.workbooks import sheets_of


def is_resaved(found: bytes, name: str, written_hash: str, written_text: str | None) -> bool:
    """Only the hash of a workbook is on record. That is enough, since the same cells give the same bytes."""
    suffix = PurePath(name).suffix.lower()
    with suppress(Failure, TableError):
        if suffix == ".xlsx":
            sheets = [sheet for sheet in sheets_of(found, name) if sheet.rows or not sheet.only_values]
            is_plain = len(sheets) == 1 and sheets[0].only_values
            return is_plain and sha256(to_workbook(sheets[0].rows, name)) == written_hash
        if (usual := USUAL_SEPARATORS.get(suffix)) and written_text is not None:
            was, now = _cells(written_text.removeprefix("\ufeff"), usual), _cells(disk.decode(found, name), usual)
            rows = (zip_longest(*pair, fillvalue="") for pair in zip(was, now, strict=True))
            return len(was) == len(now) and all(is_same(*cells) for row in rows for cells in row)
    return False


def _cells(text: str, usual_separator: str) -> list[list[str]]:
    rows = rows_of(text.replace("\r\n", "\n"), likely_separators(text, usual_separator)[0])
    return [row.cells for row in rows if any(row.cells)]
