"""People add, delete and move the columns of a table that `write` keeps up to date. No cell may shift."""

import pytest

COPY = """tasks: [{id: a, value: "{{ load('in.csv') }}", write: out.csv}]"""
FIRST = "id,name,kind\n1,Ada,x\n2,Bo,y\n"
LONGER = f"{FIRST}3,Cy,z\n"


@pytest.fixture
def rebuild(project, run):
    """Writes FIRST, replaces that with a person's version, and runs again on a new source."""

    def rebuild(edited, source, *flags):
        project.write("w.yaml", COPY)
        project.write("in.csv", FIRST)
        run()
        project.write("out.csv", edited)
        project.write("in.csv", source)
        return run(*flags), project.read("out.csv").removeprefix("\ufeff")

    return rebuild


@pytest.mark.parametrize(
    ("edited", "new_row"),
    [
        ("id,notes,name,kind\n1,call,Ada,x\n2,,Bo,y\n", "3,,Cy,z\n"),
        ("id,name,kind,\n1,Ada,x,call\n2,Bo,y,\n", "3,Cy,z,\n"),
        ("id,kind\n1,mine\n2,y\n", "3,z\n"),
        ("Kind;ID;name\nx;1;Ada\nmine;2;Bo\n", "z;3;Cy\n"),
        ("My table,,,\nid,notes,name,kind\n1,,Ada,x\n2,,Bo,y\n", "3,,Cy,z\n"),
        ("id,who,kind\n1,Ada,x\n2,Bo,y\n", "3,Cy,z\n"),
    ],
)
def test_a_new_row_takes_the_columns_that_a_person_has_chosen(project, run, rebuild, edited, new_row):
    done, found = rebuild(edited, LONGER)
    assert (done.code, found) == (0, edited + new_row)
    assert (run().code, project.read("out.csv").removeprefix("\ufeff")) == (0, edited + new_row)


def test_a_persons_rows_take_the_workflows_new_columns(rebuild):
    done, found = rebuild(
        "id,name,kind\n1,Ada,mine\n2,Bo,y\n9,Di,w\n", "id,age,name,kind\n1,7,Ada,x\n2,8,Bo,y\n", "--keep-edits"
    )
    assert (done.code, found) == (0, "id,age,name,kind\n1,,Ada,mine\n2,8,Bo,y\n9,,Di,w\n")


@pytest.mark.parametrize("flags", [(), ("--keep-edits",)])
@pytest.mark.parametrize(
    ("edited", "source"),
    [
        ("id,name,kind\n1,Ada,x,call\n2,Bo,y\n", "id,name\n1,Ada\n2,Bo\n"),
        ("id,notes,who,kind\n1,,Ada,x\n2,,Bo,y\n", LONGER),
        ("id,notes,name,kind\n1,,Ada,x\n2,,Bo,y\n", "id,name\n1,Ada\n2,Bo\n"),
    ],
)
def test_columns_that_cannot_be_matched_leave_the_file_as_it_is(rebuild, edited, source, flags):
    done, found = rebuild(edited, source, *flags)
    assert (done.code, found) == (1, edited) and "out.csv has columns that cannot be matched" in done.err


def test_answers_go_back_into_their_own_table_run_after_run(project, model, run):
    model.answer = lambda asked: {"kind": "bug"}
    project.write("t.csv", "ID,text\n1,a\n2,b\n")
    project.write(
        "w.yaml",
        """
        tasks:
          - {id: a, for_each: "{{ load('t.csv') }}", prompt: "{{ item.text }}", fields: {kind: string}, cache: true}
          - {id: b, value: "{{ tasks.a.table }}", write: {path: t.csv, merge: ID}}
        """,
    )
    assert run().code == 0
    project.write("t.csv", "ID,text,kind,error\n0,c,,\n1,a,mine,\n2,b,bug,\n")
    assert (run().code, len(model.requests)) == (0, 3)
    assert project.read("t.csv") == "\ufeffID,text,kind,error\n0,c,bug,\n1,a,mine,\n2,b,bug,\n"

    project.edit("path: t.csv", "path: other.csv")
    assert "two columns named `kind`" in run().err
