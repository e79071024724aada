"""Tables and JSON, as people save them and as spreadsheets open them."""

import csv
import io
import json

import pytest

from ditto.errors import Failure
from ditto.formats import data_files

CLEAN = 'id,name,note\n007,Zoë,"a, ""b""\nc"\n2,Bob,\n'
RECORDS = [{"id": "007", "name": "Zoë", "note": 'a, "b"\nc'}, {"id": "2", "name": "Bob", "note": ""}]


def load(content, name="t.csv"):
    return data_files.load(content.encode() if isinstance(content, str) else content, name)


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
        "Report:,Sales,\nRegion:,North,\n,,\n" + CLEAN,
        CLEAN.replace("2,Bob", "\ufeffid,name,note\n2,Bob"),
        CLEAN.encode("utf-16"),
        b"\xfe\xff" + separated("\t").encode("utf-16-be"),
        ',id,name,note\n0,007,Zoë,"a, ""b""\nc"\n1,2,Bob,\n',
        '"","id","name","note"\n"1","007","Zoë","a, ""b""\nc"\n"2","2","Bob",""\n',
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
        ("Orders\nid,n\n1,x\n", [{"id": "1", "n": "x"}]),
        (",n\nnorth,1\nsouth,2\n", [{"index": "north", "n": "1"}, {"index": "south", "n": "2"}]),
        (",n\n0,x\n1,y\n", [{"n": "x"}, {"n": "y"}]),
        ("id,note\n1,x\n2,y\n3,\n", [{"id": "1", "note": "x"}, {"id": "2", "note": "y"}, {"id": "3", "note": ""}]),
        ("who,2025\nx,1\n", [{"who": "x", "2025": "1"}]),
        ("a,n\n\nx,1\ny,2\n", [{"a": "x", "n": "1"}, {"a": "y", "n": "2"}]),
    ],
)
def test_what_only_resembles_another_form_is_read_as_written(text, records):
    assert load(text) == records


def loaded(project, content, options="", name="t.csv"):
    project.write(name, content.encode() if isinstance(content, str) else content)
    return project.run(json.dumps({"tasks": [{"id": "a", "value": f"{{{{ load('{name}', {options}) }}}}"}]}))


@pytest.mark.parametrize(
    ("text", "option", "records"),
    [
        (
            "tags\nred\nbig|small\nx|y\na|b\n",
            "separator=','",
            [{"tags": each} for each in ("red", "big|small", "x|y", "a|b")],
        ),
        ("to\na@x;b@x\nc@x;d@x\n", "separator=','", [{"to": "a@x;b@x"}, {"to": "c@x;d@x"}]),
        ("question,,\nWhy?,,\nHow?,good,keep\nWho?,,\nWhen?,,\n", "skip=0", None),
        ("question,,\nWhy?,,\n,,\nHow?,good,keep\nWho?,,\n", "skip=0", None),
        ("Report:,Sales\n\nwho,where\nAl,Leeds\n", "skip=2", [{"who": "Al", "where": "Leeds"}]),
        ("Report,Sales\n\nwho,n\nAl,1\nBo,2\n", "skip=2", [{"who": "Al", "n": "1"}, {"who": "Bo", "n": "2"}]),
        ("Staff\nwho,where\nAl,Leeds\n", "skip=1", [{"who": "Al", "where": "Leeds"}]),
        ("who,n\nAl,1\nBo,5\nTotal,6\n", "skip=[0, 1]", [{"who": "Al", "n": "1"}, {"who": "Bo", "n": "5"}]),
        ("who,n\nAl,1\nTotal,6\n", "skip=[0, 0]", [{"who": "Al", "n": "1"}, {"who": "Total", "n": "6"}]),
        ("who,n\nAl,1\nExported on 1 May\nPage 1\n", "skip=[0, 2]", [{"who": "Al", "n": "1"}]),
        (
            "T,\n,\nwho,n\nAl,1\nBo,2\n,\nIn confidence,\n",
            "skip=[2, 1]",
            [{"who": "Al", "n": "1"}, {"who": "Bo", "n": "2"}],
        ),
        ("word\nx\nword\n", "skip=[0, 0]", [{"word": "x"}, {"word": "word"}]),
        ("1,Al\n2,Bo\n", "skip=0", [{"1": "2", "Al": "Bo"}]),
        ("who\nZoë\n".encode("cp1252"), "encoding='windows-1252'", [{"who": "Zoë"}]),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(project, text, option, records):
    with pytest.raises(Failure) as refused:
        load(text)
    assert option in refused.value.message
    settled = loaded(project, text, option)
    assert settled.output == records if records else "column 2 has no name" in settled.err


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("t.csv", "separator='ab'", "`separator` is one character"),
        ("t.csv", "skip=-1", "`skip` is the number of lines"),
        ("t.csv", "encoding='martian'", "unknown encoding 'martian'"),
        ("t.csv", "sheet='a'", "`sheet` means nothing for t.csv"),
        ("t.csv", "header=1", "load() got an unexpected keyword argument 'header'"),
        ("t.json", "skip=1", "`skip` means nothing for t.json"),
    ],
)
def test_a_wrong_option_is_named(project, name, options, said):
    assert said in loaded(project, "1", options, name).json["failures"][0]["message"]


