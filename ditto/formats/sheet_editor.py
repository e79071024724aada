"""Changes cells in one sheet of a workbook, and leaves the rest of the file as it is.

A library that loads and saves the whole workbook would drop its charts, and the saved value of every formula.
"""

import copy
import datetime
import io
import posixpath
import re
import zipfile
from typing import Any, TypeAlias

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from ditto.formats.extraction.workbook import sheet_parts
from ditto.formats.table_writer import DATE_FORMATS

Element: TypeAlias = Any  # lxml has no types

_BOOK, _STYLES = "xl/workbook.xml", "xl/styles.xml"
_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|[\0-\x08\x0b-\x1f\ufffe\uffff]")
_FIRST_CUSTOM_FORMAT = 164


class CannotEdit(Exception):
    pass


class SheetEditor:
    """Rows and columns count from 0."""

    def __init__(self, content: bytes, sheet_name: str) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._parts: dict[str, Element] = {}
        self._path = sheet_parts(self._archive)[sheet_name]
        self._sheet = self._part(self._path)
        self._data = self._sheet.find("{*}sheetData")
        self._rows: dict[int, Element] = {}
        self._styles: dict[tuple[str, str], str] = {}
        number = 0
        for row in self._data:  # a row or a cell may leave out its place, if that is the next one
            number, column = int(row.get("r", number + 1)), -1
            row.set("r", str(number))
            self._rows[number - 1] = row
            for cell in row.iterchildren("{*}c"):
                column = _column_of(cell) if cell.get("r") else column + 1
                cell.set("r", xl_rowcol_to_cell(number - 1, column))
        self._last_row = number - 1
        self._ask_for_recalculation()

    def put(self, row: int, column: int, value: object, *, is_like_above: bool, was_date: bool) -> None:
        """`value` is as `table_writer.sheet_value` gives it. It never becomes a formula."""
        cell = self._cell(row, column)
        if cell.find("{*}f[@ref]") is not None:
            raise CannotEdit(f"{cell.get('r')} holds a formula that other cells share; replace it with a value")
        if is_like_above and not cell.get("s") and (style := self._style_above(row, column)):
            cell.set("s", style)
        style, place = cell.get("s", "0"), cell.get("r")
        cell.clear()
        cell.attrib.update({"r": place, "s": style})
        if isinstance(value, str):
            cell.set("t", "inlineStr")
            text = _add(_add(cell, "is"), "t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"})
            text.text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        elif isinstance(value, bool):
            cell.set("t", "b")
            _add(cell, "v").text = str(int(value))
        elif value is not None:
            is_date = type(value) in DATE_FORMATS
            if is_date or was_date:
                cell.set("s", self._with_format(style, DATE_FORMATS.get(type(value), "General")))
            _add(cell, "v").text = str(self._serial(value) if is_date else value)

    def extend_ranges(self, last_row: int) -> None:
        """Makes each filter, table, drop-down list and colour rule that ends on this row take in the next."""
        tables = (self._part(path) for path in self._table_paths())
        for root in (self._sheet, *(each for each in tables if each.get("totalsRowCount", "0") == "0")):
            lists = (root, *root.findall("{*}dataValidations/*"))
            for each in (*lists, *root.iterchildren("{*}autoFilter", "{*}conditionalFormatting")):
                for key in {"ref", "sqref"} & set(each.keys()):
                    each.set(key, re.sub(rf"(:[A-Z]+){last_row + 1}\b", rf"\g<1>{last_row + 2}", each.get(key)))

    def content(self) -> bytes:
        saved = io.BytesIO()
        with zipfile.ZipFile(saved, "w") as archive:
            for entry in self._archive.infolist():
                if (root := self._parts.get(entry.filename)) is not None:
                    part = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
                    archive.writestr(copy.copy(entry), part, compresslevel=1)
                elif entry.filename != "xl/calcChain.xml":
                    archive.writestr(copy.copy(entry), self._archive.read(entry))
        return saved.getvalue()

    def _part(self, path: str) -> Element:
        if path not in self._parts:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
            self._parts[path] = etree.fromstring(self._archive.read(path), parser)
        return self._parts[path]

    def _table_paths(self) -> list[str]:
        if self._sheet.find("{*}tableParts/*") is None:
            return []
        folder, name = posixpath.split(self._path)
        links = (each for each in self._part(f"{folder}/_rels/{name}.rels") if each.get("Type").endswith("/table"))
        return [posixpath.normpath(posixpath.join("/", folder, each.get("Target"))).lstrip("/") for each in links]

    def _ask_for_recalculation(self) -> None:
        """Also drops the sheet's size and the order of calculation, which a spreadsheet works out again."""
        for each in self._part(_BOOK).iterfind("{*}calcPr"):
            each.set("fullCalcOnLoad", "1")
        for each in self._sheet.findall("{*}dimension"):
            self._sheet.remove(each)
        for listing in map(self._part, ("[Content_Types].xml", "xl/_rels/workbook.xml.rels")):
            listing[:] = [each for each in listing if not any(v.endswith("calcChain.xml") for v in each.values())]

    def _cell(self, row: int, column: int) -> Element:
        if row not in self._rows:
            self._rows[row] = _add(self._data, "row", {"r": str(row + 1)})
            if row < self._last_row:
                self._rows[min(each for each in self._rows if each > row)].addprevious(self._rows[row])
            self._last_row = max(row, self._last_row)
        line = self._rows[row]
        line.attrib.pop("spans", None)
        before = next((each for each in line.iterchildren("{*}c", reversed=True) if _column_of(each) <= column), None)
        if before is not None and _column_of(before) == column:
            return before
        cell = _add(line, "c", {"r": xl_rowcol_to_cell(row, column)})
        line.insert(0 if before is None else line.index(before) + 1, cell)
        return cell

    def _style_above(self, row: int, column: int) -> str | None:
        """The style that the two cells above share. One cell's style may be a person's mark on that row."""
        cells = (
            self._rows[each].find(f"{{*}}c[@r='{xl_rowcol_to_cell(each, column)}']") if each in self._rows else None
            for each in (row - 1, row - 2)
        )
        styles = {None if cell is None else cell.get("s") for cell in cells}
        return styles.pop() if len(styles) == 1 else None

    def _with_format(self, style: str, pattern: str) -> str:
        """A style like this one, but with this number format."""
        if (style, pattern) not in self._styles:
            root = self._part(_STYLES)
            if (formats := root.find("{*}numFmts")) is None:
                root.insert(0, formats := _add(root, "numFmts"))
            known = {each.get("formatCode"): int(each.get("numFmtId")) for each in formats}
            if pattern not in known:
                known[pattern] = max([_FIRST_CUSTOM_FORMAT - 1, *known.values()]) + 1
                _add(formats, "numFmt", {"numFmtId": str(known[pattern]), "formatCode": pattern})
            styles = root.find("{*}cellXfs")
            styles.append(wanted := copy.deepcopy(styles[int(style)]))
            wanted.attrib.update({"numFmtId": str(known[pattern]), "applyNumberFormat": "1"})
            position = [etree.tostring(each) for each in styles].index(etree.tostring(wanted))
            if position < len(styles) - 1:
                styles.remove(wanted)
            for each in (formats, styles):
                each.set("count", str(len(each)))
            self._styles[style, pattern] = str(position)
        return self._styles[style, pattern]

    def _serial(self, value: object) -> float:
        """A date or a time as a workbook stores it, in days."""
        is_1904 = any(each.get("date1904") in ("1", "true") for each in self._part(_BOOK).iterfind("{*}workbookPr"))
        epoch = datetime.datetime(1904, 1, 1) if is_1904 else datetime.datetime(1899, 12, 30)
        if isinstance(value, datetime.time):
            value = datetime.datetime.combine(epoch, value)
        return (datetime.datetime.fromisoformat(str(value)) - epoch) / datetime.timedelta(days=1)


def _add(parent: Element, tag: str, attributes: dict[str, str] | None = None) -> Element:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def _column_of(cell: Element) -> int:
    return int(xl_cell_to_rowcol(cell.get("r"))[1])
