"""The live view and the approval question, on a real pseudo-terminal."""

import os
import pty
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from support.project import eventually


class Terminal:
    def __init__(self, project, workflow):
        project.write("w.yaml", workflow)
        self._ours, theirs = pty.openpty()
        self.text = ""
        become_controlling = "import os, sys; os.login_tty(0); os.execv(sys.executable, sys.argv[1:])"
        command = [
            sys.executable,
            "-c",
            become_controlling,
            sys.executable,
            "-m",
            "ditto",
            "run",
            "w.yaml",
            "--run-id",
            "r",
        ]
        env = project.env | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30", "LANG": "C.UTF-8"}
        self.process = subprocess.Popen(command, cwd=project.folder, env=env, stdin=theirs)
        os.close(theirs)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with suppress(OSError):
            while chunk := os.read(self._ours, 65536):
                self.text += chunk.decode(errors="replace")

    def type(self, keys, after="", times=1):
        eventually(lambda: self.text.count(after) >= times)
        os.write(self._ours, keys.encode())

    def wait(self):
        code = self.process.wait(30)
        self._reader.join(5)
        assert "Traceback" not in self.text
        return code


@pytest.fixture
def terminal(project):
    opened = []
    yield lambda workflow: opened.append(Terminal(project, workflow)) or opened[-1]
    for each in opened:
        each.process.kill()
        each.process.wait()


def test_feedback_and_approval_at_the_question(terminal, model):
    model.script("first [/x] \x1b]0;title\x07", "second")
    screen = terminal("tasks: [{id: draft, prompt: go, approval: true}]")
    screen.type("maybe\n", after="Approve?")
    screen.type("f\n", after="Approve?", times=2)
    screen.type("Shorter.\n", after="Feedback:")
    screen.type("y\n", after="Approve?", times=3)
    assert screen.wait() == 0
    assert "first [/x] \\x1b]0;title" in screen.text and screen.text.rstrip().endswith("second")


@pytest.mark.parametrize(("keys", "code"), [("n\n", 1), ("l\n", 4), ("\x04", 4), ("\x03", 130)])
def test_nothing_but_yes_approves(terminal, project, keys, code):
    screen = terminal("tasks: [{id: first, run: touch started; sleep 0.2}, {id: a, run: touch ran, approval: true}]")
    project.await_file("started")
    screen.type("y\n")
    screen.type(keys, after="Approve?")
    assert (screen.wait(), (project / "ran").exists()) == (code, False)


def test_a_decision_from_elsewhere_ends_the_question(terminal, project):
    screen = terminal("tasks: [{id: a, value: 1, approval: true}]")
    eventually(lambda: "Approve?" in screen.text)
    project.ditto("approve", "r", "a")
    assert screen.wait() == 0


def test_the_live_view_counts_items_and_ctrl_c_does_not_reach_commands(terminal, project):
    screen = terminal("""
        tasks:
          - id: each
            title: "[/x] Pages"
            for_each: [quick, slow]
            env: {I: "{{ item }}"}
            run: trap 'touch hit' INT; while [ $I = slow -a ! -e release ]; do sleep 0.01; done
    """)
    screen.type("\x03", after="1/2")
    eventually(lambda: "Signal again" in screen.text)
    project.write("release", "")
    assert (screen.wait(), (project / "hit").exists()) == (130, False)
    assert "[/x] Pages" in screen.text and "2/2" in screen.text
