"""Tables that people open and save in a spreadsheet."""

import datetime
import io
import zipfile

import pytest
from support.documents import part_of, with_part, workbook

from ditto.errors import Failure
from ditto.formats import data_files
from ditto.formats.ledgers import OpenLedger, rows_in
from ditto.formats.workbooks import sheets_of

SHEET = "xl/worksheets/sheet1.xml"
DAY = datetime.date(2026, 3, 1)
NIGHTLY = """
    tasks:
      - {id: rate, for_each: [{id: "007"}], prompt: go, fields: {mood: string}}
      - {id: save, value: "{{ tasks.rate.table }}", write: {path: ledger.csv, merge: id}}
"""


def merged(old, rows):
    return OpenLedger(old, "id", "t.xlsx").merge(rows, overwrite=True).content


def cells(content):
    return sheets_of(content, "t.xlsx")[0].rows


def test_a_merge_changes_only_cells_of_a_workbook():
    def fill(book, sheet):
        for row in (1, 2):
            sheet.write(row, 1, row, book.add_format({"bold": True}))
        sheet.write_formula("C2", "=FALSE()", None, False)
        sheet.write_formula("D2", "=B2*2", None, 2)
        sheet.autofilter("A1:D3")
        sheet.data_validation("C2:C3", {"validate": "list", "source": ["a", "b"]})
        sheet.write_comment("A2", "Ask about this")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Log!$B$2:$B$3"})
        sheet.insert_chart("G2", chart)

    old = workbook(fill, Log=[["id", "n", "big", "twice"], ["a"], ["b"]], Notes=[["Mine"]])
    new = merged(old, [{"id": "a", "big": True}, {"id": "=c", "n": "3", "seen": "2026-03-01"}])
    assert cells(new) == [
        ["id", "n", "big", "twice", "seen"],
        ["a", 1, True, 2, ""],
        ["b", 2, "", "", ""],
        ["=c", 3, "", "", DAY],
    ]
    xml = part_of(new, SHEET).decode()
    assert xml.count("<f>") == 1 and all(each in xml for each in ('ref="A1:D4"', 'sqref="C2:C4"', '<c r="B4" s="1"'))
    theirs = [
        name
        for name in zipfile.ZipFile(io.BytesIO(old)).namelist()
        if name.endswith(("chart1.xml", "comments1.xml", "sheet2.xml"))
    ]
    assert len(theirs) == 3 and all(part_of(new, name) == part_of(old, name) for name in theirs)


def test_a_table_in_a_workbook_grows_with_each_merge():
    def fill(book, sheet):
        sheet.add_table("A1:A2", {"columns": [{"header": "id"}], "data": [["a"]]})

    ledger = OpenLedger(workbook(fill, Log=[]), "id", "t.xlsx")
    texts = ["_x000D_", "<r>&\x01", "Zoë\n垮"]
    for text in texts:
        ledger.merge({"id": text})
    assert [row["id"] for row in rows_in(ledger.content, "id", "t.xlsx")] == ["a", *texts]
    assert part_of(ledger.content, "xl/tables/table1.xml").count(b'ref="A1:A5"') == 2


def test_what_a_workbook_cannot_take_is_refused_by_name():
    with pytest.raises(Failure, match="the sheets 'A' and 'B' both have a column `id`"):
        merged(workbook(A=[["id"]], B=[["id"]]), {"id": "a"})
    shared = workbook(lambda book, sheet: sheet.write_array_formula("B2:B3", "{=A2:A3}"), A=[["id", "n"], ["a"]])
    with pytest.raises(Failure, match="B2 holds a formula that other cells share"):
        merged(shared, {"id": "a", "n": 5})


@pytest.mark.parametrize("save", [lambda rows: data_files.serialize(rows, "t.xlsx"), lambda rows: merged(None, rows)])
def test_numbers_and_dates_that_were_loaded_are_saved_as_such(save):
    moment = datetime.datetime(2026, 3, 1, 9, 30)
    grid = [
        ["id", "latitude", "seen", "at", "big", "price", "card"],
        ["007", -31.95376472, DAY, moment, True, "1.50", "123456789012"],
        ["12", "n/a", moment, moment.time(), False, "2", ""],
    ]
    assert cells(save(data_files.load(workbook(A=grid), "t.xlsx"))) == grid


@pytest.mark.parametrize(
    ("written", "saved"),
    [
        *(
            ("false", "FALSE"),
            ("1.50", "1.5"),
            ("1.5", '"1,5"'),
            ("007", "7"),
            ("7%", "7.00%"),
            ("09:30", "09:30:00 AM"),
        ),
        *(("2026-03-01", "3/1/2026"), ("2026-03-01T09:30:00", "01.03.2026 09:30"), ("123456789012345", "1.23457E+14")),
    ],
)
def test_a_respelled_cell_is_no_edit(written, saved):
    first = OpenLedger(None, "id", "t.csv")
    first.merge(row := {"id": "a", "n": written})
    old = f"id,n\na,{saved}\n".encode()
    for record in ("", first.record):
        assert OpenLedger(old, "id", "t.csv", record).merge(row) == (old, [], False)
    assert OpenLedger(old, "id", "t.csv", first.record).merge({"id": "a", "n": "new"}).content.endswith(b"a,new\n")


def test_keys_that_only_look_alike_are_all_added():
    ledger = OpenLedger(b"id\n0E0\n", "id", "t.csv")
    for key in ("0E8", "7", "007"):
        ledger.merge({"id": key})
    assert ledger.content.decode().split()[1:] == ["0E0", "0E8", "7", "007"]


@pytest.mark.parametrize(
    ("ledger", "said"),
    [
        ("name\nx\n", "it has no column `id`"),
        ("id\n0.00E+00\n", "a spreadsheet has taken a key for a number"),
        ("id\n7\n", "it lacks the id '007' but has '7'"),
        ("id\n007\n007\n", "2 of its rows have the id '007'"),
    ],
)
def test_a_merge_that_cannot_succeed_costs_nothing(project, model, ledger, said):
    project.write("ledger.csv", ledger)
    done = project.run(NIGHTLY)
    assert done.code != 0 and said in done.err and not model.prompts
    planned = project.ditto("plan", "w.yaml")
    assert said in planned.out + planned.err


def resaved_workbook(content):
    """As LibreOffice does, this makes each boolean a formula."""
    return with_part(
        content, SHEET, [part_of(content, SHEET).replace(b't="b"><v>0', b't="b"><f aca="false">FALSE()</f><v>0')]
    )


@pytest.mark.parametrize(
    ("name", "resave"),
    [
        ("t.xlsx", resaved_workbook),
        ("t.csv", lambda content: b'"id";"big";"n"\r\n"a";FALSE;1,5\r\n'),
    ],
)
def test_a_table_that_was_only_saved_again_is_not_edited(project, name, resave):
    def run(big):
        project.write("rows.json", [{"id": "a", "big": big, "n": "1.5"}])
        return project.ditto("run", "w.yaml")

    project.write("w.yaml", f"tasks: [{{id: a, value: \"{{{{ load('rows.json') }}}}\", write: {name}}}]")
    run(False)
    project.write(name, saved := resave((project / name).read_bytes()))
    assert "Kept" not in run(False).err and (project / name).read_bytes() == saved
    assert run(True).code == 0
    assert data_files.load((project / name).read_bytes(), name)[0]["big"] == "true"
    project.write(name, data_files.serialize([{"id": "a", "big": "mine", "n": "1.5"}], name))
    assert "WRITE_CONFLICT" in run(False).err
