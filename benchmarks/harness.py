"""Times whole processes in a scratch project."""

import csv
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
ROUNDS = int(os.environ.get("ROUNDS", 5))
NO_REPORTING = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_TRACKING": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "CREWAI_TESTING": "true",  # or a first run collects traces and offers to send them
    "OTEL_SDK_DISABLED": "true",
    "ANONYMIZED_TELEMETRY": "false",  # Chroma, which CrewAI imports
}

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

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.cpu:.2f} s of CPU, {self.megabytes:.0f} MB"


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

    def write_table(self, name, rows):
        with open(self.folder / name, "w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)

    def megabytes(self, pattern):
        """The size of the files that match."""
        return sum(path.stat().st_size for path in self.folder.glob(pattern) if path.is_file()) / 1e6

    def clean_environment(self):
        """Nothing of the user's is passed on, so no real key, proxy or tracing account can be picked up."""
        env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ} | NO_REPORTING
        return env | {"HOME": str(self.folder), "OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "unused"}

    def capture(self, *command, status=0, env=None):
        """The command's measure, and what it printed."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile() as report:
            stopwatch = [sys.executable, "-I", "-S", "-c", _STOPWATCH, report.name, *map(str, command)]
            subprocess.run(stopwatch, cwd=self.folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=log)
            out.seek(0)
            log.seek(0)
            output, figures = out.read().decode(errors="replace"), [float(word) for word in report.read().split()]
            assert figures[:1] == [status], (output + log.read().decode(errors="replace"))[-2000:]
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
