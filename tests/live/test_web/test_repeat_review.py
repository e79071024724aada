"""A second review of the same items, searching from any view, and forms without a mouse."""

import json
import re

import pytest
from live.test_web.driving import expect_accessible, expect_reviewing, expect_run, exported, keys, press, region, task
from playwright.sync_api import expect

pytestmark = pytest.mark.live

TWO_FAN_OUTS = """
    defaults: {parallel: true}
    tasks:
      - {id: blurb, for_each: [apt, bash, curl], value: "On {{ item }}", write: "{{ item }}.md", approval: true}
      - {id: kind, for_each: [apt, curl], value: tool, write: "{{ item }}.txt", approval: true}
"""
SIGN_OFF = """
    tasks:
      - id: sign
        ask: Sign off
        fields: {name: string, quality: {type: integer, minimum: 1, maximum: 5}, publish: boolean}
      - {id: after, value: zebra}
"""


def test_the_unchanged_are_approved_in_one_step_and_the_rest_are_reviewed(project, server, page):
    project.run(TWO_FAN_OUTS)
    project.ditto("approve", "r", "--all")
    project.resume()
    project.write("bash.md", "Older\n")
    (project / "curl.txt").unlink()
    said = project.ditto("run", "w.yaml", "--run-id", "second").err
    assert "[This will make no change to apt.md.]" in said and "-Older" in said
    page.goto(f"{server.url}#run=second&view=review")
    chips = page.locator(".filters .chip")
    expect(chips).to_have_text(["1 new", "1 changed", "3 unchanged"])
    expect_accessible(page)
    press(page, "1 changed")
    expect_reviewing(page, "blurb[bash]")
    expect(page.locator(".review .pager")).to_have_text("1 of 1 waiting")
    press(page, "1 changed")
    expect_reviewing(page, "blurb[apt]")
    keys(page, "r")  # a rejection that has yet to be sent is not overruled
    expect_reviewing(page, "blurb[bash]")
    keys(page, "Shift+U")
    expect(chips).to_have_text(["1 new", "1 changed"])
    expect(page.locator(".heading .tally")).to_contain_text("2 approved, waiting for Resume")
    expect(page.locator(".heading .tally")).to_contain_text("1 rejected")
    expect(page.locator(".review .pager")).to_have_text("1 of 2 waiting")


@pytest.mark.parametrize("where", ["served", "exported"])
def test_slash_searches_the_whole_run_from_any_view_and_decides_nothing(project, server, page, where):
    project.run(TWO_FAN_OUTS)
    address = server.url if where == "served" else exported(project).as_uri()
    page.goto(f"{address}#run=r&view=review")
    expect_reviewing(page, "blurb[apt]")
    keys(page, "/", *"curl")
    expect_reviewing(page, "blurb[curl]")
    expect(page.locator(".review .pager")).to_have_text("1 of 2 waiting")
    expect(page.locator(".decided")).to_be_empty()
    keys(page, "Enter", "j")
    expect_reviewing(page, "kind[curl]")
    for view in ("graph", "timeline", "agents", "results"):
        page.goto(f"{address}#run=r&view={view}")
        expect(page.locator(".view")).to_have_attribute("data-view", view)
        keys(page, "/", *"tool apt")
        expect(page.locator(".column .name")).to_have_text(["kind[apt]"])
        keys(page, "Enter")


def test_a_closed_draft_stays_closed_after_a_reload_and_holds_back_an_approval(project, server, page):
    project.run(TWO_FAN_OUTS)
    page.goto(f"{server.url}#run=r&view=review")
    expect_reviewing(page, "blurb[apt]")
    keys(page, "e", "Control+a", *"half")
    page.reload()
    expect(page.get_by_label("Corrected result")).to_be_focused()
    keys(page, *"-typed", "Escape")
    page.reload()
    expect(page.locator(".draft pre")).to_have_text("half-typed")
    keys(page, "a")
    expect(page.get_by_role("alert")).to_contain_text("changes that you have not sent")
    keys(page, "Shift+Backspace")
    expect(page.locator(".draft, [role=alert]")).to_have_count(0)
    keys(page, "a")
    expect_reviewing(page, "blurb[bash]")


def drafted_for_apple(project, server, page, view="review", key=None):
    project.write("rows.csv", "text\npear\napple\n")
    task = {
        "id": "each",
        "for_each": "{{ load('rows.csv') }}",
        "value": "On {{ item.text }}",
        "write": "{{ item.text }}.md",
        "approval": True,
    }
    project.run(json.dumps({"tasks": [task | ({"key": key} if key else {})]}))
    page.goto(f"{server.url}#run=r&view={view}&task=each[{'apple' if key else 1}]")
    page.get_by_role("button", name="Edit").click()
    keys(page, "Control+a", *"Mine")


