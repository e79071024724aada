"""Nothing is decided that a reviewer did not mean to decide."""

import json
from urllib.request import urlopen

import pytest
from live.test_web.driving import expect_reviewing, exported, keys, look_with, press, region, turn_to
from playwright.sync_api import expect
from support.project import eventually

pytestmark = pytest.mark.live

DRAFTS = "tasks: [{id: each, for_each: [a, b, c], prompt: 'about {{ item }}', approval: true}]"
QUESTIONS = "tasks: [{id: each, for_each: [a, b, c], ask: 'Name?'}]"


def decisions(server):
    with urlopen(f"{server.url}api/runs/r/tasks?parent=each") as response:
        return [each.get("decision") for each in json.load(response)["tasks"]]


@pytest.mark.parametrize("view", ["review", "board"])
@pytest.mark.parametrize("opener", ["Give feedback", "Edit", None])
def test_an_open_form_stays_when_someone_else_decides(project, model, server, page, view, opener):
    project.run(DRAFTS if opener else QUESTIONS)
    page.goto(f"{server.url}#run=r&view={view}&task=each[a]")
    if opener:
        press(page, opener)
    box = page.locator("form textarea")
    box.fill("This is ")
    project.ditto(*(["approve", "r", "each[a]"] if opener else ["answer", "r", "each[a]", "Ada"]))
    expect(page.get_by_role("alert")).to_contain_text("decided elsewhere")
    page.keyboard.type("just a bad paragraph")
    expect(box).to_be_focused()
    expect(box).to_have_value("This is just a bad paragraph")
    keys(page, "Escape")
    expect(page.locator(".draft pre")).to_have_text("This is just a bad paragraph")


def test_a_sentence_typed_outside_a_form_decides_nothing(project, model, server, page):
    project.run(DRAFTS)
    page.goto(f"{server.url}#run=r&view=review")
    expect_reviewing(page, "each[a]")
    page.keyboard.type("This is just a bad paragraph", delay=20)
    expect_reviewing(page, "each[a]")
    expect(page.locator(".decided")).to_be_empty()


def test_a_narrow_screen_has_the_answer_first_and_an_edit_starts_at_the_first_field(project, model, server, page):
    model.script({"reply": "Thanks.", "kind": "bug"})
    project.run("tasks: [{id: a, prompt: Go, fields: {reply: string, kind: {enum: [bug, other]}}, approval: true}]")
    look_with(page, "light", 400)
    page.goto(f"{server.url}#run=r&view=review")
    assert region(page, "Output").bounding_box()["y"] < region(page, "Prompt").bounding_box()["y"]
    keys(page, "e")
    expect(page.get_by_label("reply")).to_be_focused()


def test_a_filter_narrows_the_queue_and_the_rest_that_is_approved(project, server, page):
    project.run("tasks: [{id: each, for_each: [7, 9, 10], value: {score: '{{ item }}'}, approval: true}]")
    for address in (exported(project).as_uri(), server.url):
        page.goto(f"{address}#run=r&view=items&where.answer.score=>8&sort=-answer.score")
        turn_to(page, "review")
        expect_reviewing(page, "each[10]")
        expect(page.locator(".review .pager")).to_have_text("1 of 2 waiting")
    press(page, "Approve the rest (2)")
    expect(page.locator(".finished")).to_contain_text("None of these items")
    assert decisions(server) == [None, "approved", "approved"]
    press(page, "Review all")
    expect_reviewing(page, "each[7]")


def test_a_slip_is_undone_and_a_held_decision_is_sent_on_leaving(project, model, server, page):
    project.run(DRAFTS)
    page.goto(f"{server.url}#run=r&view=review")
    for item, key in ["ar", "bu", "aa", "bk", "aj", "ba", "cr"]:
        expect_reviewing(page, f"each[{item}]")
        keys(page, key)
    expect(page.locator(".finished")).to_contain_text("Nothing is waiting")
    page.goto("about:blank")
    eventually(lambda: decisions(server) == ["approved", "approved", "rejected"])


def test_a_held_decision_that_is_refused_is_reported(project, model, server, page):
    project.run(DRAFTS)
    page.goto(f"{server.url}#run=r&view=review")
    expect_reviewing(page, "each[a]")
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    keys(page, "r")
    project.ditto("approve", "r", "each[a]")
    page.clock.run_for(5000)
    expect(page.get_by_role("alert")).to_contain_text("Your decision on each[a] was not recorded")


def test_the_table_tells_the_decisions_apart(project, model, server, page):
    project.run(DRAFTS)
    project.ditto("approve", "r", "each[a]")
    project.ditto("reject", "r", "each[c]")
    page.goto(f"{server.url}#run=r&view=review")
    press(page, "Edit")
    page.get_by_label("Corrected result").fill("Better.")
    press(page, "Approve with changes")
    expect(page.locator(".finished")).to_be_visible()
    project.resume()
    turn_to(page, "items")
    expect(page.locator("tbody .state")).to_have_text(["approved", "corrected", "rejected"])


def test_a_very_long_answer_says_why_it_is_plain_and_can_be_widened(project, model, server, page):
    model.script("# Title\n\n" + "word " * 30_000)
    project.run("tasks: [{id: a, prompt: Go, approval: true}]")
    page.goto(f"{server.url}#run=r&view=review")
    expect(region(page, "Output")).to_contain_text("more than 100,000 characters")
    press(page, "Show only the answer, at full width")
    assert region(page, "Output").bounding_box()["width"] > 1200
