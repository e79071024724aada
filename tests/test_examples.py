import hashlib
import json
import re
import shutil

import pytest
from support.project import EXAMPLES
from support.servers import shell, working, write


@pytest.fixture
def clerk(model):
    def answer(asked):
        found = re.search(r"code (\S+); quantity (-?\d+); unit price (\d+)", asked.prompt)
        return {"code": found[1], "quantity": int(found[2]), "unit_price_cents": int(found[3])}

    model.answer = answer
    return model


def run_orders(project, form, texts, *more):
    """`texts` maps a source's id to its content, or to None if its file is missing."""
    for name, text in texts.items():
        if text is not None:
            project.write(f"mine/{name}.txt", text)
    project.write(
        "mine/list.json", {"sources": [{"id": name, "path": f"{name}.txt", "description": ""} for name in texts]}
    )
    return project.ditto(
        "run", EXAMPLES / f"orders/{form}.yaml", "-i", "manifest=mine/list.json", "--json", "--run-id", "r", *more
    )


GOOD = "Order code A-731; quantity 3; unit price 1250 cents"


def test_one_artifact_for_each_order(project, clerk):
    assert run_orders(project, "batch", {"a": GOOD, "b": GOOD.replace("3;", "4;")}).code == 0
    assert project.artifact("b.order.json") == {
        "source_id": "b",
        "source_sha256": hashlib.sha256((project / "mine/b.txt").read_bytes()).hexdigest(),
        "code": "A-731",
        "quantity": 4,
        "unit_price_cents": 1250,
        "amount_cents": 5000,
    }


def test_the_summary_starts_after_every_save(project, clerk):
    done = project.ditto("run", EXAMPLES / "orders/summary.yaml", "--json", "--run-id", "r")
    assert (done.output["quantity"], done.output["amount_cents"]) == (22, 3 * 1250 + 12 * 399 + 7 * 2100)
    assert project.artifact("summary.json") == done.output == project.artifact("report.json")["output"]
    order = [
        event["task"] for event in project.events() if event["type"] == "task_finished" or event["task"] == "saved"
    ]
    assert {"orders[north]", "orders[south]", "orders[east]"} <= set(order[: order.index("saved")])


def test_a_strict_summary_has_no_totals_if_an_order_is_bad(project, clerk):
    done = run_orders(project, "summary", {"a": GOOD, "b": None})
    assert (done.code, done.json["output"], done.statuses["summary"]) == (1, None, "blocked")
    assert not (project / ".ditto/runs/r/summary.json").exists()


def test_partial_results_keep_the_successes(project, clerk):
    project.write(".ditto/runs/r/taken.order.json", "someone else's")
    texts = {"good": GOOD, "missing": None, "blank": " ", "invalid": GOOD.replace("3;", "-3;"), "taken": GOOD}
    done = run_orders(project, "partial", texts)
    assert done.code == 3
    assert {each["key"]: each["code"] for each in done.json["output"]["failures"]} == {
        "missing": "SOURCE_NOT_FOUND",
        "blank": "EMPTY_SOURCE",
        "invalid": "INVALID_MODEL_OUTPUT",
        "taken": "ARTIFACT_CONFLICT",
    }
    assert (done.json["output"]["amount_cents"], project.artifact("good.order.json")["quantity"]) == (3750, 3)
    assert project.read(".ditto/runs/r/taken.order.json") == "someone else's"


@pytest.mark.parametrize(("texts", "code", "status"), [({"a": None, "b": ""}, 1, "failed"), ({}, 0, "completed")])
def test_all_failed_and_empty_batches(project, clerk, texts, code, status):
    done = run_orders(project, "partial", texts)
    report = project.artifact("report.json")
    assert (done.code, report["status"], report["output"]["count"], len(report["failures"])) == (
        code,
        status,
        0,
        len(texts),
    )


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("sequential", "audience benefit slogan"),
        ("dependencies", "ingredients method blurb"),
        ("parallel", "season route poster notice"),
    ],
)
def test_teams(project, model, name, order):
    assert project.ditto("run", EXAMPLES / f"teams/{name}.yaml", "--run-id", "r").code == 0
    assert sorted(event["task"] for event in project.events("task_started")) == sorted(order.split())
    assert [event["task"] for event in project.events("task_finished")][:: len(order.split()) - 1] == order.split()[
        :: len(order.split()) - 1
    ]


def test_the_pipeline_needs_no_model(project):
    lengths = sorted((path.read_text().count("\n") for path in EXAMPLES.rglob("*.yaml")), reverse=True)
    done = project.ditto("run", EXAMPLES / "pipeline.yaml", "--state", "state")
    assert [int(line.split()[0]) for line in done.out.splitlines()] == lengths[:3]


@pytest.mark.parametrize(("severity", "code"), [("blocker", 1), ("suggestion", 0)])
def test_a_review_fails_on_a_blocker(project, model, severity, code):
    model.script({"findings": [{"severity": severity, "note": "SQL injection"}]})
    done = project.ditto("run", EXAMPLES / "review/review.yaml", "--input-file", f"diff={EXAMPLES}/review/change.diff")
    assert (done.code, "SQL injection" in done.err) == (code, bool(code))
    assert model.prompts[2].count("SQL injection") == 2


