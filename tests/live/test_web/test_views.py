"""What the page draws, served or exported."""

import json
import re
from itertools import combinations
from urllib.parse import urlsplit

import pytest
from live.test_web.driving import expect_run, exported, press, region, task, turn_to
from playwright.sync_api import expect
from support.servers import Say, working

pytestmark = pytest.mark.live

MARKUP = "<img src=x onerror=\"document.title='ran'\"></script><script>document.title='ran'</script>"


def test_the_graph_is_laid_out_opened_and_moved_by_mouse_and_keys(project, server, page):
    project.run("""
        defaults: {parallel: true}
        tasks:
          - {id: end, value: 1, dependencies: [start, group, each]}
          - {id: start, value: 1}
          - {id: group, dependencies: [start], tasks: [{id: x, value: 1}, {id: y, value: 1}]}
          - {id: each, dependencies: [start], for_each: "{{ range(100) }}", value: "{{ fail('no') if item == 77 else 1 }}", on_failure: continue}
    """)
    page.goto(f"{server.url}#run=r")
    expect(task(page, "group.y")).to_be_visible()
    press(page, "Close group")
    expect(task(page, "group.y")).to_have_count(0)
    press(page, "Open each")
    expect(task(page, "each[0]")).to_be_visible()
    box = {name: task(page, name).locator("..").bounding_box() for name in ("start", "group", "each", "end")}

    def precedes(a, b):
        return any(box[a][at] + box[a][size] < box[b][at] for at, size in (("x", "width"), ("y", "height")))

    assert all(precedes(a, b) or precedes(b, a) for a, b in combinations(box, 2))
    assert box["start"]["x"] < box["each"]["x"] < box["end"]["x"]

    page.keyboard.press("0")
    before = task(page, "start").bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 20)
    page.mouse.down()
    page.mouse.move(before["x"] + 120, before["y"] + 20, steps=4)
    page.mouse.up()
    assert task(page, "start").bounding_box()["x"] == pytest.approx(before["x"] + 100) and "task=" not in page.url
    page.keyboard.press("+")
    assert task(page, "start").bounding_box()["width"] == pytest.approx(before["width"] * 1.25, rel=0.01)

    page.keyboard.press("j")
    expect(page.locator(".panel h2")).to_have_text("end")
    page.keyboard.press("Escape")
    expect(page.locator(".panel")).to_have_count(0)
    page.keyboard.press("2")
    expect(region(page, "Failed")).to_contain_text("each[77]")

    page.goto(f"{server.url}#run=r&task=each")
    region(page, "Items").get_by_label("Next page").click()
    expect(region(page, "Items")).to_contain_text(re.compile("41.80 of 100"))
    press(page, "1 failed")
    expect(region(page, "Items").locator(".task")).to_have_text([re.compile("^77")])
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize(
    ("tasks", "boxes"),
    [
        ([], 0),
        ([{"id": a, "value": 1, "dependencies": [b]} for a, b in ("ab", "bc", "ca")], 3),
        ([{"id": "again", "value": "{{ round }}", "repeat": {"until": "output == 3", "max": 5}}], 4),
        ([{"id": f"t{n}", "value": 1, "parallel": True, "dependencies": ["t0"] * (n > 0)} for n in range(90)], 90),
    ],
    ids=["empty", "cycle", "rounds", "wide"],
)
def test_an_unusual_graph_is_drawn_with_no_task_over_another(project, page, tasks, boxes):
    assert project.run({"allow_cycles": True, "tasks": tasks}).code == 0
    page.goto(exported(project).as_uri())
    expect_run(page, "completed")
    drawn = page.locator(".node > a").evaluate_all("links => links.map(link => link.getBoundingClientRect().toJSON())")
    assert len(drawn) == boxes
    for a, b in combinations(drawn, 2):
        assert (
            a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] - 1 < b["top"] or b["bottom"] - 1 < a["top"]
        )
    for view in ("board", "timeline", "agents", "results"):
        turn_to(page, view)


