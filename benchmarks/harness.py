"""Times whole processes in a scratch project."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

import httpx

HERE = Path(__file__).parent
DITTO = (sys.executable, "-m", "ditto")
ROUNDS = int(os.environ.get("ROUNDS", 7))

# A child's ru_maxrss starts at its parent's size, so a bare interpreter of under 10 MB starts and measures it.
_STOPWATCH = """
import os, sys, time
report, command = sys.argv[1], sys.argv[2:]
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - began
cpu = usage.ru_utime + usage.ru_stime
with open(report, "w") as file:
    print(os.waitstatus_to_exitcode(status), seconds, cpu, usage.ru_maxrss / 1024, file=file)
"""


@dataclass
class Measure:
    seconds: float
    cpu: float
    megabytes: float


def median(measures):
    return Measure(*map(statistics.median, zip(*map(astuple, measures), strict=True)))


@dataclass
class Bench:
    folder: Path
    url: str
    missed: int = 0

    def write(self, name, data):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(data if isinstance(data, str) else json.dumps(data))
        return name

    def capture(self, *command, status=0, env=None):
        """The command's measure, and what it printed."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile() as report:
            stopwatch = [sys.executable, "-I", "-S", "-c", _STOPWATCH, report.name, *map(str, command)]
            subprocess.run(stopwatch, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=log)
            out.seek(0)
            log.seek(0)
            output, figures = out.read().decode(), [float(word) for word in report.read().split()]
            assert figures[:1] == [status], (output + log.read().decode())[-2000:]
        return Measure(*figures[1:]), output

    def once(self, *command, status=0):
        return self.capture(*command, status=status)[0]

    def medians(self, *commands, rounds=ROUNDS):
        """The commands take turns, so that a change in the machine's load falls on them all."""
        samples = zip(*([self.once(*command) for command in commands] for _ in range(rounds)), strict=True)
        return [median(runs) for runs in samples]

    def take_counts(self):
        """What the model server has seen since it was last asked."""
        return Counter(httpx.get(self.url, trust_env=False).json())

    def report(self, what, figure, target, unit, note="", *, at_least=False):
        met = figure >= target if at_least else figure <= target
        self.missed += not met
        bound = f"at {'least' if at_least else 'most'} {target:g}{unit}"
        print(f"{'ok  ' if met else 'MISS'} {what}: {figure:.2f}{unit} ({bound}) {note}", flush=True)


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
