"""Failures, cases that never ran and renames must not give an eval a verdict that it has not earned."""

import re
import subprocess

import pytest
from junitparser import JUnitXml

JUDGE = "  polite: {agent: judge, prompt: Is it polite?}"


def number(asked):
    return int(re.search(r"message (\d+)", asked.prompt)[1])


@pytest.mark.parametrize(("failing", "said"), [(8, "is worse than at main"), (12, "only 8 of 20 cases, too few")])
def test_the_baselines_failures_do_not_hide_a_regression(committed, failing, said):
    def answer(asked):
        if "well" in asked.prompt:
            return committed.refusal if number(asked) < failing else committed.sort(asked)
        return {"intent": "fish"} if number(asked) >= 14 else committed.sort(asked)

    committed.model.answer = answer
    committed.project.write("prompt.md", "Sort anew")
    report = committed.report("--against", "main", code=1)
    [comparison] = report["comparisons"]
    assert (comparison["difference"], comparison["better"]) == (-6 / (20 - failing), [])
    assert comparison["left_out"] == [f"c{n}" for n in range(failing)]
    assert f"leaves out {failing} cases" in report["notes"][0]
    assert said in report["checks"][0]["problem"]


def test_a_baseline_that_fails_every_case_makes_no_other_variant_better(sorting):
    sorting.model.answer = lambda asked: sorting.refusal if asked.json["model"] == "small" else sorting.sort(asked)
    report = sorting.report(code=1)
    assert report["comparisons"] == []
    assert report["checks"][0]["problem"].startswith("small failed every case")


def test_cases_that_never_ran_give_no_figure_or_verdict(committed):
    committed.add("require: failed == 0")
    committed.report("--record", "--limit", "15")
    done = committed.run("--against", "main", "--replay", "--run-id", "r", "--junit", "out.xml")
    assert done.code == 1
    assert re.search("current +not measured +0, and 5 not run", done.out)
    assert "Record it again with --against main --record" in done.out
    assert not re.search(r"✓|worse|wrong case|Expected and|\d\.\d%", done.out)
    assert [suite.skipped for suite in JUnitXml.fromfile(str(committed.project / "out.xml"))] == [0, 5]


def test_a_spent_budget_spares_the_scores_that_were_measured(sorting):
    sorting.report()
    sorting.add(f"{JUDGE}\nbudget: {{calls: 2}}")
    report = sorting.report(code=1)
    assert [each["score"] for each in report["comparisons"]] == ["right"]
    scores = report["variants"]["large"]["scores"]
    assert (scores["right"]["mean"], scores["polite"]["mean"], scores["polite"]["errors"]) == (1, None, 0)


@pytest.mark.parametrize("renamed", ["file", "file and eval", "task"])
def test_a_rename_keeps_the_gate(committed, renamed):
    project, name = committed.project, "w.eval.yaml"
    if renamed == "task":
        project.edit("id: classify", "id: sort")
        committed.edit("classify", "sort")
        committed.edit("output.intent", "tasks.sort.output.intent")
    else:
        (project / "w.yaml").rename(project / "new.yaml")
        committed.edit("w.yaml", "new.yaml")
    if renamed == "file and eval":  # so that only git knows
        (project / name).rename(project / (name := "new.eval.yaml"))
        subprocess.run(["git", "add", "new.yaml"], cwd=project.folder, check=True)
    done = project.ditto("eval", name, "--against", "main")
    assert (done.code, "is compared with" in done.out) == (0, True), done.err
    project.write("prompt.md", "Sort badly")
    done = project.ditto("eval", name, "--against", "main")
    assert done.code == 1
    assert "✗ current: right is worse than at main" in done.out
    assert "completed:" not in done.err
    assert done.err.count("failed its checks") == 1


def test_recording_without_against_keeps_the_baselines_replies(committed):
    committed.project.write("prompt.md", "Sort anew")
    committed.report("--against", "main", "--record")
    committed.report("--record")
    assert committed.report("--against", "main", "--replay", "--state", "elsewhere")["passed"]


def test_an_unreadable_judge_is_asked_once_about_an_answer_that_has_not_changed(committed):
    committed.add(JUDGE)
    committed.model.answer = lambda asked: "?" if asked.json["model"] == "judge" else committed.sort(asked)
    committed.report("--limit", "2", code=1)
    alone = committed.asked["judge"]
    report = committed.report("--limit", "2", "--against", "main", code=1)
    assert committed.asked["judge"] == alone
    assert [each["scores"]["polite"]["errors"] for each in report["variants"].values()] == [2, 2]


def test_the_report_names_each_judges_model(sorting):
    sorting.add(f"{JUDGE}\n  clear: {{prompt: Is it clear?}}")
    sorting.model.answer = lambda asked: (
        {"reason": "", "verdict": "pass"} if "Judge" in asked.prompt else sorting.sort(asked)
    )
    assert sorting.report("--limit", "1")["notes"] == [
        "The judge of polite is lab/judge.",
        "The judge of clear is lab/m, the default model, so a change of that model changes the judge too.",
    ]
