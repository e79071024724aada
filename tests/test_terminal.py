"""The live view and questions, on a real pseudo-terminal."""

import os
import pty
import subprocess
import sys
import termios
import threading
from contextlib import suppress

import pytest
from support.project import eventually


class Terminal:
    def __init__(self, project, workflow, arguments=("run", "w.yaml", "--run-id", "r"), **variables):
        project.write("w.yaml", workflow)
        self._ours, theirs = pty.openpty()
        self.text = ""
        self._lines_answered = 0
        become_controlling = "import os, sys; os.login_tty(0); os.execv(sys.executable, sys.argv[1:])"
        command = [
            sys.executable,
            "-c",
            become_controlling,
            sys.executable,
            "-m",
            "ditto",
            *arguments,
        ]
        env = project.env | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30", "LANG": "C.UTF-8"} | variables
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

    def answer(self, keys):
        """Types at the next prompt. Each prompt ends by turning bracketed paste off."""
        ended = self._lines_answered
        eventually(
            lambda: self.text.count("\x1b[?2004l") >= ended and "\x1b[?2004h" in self.text.split("\x1b[?2004l")[-1]
        )
        self._lines_answered = self.text.count("\x1b[?2004l") + 1
        os.write(self._ours, keys.encode())

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._ours)[3] & termios.ECHO)

    def wait(self):
        code = self.process.wait(30)
        self._reader.join(5)
        assert "Traceback" not in self.text
        return code


@pytest.fixture
def terminal(project):
    opened = []
    yield lambda *given, **variables: opened.append(Terminal(project, *given, **variables)) or opened[-1]
    for each in opened:
        each.process.kill()
        each.process.wait()


def test_feedback_and_approval_at_the_question(terminal, model):
    model.script("first [/x] \x1b]0;title\x07", "second")
    screen = terminal("tasks: [{id: draft, prompt: go, approval: true}]")
    for keys in ("maybe\r", "f\r", "Shoter.\x1b[D\x1b[D\x1b[D\x1b[Dr\r", "y\r"):
        screen.answer(keys)
    assert screen.wait() == 0 and "Shorter." in model.requests[1].last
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
    assert screen.wait() == 0 and screen.echoes


def test_each_sort_of_question(terminal, project):
    project.write("editor", "#!/bin/sh\nprintf ' and\\nmore\\n' >> $1\n").chmod(0o755)
    workflow = """
        tasks:
          - {id: text, ask: "Why?\\e]0;title"}
          - {id: numbered, ask: Where?, choices: [north, south]}
          - {id: completed, ask: Where?, choices: [north, south]}
          - {id: number, ask: How many?, choices: [2, 1]}
          - {id: form, ask: Who?, fields: {age: integer, member: boolean, note: "string?"}}
    """
    screen = terminal(workflow, EDITOR=str(project / "editor"))
    screen.answer("\r")
    screen.answer("this\x18\x05")
    eventually(lambda: "1. north" in screen.text)  # the first prompt comes back for a moment after the editor
    for keys in ("west\r", "2\r", "N\t"):
        screen.answer(keys)
    eventually(lambda: "orth" in screen.text.rpartition("Answer:")[2] and "completed awaits" in screen.text)
    screen.type("\r")
    for keys in ("2\r", "4o\r", "\x7f0\r", "y\r", "\r"):
        screen.answer(keys)
    assert screen.wait() == 0
    outputs = [task["output"] for task in project.show()["tasks"].values()]
    assert outputs == ["this and\nmore", "south", "north", 2, {"age": 40, "member": True, "note": None}]
    assert "'west' is not one of: north, south" in screen.text and "\x1b]0;title" not in screen.text


@pytest.mark.parametrize(("keys", "code"), [("\x04", 4), ("half\x03", 130)])
def test_a_question_can_be_left_for_later(terminal, project, keys, code):
    screen = terminal("tasks: [{id: a, ask: Why?}]")
    screen.answer(keys)
    assert (screen.wait(), screen.echoes, project.show().get("tasks")["a"]["status"]) == (code, True, "awaiting_answer")


@pytest.mark.parametrize("arguments", [["list"], ["show", "r"], ["show", "r", "summarise_each_report"]])
def test_list_and_show_fit_80_columns(terminal, project, model, arguments):
    workflow = f"""
        name: the-quarterly-report-for-the-northern-region
        agents: {{senior_financial_analyst: {{role: Analyst}}}}
        tasks:
          - {{id: summarise_each_report, agent: senior_financial_analyst, for_each: [a, b], prompt: go}}
          - {{id: confirm_with_the_owner, ask: {"Is this right? " * 12}}}
    """
    project.run(workflow)
    screen = terminal(workflow, arguments, COLUMNS="80")
    assert screen.wait() == 0 and "2 calls" in screen.text
    assert max(map(len, screen.text.splitlines())) <= 80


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
