"""Tables and JSON, as people save them and as spreadsheets open them."""

import csv
import io

import pytest

from ditto.errors import Failure
from ditto.files import disk
from ditto.formats import data_files

CLEAN = 'id,name,note\n007,Zoë,"a, ""b""\nc"\n2,Bob,\n'
RECORDS = [{"id": "007", "name": "Zoë", "note": 'a, "b"\nc'}, {"id": "2", "name": "Bob", "note": ""}]


def load(content, name="t.csv"):
    return data_files.parse(disk.decode(content.encode() if isinstance(content, str) else content, name), name)


def separated(by):
    return CLEAN.replace(",", by).replace(f"a{by} ", "a, ")


@pytest.mark.parametrize("name", ["t.csv", "T.TSV"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        *map(separated, ";\t|"),
        "sep=:\n" + separated(":"),
        "Orders\n" + CLEAN,
        "Orders of May,,\n" + CLEAN,
        "\nOrders of May\nBy depot\n\n" + CLEAN,
        "Orders, May;;\n;;\n" + separated(";"),
        "# Exported today\n" + CLEAN,
        CLEAN.replace("2,Bob", "  \n,,\n2,Bob") + ",,\n\n",
        ',id,,name,note,\n,007,,Zoë,"a, ""b""\nc",\n,2,,Bob,,',
        CLEAN.replace("note", "note,"),
        ' id ,"name ", note\n007 , Zoë , "a, ""b""\nc"\n2,Bob\xa0, \n',
    ],
)
def test_a_table_is_the_same_however_it_was_saved(text, name):
    assert load(text, name) == RECORDS


@pytest.mark.parametrize(
    ("text", "records"),
    [
        ("a,b\n", []),
        ('a,b,c\n"x"" ", y ," z"\n', [{"a": 'x" ', "b": "y", "c": " z"}]),
        ("a;b\n1,5;2,5\n", [{"a": "1,5", "b": "2,5"}]),
        ("id,tags\nA,x|y|z\nB,p|q|r\n", [{"id": "A", "tags": "x|y|z"}, {"id": "B", "tags": "p|q|r"}]),
        ('note\nx; y\n"p, q"\n', [{"note": "x; y"}, {"note": "p, q"}]),
        ('#,size\n1,5" nail\n', [{"#": "1", "size": '5" nail'}]),
        ("a,n\nx,1\ny,2\nTotal,3\n", [{"a": "x", "n": "1"}, {"a": "y", "n": "2"}, {"a": "Total", "n": "3"}]),
    ],
)
def test_what_only_resembles_another_form_is_read_as_written(text, records):
    assert load(text) == records