def test_a_separator_makes_a_table_of_any_file(project):
    assert loaded(project, "a:b\nx:y\n", "separator=':'", "t.txt").output == [{"a": "x", "b": "y"}]


def test_a_column_is_found_in_any_letter_case_but_a_key_from_data_is_not(project):
    project.write("t.csv", "NAME,First Seen\nAl,May\n")
    done = project.run("""
        tasks:
          - id: a
            for_each: "{{ load('t.csv') }}"
            value: ["{{ item.name }}", "{{ item['first seen'] }}", "{{ [item] | map(attribute='name') | first }}",
                    "{{ {'AL': 1}[item.name] | default('no') }}", "{{ {'ab': 1, 'AB': 2}.Ab | default('no') }}"]
    """)
    assert done.output == [["Al", "May", "Al", "no", "no"]]


def test_unique_takes_rows(project):
    rows = "[{'a': 1, 'b': 'x'}, {'b': 'x', 'a': 1}, {'a': 1, 'b': 'X'}]"
    values = [f"{{{{ {rows} | unique({how}) | list | length }}}}" for how in ("", "attribute='b'")]
    assert project.run(json.dumps({"tasks": [{"id": "a", "value": values}]})).output == [2, 1]


@pytest.mark.parametrize(
    "task",
    [
        "value: [{a: 1}], write: out.parquet",
        "value: '{{ [1] }}', artifact: 'x/{{ run.id }}.XLS'",
        "prompt: go, fields: {a: string}, write: out.toml",
        "prompt: go, write: out.xlsx",
    ],
)
def test_a_format_that_cannot_be_written_is_refused_before_the_run(project, model, task):
    done = project.run(f"tasks: [{{id: a, {task}}}]")
    assert (done.code, model.requests) == (2, [])
    assert "cannot make a" in done.err or "cannot be saved as a workbook" in done.err


def test_a_command_may_write_any_format(project):
    assert project.run("tasks: [{id: a, run: printf 'PAR1\\377', write: out.parquet}]").code == 0
    assert (project / "out.parquet").read_bytes() == b"PAR1\xff"


def test_a_bom_selects_the_encoding_of_every_file(project):
    project.write(".env", "WHO=Zoë\r\n".encode("utf-16"))
    project.write("a.txt", "né\r\n".encode("utf-16"))
    project.write("a.json", '["é"]'.encode("utf-16"))
    workflow = """tasks: [{id: a, value: ["{{ env.WHO }}", "{{ read('a.txt') }}", "{{ load('a.json') }}"]}]"""
    assert project.run(workflow.encode("utf-16")).output == ["Zoë", "né\n", ["é"]]


