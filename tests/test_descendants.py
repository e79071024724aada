"""No process outlives its runner, and none but the runner's is touched."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from support.project import REPOSITORY, eventually, is_alive
from support.servers import calling

import ditto

ESCAPE = """
    stay='echo $$ >> pids; exec sleep 60'
    env -i setsid sh -c "$stay" &
    (env -i setsid nohup sh -c '(sh -c "$0" &)' "$stay" &)
    ("$1" -c 'import subprocess, sys; subprocess.Popen(["sh", "-c", sys.argv[1]], env={}, start_new_session=True)' "$stay")
    (ulimit -S -x unlimited; setsid sh -c "$stay" &)
    until [ "$(cat pids | wc -l)" -ge 4 ]; do sleep 0.01; done
"""
COMMAND = f"bash escape.sh {sys.executable} </dev/null >/dev/null 2>&1"


@pytest.fixture
def escaped(project):
    """Gives those of the script's four processes that are alive."""
    project.write("escape.sh", ESCAPE)

    def alive():
        eventually(lambda: len(project.lines("pids")) == 4)
        return [pid for pid in project.lines("pids") if is_alive(pid)]

    return alive


def tasks(*listed, **more):
    return json.dumps({"tasks": listed, **more})


@pytest.mark.parametrize(
    "task",
    [
        {"run": COMMAND},
        {"run": "true", "cleanup": {"run": COMMAND}},
        {"run": "true", "verify": [{"run": COMMAND}]},
    ],
    ids=["command", "cleanup", "check"],
)
def test_none_outlives_a_normal_exit(project, escaped, task):
    done = project.run(tasks({"id": "a", **task}))
    assert done.code == 0, done.err
    eventually(lambda: not escaped())


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP, signal.SIGTERM])
def test_a_server_lasts_until_the_runner_ends_however_it_does(project, escaped, ending):
    running = project.start(
        tasks(
            {"id": "a", "run": COMMAND},
            {"id": "slow", "run": "sleep 60", "timeout": 0.1, "optional": True},
            {"id": "b", "run": "touch began; until [ -e release ]; do sleep 0.01; done"},
        )
    )
    project.await_file("began")
    assert len(escaped()) == 4
    running.signal(ending)
    project.write("release", "")
    running.wait()
    eventually(lambda: not escaped())


def test_a_timeout_ends_them_while_the_run_goes_on(project, escaped):
    running = project.start(
        tasks(
            {"id": "a", "run": f"{COMMAND}; sleep 60", "timeout": 2, "optional": True},
            {"id": "b", "run": "sleep 60"},
        )
    )
    eventually(lambda: not escaped())
    assert running.is_running


def test_none_outlives_a_confined_command(project, escaped):
    done = project.run(tasks({"id": "a", "run": COMMAND, "write_scope": ["pids"]}))
    assert done.code == 0, done.err
    eventually(lambda: not escaped())


@pytest.mark.parametrize("killed", [False, True])
def test_none_of_an_mcp_server_outlives_the_runner(project, model, escaped, killed):
    server = ["bash", "-c", f"{COMMAND}; exec {sys.executable} {REPOSITORY}/tests/support/mcp_server.py"]
    project.append("ditto.yaml", f"mcp_servers: {json.dumps({'lab': {'command': server}})}")
    model.answer = calling(("add", {"a": 2, "b": 3}))
    running = project.start(tasks({"id": "a", "agent": "x", "prompt": "go"}, agents={"x": {"tools": ["mcp:lab"]}}))
    if killed:
        escaped()
        running.signal(signal.SIGKILL)
    assert running.wait().code == (-signal.SIGKILL if killed else 0)
    eventually(lambda: not escaped())


def test_none_of_a_runner_inside_a_runner_outlives_the_outer_one(project, escaped):
    project.write("inner.yaml", tasks({"id": "a", "run": f"{COMMAND}; sleep 60"}))
    running = project.start(tasks({"id": "a", "run": f"setsid {sys.executable} -m ditto run inner.yaml & sleep 60"}))
    assert len(escaped()) == 4
    running.signal(signal.SIGKILL)
    eventually(lambda: not escaped())


def test_one_run_leaves_the_servers_of_another(project, escaped):
    project.start(tasks({"id": "a", "run": f"{COMMAND}; sleep 60"}))
    escaped()
    project.write("other.yaml", "tasks: [{id: a, run: sleep 60, timeout: 0.1}]")
    assert project.ditto("run", "other.yaml").code == 1
    assert len(escaped()) == 4


def test_a_host_program_keeps_its_own_processes(project, inside, escaped):
    own, over = [], threading.Event()

    def start_daemons():
        while not over.wait(0.002) and len(own) < 100:
            own.append(int(subprocess.check_output("setsid sleep 60 >/dev/null 2>&1 & echo $!", shell=True)))

    project.write(
        "w.yaml", tasks({"id": "a", "for_each": "{{ range(100) }}", "run": "true"}, {"id": "b", "run": COMMAND})
    )
    (thread := threading.Thread(target=start_daemons)).start()
    try:
        assert ditto.Team.from_file("w.yaml").run().status == "completed"
        eventually(lambda: not escaped())
        assert own and all(map(is_alive, own[:]))
    finally:
        over.set()
        thread.join()
        for pid in own:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


HOST = """
    import os, sys, time, ditto

    def fork(event):
        if event.type == "task_finished" and event.task == "a" and not os.fork():
            while not os.path.exists("release"):
                time.sleep(0.01)
            os._exit(0)

    team = ditto.Team.from_file("w.yaml")
    team.store.subscribe(fork)
    team.run()
    assert os.waitpid(-1, os.WNOHANG) == (0, 0), "a zombie"
"""


@pytest.mark.parametrize(("last", "status"), [("true", 0), ("kill -9 $PPID", -signal.SIGKILL)])
def test_a_host_program_that_forks_does_not_keep_them_alive(project, escaped, last, status):
    project.write("w.yaml", tasks({"id": "a", "run": COMMAND}, {"id": "b", "run": last}))
    try:
        host = subprocess.run([sys.executable, project.write("host.py", HOST)], cwd=project.folder, timeout=30)
        assert host.returncode == status
        eventually(lambda: not escaped())
    finally:
        project.write("release", "")


@pytest.mark.parametrize(
    "start",
    [
        "setsid sleep 60",
        "nohup setsid sleep 60",
        "(for n in $(seq 3000); do :; done; exec setsid sleep 60)",  # always loses the race with the shell's exit
    ],
)
def test_a_server_started_on_a_commands_last_line_survives_the_command(project, start):
    done = project.run(
        tasks(
            {"id": "start", "for_each": list(range(12)), "run": f"{start} >/dev/null 2>&1 & echo $! >> pids"},
            {"id": "look", "run": "for pid in $(cat pids); do cut -d ' ' -f 3 /proc/$pid/stat; done | grep -c '[RSD]'"},
        )
    )
    assert done.output == "12", done.err
    eventually(lambda: not any(map(is_alive, project.lines("pids"))))


@pytest.mark.parametrize("left", ["sleep 60", "while :; do :; done"])
def test_what_stays_in_the_group_ends_with_the_command(project, left):
    done = project.run(
        tasks(
            {"id": "start", "run": f"({left}) >/dev/null 2>&1 & echo $! > pid"},
            {"id": "look", "run": "cut -d ' ' -f 3 /proc/$(cat pid)/stat || echo gone"},
        )
    )
    assert done.output in ("gone", "Z")