@pytest.mark.parametrize("view", ["review", "items"])
def test_an_open_form_follows_its_row_when_rows_move(project, server, page, view):
    drafted_for_apple(project, server, page, view)
    keys(page, "Home")
    project.write("rows.csv", "text\nfig\npear\napple\n")
    project.resume()
    expect(page).to_have_url(re.compile("task=each%5B2%5D"))
    expect(page.locator(".heading .tally")).to_contain_text("3 ")
    expect(page.locator('form[data-form="edit"]')).to_be_visible()
    keys(page, *"all ", "Control+Enter")
    expect(page.locator(".heading .tally")).to_contain_text("1 approved, waiting for Resume")
    project.resume()
    assert {path.name: path.read_text().strip() for path in project.folder.glob("*.md")} == {"apple.md": "all Mine"}


def test_a_draft_stays_with_its_row_when_rows_move(project, server, page):
    drafted_for_apple(project, server, page)
    keys(page, "Escape", "k")
    expect_reviewing(page, "each[0]")
    project.write("rows.csv", "text\npear\nfig\napple\n")
    project.resume()
    expect(page.locator(".review .pager")).to_have_text("1 of 3 waiting")
    page.locator(".unsent").click()
    expect_reviewing(page, "each[2]")
    expect(page.locator(".draft pre")).to_have_text("Mine")
    keys(page, "Shift+A")
    expect(page.locator(".review .pager")).to_have_text("1 of 1 waiting")
    expect_reviewing(page, "each[2]")
    keys(page, "e", "Control+Enter")
    expect(page.locator(".heading .tally")).to_contain_text("3 approved, waiting for Resume")
    project.resume()
    assert [project.read(f"{name}.md").strip() for name in ("fig", "apple", "pear")] == ["On fig", "Mine", "On pear"]


def test_the_row_that_replaces_an_open_one_is_shown_only_on_request(project, server, page):
    drafted_for_apple(project, server, page)
    project.write("rows.csv", "text\npear\nfig\n")
    project.resume()
    expect(page.locator(".missing")).to_contain_text("The row that was open has changed or left the list.")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    expect_accessible(page)
    page.get_by_role("button", name="Show the row that is here now").click()
    expect(page.locator(".review .sides")).to_contain_text("On fig")
    expect(page.locator(".draft pre")).to_have_text("Mine")
    expect(page.locator("form")).to_have_count(0)


@pytest.mark.parametrize(("rows", "key"), [("pear\nfig", None), ("pear", None), ("pear", "{{ item.text }}")])
def test_a_draft_for_a_row_that_has_left_can_be_read_but_not_sent(project, server, page, rows, key):
    drafted_for_apple(project, server, page, key=key)
    project.write("rows.csv", f"text\n{rows}\n")
    project.resume()
    expect(page.locator(".draft")).to_contain_text("a row that has moved, changed or left the list")
    expect(page.locator(".draft pre")).to_have_text("Mine")
    expect(page.locator(".draft button")).to_have_count(1)
    page.locator(".draft button").click()
    expect(page.locator(".draft")).to_have_count(0)


def test_a_form_shows_its_range_and_goes_to_the_field_at_fault(project, server, page):
    project.run(SIGN_OFF)
    page.goto(f"{server.url}#run=r&view=review")
    expect(page.get_by_text("Enter a whole number that is at least 1 and at most 5.")).to_be_visible()
    keys(page, "Escape")
    page.reload()
    expect_reviewing(page, "sign")
    expect(page.get_by_label("name")).not_to_be_focused()
    keys(page, "Enter", *"Ada", "Tab", "9", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("publish must be filled in")
    expect(page.get_by_label("yes")).to_be_focused()
    keys(page, "Space")
    expect(page.get_by_role("alert")).to_have_count(0)
    keys(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("quality is not valid")
    expect(page.get_by_label("quality")).to_be_focused()
    keys(page, "Control+a", "4", "Enter")
    expect(page.locator(".finished")).to_contain_text("Nothing is waiting")
    expect(page.locator('[aria-disabled="true"]')).to_have_count(0)
    keys(page, "Shift+Enter")
    expect_run(page, "completed")


def test_a_pending_task_says_why_it_has_not_started_and_is_found_by_name(project, server, page):
    project.run(SIGN_OFF)
    page.goto(f"{server.url}#run=r&view=board&task=after")
    expect(task(page, "after")).to_contain_text("waits for sign")
    expect(page.locator(".panel .banner")).to_have_text("waits for sign")
    keys(page, "/", *"after")
    expect(page.locator(".column .name")).to_have_text(["after"])
    expect(region(page, "To do")).to_contain_text("after")
