"""What workers add, and how soon they answer to a loss or a cancellation. `temporal` must be on PATH."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from functools import wraps

from benchmarks.harness import DITTO

SLOTS = 2


def until(condition):
    began = time.perf_counter()
    while not condition():
        assert time.perf_counter() - began < 120, "it never happened"
        time.sleep(0.01)
    return time.perf_counter() - began


@contextmanager
def started(bench, ready, *command):
    log = bench.folder / f"{os.urandom(4).hex()}.log"
    env = os.environ | {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    with (
        log.open("w") as file,
        subprocess.Popen(map(str, command), cwd=bench.folder, env=env, stdout=file, stderr=file) as process,
    ):
        try:
            until(lambda: ready in log.read_text() or process.poll() is not None)
            yield process
        finally:
            process.kill()


def on_temporal(benchmark):
    """The benchmark is also given a function that starts a worker."""

    @wraps(benchmark)
    def run(bench):
        if not shutil.which("temporal"):
            print(f"skip {benchmark.__name__}: temporal is not on PATH")
            return
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        bench.write("ditto.yaml", {"engine": {"temporal": {"address": f"127.0.0.1:{port}"}}, "drain_timeout": 0})
        bench.write("work/file", "x")
        server = ("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port)
        with started(bench, "Metrics:", *server), ExitStack() as stack:
            worker = (*DITTO, "worker", "--concurrency")
            benchmark(bench, lambda slots: stack.enter_context(started(bench, "serves", *worker, slots)))

    return run


def flow(bench, **task):
    return bench.write("w.yaml", {"workdir": "work", "concurrency": 32, "tasks": [{"id": "a", **task}]})


def tasks_a_second(bench, items, command):
    """From the first task's start to the last one's end, and the runner's whole cost."""
    measure = bench.once(*DITTO, "run", flow(bench, for_each=list(range(items)), run=command))
    shown = subprocess.run([*DITTO, "show", "last", "--json"], cwd=bench.folder, capture_output=True)
    return items / json.loads(shown.stdout)["tasks"]["a"]["duration"], measure


@on_temporal
def four_workers(bench, hire):
    hire(SLOTS)
    one, _ = tasks_a_second(bench, 10 * SLOTS, ["sleep", "1"])
    for _ in range(3):
        hire(SLOTS)
    four, _ = tasks_a_second(bench, 40 * SLOTS, ["sleep", "1"])
    note = f"{four / one:.2f} times the throughput: {four:.2f} tasks a second against {one:.2f}"
    bench.report("a task's share of time with four workers, against one", one / four, round(1 / 3.5, 3), "", note)


@on_temporal
def workers_ceiling(bench, hire):
    hire(16)
    (_, few), (rate, many) = (tasks_a_second(bench, items, ["true"]) for items in (20, 520))
    note = f"{rate:.0f} tasks a second through the development server; {many.megabytes:.0f} MB"
    bench.report("the runner's CPU time for a task on a worker", (many.cpu - few.cpu) * 1000 / 500, 20, " ms", note)


@on_temporal
def workers_lost_and_cancelled(bench, hire):
    workers, starts = {each.pid: each for each in (hire(1), hire(1))}, bench.folder / "work/starts"
    starts.touch()
    script = "trap 'touch cancelled' TERM; echo $PPID >> starts; sleep 60 & wait"
    with started(bench, "started", *DITTO, "run", flow(bench, run=script)) as runner:
        until(starts.read_text)
        workers[int(starts.read_text())].kill()
        bench.report("a killed worker's work restarts in", until(lambda: starts.read_text().count("\n") > 1), 10, " s")
        (cancelled := bench.folder / "work/cancelled").unlink(missing_ok=True)
        runner.terminate()
        bench.report("a cancellation reaches a worker's child in", until(cancelled.exists), 2, " s")


BENCHMARKS = [four_workers, workers_ceiling, workers_lost_and_cancelled]
