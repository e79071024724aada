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
    rows = [[rng.choice("xy"), f"text {n % 9}", f"r{n}"] for n in range(12)]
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


@pytest.mark.parametrize(
    ("base", "edited", "new", "wanted"),
    [
        ("l,k,t fr,a,x fr,b,y de,a,z", "l,k,t fr,a,mine fr,b,y de,a,z", "l,k,t fr,a,new fr,b,y de,a,z", None),
        ("t a b", "t mine b", "t new b", None),
        ("t,k a,x a,y b,x", "t,k a,x a,y", "t,k a,x a,y b,new", None),
        ("a,1 b,2", "b,2 a,1", "c,3 a,1 b,2", None),
        ("a,1 b,2", "a,mine b,2", "a,new b,2", None),
        ("id,t,k 1,a,x", "id,t,k 1,a,mine", "id,t 1,a", None),
        ("id,n,k 1,007,x 2,5,y", "id,n,k 1,007,x 2,5,mine", "id,n,k 1,7,x 2,5,y", "id,n,k 1,7,x 2,5,mine"),
        ("id,n,k 1,007,x 2,5,y", "id,n,k 1,7,x 2,5,mine", "id,n,k 1,007,z 2,5,y", "id,n,k 1,007,z 2,5,mine"),
        ("id,t,error 1,a,", "id,t,notes 1,a,", "id,t,error 1,a, 2,b,broke", "id,t,notes 1,a, 2,b,"),
        ("id,t,k 1,a,x 2,b,x", "id,t,k 2,b,x", "id,t,k 2,b,x 3,c,x", "id,t,k 2,b,x 3,c,x"),
        ("#c id,t 1,a", "#c id,t 1,mine", "#c id,t 1,a 2,b", "#c id,t 1,mine 2,b"),
    ],
)
def test_a_merge_is_right_or_else_a_conflict(base, edited, new, wanted):
    found = merged(*([row.split(",") for row in each.split()] for each in (base, edited, new)))
    assert (found and " ".join(map(",".join, found))) == wanted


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


@pytest.mark.parametrize(("old", "new", "column"), [("kind:", "ID:", "ID"), ("item.text", "item.error", "error")])
def test_an_answer_does_not_stand_for_the_key_or_for_data(project, model, old, new, column):
    project.write("t.csv", "ID,text,error\n1,a,it broke\n")
    done = project.run(IN_PLACE.replace(old, new))
    assert f"two columns named `{column}`" in done.err and not model.requests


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


def test_a_table_in_another_encoding_gets_its_rows_once_it_is_saved_as_utf_8(project, run, rebuild):
    edited = FIRST.replace("Ada", "Zoë")
    rebuild(FIRST, FIRST)
    (project / "out.csv").write_bytes(edited.encode("cp1252"))
    project.write("in.csv", LONGER)
    assert "not saved as UTF-8" in run("--keep-edits").err
    project.write("out.csv", edited)
    assert (run().code, project.read("out.csv")) == (0, f"{edited}3,Cy,z\n")
