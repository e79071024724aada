"""What ditto adds to the work itself, with its journal on."""

import time

import ditto
from benchmarks.harness import DITTO


def _fan_out(bench, size, **keys):
    task = {"id": "a", "for_each": f"{{{{ range({size}) }}}}", "prompt": "{{ item }}"}
    return bench.write(f"{size}.yaml", {"tasks": [task | keys]})


def cpu_for_each_call(bench):
    few, many = bench.medians(*((*DITTO, "run", _fan_out(bench, size)) for size in (100, 2100)), rounds=3)
    bench.report("CPU for each short call", (many.cpu - few.cpu) / 2, 2, " ms")


def hundred_thousand_items(bench):
    small, large = (bench.once(*DITTO, "run", _fan_out(bench, size)) for size in (10_000, 100_000))
    assert bench.take_counts()["calls"] == 110_000
    note = f"{small.seconds:.1f} s and {large.seconds:.1f} s"
    bench.report("from 10,000 to 100,000 calls, time grows", large.seconds / small.seconds, 11, "x", note)
    bench.report("  peak memory", large.megabytes, 250, " MB")
    (shown,) = bench.medians((*DITTO, "show", "last", "a[70000]"))
    bench.report("  show for one of them", shown.seconds, 0.5, " s", f"{shown.megabytes:.0f} MB")


def cached_items(bench):
    command = (*DITTO, "run", _fan_out(bench, 1200, cache=True, write="out/{{ item }}.txt"))
    bench.once(*command)
    (cached,) = bench.medians(command)
    assert bench.take_counts()["calls"] == 1200, "only the first run may call the model"
    assert len(list(bench.folder.glob("out/*.txt"))) == 1200
    bench.report("a cached run of 1,200 items that each write a file", cached.seconds, 1.5, " s")


def resume_ten_thousand(bench):
    tasks = [{"id": "a", "for_each": "{{ range(10001) }}", "prompt": "{{ read('last') if item == 10000 else item }}"}]
    bench.once(
        *DITTO, "run", bench.write("w.yaml", {"on_failure": "continue", "tasks": tasks}), "--run-id", "r", status=3
    )
    bench.write("last", "here now")
    began = time.time()
    bench.once(*DITTO, "resume", "r")
    started = ditto.Team.from_run("r", state=bench.folder / ".ditto").store.state.tasks["a[10000]"].result.started
    bench.report("a resume after 10,000 items starts new work", started - began, 2, " s")


def list_a_thousand_runs(bench):
    team = ditto.Team(
        bench.folder / bench.write("w.yaml", {"tasks": [{"id": "a", "value": 1}]}), state=bench.folder / ".ditto"
    )
    for _ in range(1000):
        team.run()
    bench.report("list over 1,000 runs", bench.medians((*DITTO, "list"))[0].seconds, 0.5, " s")


def help_text(bench):
    bench.report("--help", bench.medians((*DITTO, "--help"))[0].seconds, 0.1, " s")


BENCHMARKS = [
    cpu_for_each_call,
    hundred_thousand_items,
    cached_items,
    resume_ten_thousand,
    list_a_thousand_runs,
    help_text,
]
