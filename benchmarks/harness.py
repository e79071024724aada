"""Times whole processes in a scratch project."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
DITTO = (sys.executable, "-m", "ditto")
ROUNDS = int(os.environ.get("ROUNDS", 7))


@dataclass
class Measure:
    seconds: float
    cpu: float
    megabytes: float


@dataclass
class Bench:
    folder: Path
    url: str
    missed: int = 0

    def write(self, name, data):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(data if isinstance(data, str) else json.dumps(data))
        return name

    def once(self, *command, status=0):
        with tempfile.TemporaryFile() as log:
            began = time.perf_counter()
            process = subprocess.Popen([str(word) for word in command], cwd=self.folder, stdout=log, stderr=log)
            _, wait_status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(wait_status)
            log.seek(0)
            assert process.returncode == status, log.read().decode()[-2000:]
        return Measure(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def medians(self, *commands, rounds=ROUNDS):
        """The commands take turns, so that a change in the machine's load falls on them all."""
        samples = zip(*([self.once(*command) for command in commands] for _ in range(rounds)), strict=True)
        return [
            Measure(*map(statistics.median, zip(*(vars(each).values() for each in runs), strict=True)))
            for runs in samples
        ]

    def report(self, what, figure, target, unit, note=""):
        self.missed += figure > target
        print(
            f"{'ok  ' if figure <= target else 'MISS'} {what}: {figure:.2f}{unit} (at most {target:g}{unit}) {note}",
            flush=True,
        )


@contextmanager
def scratch_project():
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([sys.executable, HERE / "server.py"], stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            bench = Bench(Path(folder), server.stdout.readline().strip())
            bench.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": {"base_url": bench.url}}})
            yield bench
        finally:
            server.kill()
