"""`clean`, and a disk that really is full: a small tmpfs, in a mount namespace that only these commands see."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ditto.api import runs
from ditto.journal import full_disk
from ditto.journal.database import DiskFull

MEGABYTE = 10**6


def noise(size):
    """Text that takes at least `size` bytes, even compressed."""
    return {"id": "noise", "run": f"head -c {size} /dev/urandom | base64 -w0"}


def run(project, run_id, *tasks):
    project.write(f"{run_id}.yaml", {"tasks": tasks, "output": "done"})
    return project.ditto("run", f"{run_id}.yaml", "--run-id", run_id)


def test_cleaning_a_small_run_erases_it_and_leaves_the_rest_of_the_journal_alone(project):
    run(project, "small", {"id": "a", "value": "a private note " * 100})  # a longer one would be compressed
    run(project, "large", noise(MEGABYTE))
    before = (journal := project / ".ditto/journal.db").read_bytes()
    assert project.ditto("clean", "small").code == 0
    after = journal.read_bytes()
    changed = sum(before[at : at + 4096] != after[at : at + 4096] for at in range(0, len(before), 4096))
    assert changed < 40 and b"private note" in before and b"private note" not in after
    assert project.ditto("clean", "large").code == 0 and journal.stat().st_size < MEGABYTE / 5


class Disk:
    """A holder process keeps the mount. Others reach it by joining the holder's namespace."""

    def __init__(self, project, holder):
        self._project, self._holder = project, holder

    def shell(self, script):
        join = ["nsenter", f"--target={self._holder.pid}", "--user", "--mount", "--preserve-credentials", "--wd"]
        env = self._project.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        done = subprocess.run([*join, "sh", "-c", script], env=env, capture_output=True, text=True, timeout=60)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def ditto(self, arguments):
        return self.shell(f"ditto {arguments} --state disk/state")

    def fill(self):
        assert "No space left" in self.shell("cat /dev/zero >> disk/filler").stderr


@pytest.fixture
def disk(project):
    (project / "disk").mkdir()
    script = "mount -t tmpfs -o size=6m tmpfs disk && echo mounted && cat"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    with subprocess.Popen(command, cwd=project.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        project.write("old.yaml", {"tasks": [noise(MEGABYTE)], "output": "done"})
        disk = Disk(project, holder)
        assert disk.ditto("run old.yaml --run-id old").returncode == 0
        yield disk


def test_a_run_that_fills_the_disk_can_be_looked_at_and_resumed_after_a_clean(project, disk):
    fill = "echo fill >> log; test -e disk/filler || cat /dev/zero > disk/filler || true"
    tasks = [{"id": "first", "run": "echo first >> log"}, {"id": "fill", "run": fill}, noise(MEGABYTE // 10)]
    project.write("w.yaml", {"tasks": tasks, "output": "done"})
    done = disk.ditto("run w.yaml --run-id r")
    assert done.returncode == 1 and "the disk is full" in done.stderr and "ditto resume" in done.stderr
    disk.fill()
    assert "interrupted" in disk.ditto("list").stdout
    assert "completed" in disk.ditto("show r first").stdout
    cleaned = disk.ditto("clean old")
    assert cleaned.returncode == 0, cleaned.stderr
    assert disk.ditto("resume r").stdout == "done\n" and project.lines("log").count("first") == 1


def test_a_disk_that_something_else_has_filled(disk):
    disk.fill()
    assert "old" in disk.ditto("list").stdout and "completed" in disk.ditto("show old").stdout
    assert len(disk.ditto("show old noise --json").stdout) > MEGABYTE
    refused = disk.ditto("run old.yaml")
    assert refused.returncode == 2 and "the disk is full" in refused.stderr
    assert disk.ditto("clean old").returncode == 0
    assert int(disk.shell("df --output=avail -B1 disk | tail -1").stdout) > MEGABYTE
    assert disk.shell("stat -c '%a %F' disk/state/journal.db").stdout == "600 regular file\n"
    assert "No runs yet" in disk.ditto("list").stderr


def die_while_the_journal_is_away():
    def delete(folder, journal_folder, *arguments, **options):
        if folder == journal_folder:
            raise DiskFull
        real_delete(folder, journal_folder, *arguments, **options)

    real_delete, runs._delete = runs._delete, delete
    full_disk._bring_back = lambda folder: os.kill(os.getpid(), signal.SIGKILL)


def test_a_clean_that_is_killed_while_it_moves_the_journal_loses_nothing(project, tmp_path):
    run(project, "kept", {"id": "a", "value": "still here"})
    run(project, "old", {"id": "a", "value": 1})
    (spare := tmp_path / "spare").mkdir()
    project.ditto("clean", "old", setup=die_while_the_journal_is_away, env={"TMPDIR": str(spare)})
    assert (project / ".ditto/journal.db").is_symlink()
    assert "still here" in project.ditto("show", "kept", "a").out
    assert not (project / ".ditto/journal.db").is_symlink() and not list(spare.iterdir())
