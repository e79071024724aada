"""The page itself, in Chromium."""

import json
import os
import re
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import combinations
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support.project import REPOSITORY, eventually
from support.servers import Say

pytestmark = pytest.mark.live
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=\"document.title='ran'\"></script><script>document.title='ran'</script>"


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


def test_watching_a_live_run_in_every_view(project, gate, server, page):
    page.goto(server.url)
    expect(page.get_by_text("No runs yet")).to_be_visible()
    project.start("""
        agents: {clerk: {role: Clerk}}
        tasks:
          - {id: each, agent: clerk, for_each: [go, wait], prompt: "{{ item }}"}
          - {id: total, value: "{{ tasks.each.output | length }}", artifact: total.txt}
    """)
    page.get_by_role("link", name="running").click()
    expect(task(page, "each")).to_contain_text("1/2")
    task(page, "total").click()
    expect(region(page, "Waits for")).to_contain_text("each")
    turn_to(page, "agents")
    expect(region(page, "clerk")).to_contain_text("each[wait]")
    turn_to(page, "board")
    expect(region(page, "At work")).to_contain_text("each[wait]")
    gate.set()
    expect_run(page, "completed")
    expect(region(page, "Done").get_by_role("link")).to_have_count(3)
    turn_to(page, "timeline")
    expect(page.locator(".critical .name")).to_have_text(["each", "wait", "total"])
    with page.expect_download() as download:
        page.get_by_role("link", name="total.txt").click()
    assert download.value.path().read_text().strip() == "2"


def test_feedback_an_edited_approval_and_a_rejection(project, model, server, page):
    model.script("first draft", "second draft")
    workflow = """
        tasks:
          - {id: draft, prompt: Write., approval: true}
          - {id: send, run: [echo, "{{ tasks.draft.output }}"], approval: true}
    """
    runner = project.start(workflow, "--wait")
    page.goto(f"{server.url}#run=r")
    page.get_by_role("link", name="Review draft").click()
    press(page, "Give feedback")
    page.get_by_label("What should change?").fill("Shorter.")
    clock = page.locator(".title dd").nth(1)
    expect(clock).not_to_have_text(clock.text_content())  # what was typed survives an update
    page.keyboard.press("Control+Enter")
    expect(region(page, "Approval")).to_contain_text("second draft")
    expect(region(page, "Conversation")).to_contain_text("Shorter.")
    press(page, "Edit")
    expect(page.get_by_label("Corrected result")).to_have_value("second draft")
    page.get_by_label("Corrected result").fill("my own words")
    press(page, "Approve with changes")
    expect(region(page, "Evidence")).to_contain_text("as corrected")

    page.get_by_role("link", name="Review send").click()
    expect(region(page, "Approval")).to_contain_text("echo 'my own words'")
    press(page, "Reject")
    page.get_by_label("Reason").fill("Not today")
    press(page, "Reject")
    expect_run(page, "failed")
    assert runner.wait().json["failures"] == [{"task": "send", "code": "REJECTED", "message": "rejected: Not today"}]


def test_pausing_and_a_resume_that_outlives_the_server(project, model, gate, server, page):
    project.write("source.txt", "one")
    runner = project.start("""
        tasks:
          - {id: source, value: "{{ read('source.txt') }}"}
          - {id: a, prompt: wait}
          - {id: b, prompt: again wait, context: []}
    """)
    page.goto(f"{server.url}#run=r")
    eventually(lambda: model.requests)
    press(page, "Pause")
    expect_run(page, "pausing")
    gate.set()
    expect_run(page, "paused")
    assert runner.wait().code == 4

    gate.clear()
    project.write("source.txt", "two")
    press(page, "Resume")
    expect(page.get_by_role("alert")).to_contain_text("changed since a completed task read it: source.txt")
    press(page, "Keep completed work")
    expect_task(page, "b", "in_progress")
    os.killpg(server.pid, signal.SIGINT)  # as Ctrl-C does
    assert server.wait(30) == 0
    expect(page.locator(".connection")).to_have_text("Reconnecting…")
    gate.set()
    eventually(lambda: project.show()["status"] == "completed")


