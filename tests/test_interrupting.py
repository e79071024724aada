"""Each of these would take years if it ran to its end."""

import json
import signal
import threading
from pathlib import Path

import pytest
import trio
from support.project import eventually

from ditto.templates.interruptible import interruptible
from ditto.templates.rendering import Renderer

PATTERN = "^(a|aa)+$"
TEXT = "a" * 90 + "!"
SEARCH = f"'{TEXT}' | regex_search('{PATTERN}')"
LOOP = "{% for i in range(99999) %}" * 3 + "{% endfor %}" * 3
FIELDS = {"x": {"type": "string", "pattern": PATTERN}}
STUCK = {
    "filter": {"value": f"{{{{ {SEARCH} }}}}"},
    "loop": {"value": LOOP},
    "when": {"value": 1, "when": SEARCH},
    "until": {"value": 1, "repeat": {"until": SEARCH, "max": 2}},
    "that": {"prompt": "go", "verify": [{"that": SEARCH}]},
    "output": {"run": ["echo", json.dumps({"x": TEXT})], "fields": FIELDS},
    "reply": {"prompt": "go", "fields": FIELDS},
}


@pytest.fixture(params=STUCK)
def stuck(request, project, model):
    model.script({"x": TEXT})
    project.append("ditto.yaml", "drain_timeout: 0")
    return {"id": "stuck", **STUCK[request.param]}


def workflow(*tasks, **keys):
    return json.dumps({"tasks": tasks, "defaults": {"parallel": True}, **keys})


def start_until_stuck(project, stuck):
    """A second task shows that the run goes on while the first is stuck."""
    running = project.start(
        workflow(
            stuck, {"id": "other", "run": "sleep 0.5"}, {"id": "mark", "dependencies": ["other"], "run": "touch mark"}
        )
    )
    project.await_file("mark")
    return running


def test_a_tasks_timeout(project, stuck):
    if "when" in stuck or "repeat" in stuck:  # these are outside the timeout of the work that they guard
        stuck = {"id": "outer", "tasks": [stuck]}
    done = project.start(workflow(stuck | {"timeout": 0.5})).wait(20)
    assert done.failures[stuck["id"]] == "TIMEOUT"


def test_the_workflows_timeout(project, stuck):
    done = project.start(workflow(stuck, timeout=0.5)).wait(20)
    assert done.code == 1
    assert "the run timed out" in done.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal(project, stuck, number):
    running = start_until_stuck(project, stuck)
    running.signal(number)
    assert running.wait(20).json["status"] == "interrupted"


def test_stop(project, stuck):
    running = start_until_stuck(project, stuck)
    assert project.ditto("stop", "r").code == 0
    assert running.wait(20).json["status"] == "stopped"


def test_another_tasks_timeout(project, stuck):
    other = {"id": "other", "run": "sleep 99", "timeout": 0.5}
    running = project.start(workflow(stuck, other, on_failure="continue"))
    eventually(lambda: "timed out" in running.err)
    assert running.is_running


def test_many_stuck_tasks_leave_threads_for_the_journal(project):
    tasks = [{"id": f"t{at}", "value": LOOP} for at in range(45)]
    project.write("ditto.yaml", "drain_timeout: 0")
    running = project.start(
        workflow(
            *tasks,
            {"id": "a", "run": "true"},
            {"id": "mark", "dependencies": ["a"], "run": "touch mark"},
            concurrency=50,
        )
    )
    project.await_file("mark")
    running.signal(signal.SIGTERM)
    assert running.wait(20).json["status"] == "interrupted"


def test_slow_work_still_gives_its_result(project):
    loop = "{% for i in range(400) %}{% for j in range(999) %}{% endfor %}{% endfor %}done"
    search = f"{{{{ '{'a' * 28}!' | regex_search('^(?:a|aa)+$|!') }}}}"
    assert project.run(workflow({"id": "a", "value": [loop, search]})).output == ["done", "!"]


def test_long_lists_are_not_quadratic(project):
    project.write("rows.json", [{"n": n} for n in range(50_000)])
    unique = {"id": "a", "value": "{{ load('rows.json') }}", "schema": {"uniqueItems": True}}
    flat = {"id": "b", "value": "{{ (tasks.a.output * 9) | batch(1) | sum(start=[]) | length }}"}
    assert project.run(workflow(unique, flat)).output == 450_000


def test_ctrl_c_works_while_inputs_are_checked(project):
    running = project.start(workflow({"id": "a", "value": 1}, inputs=FIELDS), "-i", f"x={TEXT}")
    eventually(lambda: int(Path(f"/proc/{running.pid}/stat").read_text().split()[13]) > 100)  # ticks of CPU time
    running.signal(signal.SIGINT)
    assert running.wait(20).code == 130


def test_quick_work_is_done_once_with_no_checkpoint():
    async def main():
        with trio.CancelScope() as scope:
            scope.cancel()
            return await interruptible(threading.current_thread)

    assert trio.run(main) is threading.current_thread()


@pytest.mark.parametrize("name", ["filter", "loop"])
def test_abandoned_work_stops(name):
    started, ended = [], []

    def work():
        started.append(name)
        try:
            Renderer({}, None).data(STUCK[name]["value"])
        finally:
            ended.append(name)

    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(interruptible, work)
            while len(started) < 2:
                await trio.sleep(0.01)
            nursery.cancel_scope.cancel()

    trio.run(main)
    eventually(lambda: len(ended) == 2)
