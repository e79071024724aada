"""Any table, saved in any way that spreadsheets, pandas or R save it, gives the same records or names the cause."""

import csv
import io
import random
import re

import pytest
from support.documents import workbook

from ditto.errors import Failure
from ditto.formats import data_files

NAMES = ["id", "Name", "first seen", "größe", "note", "#", "Total", "price (EUR)", "a;b", "x,y"]
COLUMNS = {
    "code": lambda rng: f"{rng.randrange(1000):03}",
    "amount": lambda rng: rng.choice(["1,5", "1.234,50", "-3", "12.5", "1,234.50"]),
    "date": lambda rng: rng.choice(["2026-03-01", "01/02/2026", "1.3.26"]),
    "word": lambda rng: rng.choice(["red", "Zoë", "NA", "Total", "#1", "it's", "@bob"]),
    "list": lambda rng: rng.choice([",", ";", "|", "\t"]).join(rng.choices("abc", k=rng.randint(1, 3))),
    "tags": lambda rng: "|".join(rng.choices("abc", k=3)),
    "prose": lambda rng: rng.choice(['He said "no", twice', "Two\nlines", "Fine; thanks", '5" nail', "Why not?"]),
    "sparse": lambda rng: rng.choice(["", "", "check this"]),
}


def random_table(rng):
    names = rng.sample(NAMES, rng.randint(1, 5))
    makers = rng.choices(list(COLUMNS.values()), k=len(names))
    rows = [[make(rng) for make in makers] for _ in range(rng.randint(1, 12))]
    return [names, *filter(any, rows)] if any(map(any, rows)) else random_table(rng)


def as_csv(grid, separator=",", encoding="utf-8", line_end="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(grid)
    return "t.csv", text.getvalue().encode(encoding)


def as_workbook(grid):
    return "t.xlsx", workbook(Sheet1=grid)


def numbered(grid, start):
    return [["", *grid[0]], *([str(number), *row] for number, row in enumerate(grid[1:], start))]


def dressed(grid, rng):
    """With what people put around a table in a spreadsheet, which pads every row to one width."""
    above = rng.choice([[], [], [["Orders, by depot"], []], [["Orders"]], [["Report:", "Sales"], []], [[]]])
    below = rng.choice([[], [], [[], []], [[], ["Exported on 1 May"]], [["Exported on", "2026-05-01"]]])
    if above == [["Orders"]] and len(grid[0]) == 1:  # nothing tells this from a header and a record
        above = []
    rows = [*above, *grid, *below]
    width = max(map(len, rows)) + rng.randint(0, 1)
    return [row + [""] * (width - len(row)) if width > 1 else row for row in rows]


WAYS = {
    "Excel, CSV UTF-8": lambda grid, rng: as_csv(dressed(grid, rng), ",", "utf-8-sig", "\r\n"),
    "Excel in Europe": lambda grid, rng: as_csv(dressed(grid, rng), ";", "utf-8-sig", "\r\n"),
    "Excel, Unicode text": lambda grid, rng: as_csv(dressed(grid, rng), "\t", "utf-16", "\r\n"),
    "Excel, legacy CSV": lambda grid, rng: as_csv(grid, ",", "cp1252", "\r\n"),
    "LibreOffice": lambda grid, rng: as_csv(dressed(grid, rng)),
    "pandas": lambda grid, rng: as_csv(numbered(grid, 0)),
    "pandas, index=False": lambda grid, rng: as_csv(grid, rng.choice(",;\t|")),
    "R, write.csv": lambda grid, rng: as_csv(numbered(grid, 1), quoting=csv.QUOTE_ALL),
    "R, write.csv2": lambda grid, rng: as_csv(numbered(grid, 1), ";", quoting=csv.QUOTE_ALL),
    "ditto": lambda grid, rng: ("t.csv", data_files.serialize(grid, "t.csv")),
    "a workbook": lambda grid, rng: as_workbook(dressed(grid, rng)),
    "pandas, to_excel": lambda grid, rng: as_workbook(numbered(grid, 0)),
}
CAUSES = "could be|is not UTF-8|has no name in this header|this row has"


@pytest.mark.parametrize("way", WAYS)
def test_the_same_records_or_the_cause(way):
    rng, is_slow = random.Random(way), WAYS[way]([["a"]], random.Random())[0] == "t.xlsx"
    tries, read = 12 if is_slow else 600, 0
    for _ in range(tries):
        names, *rows = grid = random_table(rng)
        name, content = WAYS[way](grid, rng)
        try:
            records = data_files.load(content, name)
        except Failure as failure:
            assert re.search(CAUSES, failure.message), content
        else:
            assert records == [dict(zip(names, row, strict=True)) for row in rows], content
            read += 1
    assert read > tries / 4
