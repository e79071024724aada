"""An eval's view, live and exported."""

import pytest
from live.test_web.driving import exported, region, turn_to
from playwright.sync_api import expect

pytestmark = pytest.mark.live

EVAL = """
workflow: w.yaml
task: ask
cases: cases.json
variants: {small: {model: cheap}, large: {model: dear}}
scores:
  right: output == case.label
  length: output | length
"""
PRICES = "models:\n  cheap: {name: lab/small, price: {input: 10, output: 10}}\n  dear: {name: lab/large, price: {input: 40, output: 40}}\n"


@pytest.fixture
def evaluated(project, model):
    """Of 30 cases the large model gets three more right, and one fewer."""
    wrong = {"small": ("0", "1", "2"), "large": ("3",)}
    model.answer = lambda asked: "<img src=x>" if asked.prompt in wrong[asked.json["model"]] else "yes"
    project.append("ditto.yaml", PRICES)
    project.write("w.yaml", "tasks: [{id: ask, for_each: [], prompt: '{{ item.n }}'}]")
    project.write("cases.json", [{"n": n, "label": "yes", "note": "<b>bold</b>"} for n in range(30)])
    project.write("w.eval.yaml", EVAL)
    assert project.ditto("eval", "w.eval.yaml", "--run-id", "r").code == 0
    return project


@pytest.mark.parametrize("where", ["live", "exported"])
def test_the_chart_and_the_cases(evaluated, page, request, where):
    page.goto(exported(evaluated).as_uri() if where == "exported" else f"{request.getfixturevalue('server').url}#run=r")
    expect(page.locator(".verdict")).to_have_text("The eval passed")
    chart = region(page, "right against cost")
    small, large = (
        chart.get_by_role("img", name=name).bounding_box() for name in ("small: 90% (74.4% to 96.5%)", "large: 96.7%")
    )
    assert small["x"] < large["x"]
    assert small["y"] > large["y"]
    cases = region(page, "Cases")
    expect(cases.locator(".about b")).to_have_text(["0", "1", "2", "3"])
    expect(cases.locator(".case").first).to_contain_text("<b>bold</b>")
    expect(cases.locator("pre").first).to_have_text("<img src=x>")
    cases.get_by_role("button", name="All").click()
    cases.get_by_label("Next page").click()
    expect(cases.locator(".case")).to_have_count(5)
    cases.locator("pre").last.click()
    expect(page.locator(".panel")).to_contain_text("large.ask")
    page.keyboard.press("Escape")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.locator(".view").evaluate("view => view.scrollWidth <= view.clientWidth")
    turn_to(page, "graph")


def test_another_run_has_no_such_view(project, page):
    project.run("tasks: [{id: a, value: 1}]")
    page.goto(f"{exported(project).as_uri()}#view=eval")
    expect(page.locator(".view")).to_have_attribute("data-view", "graph")
    expect(page.get_by_role("link", name="eval", exact=True)).to_have_count(0)
