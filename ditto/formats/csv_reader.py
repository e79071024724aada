"""CSV and TSV as spreadsheets and people save them: finds the separator, and splits the text into cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, tee

from ditto import limits
from ditto.formats.table_writer import unguarded
from ditto.formats.tables import Record, Row, Skip, TableError, TooLarge, TwoReadings, heads_numbers, records_of
from ditto.words import either

USUAL_SEPARATORS = {".csv": ",", ".tsv": "\t"}  # by suffix
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}

DECLARATION = re.compile(r'"?sep=([^\w"\n ])"?[,;\t ]*\n', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^,;|\t\n ])"[^"]*(?:""[^"]*)*+"')
_LINE = re.compile(r".*\n|.+")
_PADDING = re.compile(" *")


def read_csv(text: str, usual_separator: str, separator: str | None, skip: Skip) -> list[Record]:
    text = text.replace("\r", "\n")
    if declared := DECLARATION.match(text):
        text, separator = text[declared.end() - 1 :], separator or declared[1]
    *skipped, text = text.split("\n", skip.above or 0)
    text = "\n" * len(skipped) + text  # blank lines keep the line numbers right
    records = _only_reading(text, [separator] if separator else likely_separators(text, usual_separator), skip)
    if "'" in text:
        for position, record in enumerate(records):
            records[position] = {unguarded(name): unguarded(cell) for name, cell in record.items()}
    return records


def _only_reading(text: str, separators: list[str], skip: Skip) -> list[Record]:
    """Tries each separator. Raises TableError unless exactly one of them makes a table."""
    first_line = _QUOTED.sub("", next(_lines(text.lstrip()), "").removesuffix("\n"))
    in_first_line = [each for each in separators if each in first_line]
    readings: dict[str, list[Record] | TwoReadings] = {}
    faults = []
    for each in separators:
        try:
            rows = [row for row in rows_of(text, each) if any(row.cells)]
            is_titled = _is_plainly_titled(rows)
            if in_first_line and each not in in_first_line and not is_titled:
                continue
            readings[each] = records_of(rows, skip)
            if is_titled:
                break
        except TooLarge:
            raise
        except TwoReadings as doubt:
            readings[each] = doubt
        except TableError as fault:
            faults.append(fault)
    if not readings:
        raise faults[0]
    if tables := {each: found for each, found in readings.items() if in_first_line and isinstance(found, list)}:
        readings = dict(tables)
    if len(readings) > 1:
        ways = (f"{_SEPARATORS[each]} ({_outcome(found)}separator={each!r})" for each, found in readings.items())
        raise TwoReadings(1, f"cells could be separated by {either(list(ways))}; pass one to `load`")
    if isinstance(found := readings.popitem()[1], TwoReadings):
        raise found
    return found


def _outcome(reading: list[Record] | TwoReadings) -> str:
    return "which leaves one column: " if isinstance(reading, list) and reading and len(reading[0]) == 1 else ""


def _is_plainly_titled(rows: list[Row]) -> bool:
    """Whether the lone cells at the top cannot be the start of a table of one column."""
    height = next((index for index, row in enumerate(rows) if len(row.cells) > 1), 0)
    if not height:
        return False
    header, body = rows[height], rows[height + 1 :]
    are_comments = all(row.cells[0].startswith("# ") for row in rows[:height])
    return are_comments or (header.after_gap and (height == 1 or heads_numbers(header, body)))


def likely_separators(text: str, usual: str) -> list[str]:
    """The separators that appear outside quotes in the first line or in most lines, likeliest first.

    If the first line has none, the usual one comes last, since the table may have only one column.
    """
    candidates = dict.fromkeys((usual, *_SEPARATORS))
    filled = islice(filter(str.strip, _lines(_QUOTED.sub('"', text))), limits.ROWS)
    lines = ["".join(filter(line.__contains__, candidates)) for line in filled] or [""]  # only the separators of each
    spread = {each: sum(each in line for line in lines) for each in candidates}
    likely = [each for each in spread if each in lines[0] or spread[each] > len(lines) / 2]
    if usual == "\t" and usual in likely:  # a tab in a .tsv is no accident
        return [usual]
    likely.sort(key=lambda each: (each not in lines[0], -spread[each]))
    return likely if (spread[usual] and likely) or any(each in lines[0] for each in likely) else [*likely, usual]


def rows_of(text: str, separator: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.PAYLOAD_BYTES))
    lines, copies = tee(_lines(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start, after_gap, row_count, cell_count = 0, False, 0, 0
    try:
        for cells in reader:
            if (row_count := row_count + 1) > limits.ROWS:
                raise TooLarge(start + 1, f"{limits.ROWS:,} rows")
            if (cell_count := cell_count + len(cells)) > limits.VALUES:
                raise TooLarge(start + 1, f"{limits.VALUES:,} cells")
            written = "".join(islice(copies, reader.line_num - start))
            cells = _trimmed(cells, written)
            yield Row(start + 1, cells, after_gap)
            start, after_gap = reader.line_num, not any(cells) and written.strip() != '""'
    except csv.Error as error:
        if "end of data" in str(error) or reader.line_num > start + 1:
            raise TableError(start + 1, "a quote in this row is not closed where its cell ends") from None
        raise TableError(start + 1, 'text follows a closing quote; inside quotes, write a quote as ""') from None


def _lines(text: str) -> Iterator[str]:
    """One at a time, since a list of them or a StringIO would take several times the text's memory."""
    return (line[0] for line in _LINE.finditer(text))


def _trimmed(cells: list[str], written: str) -> list[str]:
    """Strips the unquoted cells. `csv` does not say which cells were quoted, so this looks at the row as written."""
    if '"' not in written:
        return [cell.strip() for cell in cells]
    trimmed, position = [], 0
    for cell in cells:
        padding = _PADDING.match(written, position)
        assert padding
        is_quoted = written.startswith('"', padding.end())
        trimmed.append(cell if is_quoted else cell.strip())
        quotes = 2 + cell.count('"') if is_quoted else 0
        position = padding.end() + len(cell) + quotes + 1
    return trimmed
