"""Runs a test under each wall, and as an unprivileged user even where the tests themselves run as root."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.project import REPOSITORY
from support.servers import calling

NOBODY = 65534
_WALLS = ("bubblewrap", "landlock")
WALLS_AND_USERS = [*_WALLS, *(f"{wall} as nobody" for wall in _WALLS if os.geteuid() == 0)]
UNPRIVILEGED = WALLS_AND_USERS[-2:]
TOOLS = ["shell", "write_file", "edit_file", "read_file", "list_files", "search_files"]

_NEW_MOUNT_NAMESPACE, _BIND, _RECURSIVE, _PRIVATE, _SET_DUMPABLE = 0x20000, 0x1000, 0x4000, 0x40000, 4


def become_nobody():
    """Python and ditto may be in root's home, so this process first gets mounts of its own that open a way to them."""
    libc = ctypes.CDLL(None)
    assert libc.unshare(_NEW_MOUNT_NAMESPACE) == 0 == libc.mount(None, b"/", None, _RECURSIVE | _PRIVATE, None)
    needed = {Path(path).resolve() for path in (sys.base_prefix, sys.prefix, REPOSITORY)}
    closed = {folder for path in needed for folder in path.parents if not folder.stat().st_mode & 0o001}
    behind = {path: os.open(path, os.O_PATH) for path in sorted(needed) if closed.intersection(path.parents)}
    for folder in closed:
        assert not folder.exists() or libc.mount(b"tmpfs", bytes(folder), b"tmpfs", 0, b"mode=755") == 0
    for path, descriptor in behind.items():
        path.mkdir(parents=True, exist_ok=True)
        assert libc.mount(b"/proc/self/fd/%d" % descriptor, bytes(path), None, _BIND, None) == 0
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    libc.prctl(_SET_DUMPABLE, 1, 0, 0, 0)


class Walled:
    """A project and a home folder that the user owns, so that only the wall can be what stops a read or a write."""

    def __init__(self, project, model, holder, choice):
        self.project, self.model, self.holder = project, model, holder
        self.wall, self.is_nobody = choice.split()[0], "nobody" in choice
        self.has_mounts = self.wall == "bubblewrap"
        self.home = holder / "home"
        self.home.mkdir()
        project.folder = Path(shutil.copytree(project.folder, holder / "project"))
        project.env["HOME"] = str(self.home)
        project.env["PATH"] = ":".join([f"{sys.base_prefix}/bin", project.env["PATH"]])
        project.append("ditto.yaml", f"sandbox: {self.wall}\n")

    def spawn(self, *arguments, **options):
        if self.is_nobody:
            subprocess.run(["chown", "-Rh", f"{NOBODY}:{NOBODY}", self.holder], check=True)
            options["setup"] = become_nobody
        return self.project.spawn(*arguments, **options)

    def run(self, workflow, *arguments, **options):
        self.project.write("w.yaml", workflow)
        return self.spawn("run", "w.yaml", "--json", "--run-id", "r", *arguments, **options).wait(180)

    def work(self, *calls, sandbox=None, tools=TOOLS, top=None, env=None, **task):
        """Has an agent make these calls. `told` is then what each gave."""
        self.model.answer = calling(*calls)
        agent = {"tools": tools, **({"sandbox": sandbox} if sandbox else {})}
        task = {"id": "a", "agent": "x", "prompt": "go", "write_scope": ["./"], **task}
        done = self.run({"agents": {"x": agent}, "tasks": [task], **(top or {})}, env=env)
        assert self.model.requests, done.err
        self.told = [each["content"] for each in self.model.requests[-1].messages if each["role"] == "tool"]
        return done

    def sh(self, script, folder="."):
        """Runs a script in the project, outside any sandbox."""
        return sh(script, self.project / folder, HOME=str(self.home))

    def commit_all(self):
        self.project.append(".gitignore", "w.yaml\nditto.yaml\n")
        self.sh("git init -qb main; git add -A; git commit -qm 'Start the project'")


def sh(script, folder, **variables):
    settings = {"safe.directory": "*", "user.name": "Owner", "user.email": "owner@example.org"}
    with tempfile.NamedTemporaryFile("w") as config:
        config.write("".join(f"[{key.replace('.', ']', 1)} = {json.dumps(value)}\n" for key, value in settings.items()))
        config.flush()
        env = os.environ | {"GIT_CONFIG_GLOBAL": config.name} | variables
        done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def walled(project, model, choice):
    with tempfile.TemporaryDirectory() as holder:
        yield Walled(project, model, Path(holder).resolve(), choice)


def evidence(done, kind, task="a"):
    return [entry for entry in done.json["tasks"][task]["evidence"] if entry["type"] == kind]


def message(done):
    return done.json["failures"][0]["message"]
