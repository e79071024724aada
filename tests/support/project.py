"""Runs the real command line in a real process, in a folder of its own."""

import json
import multiprocessing
import os
import sys
import tempfile
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
EXAMPLES = REPOSITORY / "examples"

# Forking from a process that has already imported ditto saves a third of a second on every command.
_FORKS = multiprocessing.get_context("forkserver")


def preload(*more):
    _FORKS.set_forkserver_preload(
        [
            *("ditto.cli", "ditto.cli.session", "ditto.cli.values", "ditto.api.launch", "ditto.providers.client"),
            *("ditto.templates.compiled", "httpcore", "dotenv", "wcmatch.glob", "pytest", __name__, *more),
        ]
    )


preload()


def plain_environment():
    """No key, proxy or CI setting of whoever runs the tests."""
    kept = ("PATH", "HOME", "LANG", "TMPDIR", "XDG_CACHE_HOME", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
    return {name: value for name, value in os.environ.items() if name in kept or name.startswith("HF_")}


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@dataclass
class Finished:
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def json(self):
        assert self.raw, self.err
        return json.loads(self.raw)

    @property
    def output(self):
        """Of a run with --json that completed."""
        assert self.code == 0, self.err
        return self.json["output"]

    @property
    def statuses(self):
        return {name: task["status"] for name, task in self.json["tasks"].items()}

    @property
    def failures(self):
        return {failure["task"]: failure["code"] for failure in self.json["failures"]}


class Running:
    def __init__(self, arguments, cwd, env, setup):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = (Path(self._folder.name, name) for name in ("out", "err"))
        self._err.touch()
        self._process = _FORKS.Process(target=_be_ditto, args=(arguments, cwd, env, self._out, self._err, setup))
        self._process.start()
        self.pid = self._process.pid

    @property
    def err(self):
        return self._err.read_text(errors="replace")

    @property
    def is_running(self):
        return self._process.is_alive()

    def signal(self, number):
        os.kill(self.pid, number)

    def wait(self, seconds=60):
        self._process.join(seconds)
        assert not self.is_running, f"ditto is still running:\n{self.err}"
        assert not (crash := self.err.partition("Traceback")[2][-700:]), crash
        return Finished(self._process.exitcode, self._out.read_bytes() if self._out.exists() else b"", self.err)

    def end(self):
        self._process.kill()
        self._process.join()
        self._folder.cleanup()


def _be_ditto(arguments, cwd, env, out, err, setup):
    from ditto.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in ((1, out), (2, err)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    sys.argv = ["ditto", *arguments]
    if setup:
        setup()
    main()


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.env = plain_environment()
        self.started = []

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, bytes):
            content = (
                textwrap.dedent(content).lstrip("\n") if isinstance(content, str) else json.dumps(content)
            ).encode()
        path.write_bytes(content)
        return path

    def append(self, name, text):
        with (self / name).open("a") as file:
            file.write(textwrap.dedent(text))

    def edit(self, old, new, name="w.yaml"):
        text = self.read(name)
        assert old in text
        (self / name).write_text(text.replace(old, new))

    def read(self, name):
        return (self / name).read_text()

    def lines(self, name):
        return self.read(name).split() if (self / name).exists() else []

    def artifact(self, name, run="r"):
        return json.loads(self.read(f".ditto/runs/{run}/{name}"))

    def spawn(self, *arguments, env=None, cwd=".", setup=None):
        """`setup` is a module-level function that the new process calls first."""
        self.started.append(Running([str(each) for each in arguments], self / cwd, self.env | (env or {}), setup))
        return self.started[-1]

    def ditto(self, *arguments, **options):
        return self.spawn(*arguments, **options).wait()

    def start(self, workflow, *arguments, **options):
        """Starts the workflow as w.yaml, with the run id `r` unless another is given."""
        self.write("w.yaml", workflow)
        return self.spawn("run", "w.yaml", "--json", "--run-id", "r", *arguments, **options)

    def run(self, workflow, *arguments, **options):
        return self.start(workflow, *arguments, **options).wait()

    def resume(self, *arguments, **options):
        return self.ditto("resume", "r", "--json", *arguments, **options)

    def show(self, *arguments):
        return self.ditto("show", "r", *arguments, "--json").json

    def events(self, kind=None):
        events = map(json.loads, self.ditto("logs", "r", "--json").out.splitlines())
        return [event for event in events if kind in (None, event["type"])]

    def await_file(self, name):
        return eventually(lambda: (self / name).exists() and (self.read(name) or True))
