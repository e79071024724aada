"""People change the columns and rows of a table that `write` keeps up to date. No cell may shift, and no row be lost."""

import random

import pytest

from ditto.formats import table_merging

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
        ("id,notes,who,kind\n1,,Ada,x\n2,,Bo,y\n", "3,,Cy,z\n"),
        ("id,name,notes\n1,Ada,call\n2,Bo,\n", "3,Cy,\n"),
        ("id,name,kind\n2,Bo,mine\n1,Ada,x\n", "3,Cy,z\n"),
    ],
)
def test_a_new_row_takes_the_columns_that_a_person_has_chosen(project, run, rebuild, edited, new_row):
    done, found = rebuild(edited, LONGER)
    assert (done.code, found) == (0, edited + new_row)
    assert (run().code, project.read("out.csv").removeprefix("\ufeff")) == (0, edited + new_row)


def test_a_persons_rows_take_the_workflows_new_columns(rebuild):
    done, found = rebuild("id,name,kind\n1,Ada,mine,call\n2,Bo,y\n9,Di,w\n", "id,age,kind\n1,7,x\n2,8,y\n")
    assert (done.code, found) == (0, "id,age,kind,\n1,7,mine,call\n2,8,y,\n9,,w,\n")


def test_a_row_that_both_have_changed_is_a_conflict(project, rebuild):
    edited = "id,name,kind\n1,Ada,mine\n2,Bo,y\n"
    done, found = rebuild(edited, "id,name,kind\n3,Cy,z\n2,Bo,new\n1,Ada,new\n")
    assert (done.code, found) == (1, edited) and "Keep your edits: ditto resume" in done.err
    assert project.ditto("resume", "last", "--keep-edits").code == 0
    assert project.read("out.csv") == "id,name,kind\n3,Cy,z\n2,Bo,new\n1,Ada,mine\n"


def merged(base, edited, new, **options):
    texts = ("".join(f"{','.join(row)}\n" for row in rows) for rows in (base, edited, new))
    text = table_merging.merge(table_merging.as_tables("t.csv", *texts), **options)
    return text and [line.split(",") for line in text.splitlines()]


@pytest.mark.parametrize("seed", range(30))
def test_sorting_either_version_loses_and_repeats_no_row(seed):
    rng, header = random.Random(seed), [["kind", "text", "id"]]
    rows = [[rng.choice("xy"), rng.choice("abcdef"), f"r{n}"] for n in range(12)]
    edited, new, wanted = [], [], []
    for row in rows[:10]:
        change = rng.choice(["none", "none", "corrected", "deleted", "changed", "removed"])
        edited += {"corrected": [["mine", *row[1:]]], "deleted": []}.get(change, [row])
        new += {"changed": [["new", *row[1:]]], "removed": []}.get(change, [row])
        wanted += {"none": [row], "corrected": edited[-1:], "changed": new[-1:]}.get(change, [])
    edited, new = [*edited, rows[10]], [*new, rows[11]]
    for each in rng.sample([edited, new], rng.randint(0, 2)):
        rng.shuffle(each)
    found = merged(header + rows[:10], header + edited, header + new)
    assert found[:1] == header and sorted(found[1:]) == sorted(wanted + rows[10:])


def test_a_correction_does_not_follow_a_row_number():
    header = [["n", "text", "kind"]]
    base, edited = ([["1", "a", kind], ["2", "b", "y"]] for kind in ("x", "mine"))
    new = [["1", "new", "z"], ["2", "a", "x"], ["3", "b", "y"]]
    assert merged(header + base, header + edited, header + new) is None
    kept = merged(header + base, header + edited, header + new, edits_win=True)
    assert [row[1:] for row in kept[1:]] == [["new", "z"], ["a", "mine"], ["b", "y"]]


def test_with_no_key_a_row_that_both_have_changed_is_never_repeated():
    base = [["text", "kind"], ["a", "x"], ["a", "y"], ["b", "x"]]
    edited, new = ([*base[:3], ["b", kind]] for kind in ("mine", "new"))
    assert merged(base, edited, new, edits_win=True) is None
    assert merged(base, edited, [*base, ["c", "x"]]) == [*edited, ["c", "x"]]


IN_PLACE = """
    tasks:
      - {id: a, for_each: "{{ load('t.csv') }}", prompt: "{{ item.text }}", fields: {kind: string}, cache: true}
      - {id: b, value: "{{ tasks.a.table }}", write: {path: t.csv, merge: ID}}
"""


def test_a_row_that_fails_says_so_in_its_own_table(project, model):
    model.answer = lambda asked: {"kind": "bug"} if asked.prompt.startswith("a") else "no idea"
    project.write("t.csv", "ID,text\n1,a\n2,b\n")
    assert project.run(IN_PLACE, "--on-failure", "continue").code == 3
    assert project.lines("t.csv")[2].startswith("2,b,,") and "INVALID_MODEL_OUTPUT" in project.lines("t.csv")[2]


def test_two_rows_with_one_key_are_refused_before_any_call(project, model):
    project.write("t.csv", "ID,text\n1,a\n2,b\n1,c\n")
    done = project.run(IN_PLACE.replace("path: t.csv", "path: out.csv"))
    assert "items 1 and 3 differ, but both have the ID '1'" in done.err and not model.requests


def test_answers_go_back_into_their_own_table_run_after_run(project, model, run):
    model.answer = lambda asked: {"kind": "bug"}
    project.write("t.csv", "ID,text\n1,a\n2,b\n")
    project.write("w.yaml", IN_PLACE)
    assert run().code == 0
    project.write("t.csv", "ID,text,kind,error\n0,c,,\n1,a,mine,\n2,b,bug,\n")
    assert (run().code, len(model.requests)) == (0, 3)
    assert project.read("t.csv") == "\ufeffID,text,kind,error\n0,c,bug,\n1,a,mine,\n2,b,bug,\n"

    project.edit("path: t.csv", "path: other.csv")
    assert "two columns named `kind`" in run().err