def test_triage_keeps_to_its_labels(project, model):
    model.answer = lambda asked: {
        "label": "bug" if "Crash" in asked.prompt else "feature" if len(asked.messages) > 1 else "wish"
    }
    rows = project.ditto("run", EXAMPLES / "triage/triage.yaml").json
    assert rows == [
        {"key": "101", "label": "bug"},
        {"key": "102", "label": "feature"},
        {"key": "103", "label": "feature"},
    ]


def test_invoices_that_do_not_add_up_are_set_aside(project, model):
    model.answer = lambda asked: {
        "number": "n",
        "line_cents": [4200, 5850],
        "total_cents": 10050 if b"1041.pdf" in asked.body else 1,
    }
    total = project.ditto("run", EXAMPLES / "invoices/invoices.yaml").json
    assert (total["total_cents"], [each["key"] for each in total["to_check_by_hand"]]) == (10050, ["scans/1042.pdf"])


@pytest.mark.parametrize("sources", [2, 4])
def test_planned_orders(project, clerk, sources):
    names = [f"s{n}" for n in range(sources)]
    steps = [{"id": f"get-{name}", "operation": "extract", "item": name, "dependencies": []} for name in names]
    steps.append({"id": "sum", "operation": "summary", "dependencies": [step["id"] for step in steps]})
    extract, saved_first = clerk.answer, []

    def answer(asked):
        if "Objective" in asked.prompt:
            return {"tasks": steps}
        saved_first.append(project.artifact("work.plan.json") == {"tasks": steps})
        return extract(asked)

    clerk.answer = answer
    done = run_orders(project, "planned", dict.fromkeys(names, GOOD))
    assert (done.output, saved_first) == ({"count": sources, "quantity": 3 * sources}, [True] * sources)
    assert list(done.json["tasks"]["work"]["tasks"]) == [step["id"] for step in steps]


def test_a_led_team(project, model):
    plan = [
        {"id": "api", "agent": "backend", "prompt": "The API"},
        {"id": "cases", "agent": "tester", "prompt": "Cases", "dependencies": ["api"]},
    ]
    model.script({"tasks": plan}, "GET /export", "Empty orders", "The design")
    assert project.ditto("run", EXAMPLES / "teams/led.yaml").out == "The design\n"
    assert (
        "Frontend engineer" in model.prompts[0]
        and "GET /export" in model.prompts[2]
        and "Empty orders" in model.prompts[3]
    )


def test_a_critique_loop(project, model):
    model.script(
        "Open late.", {"good": False, "advice": "Say when."}, "Open late on Thursdays.", {"good": True, "advice": ""}
    )
    assert project.ditto("run", EXAMPLES / "adaptive/critique.yaml").out == "Open late on Thursdays.\n"
    assert "Say when." in model.prompts[2]


def test_a_router(project, model):
    model.script({"topic": "technical"}, "Restart it.")
    done = project.ditto("run", EXAMPLES / "adaptive/router.yaml", "--json")
    assert (done.output, done.statuses["billing"], len(model.requests)) == ("Restart it.", "skipped", 2)


@pytest.mark.parametrize(("broken", "code"), [("false", 0), ("true", 1)])
def test_a_teardown(project, broken, code):
    done = project.ditto(
        "run", EXAMPLES / "adaptive/teardown.yaml", "--json", "--state", "state", "-i", f"broken={broken}"
    )
    assert (done.code, (project / done.json["tasks"]["scratch"]["output"]).exists()) == (code, False)


def test_an_agent_mends_a_failing_test(project, model):
    shutil.copytree(EXAMPLES / "coding", project / "coding")
    edit = ("edit_file", {"path": "prices/__init__.py", "old": "* percent", "new": "* (100 - percent)"})
    coder = working([write("tests/test_prices.py", "")], [edit])
    skeptic = working(
        [shell("python3 -c 'import prices; print(prices.discounted(200, 50))'")],
        say={"verdict": "pass", "reason": "Holds."},
    )
    model.answer = lambda asked: (skeptic if "Reviewer" in asked.messages[0]["content"] else coder)(asked)
    evidence = project.ditto("run", "coding/fix.yaml", "--json").json["tasks"]["fix"]["evidence"]
    assert [entry["verdict"] for entry in evidence if entry["type"] == "check"] == ["fail", "pass", "pass"]
    assert "(100 - percent)" in project.read("coding/shop/prices/__init__.py") and model.requests[-1].last == "100\n"


def test_a_leaders_workers_keep_to_their_folders(project, model):
    shutil.copytree(EXAMPLES / "coding", project / "coding")
    plan = {"tasks": [{"id": name, "agent": name, "prompt": name} for name in ("backend", "frontend")]}

    def answer(asked):
        if "Objective" in asked.prompt:
            return plan if "Plan the tasks" in asked.prompt else "All done."
        author = json.dumps(asked.prompt.split()[0])
        return working([write("api/orders.json", author), write("web/order.html", author)])(asked)

    model.answer = answer
    assert project.ditto("run", "coding/owners.yaml").out == "All done.\n"
    assert [project.read(f"coding/site/{name}") for name in ("api/orders.json", "web/order.html")] == [
        '"backend"',
        '"frontend"',
    ]


def test_every_example_has_cases_that_pass(project):
    workflows = [path for path in EXAMPLES.rglob("*.yaml") if "\ntasks:" in path.read_text()]
    assert all(path.with_suffix(".test.yaml").exists() for path in workflows)
    done = project.ditto("test", EXAMPLES)
    assert done.code == 0 and done.out.count("✓") >= len(workflows), done.out
