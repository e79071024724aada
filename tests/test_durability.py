"""Crashes, faulty disks and rival processes."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing
from itertools import count

import pytest
from support.project import REPOSITORY, eventually

import ditto
from ditto.journal import migrations

WORKFLOW = """
    deliver: {run: "cat > delivered.json"}
    tasks:
      - {id: each, for_each: [a, b], prompt: "item {{ item }}", artifact: "{{ item }}.txt"}
      - id: nested
        tasks:
          - {id: shell, run: "echo shell >> log; echo made"}
          - {id: draft, prompt: "{{ tasks.each.output }} {{ tasks.shell.output }}", approval: true, write: draft.txt}
      - {id: last, run: [bash, -c, 'echo last >> log; echo "$0"', "{{ tasks.nested.output }}"]}
"""
RESULT = 're: ["re: item a", "re: item b"] made'


def journal(project):
    return closing(sqlite3.connect(project / ".ditto/journal.db", isolation_level=None))


def work_done(project, model):
    """How often each task has really called out."""
    by_prompt = Counter(
        f"each[{prompt[-1]}]" if prompt.startswith("item") else "nested.draft" for prompt in model.prompts
    )
    return by_prompt + Counter("last" if word == "last" else "nested.shell" for word in project.lines("log"))


def finish(project, model):
    """Carries the run to its end, and checks it against one that was never broken."""
    recorded = {event["task"] for event in project.events("effect_finished")} - {None}
    before = work_done(project, model)
    if (done := project.run(WORKFLOW)).code == 4:
        assert project.ditto("approve", "r", "nested.draft").code == 0
        done = project.resume()
    assert done.output == project.read("draft.txt") == project.artifact("report.json")["output"] == RESULT
    assert project.artifact("report.json") == project.artifact("../../../delivered.json")
    assert set(os.listdir(project / ".ditto/runs/r")) >= {"a.txt", "b.txt", "delivery.json", "report.json"}
    assert recorded.isdisjoint(work_done(project, model) - before)


def reset(project, model):
    for name in ("log", "draft.txt", "delivered.json"):
        (project / name).unlink(missing_ok=True)
    shutil.rmtree(project / ".ditto", ignore_errors=True)
    model.requests.clear()


@pytest.mark.parametrize("first", [1, 2, 3])
def test_a_crash_at_each_journal_write(project, model, first):
    for seq in count(first, 3):
        reset(project, model)
        project.run("tasks: []", "--run-id", "other")
        with journal(project) as db:
            db.execute(
                f"CREATE TRIGGER crash BEFORE INSERT ON events WHEN NEW.seq = {seq} BEGIN SELECT RAISE(FAIL, 'crash'); END"
            )
        if (done := project.run(WORKFLOW)).code == 4:
            project.ditto("approve", "r", "nested.draft")
            done = project.resume()
        if done.code == 0:
            assert seq > 40
            return
        assert done.code in (1, 2) and "cannot use the journal" in done.err
        with journal(project) as db:
            db.execute("DROP TRIGGER crash")
        finish(project, model)


@pytest.mark.parametrize("seed", range(8))
def test_kill_9_at_a_random_moment(project, model, seed):
    rng = random.Random(seed)
    for _ in range(3):
        running = project.start(WORKFLOW)
        lines = rng.randint(1, 6)
        eventually(lambda: running.err.count("\n") >= lines or not running.is_running)  # noqa: B023
        time.sleep(rng.random() * 0.02)
        running.end()
        project.ditto("approve", "r", "nested.draft")
    finish(project, model)


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))


def test_a_full_disk_loses_nothing_that_was_recorded(project):
    workflow = "tasks: [{id: a, run: echo a >> log}, {id: big, run: 'seq 100000'}, {id: c, run: echo c >> log}]"
    done = project.run(workflow, setup=limit_file_size)
    assert done.code == 1 and "cannot use the journal" in done.err and "ditto resume" in done.err
    assert project.lines("log") == ["a"]
    assert (project.resume().code, project.lines("log")) == (0, ["a", "c"])


def respect_permissions():
    """Root ignores them unless it gives up that power."""
    import ctypes

    header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(header, nothing) == 0


def test_a_read_only_state_folder_can_be_read_and_not_run(project, model):
    project.run(WORKFLOW)
    for path in (project / ".ditto", *(project / ".ditto").rglob("*")):
        path.chmod(0o555)
    assert project.ditto("show", "r", "--json", setup=respect_permissions).json["status"] == "blocked"
    for arguments in (("resume", "r"), ("approve", "r", "nested.draft"), ("run", "w.yaml")):
        refused = project.ditto(*arguments, setup=respect_permissions)
        assert refused.code == 2 and ".ditto" in refused.err
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (b"not a database, by a long way" * 100, "is damaged"),
        ("UPDATE events SET body = '[' WHERE seq = 5", "is damaged"),
        ("DELETE FROM events WHERE seq = 5", "event 5 of run r is missing"),
        ("PRAGMA application_id = 7", "not a ditto journal"),
        ("PRAGMA user_version = 99", f"has journal format 99, and this ditto reads up to format {migrations.VERSION}"),
    ],
    ids=range(5),
)
def test_a_damaged_or_newer_journal_is_refused_and_left_alone(project, model, damage, said):
    project.run(WORKFLOW)
    if isinstance(damage, bytes):
        project.write(".ditto/journal.db", damage)
    else:
        with journal(project) as db:
            db.execute(damage)
    before = (project / ".ditto/journal.db").read_bytes()
    for refused in (project.resume(), project.ditto("show", "r"), project.run(WORKFLOW)):
        assert refused.code == 2 and said in refused.err
    assert (project / ".ditto/journal.db").read_bytes() == before


def test_many_runs_at_once_in_one_project(project):
    project.write("w.yaml", "tasks: [{id: a, for_each: '{{ range(20) }}', value: '{{ run.id }}'}]")
    runs = {name: project.spawn("run", "w.yaml", "--run-id", name, "--json") for name in "abcdef"}
    assert {name: running.wait().output for name, running in runs.items()} == {name: [name] * 20 for name in runs}


def test_one_process_owns_a_run(project):
    project.run(
        "tasks: [{id: a, run: 'test -e go || exit 75; echo a >> log; until [ -e release ]; do sleep 0.01; done'}]"
    )
    project.write("go", "")
    rivals = [project.spawn("resume", "r") for _ in range(2)]
    loser = eventually(lambda: next((each for each in rivals if not each.is_running), None)).wait()
    project.write("release", "")
    assert "already running" in loser.err
    assert (sorted(each.wait().code for each in rivals), project.lines("log")) == ([0, 2], ["a"])


@pytest.mark.parametrize(
    "stored", sorted((REPOSITORY / "tests/data").glob("journal-*.sql")), ids=lambda path: path.stem
)
def test_a_journal_of_each_format_opens_and_resumes(project, model, inside, stored):
    """Each was written by running WORKFLOW up to its approval. Never write one again: add another."""
    project.write("w.yaml", WORKFLOW)
    (project / ".ditto").mkdir()
    with journal(project) as db:
        db.executescript(stored.read_text())
    team = ditto.Team.from_run("r")
    team.validate_task("nested.draft")
    assert team.resume_sync().output == RESULT
    assert work_done(project, model) == {"last": 1}
