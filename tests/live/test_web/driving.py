"""Finds things on the page as a person would."""

import json

from playwright.sync_api import expect


def task(page, address):
    return page.locator(f".view [data-task={json.dumps(address)}]")


def expect_task(page, address, status):
    expect(task(page, address)).to_have_attribute("data-status", status)


def expect_run(page, status):
    expect(page.locator(".standing")).to_have_text(status)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def turn_to(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    expect(page.locator(".view")).to_have_attribute("data-view", view)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def exported(project):
    assert project.ditto("show", "r", "--html", "run.html").code == 0
    return project / "run.html"
