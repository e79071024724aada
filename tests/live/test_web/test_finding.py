"""A fan-out's table, and the lists that have pages."""

import re

import pytest
from live.test_web.driving import expect_accessible, exported, keys, look_with, press, region
from playwright.sync_api import expect

pytestmark = pytest.mark.live

ACCOUNTS = """
    tasks:
      - id: each
        for_each: "{{ load('accounts.csv') }}"
        key: "{{ item.id }}"
        value: {due: "{{ fail('no account') if item.id == 'k7' else item.id[1:] | int * 3 }}"}
        on_failure: continue
"""


@pytest.mark.parametrize(("where", "width", "theme"), [("served", 400, "light"), ("exported", 1280, "dark")])
def test_items_are_searched_filtered_and_sorted_and_the_address_keeps_that(project, server, page, where, width, theme):
    names = {123: "Zebra-Corp", 250: "zebra-corp east"}
    project.write("accounts.csv", "id,name\n" + "".join(f"k{n},{names.get(n, 'Acme')}\n" for n in range(300)))
    project.run(ACCOUNTS)
    look_with(page, theme, width)
    page.goto(f"{server.url if where == 'served' else exported(project).as_uri()}#run=r&view=items")
    found = page.locator("tbody th")
    expect(found).to_have_count(40)
    expect_accessible(page)
    keys(page, "/", *"zebra-corp")
    expect(found).to_have_text(["k123", "k250"])
    press(page, "due")
    press(page, "due")
    page.reload()
    expect(found).to_have_text(["k250", "k123"])
    page.get_by_label("Filter by item.name").fill("=zebra-corp")
    expect(found).to_have_text(["k123"])
    press(page, "Clear")
    page.get_by_label("Filter by answer.due").fill("<= 12")
    expect(found).to_have_text(["k4", "k3", "k2", "k1", "k0"])
    press(page, "Clear")
    press(page, "1 failed")
    expect(page.locator("tbody tr")).to_have_text([re.compile("k7.*no account")])
    page.get_by_label("Search keys and content").fill("absent")
    expect(page.get_by_text("No item matches.")).to_be_visible()


@pytest.mark.parametrize("view", ["items", "board"])
def test_j_and_k_turn_the_page(project, server, page, view):
    project.run("tasks: [{id: each, for_each: '{{ range(45) }}', value: 1}]")
    page.goto(f"{server.url}#run=r&view={view}&task=each[39]")
    for key, name, shown in (("j", "40", "41.45"), ("k", "39", "1.40")):
        expect(page.locator('.view [aria-current="true"]')).to_be_visible()
        keys(page, key)
        expect(page.locator(".panel h2")).to_have_text(name)
        expect(page.locator(".view .pager")).to_have_text(re.compile(f"^{shown} of 45"))


def test_back_keeps_the_filter_of_runs_and_a_live_runs_time_goes_on(project, gate, server, page):
    project.run("tasks: [{id: a, value: 1}]", "--run-id", "other")
    project.start("tasks: [{id: a, prompt: wait}]")
    page.goto(server.url)
    page.get_by_role("searchbox").fill("running")
    expect(page.locator("a.run")).to_have_count(1)
    expect(page.locator("a.run > :nth-child(4)")).to_have_text(re.compile(r"^([2-9]|\d\d)\.0s"))
    expect_accessible(page)
    page.locator("a.run").click()
    expect(page.locator(".standing")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("running")


@pytest.mark.parametrize("where", ["served", "exported"])
def test_every_failure_can_be_listed(project, server, page, where):
    project.run("tasks: [{id: each, for_each: '{{ range(230) }}', value: \"{{ fail('no') }}\", on_failure: continue}]")
    page.goto(f"{server.url if where == 'served' else exported(project).as_uri()}#run=r&view=results")
    region(page, "Failures").get_by_role("button", name="Show more").click()
    expect(region(page, "Failures").get_by_role("link", name="each[229]")).to_be_visible()
