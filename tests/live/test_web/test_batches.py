"""What the page says of batches."""

import pytest
from batches.setting import fan_out, serving
from playwright.sync_api import expect

pytestmark = pytest.mark.live


def test_the_heading_says_what_is_waiting_and_what_is_wrong(project, server, page):
    with serving("responses", project) as openai:
        openai.holding = True
        project.run(fan_out(map(str, range(40))))
        page.goto(f"{server.url}#run=r")
        expect(page.locator(".batches p")).to_have_count(1)
        expect(page.locator(".batches")).to_contain_text("40 calls waiting at openai/m since")
        expect(page.locator(".standing")).to_have_text("waiting")
        openai.once(openai.before, "poll", lambda: openai.error(404, "<b>Gone</b>"))
        project.resume()
        expect(page.locator(".batches")).to_contain_text("HTTP 404: <b>Gone</b>")
        expect(page.locator(".standing")).to_have_text("blocked")
        openai.holding = False
        project.resume()
        expect(page.locator(".batches")).to_have_count(0)
