"""Watching work that a worker does."""

import json
import socket

import pytest
from support.project import eventually
from support.ui import Ui

pytestmark = pytest.mark.live

JOB = 'echo "first $SHOP_TOKEN"; touch began; until [ -e 1 ]; do sleep 0.05; done; seq 5000 >&2; until [ -e 2 ]; do sleep 0.05; done'  # fmt: skip


def live(ui, address):
    return {each["stream"]: each["text"] for each in ui.get("task", address=address)["live"]}


def test_a_commands_output_shows_masked_with_the_workers_secrets(project, temporal):
    project.write("job.sh", JOB)
    project.worker("a", env={"SHOP_TOKEN": "hunter2-hunter2"})
    runner = project.start("tasks: [{id: job, run: [sh, job.sh]}]")
    project.await_file("began")
    ui = Ui(project)
    eventually(lambda: live(ui, "job") == {"stdout": "first ***\n"})
    project.write("1", "")
    eventually(lambda: live(ui, "job").get("stderr", "").endswith("5000\n"))
    assert live(ui, "job")["stderr"].startswith("…")
    project.write("2", "")
    assert runner.wait().output == "first ***"
    assert b"hunter2" not in temporal.stored


def test_a_reply_shows_as_it_streams(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        project.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": {"base_url": url}}})
        project.configure()
        project.worker("a")
        project.start("tasks: [{id: story, prompt: Write.}]")
        listener.settimeout(30)
        with listener.accept()[0] as connection:
            chunk = json.dumps({"choices": [{"index": 0, "delta": {"content": "Once upon a time\n"}}]})
            connection.sendall(f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: {chunk}\n\n".encode())
            ui = Ui(project)
            eventually(lambda: live(ui, "story") == {"reply": "Once upon a time\n"})