@pytest.mark.parametrize("where", ["served", "exported"])
def test_what_a_model_says_is_only_ever_text(project, model, server, page, where):
    model.script(Say(MARKUP, calls=[("read_file", {"path": MARKUP})]), MARKUP)
    tasks = [
        {"id": "ask", "title": MARKUP, "agent": "a", "prompt": MARKUP, "artifact": "page.html"},
        {"id": "each", "for_each": ["{{ tasks.ask.output }}"], "key": "{{ item }}", "value": "{{ fail(item) }}"},
    ]
    project.run({"name": MARKUP, "agents": {"a": {"role": MARKUP, "tools": ["read_file"]}}, "tasks": tasks})
    page.goto(f"{server.url if where == 'served' else exported(project).as_uri()}#run=r&task=ask")
    expect(region(page, "Output").locator(".paper")).to_have_text(MARKUP)
    for view in ("board", "timeline", "agents", "results", "items", "graph"):
        turn_to(page, view)
        expect(page.locator("#app img, #app script")).to_have_count(0)
    with page.expect_download() as download:
        region(page, "Artifacts").get_by_role("link").click()
    assert download.value.path().read_text() == MARKUP
    task(page, "each").click()
    region(page, "Items").locator(".task").click()
    expect(page.locator(".panel h2")).to_have_text(MARKUP)
    assert page.title() != "ran"


def test_the_exported_file_is_read_only_and_asks_for_nothing(project, page):
    project.run("tasks: [{id: each, for_each: '{{ range(50) }}', value: 1}, {id: sign, value: deal, approval: true}]")
    asked = []
    page.on("request", lambda request: asked.append(urlsplit(request.url).scheme))
    page.goto(exported(project).as_uri())
    expect_run(page, "blocked")
    expect(task(page, "each")).to_contain_text("50/50")
    page.get_by_role("link", name="1 to review").click()
    expect(region(page, "Output")).to_contain_text("deal")
    expect(page.get_by_role("button", name=re.compile("Approve|Reject|Resume|Stop"))).to_have_count(0)
    turn_to(page, "board")
    region(page, "Done").get_by_label("Next page").click()
    expect(region(page, "Done").get_by_role("link")).to_have_count(10)
    assert [scheme for scheme in asked if scheme != "data"] == ["file"]


def with_evidence(project, *evidence):
    """The address of an exported run whose task `fix` has this evidence."""
    project.run("tasks: [{id: fix, value: done}]")
    page = exported(project)
    page.write_text(page.read_text().replace('"evidence":[]', f'"evidence":{json.dumps(evidence)}'))
    return f"{page.as_uri()}#run=r&task=fix"


def test_evidence_shows_checks_and_a_diff(project, model, page):
    project.write("calc.py", "def add(a, b):\n    return a - b\n")
    model.answer = working(
        [("edit_file", {"path": "calc.py"}), ("edit_file", {"path": "calc.py", "old": "-", "new": "+"})]
    )
    project.run(
        "agents: {x: {tools: edit_file}}\ntasks: [{id: fix, agent: x, prompt: go, write_scope: calc.py, verify: [{run: grep + calc.py}]}]"
    )
    project.ditto("show", "r", "--html", "run.html")
    page.goto(f"{(project / 'run.html').as_uri()}#run=r&task=fix")
    expect(page.locator(".call").first).to_contain_text("the arguments are wrong")
    expect(page.locator("[data-evidence=check]").last).to_contain_text(re.compile("pass.*grep"))
    change = page.locator("[data-evidence=change]")
    expect(change).to_contain_text("calc.py")
    expect(change.locator(".removed")).to_have_text("-    return a - b")
    expect(change.locator(".added")).to_have_text("+    return a + b")


def test_evidence_of_any_type_is_shown(project, page):
    evidence = [
        {"type": "contract", "text": "Sums are right."},
        {"type": "command", "command": "make", "exit_code": 2, "output": "no rule"},
        {"type": "winner", "candidate": "2", "reason": "fewest changes"},
        {"type": "new_kind", "colour": "teal"},
    ]
    page.goto(with_evidence(project, *evidence))
    texts = ["Sums are right.", "exit 2makeno rule", "candidate 2fewest changes", "new kindcolour: teal"]
    expect(page.locator("[data-evidence]")).to_contain_text(texts)
