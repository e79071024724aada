"""A written table opens well in the spreadsheet of the person who reads it."""

import zipfile

import pytest

COPY = "tasks: [{id: a, value: \"{{ load('in.csv') }}\", write: out.csv}]"


def copy(project, rows):
    project.write("w.yaml", COPY)
    project.write("in.csv", f"id,note\n{rows}")
    done = project.ditto("run", "w.yaml")
    assert done.code == 0, done.err
    return project.read("out.csv").removeprefix("\ufeff")


@pytest.mark.parametrize(
    ("old", "separator"), [("a;b\n", ";"), ("a;b\r\n1,5;2,5\r\n", ";"), ("a\tb\n", "\t"), ("A | B\na,b\n1,2\n", ",")]
)
def test_a_replaced_file_keeps_its_separator(project, old, separator):
    project.write("out.csv", old)
    for rows in ("a,x\n", 'a,x\n"b","y, z"\n'):
        assert copy(project, rows).startswith(f"id{separator}note\na{separator}x\n")
    assert project.read("out.csv").endswith('"y, z"\n')


def test_an_edit_that_is_saved_with_semicolons_is_merged(project):
    copy(project, "a,x\nb,y\nc,z\n")
    project.write("out.csv", "id;note\na;mine\nb;y\nc;z\n")
    assert copy(project, "a,x\nb,y\nc,z\nd,w\n") == "id;note\na;mine\nb;y\nc;z\nd;w\n"


def test_text_is_written_as_it_is(project):
    project.write("out.csv", "a;b\n")
    project.run("tasks: [{id: a, value: 'c,d', write: out.csv}]")
    assert project.read("out.csv").strip() == "c,d"


def test_a_workbook_has_a_frozen_header_and_wide_enough_columns(project):
    project.run(f"tasks: [{{id: a, value: [{{id: 1, note: {'x' * 30}}}], write: out.xlsx}}]")
    with zipfile.ZipFile(project / "out.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert 'state="frozen"' in sheet and '<col min="2" max="2" width="32.' in sheet
