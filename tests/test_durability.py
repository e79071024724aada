"""Crashes, faulty disks and rival processes."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing
from functools import partial
from itertools import count

import pytest
from support.project import REPOSITORY, eventually
from support.servers import calling, write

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


def replace_with_a_copy(folder):
    shutil.copytree(folder, folder.with_name("copy"))
    shutil.rmtree(folder)
    folder.with_name("copy").rename(folder)


@pytest.mark.parametrize(
    "lose", [shutil.rmtree, replace_with_a_copy, lambda folder: (folder / "journal.db-wal").unlink()], ids=range(3)
)
def test_a_runner_whose_journal_is_gone_stops(project, lose):
    running = project.start("tasks: [{id: a, run: touch began; sleep 60}]")
    project.await_file("began")
    lose(project / ".ditto")
    done = running.wait(20)
    assert done.code == 1 and "the record of run r is gone" in done.err and "`ditto" not in done.err


def test_nothing_starts_after_a_task_deletes_the_journal(project):
    done = project.run("tasks: [{id: a, run: rm -r .ditto}, {id: b, run: touch ran, approval: true}]")
    assert done.code == 1 and "is gone" in done.err and "approve" not in done.err
    assert sorted(os.listdir(project.folder)) == ["w.yaml"]


def die_at(call, unnamed_files=True):
    """Has the runner kill itself as it is about to link or rename a file into place as out.txt."""

    def watch(event, arguments):
        if event == call and str(arguments[1]).endswith("out.txt"):
            os.kill(os.getpid(), signal.SIGKILL)

    if not unnamed_files:
        del os.O_TMPFILE
    sys.addaudithook(watch)


def temporary_files(project):
    return list(project.folder.rglob(".ditto-*"))


@pytest.mark.parametrize("key", ["write", "artifact"])
def test_a_kill_while_a_new_file_is_written_leaves_nothing(project, key):
    done = project.run(f"tasks: [{{id: a, value: new, {key}: out.txt}}]", setup=partial(die_at, "os.link"))
    assert (done.code, temporary_files(project)) == (-signal.SIGKILL, [])


@pytest.mark.parametrize(
    ("key", "call", "unnamed"),
    [("write", "os.rename", True), ("write", "os.rename", False), ("artifact", "os.link", False)],
)
def test_a_resume_removes_what_a_kill_left(project, key, call, unnamed):
    project.write("out.txt", "old").chmod(0o640)
    done = project.run(f"tasks: [{{id: a, value: new, {key}: out.txt}}]", setup=partial(die_at, call, unnamed))
    assert (done.code, project.read("out.txt")) == (-signal.SIGKILL, "old")
    assert (project.resume().code, temporary_files(project)) == (0, [])
    assert project.read("out.txt" if key == "write" else ".ditto/runs/r/out.txt") == "new"
    assert mode(project / "out.txt") == 0o640


def test_a_kill_while_changes_are_applied_leaves_nothing(project, model):
    model.answer = calling(write("src/deep/out.txt", "1"), write("src/z.txt", "2"))
    workflow = "agents: {x: {tools: [write_file]}}\ntasks: [{id: a, agent: x, prompt: go, write_scope: [src/]}]"
    assert project.run(workflow, setup=partial(die_at, "os.rename")).code == -signal.SIGKILL
    eventually(lambda: not temporary_files(project))
    assert (project.resume().code, project.read("src/deep/out.txt"), project.read("src/z.txt")) == (0, "1", "2")


def without_unnamed_files():
    del os.O_TMPFILE


def test_runs_that_write_one_file_do_not_break_each_other(project):
    tasks = [{"id": f"t{n}", "value": f"{{{{ run.id }}}} {n}", "write": "out.txt"} for n in range(40)]
    project.write("w.yaml", {"tasks": tasks})
    runs = [project.spawn("run", "w.yaml", setup=setup) for setup in (None, without_unnamed_files) * 2]
    assert [each.wait().code for each in runs] == [0] * 4
    assert (project.lines("out.txt")[1], temporary_files(project)) == ("39", [])


def mode(path):
    return path.stat().st_mode & 0o777


def test_the_state_folder_is_private_whatever_the_umask(project):
    workflow = "tasks: [{id: a, run: stat -c %a .ditto .ditto/journal.db*, write: out.txt}]"
    assert project.run(workflow, setup=partial(os.umask, 0)).output.split() == ["700", "600", "600", "600"]
    assert mode(project / "out.txt") == 0o666


@pytest.mark.parametrize("writer", [("resume", "r"), ("approve", "r", "a"), ("clean", "r")])
def test_an_open_state_folder_is_closed_when_it_is_next_written_to(project, writer):
    project.run("tasks: [{id: a, value: 1, approval: true}]")
    folder, file = project / ".ditto", project / ".ditto/journal.db"
    folder.chmod(0o755)
    file.chmod(0o644)
    assert (project.ditto("show", "r").code, mode(folder), mode(file)) == (0, 0o755, 0o644)
    project.ditto(*writer)
    assert (mode(folder), mode(file)) == (0o700, 0o600)


@pytest.mark.parametrize(("held", "expected"), [([], 0o700), (["notes.txt"], 0o755), ([".gitignore"], 0o755)])
def test_a_chosen_folder_with_other_files_keeps_its_mode(project, held, expected):
    (project / "mine").mkdir(0o755)
    for name in held:
        project.write(f"mine/{name}", "mine").chmod(0o644)
    assert project.run("tasks: [{id: a, value: 1}]", "--state", "mine").code == 0
    assert [mode(project / "mine" / name) for name in (".", "journal.db", "locks")] == [expected, 0o600, 0o700]
    if held:
        assert (mode(project / "mine/runs"), mode(project / "mine" / held[0])) == (0o700, 0o644)
