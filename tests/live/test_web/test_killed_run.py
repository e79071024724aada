"""The timeline of a run that was killed, against a graph that was worked out beforehand."""

import signal

import pytest
from live.test_web.driving import expect_run, expect_task, press, task
from playwright.sync_api import expect
from support.project import eventually

pytestmark = pytest.mark.live

# `fetch` ends first. `slow` and `quick` then start together, and the kill comes after `quick` has ended.
GRAPH = """
    defaults: {parallel: true}
    tasks:
      - {id: fetch, run: sleep 0.3}
      - {id: slow, dependencies: [fetch], run: test -e again || sleep 60}
      - {id: quick, dependencies: [fetch], run: sleep 0.2}
      - {id: report, dependencies: [slow, quick], run: sleep 0.2}
"""


def edges(page, address):
    box = task(page, address).locator(".bar").bounding_box()
    return box["x"], box["x"] + box["width"]


def test_the_timeline_blames_the_task_that_the_kill_cut_off(project, server, page):
    runner = project.start(GRAPH)
    page.goto(f"{server.url}#run=r&view=timeline")
    expect_task(page, "quick", "completed")
    eventually(lambda: page.request.get(f"{server.url}api/runs/r").json()["stats"]["duration"] > 2.5)
    runner.signal(signal.SIGKILL)
    runner.wait()

    expect_run(page, "interrupted")
    expect(task(page, "slow")).to_contain_text("cut off after")
    expect(page.locator(".lane.critical .name")).to_have_text(["fetch", "slow"])
    expect(task(page, "report")).to_have_count(0)
    fetch, slow, quick = (edges(page, name) for name in ("fetch", "slow", "quick"))
    assert fetch[1] - 2 <= slow[0] < quick[1] < slow[1]

    project.write("again", "")
    press(page, "Resume")
    expect_run(page, "completed")
    expect(page.locator(".lane.critical .name")).to_have_text(["fetch", "slow", "report"])
    expect(page.locator(".overlap")).to_contain_text("up to 2")
    resumed = page.locator(".rules .resume").bounding_box()["x"]
    slow, quick, report = (edges(page, name) for name in ("slow", "quick", "report"))
    assert quick[1] < resumed <= slow[1] + 2 and slow[1] - 2 <= report[0]
