"""`write` with `merge`."""

import json
import shutil
import signal

import pytest

from ditto.errors import Failure
from ditto.formats import data_files, ledgers

MERGE = "write: {path: ledger.csv, merge: id}"
WORKFLOW = f"tasks: [{{id: a, value: \"{{{{ load('rows.json') }}}}\", {MERGE}}}]"


def merged(old, rows, name="t.csv"):
    return (
        ledgers.OpenLedger(old.encode() if isinstance(old, str) else old, "id", name)
        .merge(rows, overwrite=True)
        .content
    )


def night(project, rows, *arguments):
    project.write("rows.json", rows)
    project.write("w.yaml", WORKFLOW)
    return project.ditto("run", "w.yaml", *arguments)


def ledger(project):
    return {row.pop("id"): row for row in data_files.load((project / "ledger.csv").read_bytes(), "ledger.csv")}


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.xlsx", "t.jsonl", "t.json"])
def test_every_key_matches_again(name):
    keys = ["@bob", "-x", "=1", "+44", "'@q", "007", "-5", "a;b"]
    first = merged(None, [{"id": key, "n": "old"} for key in keys], name)
    assert merged(first, [{"id": "@bob", "n": "old"}], name) == first
    second = merged(first, [{"id": key, "n": "new"} for key in [*reversed(keys[1:]), "more"]], name)
    assert data_files.load(second, name) == [
        {"id": key, "n": "old" if key == "@bob" else "new"} for key in [*keys, "more"]
    ]


def test_what_a_person_has_put_in_the_file_stays():
    old = "Our ledger;;\r\n;;\r\nNotes;ID;N\r\n=A1+1;@bob;1;see me\r\n\r\ncall;7;2\r\n;;\r\n"
    new = merged(old, [{"id": "@bob", "n": 5, "tag": "=x"}, {"id": 8, "n": 1}])
    assert new.decode("utf-8-sig").split("\r\n") == [
        *("Our ledger;;", ";;", "Notes;ID;N;;tag", "=A1+1;@bob;5;see me;'=x", "", "call;7;2;;", ";8;1;;", ""),
    ]


def test_a_failed_row_does_not_replace_an_answer():
    rows = [{"id": key, "n": None, "error": "new"} for key in "abc"]
    assert merged("id,n,error\na,1,\nb,,old\n", rows).decode("utf-8-sig") == "id,n,error\na,1,\nb,,new\nc,,new\n"


def test_no_rows_make_a_file_that_can_be_merged_into():
    assert merged(merged(None, []), {"id": "a"}).decode("utf-8-sig") == "id\na\n"


@pytest.mark.parametrize(
    ("old", "rows", "said"),
    [
        ("name\nx\n", {"id": 1}, "it has no column `id`"),
        ("id,n\n1,a\n1,b\n", {"id": 1}, "2 of its rows have the id '1'"),
        ('id,n\n1,"a\n', {"id": 1}, "line 2: a quote"),
        (None, [{"id": 1}, {"n": 2}], "row 2 has no `id`"),
        (None, {"id": " "}, "row 1 has a blank `id`"),
        (None, [{"id": 1, "n": 1}, {"id": "1", "n": 2}], "two different rows have the id '1'"),
        (None, "id\n1", "expected mappings"),
    ],
)
def test_what_cannot_be_merged_is_refused(old, rows, said):
    with pytest.raises(Failure, match=said):
        merged(old, rows)


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ("value: [], write: {path: a.md, merge: id}", "needs a file of rows"),
        ("value: [], write: {path: a.csv}", "merge"),
        (f"prompt: go, {MERGE}", "takes rows"),
    ],
)
def test_a_mistake_is_found_before_the_run(project, model, task, said):
    done = project.run(f"tasks: [{{id: a, {task}}}]")
    assert done.code == 2 and said in done.err


def test_a_corrected_cell_stays_and_holds_back_no_other(project):
    rows = [{"id": "a", "mood": "sad", "n": 1}]
    night(project, rows)
    project.edit("sad", "glad", "ledger.csv")
    assert night(project, rows, "--check").code == 0
    assert night(project, [rows[0] | {"n": 2}], "--check").code != 0
    assert night(project, [rows[0] | {"n": 2}]).code == 0
    assert ledger(project) == {"a": {"mood": "glad", "n": "2"}}

    changed = [{"id": "a", "mood": "cross", "n": 3}]
    clash = night(project, changed, "--run-id", "r")
    assert clash.code == 0 and "Kept some cells in ledger.csv" in clash.err
    assert "are in .ditto/runs/r/written/ledger.csv.clashes.csv and" in clash.err
    assert "a,mood,glad,cross" in project.read(".ditto/runs/r/written/ledger.csv.clashes.csv")
    assert ledger(project) == {"a": {"mood": "glad", "n": "3"}}
    assert "Kept" not in night(project, changed).err
    assert night(project, changed, "--overwrite").code == 0
    assert ledger(project) == {"a": {"mood": "cross", "n": "3"}}