def test_a_dotenv_line_may_use_other_variables(project):
    project.write(".env", "HOST=a\nPORT=1\nURL=http://${HOST}:${PORT}/${NONE:-x}\nKEPT='${HOST}'\nPRICE=$5\n")
    done = project.run("tasks: [{id: a, value: '{{ env.URL }} {{ env.KEPT }} {{ env.PRICE }}'}]", env={"PORT": "2"})
    assert done.output == "http://a:2/x ${HOST} $5"


@pytest.mark.parametrize(("line", "said"), [("B=`hidden`", "backticks"), ("B=${NOWHERE}hidden", "is not set")])
def test_a_dotenv_line_that_would_be_misread_is_refused(project, line, said):
    project.write(".env", f"A=1\n{line}\n")
    done = project.run("tasks: [{id: a, value: 1}]")
    assert done.code == 2 and ".env:2" in done.err and said in done.err and "hidden" not in done.err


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
        (
            "t.csv",
            "a;b,c\n1;2,3\n",
            ":1: cells could be separated by commas (separator=',') or semicolons (separator=';')",
        ),
        ("t.csv", "Who,,What\nid,name,note\n", ":1: column 2 has no name"),
        ("t.csv", "id,,\n1,x,y\n2,p,q\n", ":1: the header could be line 1 ('id'; load it with skip=0) or line 2"),
        ("t.csv", "address\nMain St, Leeds, UK\nHigh St, York, UK\n", ":1: the header could be line 1"),
        ("t.csv", "Orders\n\nname\nBob\n", ":1: the header could be line 1"),
        ("t.csv", "a,b,n\nx,p,1\ny,q,2\nTotal,,3\n", ":4: 'Total, 3' could be a row of totals"),
        ("t.csv", "a,n\n,kg\nx,1\ny,2\n", ":2: this could be a row of units"),
        ("t.csv", "a\nZoë".encode("cp1252"), " is not UTF-8 text (line 2)"),
        ("t.csv", "a,b\n1,2".encode("utf-16-le"), ":1: the header holds a NUL"),
        ("t.csv", "```csv\na,b\n```", ":1: remove the Markdown code fence"),
        ("t.json", '{"a": {"a": "}"},\n"\\u0061": 2}', ":2: duplicate key 'a'; it is also on line 1"),
        ("t.jsonl", '{"a": 1}\n{"a": 1, "a": 2}', ":2: duplicate key 'a'"),
        ("t.jsonl", "1\nNaN\n", ":2: NaN is not"),
        ("t.jsonl", "[\n1\n]", ":1: JSON Lines holds a whole value on each line"),
        ("t.yaml", "a: &x 1\nb: &x 2\n", ":2:4: this anchor is also on line 1"),
        ("t.csv", '"a","b"\n"1","x","y"\n', ":2: this row has 3 cells, but the header on line 1 has 2; if R added"),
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
    guarded = ["=1+1", " @SUM(A1)", "\t+1", "-2+3", "- point", "'=1"]
    kept = ["-5", "'-5", "'tis", "-1,234.50", "Zoë 垮", "a;=1", 'x,"y"\nz', " padded "]
    values = [*guarded, *kept, -5, -1e-7, True, None, {"k": ["é"]}]
    content = data_files.serialize([{"=a;b": value, "n": 1} for value in values] + [{"late": 2}], name)
    assert content.startswith(b"\xef\xbb\xbf")
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=separator)
    assert header == ["'=a;b", "n", "late"] and rows[-1] == ["", "", "2"]
    cells = [*(f"'{each}" for each in guarded), *kept, "-5", "-1e-07", "true", "", '{"k": ["é"]}', ""]
    assert [row[0] for row in rows] == cells
    assert [record["=a;b"] for record in load(content, name)] == [*guarded, *cells[len(guarded) :]]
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
