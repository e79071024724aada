"""What ditto adds to the work itself, with its journal on."""

import sys
import time

import ditto
from benchmarks.harness import DITTO, HERE


def one_call(bench):
    workflow = bench.write("w.yaml", {"tasks": [{"id": "a", "prompt": "hello"}]})
    ours, bare = bench.medians((*DITTO, "run", workflow), (sys.executable, HERE / "bare.py", bench.url, 1, 1, 0))
    bench.report(
        "one call, against a bare script",
        ours.seconds / bare.seconds,
        2,
        "x",
        f"{ours.seconds:.2f} s and {bare.seconds:.2f} s",
    )


def thousand_calls(bench):
    tasks = [
        {"id": "a", "for_each": "{{ range(1000) }}", "prompt": "wait 100 {{ item }}"},
        {"id": "join", "value": "{{ tasks.a.output | length }}"},
    ]
    workflow = bench.write("w.yaml", {"concurrency": 100, "tasks": tasks})
    ours, bare = bench.medians((*DITTO, "run", workflow), (sys.executable, HERE / "bare.py", bench.url, 1000, 100, 100))
    bench.report(
        "1,000 calls of 100 ms, cap 100",
        ours.seconds / bare.seconds,
        1.5,
        "x",
        f"{ours.seconds:.2f} s and {bare.seconds:.2f} s",
    )
    bench.report("  its peak memory", ours.megabytes, 100, " MB")


def cpu_for_each_call(bench):
    flows = [
        bench.write(f"{n}.yaml", {"tasks": [{"id": "a", "for_each": f"{{{{ range({n}) }}}}", "prompt": "{{ item }}"}]})
        for n in (100, 2100)
    ]
    few, many = bench.medians(*((*DITTO, "run", flow) for flow in flows), rounds=3)
    bench.report("CPU for each short call", (many.cpu - few.cpu) / 2, 2, " ms")


def resume_ten_thousand(bench):
    tasks = [{"id": "a", "for_each": "{{ range(10001) }}", "prompt": "{{ read('last') if item == 10000 else item }}"}]
    bench.once(
        *DITTO, "run", bench.write("w.yaml", {"on_failure": "continue", "tasks": tasks}), "--run-id", "r", status=3
    )
    bench.write("last", "here now")
    began = time.time()
    bench.once(*DITTO, "resume", "r")
    started = ditto.Team.from_run("r", state=bench.folder / ".ditto").store.state.tasks["a[10000]"].started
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


BENCHMARKS = [one_call, thousand_calls, cpu_for_each_call, resume_ten_thousand, list_a_thousand_runs, help_text]
