"""People add, remove, sort and edit a table's rows before a resume. Work and decisions stay with their own rows."""

import re

import pytest

ROWS = """tasks: [{id: each, for_each: "{{ load('rows.csv') }}", prompt: "{{ item.text }}", approval: true}]"""


def reviewed_rows(project, model):
    """Every row gets the same answer, so that only its place in the list could tell one from another."""
    model.answer = lambda asked: "revised" if "shorter" in str(asked.json) else "same"
    project.write("rows.csv", "text\na\nb\nc\nd\ne\nf\n")
    assert '[This is for the item {"text": "b"}]' in project.run(ROWS).err
    project.write("mine.txt", "mine")
    project.ditto("approve", "r", "each[0]", "--output", "mine.txt")
    project.ditto("feedback", "r", "each[1]", "shorter")
    project.ditto("reject", "r", "each[2]")
    project.ditto("approve", "r", "each[4]")


@pytest.mark.parametrize("is_taken_up", [False, True])
def test_decisions_follow_their_rows_to_new_positions(project, model, is_taken_up):
    reviewed_rows(project, model)
    if is_taken_up:
        project.resume()
    project.write("rows.csv", "text\nnew\na\nb\nc\nd\ne\nf\n")
    project.resume()
    assert [project.show(f"each[{n}]")["status"] for n in range(7)] == [
        *("awaiting_approval", "completed", "awaiting_approval", "failed"),
        *("awaiting_approval", "completed", "awaiting_approval"),
    ]
    assert project.show("each[5]")["rendered"]["prompt"] == "e"
    project.ditto("approve", "r", "--all")
    assert project.resume().json["output"] == ["same", "mine", "revised", "same", "same", "same"]


def test_decisions_do_not_pass_to_other_rows_at_the_same_positions(project, model):
    reviewed_rows(project, model)
    project.write("rows.csv", "text\nu\nv\nw\nx\ny\nz\n")
    project.resume()
    assert [project.show(f"each[{n}]")["awaiting"] for n in range(6)] == ["same"] * 6


@pytest.mark.parametrize("rows", ["b\na", "new\na\nb", "b", "u\nv"])
@pytest.mark.parametrize(
    ("work", "decision"), [("value: same, approval: true", ["reject"]), ("ask: Why?", ["answer", "So"])]
)
def test_a_subject_is_for_one_row_even_if_others_look_the_same(project, rows, work, decision):
    def decide(address):
        return project.ditto(decision[0], "r", address, *decision[1:], "--subject", subject)

    project.write("rows.csv", "text\na\nb\n")
    done = project.run(f"""tasks: [{{id: each, for_each: "{{{{ load('rows.csv') }}}}", {work}}}]""")
    subject = re.search(r"'each\[0\]'.* --subject (\w+)", done.err)[1]
    project.write("rows.csv", f"text\n{rows}\n")
    project.resume()
    assert "has changed since it was shown" in decide("each[0]").err
    assert (decide("each[1]").code == 0) == ("a" in rows)


@pytest.mark.parametrize(("rows", "skipped"), [("new\na\nb", [1]), ("u\nv\nw", [])])
def test_a_skip_stays_with_its_row(project, rows, skipped):
    project.write("rows.csv", "text\na\nb\n")
    steps = "[{id: look, value: '{{ item.text }}', approval: true}, {id: send, value: 1}]"
    project.run(f"""tasks: [{{id: each, for_each: "{{{{ load('rows.csv') }}}}", tasks: {steps}}}]""")
    assert project.ditto("skip", "r", "each[0].send").code == 0
    project.write("rows.csv", f"text\n{rows}\n")
    project.resume()
    project.ditto("approve", "r", "--all")
    project.resume()
    assert [n for n in range(3) if project.show(f"each[{n}].send")["status"] == "skipped"] == skipped


def test_only_a_new_row_is_paid_for(project, model):
    project.write("rows.csv", "text\na\nb\nb\nc\n")
    project.run(ROWS.replace(", approval: true", ""))
    project.write("rows.csv", "text\nnew\nc\nb\na\nb\n")
    assert project.resume("--from", "each").output == ["re: new", "re: c", "re: b", "re: a", "re: b"]
    assert len(model.requests) == 5 and project.show("each[0]")["usage"]["calls"] == 1
    for position, prompt in enumerate(["new", "c"]):
        logged = project.ditto("logs", "r", f"each[{position}]", "--json").out
        assert logged.count('"task_rendered"') == 1 and f'"prompt": "{prompt}"' in logged