def test_a_huge_cell_loads():
    assert load('a,b\n1,"' + 'x""\n' * 100_000 + '"')[0]["b"] == 'x"\n' * 100_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "a,b, a\n1,2,3", ":1: 2 columns are named 'a'"),
        ("t.csv", 'sep=,\na,b\n"1\n1",2\n3\n', ":5: this row has 1 cell, but the header on line 2 has 2"),
        ("t.csv", "a,b,c\n1,x,\n2,Smith, Jo,\n", ":3: this row has 4 cells"),
        ("t.csv", "id,tags\nA,x|y|z\nB,p|q|r,s\n", ":3: this row has 3 cells"),
        ("t.csv", 'a,b\n1,"x\n2,y\n', ":2: a quote in this row is not closed"),
        ("t.csv", 'a,b\n1,"x\n2,"y"\n', ":2: a quote in this row is not closed"),
        ("t.csv", 'a,b\n1,"x" y\n', ":2: text follows a closing quote"),
        ("t.csv", "a;b,c\n1;2,3\n", ":1: cells could be separated by commas or semicolons"),
        ("t.csv", "Who,,What\nid,name,note\n", ":1: column 2 has no name"),
        ("t.csv", "id,,\n1,x,y\n2,p,q\n", ":1: column 2 has no name"),
        ("t.csv", "address\nMain St, Leeds, UK\nHigh St, York, UK\n", ":2: this row has 3 cells"),
        ("t.csv", "Orders\n\nname\nBob\n", ":1: this could be a title"),
        ("t.csv", "a,b,n\nx,p,1\ny,q,2\nTotal,,3\n", ":4: this looks like a row of totals"),
        ("t.csv", "a,n\n,kg\nx,1\ny,2\n", ":2: this looks like a row of units"),
        ("t.csv", "a\nZoë".encode("cp1252"), " is not UTF-8 text (line 2)"),
        ("t.csv", "a,b\n1,2".encode("utf-16-le"), ":1: the header holds a NUL"),
        ("t.csv", "```csv\na,b\n```", ":1: remove the Markdown code fence"),
        ("t.json", '{"a": {"a": "}"},\n"\\u0061": 2}', ":2: duplicate key 'a'; it is also on line 1"),
        ("t.jsonl", '{"a": 1}\n{"a": 1, "a": 2}', ":2: duplicate key 'a'"),
        ("t.jsonl", "1\nNaN\n", ":2: NaN is not"),
        ("t.jsonl", "[\n1\n]", ":1: JSON Lines holds a whole value on each line"),
        ("t.yaml", "a:\xa01\nb: 2\n", ":1:3: this is a no-break space"),
        ("t.yaml", "a:\n\xa0\xa0b: 2\n", ":2:1: this is a no-break space"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(name, content, message):
    with pytest.raises(Failure) as refused:
        load(content, name)
    assert refused.value.code == "INVALID_SOURCE" and refused.value.message.startswith(name + message)


def test_json_lines_end_only_at_line_ends():
    assert load('{"a": "x\u2028y"}\r\r\n{"a": "\\"a\\":"}\r', "t.jsonl") == [{"a": "x\u2028y"}, {"a": '"a":'}]


@pytest.mark.parametrize(("name", "separator"), [("t.csv", ","), ("t.tsv", "\t")])
def test_a_written_table_holds_no_formula_and_loads_again(name, separator):
    guarded = ["=1+1", " @SUM(A1)", "\t+1", "-2+3", "- point"]
    kept = ["-5", "-1,234.50", "Zoë 垮", "a;=1", 'x,"y"\nz', " padded "]
    values = [*guarded, *kept, -5, -1e-7, True, None, {"k": ["é"]}]
    content = data_files.serialize([{"=a;b": value, "n": 1} for value in values] + [{"late": 2}], name)
    assert content.startswith(b"\xef\xbb\xbf")
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=separator)
    assert header == ["'=a;b", "n", "late"] and rows[-1] == ["", "", "2"]
    cells = [*(f"'{each}" for each in guarded), *kept, "-5", "-1e-07", "true", "", '{"k": ["é"]}', ""]
    assert [row[0] for row in rows] == [record["'=a;b"] for record in load(content, name)] == cells
    assert data_files.serialize(load(content, name), name) == content


@pytest.mark.parametrize(("value", "text"), [({"a": 1}, "a\n1\n"), ([["a", "b"], [1, 2]], "a,b\n1,2\n"), ([], "")])
def test_other_shapes_of_table(value, text):
    assert data_files.serialize(value, "t.csv").decode("utf-8-sig") == text


@pytest.mark.parametrize("value", [3, None, ["a"], [{"a": 1}, None], [[1], [1, 2]], [{str(n): n} for n in range(3000)]])
def test_what_is_no_table_is_not_written(value):
    with pytest.raises(Failure, match=r"cannot write t\.csv as a table") as refused:
        data_files.serialize(value, "t.csv")
    assert refused.value.code == "WRITE_FAILED"


def test_a_table_goes_through_a_run_and_is_put_back_in_a_fresh_checkout(project):
    project.write("in.csv", "id;n\r\n007;-5\r\n")
    workflow = """
        tasks:
          - {id: a, value: "{{ load('in.csv') }}", write: out.csv}
          - {id: b, value: done, approval: true}
        """
    assert project.run(workflow).code == 4
    (project / "out.csv").unlink()
    project.ditto("approve", "r", "b")
    assert project.resume().output == "done"
    assert project.read("out.csv") == "\ufeffid,n\n007,-5\n"
