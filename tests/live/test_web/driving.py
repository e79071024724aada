"""Finds things on the page as a person would."""

import json
import os
from pathlib import Path

from playwright.sync_api import expect
from support.project import REPOSITORY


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


def expect_reviewing(page, address):
    """Also waits until the page is ready for a decision."""
    expect(page.locator(".review h2")).to_have_text(address)
    expect(page.locator('[aria-disabled="true"]')).to_have_count(0)


def look_with(page, theme, width=1280):
    page.set_viewport_size({"width": width, "height": 800})
    page.add_init_script(f"localStorage.setItem('theme', '{theme}')")


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def expect_accessible(page):
    axe = Path(os.environ.get("AXE_CORE", REPOSITORY / ".tools/node/node_modules/axe-core/axe.min.js"))
    page.evaluate(axe.read_text())
    # It would otherwise fetch the style sheets, which an exported file's policy forbids.
    found = page.evaluate("axe.run({preload: false})")["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert not [(each["id"], node["html"], node["failureSummary"]) for each in serious for node in each["nodes"]]