def test_approving_with_no_runner_then_resuming_and_stopping(project, gate, server, page):
    project.run("tasks: [{id: a, value: 1, approval: true}, {id: b, prompt: wait}]")
    page.goto(f"{server.url}#run=last&task=a")
    press(page, "Approve")
    expect(page.get_by_text("Resume to carry on")).to_be_visible()
    press(page, "Resume")
    expect_task(page, "b", "in_progress")
    press(page, "Stop")
    expect_run(page, "stopped")
    expect(page.locator(".title button")).to_have_count(0)


class Relay(socketserver.ThreadingTCPServer):
    """Stands between the browser and the server, like a tunnel that can be cut."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.is_cut, self.sockets = port, False, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, near, _):
        with socket.create_connection(("127.0.0.1", self.port)) as far:
            self.sockets += [near, far]
            if not self.is_cut:
                threading.Thread(target=self._carry, args=(near, far), daemon=True).start()
                self._carry(far, near)

    def cut(self):
        self.is_cut = True
        for each in self.sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)


def test_the_page_catches_up_after_a_lost_connection(project, gate, server, page):
    runner, url = project.start("tasks: [{id: a, prompt: wait}]"), urlsplit(server.url)
    with Relay(url.port) as relay:
        page.goto(f"http://127.0.0.1:{relay.server_address[1]}{url.path}#run=r")
        expect_task(page, "a", "in_progress")
        relay.cut()
        expect(page.locator(".connection")).to_have_text("Reconnecting…")
        gate.set()
        runner.wait()
        relay.is_cut = False
        expect_task(page, "a", "completed")
        expect(page.locator(".connection")).to_have_text("Live")
        relay.shutdown()


def test_the_graph_is_laid_out_opened_and_moved_by_mouse_and_keys(project, server, page):
    project.run("""
        defaults: {parallel: true}
        tasks:
          - {id: end, value: 1, dependencies: [start, group, each]}
          - {id: start, value: 1}
          - {id: group, dependencies: [start], tasks: [{id: x, value: 1}, {id: y, value: 1}]}
          - {id: each, dependencies: [start], for_each: "{{ range(100) }}", value: "{{ fail('no') if item == 77 else 1 }}", on_failure: continue}
    """)
    page.goto(f"{server.url}#run=r")
    expect(task(page, "group.y")).to_be_visible()
    press(page, "Close group")
    expect(task(page, "group.y")).to_have_count(0)
    press(page, "Open each")
    expect(task(page, "each[0]")).to_be_visible()
    box = {name: task(page, name).locator("..").bounding_box() for name in ("start", "group", "each", "end")}

    def precedes(a, b):
        return any(box[a][at] + box[a][size] < box[b][at] for at, size in (("x", "width"), ("y", "height")))

    assert all(precedes(a, b) or precedes(b, a) for a, b in combinations(box, 2))
    assert box["start"]["x"] < box["each"]["x"] < box["end"]["x"]

    page.keyboard.press("0")
    before = task(page, "start").bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 20)
    page.mouse.down()
    page.mouse.move(before["x"] + 120, before["y"] + 20, steps=4)
    page.mouse.up()
    assert task(page, "start").bounding_box()["x"] == pytest.approx(before["x"] + 100) and "task=" not in page.url
    page.keyboard.press("+")
    assert task(page, "start").bounding_box()["width"] == pytest.approx(before["width"] * 1.25, rel=0.01)

    page.keyboard.press("j")
    expect(page.locator(".panel h2")).to_have_text("end")
    page.keyboard.press("Escape")
    expect(page.locator(".panel")).to_have_count(0)
    page.keyboard.press("2")
    expect(region(page, "Failed")).to_contain_text("each[77]")

    page.goto(f"{server.url}#run=r&task=each")
    region(page, "Items").get_by_label("Next page").click()
    expect(region(page, "Items")).to_contain_text(re.compile("41.80 of 100"))
    press(page, "1 failed")
    expect(region(page, "Items").get_by_role("link")).to_have_text([re.compile("^77")])
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize("where", ["served", "exported"])
def test_what_a_model_says_is_only_ever_text(project, model, server, page, where):
    model.script(Say(MARKUP, calls=[("read_file", {"path": MARKUP})]), MARKUP)
    tasks = [
        {"id": "ask", "title": MARKUP, "agent": "a", "prompt": MARKUP, "artifact": "page.html"},
        {"id": "each", "for_each": ["{{ tasks.ask.output }}"], "key": "{{ item }}", "value": "{{ fail(item) }}"},
    ]
    project.run({"name": MARKUP, "agents": {"a": {"role": MARKUP, "tools": ["read_file"]}}, "tasks": tasks})
    page.goto(f"{server.url if where == 'served' else exported(project).as_uri()}#run=r&task=ask")
    expect(region(page, "Output").locator("pre")).to_have_text(MARKUP)
    for view in ("board", "timeline", "agents", "results", "graph"):
        turn_to(page, view)
        expect(page.locator("#app img, #app script")).to_have_count(0)
    with page.expect_download() as download:
        region(page, "Artifacts").get_by_role("link").click()
    assert download.value.path().read_text() == MARKUP
    task(page, "each").click()
    region(page, "Items").get_by_role("link").click()
    expect(page.locator(".panel h2")).to_have_text(MARKUP)
    assert page.title() != "ran"


def test_the_exported_file_is_read_only_and_asks_for_nothing(project, page):
    project.run("tasks: [{id: each, for_each: '{{ range(50) }}', value: 1}, {id: sign, value: deal, approval: true}]")
    asked = []
    page.on("request", lambda request: asked.append(urlsplit(request.url).scheme))
    page.goto(exported(project).as_uri())
    expect_run(page, "blocked")
    expect(task(page, "each")).to_contain_text("50/50")
    page.get_by_role("link", name="Review sign").click()
    expect(region(page, "Approval")).to_contain_text("deal")
    expect(page.get_by_role("button", name=re.compile("Approve|Reject|Resume|Stop"))).to_have_count(0)
    turn_to(page, "board")
    region(page, "Done").get_by_label("Next page").click()
    expect(region(page, "Done").get_by_role("link")).to_have_count(10)
    assert [scheme for scheme in asked if scheme != "data"] == ["file"]


def with_evidence(project, *evidence):
    """The address of an exported run whose task `fix` has this evidence."""
    project.run("tasks: [{id: fix, value: done}]")
    page = exported(project)
    page.write_text(page.read_text().replace('"evidence":[]', f'"evidence":{json.dumps(evidence)}'))
    return f"{page.as_uri()}#run=r&task=fix"


@pytest.fixture
def verified_fix(project):
    """The address of a task that turned `a - b` into `a + b` in calc.py, and passed a `grep` for it."""
    diff = "--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"
    return with_evidence(
        project,
        {
            "type": "check",
            "kind": "run",
            "check": "grep -F 'a + b' calc.py",
            "verdict": "pass",
            "output": "",
            "round": 1,
        },
        {"type": "change", "path": "calc.py", "status": "modified", "diff": diff},
    )


def test_evidence_shows_checks_and_a_diff(verified_fix, page):
    page.goto(verified_fix)
    expect(page.locator("[data-evidence=check]").last).to_contain_text(re.compile("pass.*grep"))
    change = page.locator("[data-evidence=change]")
    expect(change).to_contain_text("calc.py")
    expect(change.locator(".removed")).to_have_text("-    return a - b")
    expect(change.locator(".added")).to_have_text("+    return a + b")


def test_evidence_of_any_type_is_shown(project, page):
    evidence = [
        {"type": "contract", "text": "Sums are right."},
        {"type": "command", "command": "make", "exit_code": 2, "output": "no rule"},
        {"type": "winner", "candidate": "2", "reason": "fewest changes"},
        {"type": "new_kind", "colour": "teal"},
    ]
    page.goto(with_evidence(project, *evidence))
    texts = ["Sums are right.", "exit 2makeno rule", "candidate 2fewest changes", "new kindcolour: teal"]
    expect(page.locator("[data-evidence]")).to_contain_text(texts)
