"""An eval of a table that `ditto run` has already classified."""

import json
import re
import sqlite3

import pytest

WORKFLOW = """
tasks:
  - id: classify
    for_each: "{{ load('cases.csv') }}"
    model: lab/large
    prompt: "Sort: {{ item.text }}"
    fields: {guess: {enum: [cat, dog]}}
    cache: true
    on_failure: continue
"""
EVAL = "workflow: w.yaml\ntask: classify\ncases: cases.csv\nscores:\n  right: output.guess == case.intent\n"
PRICE = "models:\n  large: {name: lab/large, price: {input: 1000, output: 1000}}\n"


@pytest.fixture
def table(sorting):
    sorting.project.write("w.yaml", WORKFLOW)
    sorting.project.write("w.eval.yaml", EVAL)
    sorting.model.answer = lambda asked: {"guess": sorting.sort(asked)["intent"]}
    return sorting


def run(table, *arguments):
    table.model.requests.clear()
    return table.project.ditto("run", "w.yaml", "--json", *arguments)


def figures(report):
    return [report["variants"]["current"][name] for name in ("cost_usd", "input_tokens", "output_tokens")]


def prose_on_one(table):
    good = table.model.answer
    table.model.answer = lambda asked: (
        "A dog,\nI think." if asked.json["model"] == "large" and "message 1" in str(asked.messages) else good(asked)
    )
    return good


@pytest.mark.parametrize("is_priced_at_first", [True, False])
def test_replies_that_a_run_cached_count_at_what_they_cost(table, is_priced_at_first):
    table.project.append("ditto.yaml", PRICE if is_priced_at_first else "")
    assert run(table, "--record").code == 0 and "spent" not in table.project.read("w.recording.yaml")
    table.project.append("ditto.yaml", "" if is_priced_at_first else PRICE)
    table.add("require: [cost_usd < 0.001]")
    reused = table.report("--record", code=1)
    assert not table.asked and reused["variants"]["current"]["latency"]["median"] > 0
    assert figures(reused) == figures(table.report("--replay", code=1)) == figures(table.report("--no-cache", code=1))


def test_a_cached_reply_without_figures_is_asked_for_again(table):
    table.project.append("ditto.yaml", PRICE)
    run(table)
    with sqlite3.connect(next((table.project / ".ditto").glob("journal.*[be]"))) as db:
        for key, text in db.execute("SELECT key, entry FROM replies").fetchall():
            entry = {name: value for name, value in json.loads(text).items() if name != "spent"}
            db.execute("UPDATE replies SET entry = ? WHERE key = ?", (json.dumps(entry), key))
    db.close()
    assert figures(table.report())[0] > 0 and table.asked == {"large": 6}
    assert run(table).code == 0 and not table.asked


@pytest.mark.parametrize("condition", ["cost_usd < 9", "input_tokens < 9999", "latency.median < 9"])
def test_a_recorded_reply_without_figures_makes_them_unknown(table, condition):
    table.project.append("ditto.yaml", PRICE)
    table.report("--record")
    name = "w.eval.recording.yaml"
    table.project.write(name, re.sub(r"  spent: .*\n", "", table.project.read(name), count=1))
    table.add(f"require: [{condition}]")
    report = table.report("--replay", code=1)
    assert figures(report) == [None] * 3 and "does not say what every reply took" in report["checks"][0]["problem"]


def test_another_models_answer_lasts_but_is_not_scored(table):
    prose_on_one(table)
    failed = run(table, "--run-id", "r")
    assert failed.code == 3 and "The model said: A dog, I think." in failed.err
    assert "The model said" not in str(table.model.requests[-1].messages)
    assert table.project.resume("--failed", "--model", "lab/other").code == 0
    table.project.edit("id: classify", "id: sorted")
    table.edit("task: classify", "task: sorted")
    assert run(table).json["answered_by"] == {"sorted[c1]": "lab/other"} and not table.asked
    assert table.report()["variants"]["current"]["failed"] == 1 and table.asked == {"large": 3}
    refused = table.project.ditto("resume", "last", "--failed", "--model", "lab/other")
    assert refused.code == 2 and "an eval cannot go with --failed" in refused.err
    assert run(table).code == 0 and not table.asked


@pytest.mark.parametrize("command", ["run", "eval"])
def test_replies_that_led_to_an_escalation_are_not_the_last_word(table, command):
    table.project.append("ditto.yaml", PRICE)
    good = prose_on_one(table)
    table.project.write("w.yaml", f"{WORKFLOW}    escalate: lab/other\n")
    assert "bad reply" in run(table).err
    again = run(table)
    assert "bad reply" not in again.err and "9 reused calls" in again.err
    table.project.write("w.yaml", WORKFLOW)
    table.model.answer = good
    if command == "run":
        assert run(table).code == 0 and table.asked == {"large": 1}
        assert run(table).code == 0 and not table.asked
    else:
        report = table.report()
        assert report["variants"]["current"]["failed"] == 0 and table.asked == {"large": 1}
        assert figures(report) == figures(table.report("--no-cache"))


@pytest.mark.parametrize("prompt", ["{{ item.text }}", "{{ item }}"])
def test_the_letter_case_of_a_header_makes_no_difference(table, prompt):
    table.project.edit("{{ item.text }}", prompt)
    table.project.edit("id,text,intent", "id,Text,INTENT", "cases.csv")
    table.edit("output.guess", "output.Guess")
    table.commit()
    table.model.answer = lambda asked: {"guess": "cat"}
    done = table.run("--against", "HEAD")
    assert done.code == 0 and re.search(r"c1 +message 1 +dog +cat", done.out)
    assert all("message" in each.prompt and "INTENT" not in each.prompt for each in table.model.requests)


def test_the_missing_columns_of_both_files_are_reported_together(table):
    table.project.edit("id,text,intent", "id,body,label", "cases.csv")
    done = table.run()
    assert done.code == 2 and "no column `text`" in done.err and "no column `intent`" in done.err


def test_a_plan_against_a_commit_counts_the_calls_of_the_comparison(table):
    table.commit()
    table.report()
    table.project.edit("Sort:", "Sort well:")
    done = table.project.ditto("plan", "w.eval.yaml", "--against", "HEAD")
    assert "Variant HEAD" in done.out and "6 reused, 6 to make" in done.out, done.out + done.err
    table.report("--against", "HEAD")
    assert table.asked == {"large": 6}


def test_failures_do_not_bury_the_scores_and_the_note_follows_them(table):
    table.write_cases(20)
    good = table.model.answer
    table.model.answer = lambda asked: "No idea" if "message 1" in str(asked.messages) else good(asked)
    table.add("variants: {a: {}, b: {model: lab/small}}")
    done = table.run()
    assert len(done.err.splitlines()) < 25
    assert re.search(r"\n  b +right .*\n\nThe comparison on right leaves out 11 cases", done.out)
