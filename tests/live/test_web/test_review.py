"""The review queue, and what becomes of typed text."""

import pytest
from live.test_web.driving import expect_accessible, expect_reviewing, expect_run, keys, look_with, press, region, task
from playwright.sync_api import expect
from support.project import eventually

pytestmark = pytest.mark.live

TRIAGE = """
    tasks:
      - id: each
        for_each: "{{ range(COUNT) }}"
        prompt: "Ticket {{ item }}"
        fields: {kind: {enum: [bug, billing]}, score: integer, reply: string}
        approval: true
        on_failure: continue
"""
ANSWER = {"kind": "bug", "score": 2**60 + 1, "reply": "Thanks."}
DRAFTS = "tasks: [{id: each, for_each: [a, b, c], value: 'about {{ item }}', approval: true}]"


@pytest.mark.parametrize(("width", "theme", "count"), [(1280, "light", 60), (400, "dark", 10)])
def test_a_long_review_by_keyboard_alone(project, model, server, page, width, theme, count):
    model.script(ANSWER)
    project.run(TRIAGE.replace("COUNT", str(count)))
    look_with(page, theme, width)
    page.goto(f"{server.url}#run=r")
    expect_run(page, "blocked")

    def decide(item, *names):
        expect_reviewing(page, f"each[{item}]")
        keys(page, *names)

    keys(page, "6")
    expect(region(page, "Prompt")).to_contain_text("Ticket 0")
    expect_accessible(page)
    decide(0, "a")
    decide(1, "r")
    decide(2, "e", "ArrowDown", "Tab", "Tab", "End", "!")
    expect_accessible(page)
    assert page.evaluate("[...document.querySelectorAll('html, .view')].every(e => e.scrollWidth <= innerWidth)")
    keys(page, "Control+Enter")
    decide(3, "Shift+R", *"Rude", "Control+Enter")
    decide(4, "f", *"More", "Control+Enter")
    decide(5, "k")
    decide(4, "k")
    decide(count - 1, "j")
    expect_reviewing(page, "each[5]")

    model.script(ANSWER | {"reply": "Thanks again."})
    keys(page, "Shift+Enter")
    expect(page.locator(".review .pager")).to_have_text(f"2 of {count - 4} waiting")
    expect_run(page, "blocked")
    decide(5, "k")
    expect(region(page, "Output")).to_contain_text("Thanks again.")
    for item in range(4, count - 3):
        decide(item, "a")
    decide(count - 3, "Shift+A")
    expect(page.locator(".finished")).to_contain_text("Approved 3 items")
    expect(page.locator('[aria-disabled="true"]')).to_have_count(0)
    keys(page, "Shift+Enter")
    expect_run(page, "partial")

    shown = project.show()
    assert [(each["task"], each["message"]) for each in shown["failures"]] == [
        ("each[1]", "rejected"),
        ("each[3]", "rejected: Rude"),
    ]
    assert project.show("each[2]")["output"] == ANSWER | {"kind": "billing", "reply": "Thanks.!"}
    assert len(model.requests) == count + 1


def test_a_double_click_and_a_held_key_decide_once_with_a_live_runner(project, server, page):
    project.start(DRAFTS, "--wait")
    page.goto(f"{server.url}#run=r&view=review&task=each[a]")
    expect(page.locator(".review .pager")).to_have_text("1 of 3 waiting")
    page.get_by_role("button", name="Approve", exact=True).hover()
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect_reviewing(page, "each[b]")
    for _ in range(3):
        page.keyboard.down("a")
        expect_reviewing(page, "each[c]")
    expect(page.get_by_role("alert")).to_have_count(0)
    eventually(lambda: len(project.events("approved")) > 1)
    assert [each["task"] for each in project.events("approved")] == ["each[a]", "each[b]"]


def test_typed_text_outlasts_escape_another_task_a_new_run_a_reload_and_anothers_decision(project, server, page):
    project.run(DRAFTS)
    page.goto(f"{server.url}#run=last&view=review")
    expect_reviewing(page, "each[a]")
    box = page.get_by_label("Corrected result")
    keys(page, "e")
    box.fill("my words")
    keys(page, "Escape")
    expect(page.locator(".draft")).to_contain_text("my words")
    keys(page, "j")
    expect_reviewing(page, "each[b]")
    expect(page.get_by_role("button", name="Approve the rest (2)")).to_be_visible()
    page.get_by_role("link", name="1 unsent draft").click()
    press(page, "Continue")
    project.ditto("run", "w.yaml", "--run-id", "newer")
    page.reload()
    expect(box).to_have_value("my words")

    project.ditto("approve", "r", "each[a]")
    expect(page.get_by_role("alert")).to_contain_text("decided elsewhere")
    keys(page, "Escape")
    expect(page.locator(".draft")).to_contain_text("no longer takes it")
    expect(page.locator(".draft pre")).to_have_text("my words")
    press(page, "Discard")
    page.reload()
    expect_reviewing(page, "each[a]")
    expect(page.locator(".draft, .unsent")).to_have_count(0)


def test_a_draft_outlasts_a_refusal_and_a_new_version_and_the_correction_is_then_shown(project, model, server, page):
    model.script(ANSWER, ANSWER | {"reply": "Second."})
    project.run(TRIAGE.replace("COUNT", "1"))
    page.goto(f"{server.url}#run=r&task=each[0]")
    press(page, "Edit")
    page.get_by_label("score").fill("many")
    press(page, "Approve with changes")
    expect(page.get_by_role("alert")).to_contain_text("score is not a whole number")
    press(page, "Dismiss")
    page.get_by_label("score").fill("7")
    project.ditto("feedback", "r", "each[0]", "Again.")
    project.resume()
    expect(page.get_by_role("alert")).to_contain_text("changed since you began typing")
    expect(page.get_by_label("reply")).to_have_value("Second.")
    press(page, "Approve with changes")
    expect(region(page, "Corrected output").locator("dd")).to_have_text(["bug", "7", "Second."])


def test_the_file_that_would_be_replaced_is_shown_as_a_diff(project, server, page):
    project.write("notes.txt", "one\ntwo\n")
    project.run('tasks: [{id: notes, value: "one\\n2\\n", write: notes.txt, approval: true}]')
    page.goto(f"{server.url}#run=r&view=review")
    expect(region(page, "Changes").locator(".removed, .added")).to_have_text(["-two", "+2"])


def test_a_skip_is_confirmed_shown_and_can_be_undone(project, server, page):
    project.run("tasks: [{id: a, value: 1, approval: true}, {id: b, value: 2}]")
    asked = []
    page.on("dialog", lambda dialog: asked.append(dialog.message))
    page.goto(f"{server.url}#run=r&task=b")
    press(page, "Skip")
    expect(task(page, "b")).to_contain_text("will be skipped")
    assert asked == ["Skip b? The run goes on without it."]
    press(page, "Run it after all")
    expect(task(page, "b")).not_to_contain_text("will be skipped")
    expect_run(page, "blocked")
    project.ditto("approve", "r", "a")
    assert project.resume().statuses["b"] == "completed"


def test_focus_follows_the_keyboard_into_a_task_and_back(project, server, page):
    project.run("tasks: [{id: a, value: 1}, {id: b, value: 2}]")
    page.goto(f"{server.url}#run=r&view=board")
    task(page, "a").press("Enter")
    expect(page.locator(".panel h2")).to_be_focused()
    keys(page, "Escape")
    expect(task(page, "a")).to_be_focused()