@pytest.mark.parametrize("has_ids", [False, True])
def test_a_column_that_the_task_does_not_use_changes_no_decision(project, model, has_ids):
    name = "id" if has_ids else "owner"
    project.write("rows.csv", f"{name},text\nx,a\ny,b\nz,c\n")
    project.run(ROWS)
    approved, rejected, edited = ("x", "y", "z") if has_ids else (0, 1, 2)
    project.ditto("approve", "r", f"each[{approved}]")
    project.ditto("reject", "r", f"each[{rejected}]")
    project.ditto("approve", "r", f"each[{edited}]")
    project.resume()
    project.write("rows.csv", f"{name},notes,text\nw,,new\nx,call,a\ny,,b\nz,,edited\n")
    project.resume()
    statuses = [project.show(f"each[{key}]")["status"] for key in ("wxyz" if has_ids else range(4))]
    assert (statuses, len(model.requests)) == (["awaiting_approval", "completed", "failed", "awaiting_approval"], 5)


@pytest.mark.parametrize("use", ["item", "item.text ~ item | length", "item.text ~ item.notes | default('')"])
def test_a_new_column_repeats_work_that_could_see_it(project, use):
    project.write("rows.csv", "id,text\nx,a\n")
    before = project.run(ROWS.replace("prompt", "value").replace("item.text", use).replace(", approval: true", ""))
    project.write("rows.csv", "id,text,notes\nx,a,call\n")
    assert project.resume("--from", "each").output != before.output


@pytest.mark.parametrize("is_given_ahead", [False, True])
@pytest.mark.parametrize(("rows", "answered"), [("new\na\nb", [1]), ("u\nb\nv", [])])
def test_an_answer_stays_with_its_row(project, is_given_ahead, rows, answered):
    project.write("rows.csv", "text\na\nb\n")
    workflow = """tasks: [{id: each, for_each: "{{ load('rows.csv') }}", ask: Who owns it}]"""
    if is_given_ahead:
        project.run(workflow, "--answer", "each[0]=Ada")
    else:
        project.run(workflow)
        project.ditto("answer", "r", "each[0]", "Ada")
        project.resume()
    project.write("rows.csv", f"text\n{rows}\n")
    project.resume()
    assert [n for n in range(3) if project.show(f"each[{n}]")["output"] == "Ada"] == answered


def test_an_edit_does_not_pass_to_the_file_of_another_row(project, run):
    letter = """value: "Hello\\n\\n{{ item.text }}\\n", write: "out/{{ index }}.md\""""
    project.write("w.yaml", f"""tasks: [{{id: each, for_each: "{{{{ load('rows.csv') }}}}", {letter}}}]""")
    project.write("rows.csv", "text\na\n")
    run()
    project.write("out/0.md", "Dear a\n\na\n")
    assert run().code == 0
    project.write("rows.csv", "text\nnew\na\n")
    assert "out/0.md has edits that were made when another item had its `index`" in run().err
    assert project.read("out/0.md") == "Dear a\n\na\n"


def test_an_answer_does_not_pass_to_a_row_that_gets_the_same_question(project):
    project.write("rows.csv", "name,amount\nAda,100\nBo,5\n")
    project.run("""tasks: [{id: each, for_each: "{{ load('rows.csv') }}", ask: "Refund {{ item.amount }}"}]""")
    project.ditto("answer", "r", "each[0]", "yes")
    project.resume()
    for rows in ("Bo,5\nCy,100", "Cy,100\nBo,5"):
        project.write("rows.csv", f"name,amount\n{rows}\n")
        project.resume()
        assert [project.show(f"each[{n}]")["status"] for n in range(2)] == ["awaiting_answer"] * 2


def test_a_row_that_is_removed_gets_its_own_cleanup_and_the_others_keep_their_approvals(project, model):
    project.write("rows.csv", "text\na\nb\n")
    project.run("""
        tasks:
          - id: each
            for_each: "{{ load('rows.csv') }}"
            cleanup: {run: [bash, -c, 'echo $0 >> log', "{{ item.text }}"]}
            tasks:
              - {id: text, value: "{{ item.text }}"}
              - {id: draft, prompt: go, context: [text], approval: true}
              - {id: last, ask: Send it}
    """)
    project.ditto("approve", "r", "--all")
    project.resume()
    project.write("rows.csv", "text\nb\n")
    assert project.resume("--answer", "each.last=yes").code == 0
    assert (sorted(project.lines("log")), len(model.requests)) == (["a", "b"], 2)


def test_a_row_that_has_moved_does_not_add_to_its_file_twice(project):
    for name in "ab":
        project.write(name, name)
    project.write("rows.csv", "file\na\n")
    project.run("""
        tasks:
          - {id: each, for_each: "{{ load('rows.csv') }}", value: "{{ read(item.file) }}!", write: "{{ item.file }}"}
    """)
    project.write("rows.csv", "file\nb\na\n")
    project.resume("--from", "each")
    assert (project.resume("--from", "each[1]").code, project.read("a"), project.read("b")) == (0, "a!", "b!")