def test_a_correction_outlasts_the_workflows_agreeing_with_it(project):
    night(project, [{"id": "a", "mood": "sad"}, {"id": "b", "mood": "sad"}])
    project.edit("a,sad", "a,glad", "ledger.csv")
    for mood in ("glad", "glad", "sad"):
        done = night(project, [{"id": key, "mood": mood} for key in "ab"])
    assert "Kept some cells" in done.err and ledger(project) == {"a": {"mood": "glad"}, "b": {"mood": "sad"}}
    project.edit("a,glad", "a,sad", "ledger.csv")  # the person takes the workflow's value
    night(project, [{"id": "a", "mood": "cross"}])
    assert ledger(project)["a"] == {"mood": "cross"}


@pytest.mark.parametrize("condition", ["", ", when: true"])
def test_merging_back_does_not_undo_what_a_person_did_during_the_run(project, model, condition):
    def answer(asked):
        project.write("ledger.csv", "id,notes\napt,\nbash,\nzsh,mine\n")
        return "yes"

    model.answer = answer
    project.write("ledger.csv", "id,notes\napt,old\nbsah,\ngone,\nzsh,old\n")
    done = project.run(f"""
        concurrency: 1
        tasks:
          - {{id: each, for_each: "{{{{ load('ledger.csv') }}}}", prompt: "{{{{ item.id }}}}"}}
          - {{id: save, value: "{{{{ tasks.each.table }}}}", {MERGE}{condition}}}
    """)
    assert done.code == 0 and "Kept some cells" not in done.err
    assert project.read("ledger.csv").endswith("id,notes,output\napt,,yes\nbash,,\nzsh,mine,yes\n")


def test_a_corrected_cell_stays_in_a_fresh_clone(project):
    night(project, [{"id": "a", "mood": "sad"}], "--record")
    project.edit("sad", "glad", "ledger.csv")
    shutil.rmtree(project / ".ditto")
    assert night(project, [{"id": "a", "mood": "sad"}, {"id": "b", "mood": "sad"}]).code == 0
    assert ledger(project) == {"a": {"mood": "glad"}, "b": {"mood": "sad"}}


def test_with_no_record_only_empty_cells_and_errors_are_filled(project):
    project.write("ledger.csv", old := "id,mood,error\na,mine,MODEL_FAILED: no\nb,,MODEL_FAILED: no\n")
    rows = [{"id": key, "mood": "sad", "error": None} for key in "abc"]
    assert "Kept some cells in ledger.csv" in night(project, rows).err
    assert project.read("ledger.csv").endswith("a,mine,\nb,sad,\nc,sad,\n")
    project.write("ledger.csv", old)
    night(project, rows, "--run-id", "r", "--overwrite")
    assert ledger(project)["a"]["mood"] == "sad"
    assert project.read(".ditto/runs/r/replaced/ledger.csv") == old


def test_a_cell_that_a_person_emptied_is_filled_again(project):
    night(project, rows := [{"id": "a", "mood": "sad"}])
    project.edit("sad", "", "ledger.csv")
    night(project, rows)
    assert ledger(project) == {"a": {"mood": "sad"}}


def test_items_and_runs_that_merge_at_once_lose_no_row(project):
    each = "for_each: '{{ range(25) | list }}', value: {id: '{{ run.id }}{{ item }}'}"
    project.write("w.yaml", f"{{concurrency: 25, tasks: [{{id: a, {each}, {MERGE}}}]}}")
    runs = [project.spawn("run", "w.yaml", "--run-id", name) for name in "xyz"]
    assert [run.wait().code for run in runs] == [0, 0, 0]
    assert ledger(project).keys() == {f"{name}{number}" for name in "xyz" for number in range(25)}


def test_each_approved_row_is_merged_into_the_file_as_it_is_then(project):
    assert (
        project.run(
            f"tasks: [{{id: a, for_each: [x, y], value: {{id: '{{{{ item }}}}'}}, approval: true, {MERGE}}}]"
        ).code
        == 4
    )
    assert not (project / "ledger.csv").exists()
    assert "merged into ledger.csv, by id" in project.ditto("show", "r", "a[x]").out
    project.write("ledger.csv", "id\nmine\n")
    for item in "xy":
        project.ditto("approve", "r", f"a[{item}]")
    assert project.resume().code == 0
    assert ledger(project).keys() == {"mine", "x", "y"}


@pytest.mark.parametrize("is_new_checkout", [False, True])
def test_a_resume_ends_with_every_row_once(project, is_new_checkout):
    night(project, [{"id": "x", "n": "old"}, {"id": "w", "n": "old"}])
    committed = (project / "ledger.csv").read_bytes()
    running = project.start(f"""
        tasks:
          - {{id: known, value: "{{{{ load('ledger.csv') | length }}}}"}}
          - {{id: a, for_each: [x, y], value: {{id: "{{{{ item }}}}", n: new}}, {MERGE}}}
          - {{id: gate, value: 1, approval: {json.dumps(is_new_checkout)}}}
          - {{id: wait, run: "test -e up || {{ touch up; sleep 60; }}"}}
          - {{id: b, value: {{id: z, n: new}}, {MERGE}}}
    """)
    if is_new_checkout:
        assert running.wait().code == 4
        project.write("ledger.csv", committed)
        project.write("up", "")
        project.ditto("approve", "r", "gate")
    else:
        project.await_file("up")
        running.signal(signal.SIGKILL)
        running.wait()
    assert project.resume().code == 0
    assert ledger(project) == {"x": {"n": "new"}, "w": {"n": "old"}, "y": {"n": "new"}, "z": {"n": "new"}}
    assert project.read("ledger.csv").count("\n") == 5
