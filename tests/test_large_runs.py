"""Long lists, long texts and written files in the journal, and what a run of many items keeps in memory."""

import gc
import json
import tracemalloc

import pytest
from support.servers import Say
from support.stored import text_of_chunks
from test_journal import prose, query

import ditto
from ditto.files import disk
from ditto.journal.store import Journal

TABLE = """
    tasks:
      - {id: each, for_each: "{{ load('rows.json') }}", prompt: "Sum up: {{ item.text }}"}
      - {id: save, value: "{{ tasks.each.table }}", write: out.csv}
"""


@pytest.fixture
def rows(project, model):
    """100 rows of 5 KB, run through TABLE as `r`."""
    text = prose(510_000).replace("\n", " ")
    rows = [{"id": n, "text": f"<{text[n * 5000 : (n + 1) * 5000]}>"} for n in range(100)]
    project.write("rows.json", json.dumps(rows))
    model.answer = lambda asked: "fine"
    assert project.run(TABLE).code == 0
    return rows


def replayed(project):
    with Journal(project / ".ditto") as journal:
        return journal.replay("r")


def test_a_row_is_stored_once_for_its_item_its_prompt_the_table_and_the_file(project, rows):
    assert len(text_of_chunks(project / ".ditto/journal.db")) < 1.5 * 500_000
    assert query(project, "SELECT total(length(content)) FROM chunks")[0][0] < 500_000
    assert query(project, "SELECT length(entry) FROM written_files")[0][0] < 500


def test_a_resume_holds_each_row_s_text_once(project, rows):
    run = replayed(project)
    text = run.tasks["each[7]"].item["text"]
    assert text == rows[7]["text"]
    assert run.tasks["save"].output[7]["text"] is text and run.output[7]["text"] is text


def test_a_large_written_file_still_merges_with_an_edit_after_its_run_is_cleaned(project):
    lines = [f"line {n}" for n in range(1000)]
    workflow = "tasks: [{id: a, value: \"{{ read('in.txt') }}\", write: out.txt}]"
    project.write("in.txt", "\n".join(lines))
    project.run(workflow)
    assert project.ditto("clean", "r", "--cache").code == 0
    project.write("out.txt", "\n".join(["mine", *lines[1:]]))
    project.write("in.txt", "\n".join([*lines[:-1], "new"]))
    assert project.run(workflow, "--run-id", "s").code == 0
    assert project.read("out.txt").split("\n") == ["mine", *lines[1:-1], "new"]


def test_cleaning_frees_the_earlier_texts_of_a_written_file(project):
    for run in "rst":
        project.write("in.txt", prose(20_000, run))
        project.run("tasks: [{id: a, value: \"{{ read('in.txt') }}\", write: out.txt}]", "--run-id", run)
    for run in "rst":
        assert project.ditto("clean", run).code == 0
    assert 20_000 <= len(text_of_chunks(project / ".ditto/journal.db")) < 22_000


@pytest.mark.parametrize("length", [256, 257, 512, 513])
def test_a_list_comes_back_whole_at_any_length(project, length):
    assert project.run(f"tasks: [{{id: a, value: '{{{{ range({length}) }}}}'}}]").code == 0
    assert replayed(project).output == list(range(length))


def test_a_text_of_several_slices_comes_back_whole(project):
    project.write("in.txt", text := 'é😀"\\ x' * 400_000)
    assert project.run("tasks: [{id: a, value: \"{{ read('in.txt') }}\"}, {id: b, value: 1}]").code == 0
    assert project.show("a")["output"] == text


def test_showing_an_item_reads_only_its_own_part_of_a_long_list(project):
    project.run("tasks: [{id: each, for_each: '{{ range(1000, 1600) }}', key: 'k{{ item }}', value: '{{ item }}'}]")
    ((body,),) = query(project, "SELECT body FROM events WHERE task = 'each' AND type = 'task_rendered'")
    first, _, last = next(hashes for _, key, hashes in json.loads(body)[2] if key == "items")
    query(project, "DELETE FROM large_values WHERE hash IN (?, ?)", first, last)
    task = ditto.Team.from_run("r", state=project / ".ditto").store.task("each[k1300]")
    assert (task.item, task.output) == (1300, 1300)
    assert "is damaged" in project.ditto("show", "r", "each[k1000]").err


def test_a_run_does_not_keep_in_memory_what_its_tools_returned(project, model, inside):
    def long_text(number: int) -> str:
        """Gives a megabyte."""
        return str(number) * 1_000_000

    def answer(asked):
        return "done" if asked.messages[-1]["role"] == "tool" else Say(calls=[("long_text", {"number": 1})])

    model.answer = answer
    task = {"id": "a", "for_each": list(range(8)), "agent": "reader", "prompt": "{{ item }}"}
    agents = {"reader": {"role": "Reader", "tools": ["long_text"]}}
    team = ditto.Team({"agents": agents, "tasks": [task]}, tools={"long_text": long_text})
    team.run()  # so that what it imports is not counted
    tracemalloc.start()
    try:
        result = team.run()
        gc.collect()
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert result.output == ["done"] * 8 and "1" * 1000 in model.requests[-1].last
    assert kept < 3_000_000


def test_a_run_does_not_keep_in_memory_what_its_items_wrote(project, inside):
    def run(name, length):
        value = f"{{{{ 'abcdefgh'[item] * {length} }}}}"
        task = {"id": "a", "for_each": "{{ range(8) }}", "value": value, "write": name + "/{{ item }}.txt"}
        team = ditto.Team({"name": name, "tasks": [task, {"id": "last", "value": 1}]})
        team.store.keeps_outputs = False  # as on the command line
        team.store.subscribe(measure)
        return team.run().state

    def measure(event):
        if event.type == "run_finished":
            gc.collect()
            kept.append(tracemalloc.get_traced_memory()[0])

    kept = []
    run("first", 5000)  # so that what it imports is not counted
    tracemalloc.start()
    try:
        state = run("second", 500_000)
    finally:
        tracemalloc.stop()
    assert kept[-1] < 2_000_000
    assert state.tasks["a"].output == [letter * 500_000 for letter in "abcdefgh"]
    assert state.tasks["a"].output[3] is state.tasks["a[3]"].output


def test_later_tasks_and_a_resume_see_the_outputs_that_items_wrote(project, model):
    model.answer = lambda asked: asked.last[-1] * 3000
    workflow = """
        tasks:
          - {id: each, for_each: [x, y], prompt: "Say {{ item }}", write: "{{ item }}.txt"}
          - {id: count, prompt: "{{ tasks.each.output | join | length }} {{ tasks.each.table[1].output[0] }}"}
          - {id: held, value: "{{ tasks.each.output }}", approval: true}
    """
    assert project.run(workflow).code == 4
    assert model.requests[-1].last.endswith("6000 y")
    project.ditto("approve", "r", "held")
    assert project.resume().output == ["x" * 3000, "y" * 3000]
    assert len(model.requests) == 3


@pytest.mark.parametrize(("pieces", "is_same"), [([b"ab", b"c"], True), ([b"ab"], False), ([b"abc", b"d"], False)])
def test_a_file_that_is_written_in_pieces_is_compared_whole(tmp_path, pieces, is_same):
    assert disk.create(tmp_path / "report", lambda: [b"a", b"bc"])
    assert disk.create(tmp_path / "report", lambda: pieces) is is_same
    assert (tmp_path / "report").read_bytes() == b"abc"
