"""Chromium, and a real `ditto ui`."""

import shutil
import subprocess
import sys
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from support.project import REPOSITORY

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.fail("chromium is not on PATH; `make test-live` installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Any error in a script, or breach of the page's own policy, fails the test."""
    with browser.new_context(viewport={"width": 1400, "height": 850}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.on("console", lambda said: "Failed to load resource" in said.text or errors.append(said.text))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not errors


@pytest.fixture
def server(project):
    command, env = [sys.executable, "-m", "ditto", "ui", "--no-open"], project.env | {"PYTHONPATH": str(REPOSITORY)}
    options = {"cwd": project.folder, "env": env, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, **options) as process:
        process.url = process.stdout.readline().strip()
        yield process
        process.kill()


@pytest.fixture
def gate(model):
    """A prompt that ends in "wait" is answered once this is set."""
    opened = threading.Event()
    model.answer = lambda asked: (asked.last.endswith("wait") and opened.wait(60), f"re: {asked.last}")[1]
    yield opened
    opened.set()
