"""Standard streams that are closed, or that nobody reads."""

import os
import subprocess
import sys

import pytest

WORKFLOW = "tasks: [{id: a, run: 'readlink /proc/$PPID/fd/[012] > streams; seq 50000'}]"
COMMANDS = [["run", "w.yaml", "--run-id", "r"], ["show", "r"], ["logs", "r", "--json"], ["list"], ["plan", "w.yaml"]]


def ditto(project, arguments, redirection):
    """Descriptor 3 is a pipe with no reader."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb"):
        return subprocess.run(
            ["bash", "-c", f'exec "$@" 3>&{writer} {redirection}', "-", sys.executable, "-m", "ditto", *arguments],
            cwd=project.folder,
            env=project.env,
            pass_fds=[writer],
            capture_output=True,
            text=True,
            timeout=30,
        )


@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&- >&- 2>&-", ">&3", ">&3 2>&3"])
def test_every_command_keeps_its_status(project, redirection):
    project.write("w.yaml", WORKFLOW)
    for arguments in (*COMMANDS, ["--help"], ["clean", "r"]):
        done = ditto(project, arguments, redirection)
        assert done.returncode == 0 and "Error" not in done.stderr, (arguments, done.stderr)
    assert ditto(project, ["run", "missing.yaml"], redirection).returncode == 2
    assert ditto(project, ["--no-such-flag"], redirection).returncode == 2
    assert [name.startswith(("/dev/", "pipe:")) for name in project.lines("streams")[1:]] == [True] * 2


def test_no_file_takes_the_place_of_a_closed_stream(project):
    project.write("w.yaml", WORKFLOW)
    assert ditto(project, ["run", "w.yaml", "--events", "events"], "<&- >&- 2>&-").returncode == 0
    assert project.lines("streams") == ["/dev/null"] * 3


def test_the_log_does_not_go_to_stdout_when_stderr_is_closed(project):
    project.write("w.yaml", "tasks: [{id: a, value: result}]")
    assert ditto(project, ["run", "w.yaml"], "2>&-").stdout == "result\n"


def test_a_result_that_cannot_be_stored_is_an_error(project):
    project.write("w.yaml", WORKFLOW)
    done = ditto(project, ["run", "w.yaml"], ">/dev/full")
    assert done.returncode == 1 and done.stderr.endswith("No space left on device\n")


def test_following_ends_when_the_reader_has_left(project):
    running = project.start("tasks: [{id: a, run: touch began; sleep 60}]")
    project.await_file("began")
    assert ditto(project, ["logs", "r", "--follow"], ">&3").returncode == 0
    assert running.is_running
