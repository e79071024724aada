"""Decisions from the page: how they are counted, what happens when two meet, and what a rejection leaves behind."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.ui import Ui

MIXED = """
    on_failure: continue
    defaults: {parallel: true}
    tasks:
      - {id: each, for_each: [a, b, c], value: "{{ item }}", approval: true}
      - {id: name, ask: Name?}
      - {id: age, ask: Age?}
      - {id: broken, value: "{{ fail('no') }}"}
"""


def test_the_page_and_the_terminal_count_decisions_as_what_they_are(project):
    project.run(MIXED)
    ui = Ui(project)
    for words in (("approve", "each[a]"), ("reject", "each[b]"), ("answer", "name", "Ada"), ("reject", "age")):
        project.ditto(words[0], "r", *words[1:])
    assert ui.get()["counts"] == {"approved": 1, "answered": 1, "rejected": 2, "awaiting_approval": 1, "failed": 1}
    assert ui.get("items", of="each")["counts"] == {"approved": 1, "rejected": 1, "awaiting_approval": 1}
    assert "1 failed, 2 rejected, 1 approved, 1 answered, 1 awaiting approval" in project.ditto("show", "r").out

    assert "2 completed, 1 failed, 2 rejected, 1 awaiting approval" in project.ditto("resume", "r").err
    assert ui.get()["counts"] == {"completed": 2, "rejected": 2, "awaiting_approval": 1, "failed": 1}
    assert [each["address"] for each in ui.get("tasks", status="failed")["tasks"]] == ["broken"]
    assert {each["address"] for each in ui.get("tasks", status="rejected")["tasks"]} == {"each[b]", "age"}
    assert project.show("each[b]")["status"] == "failed"


@pytest.mark.parametrize("has_runner", [False, True])
def test_of_several_decisions_at_once_one_counts_and_the_others_are_told(project, has_runner):
    workflow = "tasks: [{id: each, for_each: [a, b, c, d], value: '{{ item }}', approval: true}]"
    runner = project.start(workflow, *["--wait"] * has_runner)
    if not has_runner:
        runner.wait()
    first = Ui(project)
    (project / "url.txt").unlink()
    second = Ui(project)
    first.await_news(lambda run: run.get("counts") == {"awaiting_approval": 4})
    counted = []
    for row in first.get("tasks")["tasks"]:
        asked = {"task": row["address"], "subject": row["subject"]}
        with ThreadPoolExecutor() as pool:
            senders = enumerate([first, first, second, second])
            sent = [pool.submit(ui.post, "approve", output=f"by {number}", **asked) for number, ui in senders]
        refusals = [each.result() for each in sent]
        assert [code for code, why in filter(None, refusals) if "already approved" in why] == [409] * 3
        counted.append(f"by {refusals.index(None)}")
    assert (runner.wait() if has_runner else project.resume()).output == counted


def test_a_file_that_was_written_before_a_rejection_stays_and_is_reported(project, model):
    model.script("first", "second", "third")
    project.run("tasks: [{id: each, for_each: [a], prompt: Go, approval: true, write: 'out/{{ item }}.txt'}]")
    project.ditto("approve", "r", "each[a]")
    assert project.resume().code == 0
    project.resume("--from", "each[a]")
    project.ditto("reject", "r", "each[a]")
    assert "Left out/a.txt as written earlier" in project.ditto("resume", "r").err
    assert project.resume().json["files"] == {"out/a.txt": "rejected"}
    assert "Left out/a.txt" in Ui(project).get("results")["files"]
    assert project.lines("out/a.txt") == ["first"]

    assert not project.resume("--from", "each[a]").json.get("files")
    project.ditto("approve", "r", "each[a]")
    assert not project.resume().json.get("files") and project.lines("out/a.txt") == ["third"]
