"""What confinement and candidates' copies cost."""

import json
import os
import subprocess
import threading
import time
from pathlib import Path

from benchmarks.harness import DITTO
from ditto.files import changes


def confined_commands(bench):
    task = {"id": "a", "for_each": "{{ range(200) }}", "run": ["true"]}
    flows = [
        bench.write(f"{n}.yaml", {"concurrency": 1, "tasks": [task | more]})
        for n, more in enumerate(({}, {"write_scope": "out/"}))
    ]
    plain, confined = bench.medians(*((*DITTO, "run", flow) for flow in flows), rounds=5)
    bench.report("a write scope adds to a command", (confined.seconds - plain.seconds) * 1000 / 200, 10, " ms")


def isolated_commands(bench):
    """Checks in a row share one copy, so the difference is that of the strictest confinement alone."""
    bench.write("work/file", "x")
    task = {"id": "a", "prompt": "go", "verify": [{"run": ["true"]}] * 200}
    flows = [
        bench.write(f"{n}.yaml", {"workdir": "work", "tasks": [task | more]})
        for n, more in enumerate(({}, {"write_scope": "out/"}))
    ]
    plain, isolated = bench.medians(*((*DITTO, "run", flow) for flow in flows), rounds=5)
    bench.report("a sandbox adds to a command", (isolated.seconds - plain.seconds) * 1000 / 200, 30, " ms")


def three_candidates(bench):
    for n in range(10_000):
        bench.write(f"repo/src/d{n % 200}/f{n}.py", f"value = {n}\n" * 150)
    task = {"id": "a", "run": "date +%N > src/new", "verify": [{"run": "test -s src/new"}]}
    contest = {"write_scope": "src/", "best_of": {"count": 3, "pick": "fewest_changes"}}
    flows = [
        bench.write(f"{n}.yaml", {"workdir": "repo", "tasks": [task | more]}) for n, more in enumerate(({}, contest))
    ]
    plain, contested = bench.medians(*((*DITTO, "run", flow) for flow in flows), rounds=3)
    bench.report("three candidates in 10,000 files add", contested.seconds - plain.seconds, 3, " s")


def _large_repository(bench):
    """2,000 tracked files, 100,000 ignored ones, and an ignored file of 400 MB."""
    for n in range(2000):
        bench.write(f"large/src/d{n % 100}/f{n}.py", f"value = {n}\n" * 150)
    for n in range(100_000):
        bench.write(f"large/node_modules/p{n // 50}/f{n}.js", f"exports.value = {n};\n" * 100)
    bench.write("large/.gitignore", "node_modules/\n*.bin\n")
    (bench.folder / "large/weights.bin").write_bytes(os.urandom(400_000_000))
    commit = "git init -q && git add -A && git -c user.name=bench -c user.email=bench@example.org commit -qm All"
    subprocess.run(commit, shell=True, cwd=bench.folder / "large", check=True)
    os.sync()


def _peak_disk_use(bench, *command):
    """In MB, as the fall in the free space of the temporary folder's disk while the command runs."""

    def free():
        found = os.statvfs(bench.folder)
        return found.f_bfree * found.f_frsize

    running = threading.Thread(target=bench.once, args=command)
    before = least = free()
    running.start()
    while running.is_alive():
        least = min(least, free())
        time.sleep(0.01)
    return (before - least) / 1e6


def _seconds_in_commands(bench, flow, *options):
    """Of each of an agent's commands, by the journal. The first includes making the copy."""
    bench.once(*DITTO, "run", flow, *options)
    events = map(json.loads, bench.capture(*DITTO, "logs", "last", "--json", *options)[1].splitlines())
    return [event["seconds"] for event in events if event["type"] == "effect_finished" and event["kind"] == "drafting"]


def a_copy_of_a_large_repository(bench):
    _large_repository(bench)
    # Each repair runs the program again in the same copy, and the condition never holds.
    task = {"id": "a", "agent": "x", "prompt": "go", "write_scope": "src/", "optional": True}
    agents = {"x": {"command": ["echo", "done"]}}
    bench.write("once.yaml", {"workdir": "large", "agents": agents, "tasks": [task]})
    repaired = task | {"verify": [{"that": "output == 'never'"}], "repairs": 50}
    bench.write("often.yaml", {"workdir": "large", "agents": agents, "tasks": [repaired]})
    for wall, seconds, megabytes in (("bubblewrap", 1, 20), ("landlock", 30, 600)):
        options = ("--config", bench.write(f"{wall}.yaml", {"sandbox": wall}))
        first, *later = _seconds_in_commands(bench, "often.yaml", *options)
        bench.report(f"{wall}: making a copy takes", first, seconds, " s")
        bench.report(f"{wall}: a command in it takes", sorted(later)[len(later) // 2] * 1000, 30, " ms", "in all")
        bench.report(
            f"{wall}: the copy takes", _peak_disk_use(bench, *DITTO, "run", "once.yaml", *options), megabytes, " MB"
        )


def a_long_diff(bench):
    old = Path(bench.folder, bench.write("old", "".join(f"line {n}\n" for n in range(100_000))))
    new = Path(bench.folder, bench.write("new", "".join(f"line {n if n % 2 else -n}\n" for n in range(100_000))))
    began = time.perf_counter()
    changes.between("file", changes.fingerprint(old), old, new)
    bench.report("a diff of 100,000 lines, half of them changed", time.perf_counter() - began, 1, " s")


BENCHMARKS = [confined_commands, isolated_commands, three_candidates, a_copy_of_a_large_repository, a_long_diff]
