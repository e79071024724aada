"""Watching and steering live runs from the page."""

import os
import signal
import socket
import socketserver
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from live.test_web.driving import expect_run, expect_task, press, region, task, turn_to
from playwright.sync_api import expect
from support.project import eventually

pytestmark = pytest.mark.live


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
    page.goto(f"{server.url}#run=r&task=draft")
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

    task(page, "send").click()
    expect(region(page, "Approval")).to_contain_text("echo 'my own words'")
    press(page, "Reject with a reason")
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
    expect(page.get_by_role("alert")).to_contain_text("source.txt (read by")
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
