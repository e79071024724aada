"""The cells of a workbook. `workbooks.py` reads what this gives."""

import datetime
import io
import posixpath
import re
import zipfile
from xml.etree import ElementTree

from ditto import limits
from ditto.data import Json
from ditto.errors import Code, Failure
from ditto.formats.extraction.refusals import open_archive

_ZEROS = re.compile(r"0{2,}(\\?-0+)*")  # a number format for codes, such as 00000 for a postcode
_ODD_CELL = re.compile(rb'<(\w+:)?f[ >/]|t="e"')  # a formula or an error
# A formula or a comment. LibreOffice saves a plain boolean as the formula TRUE() or FALSE().
_MORE_THAN_VALUES = re.compile(rb"<(\w+:)?(f( [^>]*)?>(?!(TRUE|FALSE)\(\)<)|legacyDrawing )")


def sheets(content: bytes) -> Json:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    archive = open_archive(content, ".xlsx")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    parts, code_formats = sheet_parts(archive), _code_formats(archive)
    has_pictures = any(name.startswith(("xl/charts/", "xl/media/")) for name in archive.namelist())
    found, cells, row_count = [], 0, 0
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        try:
            sheet = book.get_sheet_by_name(about.name)
        except CalamineError as error:
            raise _too_many_cells() if "Cell limit" in str(error) else error from None
        last_row, last_column = sheet.end or (0, 0)
        if (cells := cells + (last_row + 1) * (last_column + 1)) > limits.VALUES:
            raise _too_many_cells()
        if (row_count := row_count + last_row + 1) > limits.ROWS:
            raise Failure(Code.LIMIT_EXCEEDED, f"spans more than the limit of {limits.ROWS:,} rows")
        rows = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
        xml = archive.read(parts[about.name])
        found.append(
            {
                "name": about.name,
                "hidden": about.visible != SheetVisibleEnum.Visible,
                "rows": rows,
                "uncalculated": _amend(rows, xml, code_formats) if code_formats or _ODD_CELL.search(xml) else None,
                "only_values": not has_pictures and not _MORE_THAN_VALUES.search(xml),
            }
        )
    return found


def _too_many_cells() -> Failure:
    return Failure(Code.LIMIT_EXCEEDED, f"spans more than the limit of {limits.VALUES:,} cells")


def _cell(value: object) -> Json:
    if isinstance(value, datetime.timedelta):
        return {"timedelta": value.total_seconds()}
    if isinstance(value, datetime.date | datetime.time):
        return {type(value).__name__: value.isoformat()}
    return value


def _amend(rows: list[list[Json]], xml: bytes, code_formats: dict[str, str]) -> str | None:
    """Adds what calamine leaves out: errors such as #N/A, and leading zeros. Returns a formula that has no value."""
    uncalculated = None
    for _, row in ElementTree.iterparse(io.BytesIO(xml)):
        if row.tag.rpartition("}")[2] != "row":
            continue
        for cell in row:
            kind, value, place = cell.get("t", "n"), cell.findtext("{*}v"), cell.get("r", "")
            if not value and kind != "str" and cell.find("{*}f") is not None:
                uncalculated = uncalculated or place
            elif value and kind == "e":
                _put(rows, place, value)
            elif value and kind == "n" and value.isdecimal() and (pattern := code_formats.get(cell.get("s", "0"))):
                _put(rows, place, _as_code(value, pattern))
        row.clear()
    return uncalculated


def _put(rows: list[list[Json]], place: str, text: str) -> None:
    if match := re.fullmatch(r"([A-Z]+)([0-9]+)", place):
        column = sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(match[1])))
        rows[int(match[2]) - 1][column - 1] = text


def _as_code(digits: str, pattern: str) -> str:
    digits = digits.zfill(pattern.count("0"))
    remaining = iter(digits)
    return digits if len(digits) > pattern.count("0") else re.sub("0", lambda _: next(remaining), pattern)


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where in the archive each sheet is, by its name."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {link.get("Id"): posixpath.join("/xl", link.attrib["Target"]).lstrip("/") for link in links}
    listed = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    return {
        sheet.attrib["name"]: paths[value] for sheet in listed for key, value in sheet.items() if key.endswith("}id")
    }


def _code_formats(archive: zipfile.ZipFile) -> dict[str, str]:
    """The styles that pad a number with zeros, by their position."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    patterns = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    in_order = (patterns.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(position): each.replace("\\", "") for position, each in enumerate(in_order) if _ZEROS.fullmatch(each)}
