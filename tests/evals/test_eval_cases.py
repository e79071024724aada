"""An eval speaks of its cases, and shows those that it got wrong."""

import csv
import re


def saved_rows(sorting):
    with (sorting.project / ".ditto/runs/r/results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_one_variant_lists_its_first_wrong_cases_and_saves_them_all(sorting):
    sorting.drop_variants()
    sorting.write_cases(14)
    sorting.model.answer = lambda asked: sorting.refusal if "message 0" in asked.prompt else {"intent": "=cat"}
    done = sorting.run("--run-id", "r")
    assert "The first 5 of 14 wrong cases\n" in done.out
    assert re.search(r"c0 +message 0 +cat +MODEL_FAILED.*\n +c1 +message 1 +dog +=cat\n", done.out)
    assert "c5" not in done.out and "is in .ditto/runs/r/results.csv\n" in done.out
    assert "13 of 14 cases answered" in done.err and "✗ case c0: MODEL_FAILED" in done.err
    page = sorting.project.ditto("show", "r", "--format", "markdown").out
    assert "| c9 | message 9 | dog | =cat |" in page and "results.csv" in page
    failed, *rows = saved_rows(sorting)
    assert len(rows) == 13 and failed["error"].startswith("MODEL_FAILED") and failed["scores.right"] == "0"
    assert list(rows[0].items()) == [
        *{"case": "c1", "variant": "current", "repeat": "1", "case.id": "c1", "case.text": "message 1"}.items(),
        *{"case.intent": "dog", "output.intent": "'=cat", "scores.right": "0", "error": ""}.items(),
    ]

    sorting.model.answer = sorting.sort
    assert "13 wrong cases" in sorting.run("--run-id", "r").out
    assert saved_rows(sorting)[0]["scores.right"] == "1"


def test_a_judge_gives_its_reason_and_repeats_are_counted(sorting):
    sorting.drop_variants()
    sorting.add("  polite: {agent: judge, prompt: Is it polite}\n  size: output.intent | length")
    out = sorting.run("--repeat", "2", "--run-id", "r").out
    assert re.findall(r".*wrong case.*", out) == ["3 wrong cases (score polite)"]
    assert re.search(r'c0 \(2 of 2 times\) +message 0 +{"intent": "cat"} +so it is', out)
    assert [row["scores.polite.reason"] for row in saved_rows(sorting)] == ["so it is"] * 12


def test_the_plan_and_the_progress_name_cases_and_no_inner_tasks(sorting):
    sorting.add("  polite: {agent: judge, prompt: Is it polite}")
    plans = [sorting.project.ditto("plan", "w.eval.yaml", "--format", each).out for each in ("text", "markdown")]
    progress = sorting.run().err
    assert plans[0].startswith("w.eval: 6 cases\n\nVariant small: answers each case with lab/small\n")
    assert "Score polite: lab/judge judges each answer" in plans[0] and "case c0 (variant small)" in plans[0]
    assert len(re.findall(r"^completed  the cases \(variant .* 6 of 6 ", progress, re.MULTILINE)) == 2
    assert "; 6 cases answered;" in progress
    for text in (*plans, progress):
        assert not re.search(r"setup|report\b(?!\.json)|small[:.]\w", text), text


def test_a_wrong_case_shows_only_the_columns_that_the_workflow_got(sorting):
    sorting.drop_variants()
    sorting.project.write("cases.csv", "id,owner,text,intent\nc0,Ada,message 0,dog\n")
    assert re.search(r"c0 +message 0 +dog +cat\n", sorting.run().out)
