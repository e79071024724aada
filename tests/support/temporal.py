"""A real Temporal server on loopback, and projects whose work goes through it."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress

from support.project import Project, eventually, plain_environment
from support.servers import free_port


class DevServer:
    """Its state is in a file, so it can be killed and started again."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        program = shutil.which("temporal")
        assert program, "temporal is not on PATH; `make test-live` installs it"
        argv = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(self.port)]
        argv += ["--db-filename", self.folder / "temporal.db", "--disable-config-file", "--disable-config-env"]
        argv += ["--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=OFF"]  # the machine stays up
        env = plain_environment() | {"HOME": str(self.folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
        with (log := self.folder / "log").open("w") as file:
            self._process = subprocess.Popen(argv, env=env, stdout=file, stderr=file)

        def is_up():
            assert self._process.poll() is None, log.read_text()
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return "Metrics:" in log.read_text()

        eventually(is_up, 120)

    def kill(self):
        self._process.kill()
        self._process.wait()

    @property
    def stored(self):
        return b"".join(path.read_bytes() for path in self.folder.glob("temporal.db*"))


class Cluster(Project):
    """A project with an engine and a queue of its own."""

    def __init__(self, folder, server):
        super().__init__(folder)
        self.queue = f"q{os.urandom(6).hex()}"
        self.engine = {"temporal": {"address": server.address}, "queue": self.queue}

    def configure(self, folder=".", **more):
        """Puts the engine first in ditto.yaml, and keeps the rest."""
        path = self / folder / "ditto.yaml"
        lines = path.read_text().splitlines(keepends=True) if path.exists() else []
        rest = "".join(line for line in lines if not line.startswith("engine:"))
        if rest.startswith("{"):
            rest = "".join(f"{key}: {json.dumps(value)}\n" for key, value in json.loads(rest).items())
        path.parent.mkdir(exist_ok=True)
        aside = self.folder.parent / "ditto.yaml.new"  # a worker may be reading it
        aside.write_text(f"engine: {json.dumps(self.engine | more)}\n{rest}")
        aside.replace(path)

    def worker(self, name, *arguments, **options):
        worker = self.spawn("worker", "--name", self.named(name), *arguments, **options)
        eventually(lambda: "serves" in worker.err or not worker.is_running, 60)
        return worker

    def named(self, name):
        return f"{name}-{self.queue}"


class ProjectWithWorkers(Cluster):
    """Stands in for a plain project: each run gets two workers, with its settings and environment."""

    def __init__(self, folder, server):
        super().__init__(folder, server)
        self.engine["store"] = str(folder.parent / "store")
        self._started_with = None

    def spawn(self, *arguments, env=None, cwd=".", setup=None):
        if arguments[0] in ("run", "resume", "stop"):
            self.start_workers(env, setup)
        return super().spawn(*arguments, env=env, cwd=cwd, setup=setup)

    def start_workers(self, env=None, setup=None):
        """Workers read their settings once, so new settings need new workers."""
        self.configure()
        dotenv = self / ".env"
        conditions = (dotenv.is_file() and dotenv.read_bytes(), self.env | (env or {}), setup)
        if (self.read("ditto.yaml"), conditions) != self._started_with:
            self.queue = self.engine["queue"] = f"q{os.urandom(6).hex()}"
            self.configure()
            for name in "ab":
                self.worker(name, "--concurrency", 32, env=env, setup=setup)
            self._started_with = (self.read("ditto.yaml"), conditions)
