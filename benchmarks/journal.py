"""What large values cost in memory and in the state folder."""

import json
import random

from benchmarks.harness import DITTO
from benchmarks.server import prose

ITEMS, PARTS, LENGTH = 20_000, 4, 5000  # one table of them all would be past the limit on a template's value


def _report_show(bench, address):
    (shown,) = bench.medians((*DITTO, "show", "r", address))
    bench.report("  show for one of them", shown.seconds, 0.5, " s", f"{shown.megabytes:.0f} MB")


def shared_document(bench):
    """500 tasks that each quote the same 200 KB, at a different offset."""
    bench.write("document.txt", prose(random.Random(0), 200_000))
    quoting = "{{ item }} {{ 'so ' * (item % 17) }} {{ read('document.txt') }} {{ item }}"
    tasks = [{"id": "a", "for_each": "{{ range(500) }}", "prompt": quoting}]
    run = bench.once(*DITTO, "run", bench.write("w.yaml", {"tasks": tasks}), "--run-id", "r")
    bench.report("the state folder of 500 prompts that share 200 KB", bench.megabytes(".ditto/**/*"), 5, " MB")
    bench.report("  peak memory", run.megabytes, 100, " MB", str(run))
    _report_show(bench, "a[250]")


def reading_a_large_file(bench):
    """An agent reads on through a file of 20 MB, in 20 calls."""
    rng = random.Random(0)
    bench.write("large.txt", "".join(f"{prose(rng, 999)}\n" for _ in range(20_000)))
    agents = {"reader": {"role": "Reader", "tools": ["read_file"], "max_iterations": 25}}
    tasks = [{"id": "a", "agent": "reader", "prompt": "read 20 parts of large.txt"}]
    run = bench.once(*DITTO, "run", bench.write("w.yaml", {"agents": agents, "tasks": tasks}))
    assert bench.take_counts()["calls"] == 21
    bench.report("the state folder after 20 reads of a 20 MB file", bench.megabytes(".ditto/**/*"), 24, " MB")
    bench.report("  peak memory", run.megabytes, 200, " MB", str(run))


def _long_items(bench, what, prompt, cell_length):
    """Rows from CSV files are written to tables. The run waits for approval at its end, and is resumed."""
    rng, tasks = random.Random(0), []
    for part in range(PARTS):
        rows = [{"id": n, "text": prose(rng, cell_length)} for n in range(ITEMS // PARTS)]
        bench.write_table(f"in{part}.csv", rows)
        tasks += [
            {"id": f"a{part}", "for_each": f"{{{{ load('in{part}.csv') }}}}", "prompt": prompt},
            {"id": f"save{part}", "value": f"{{{{ tasks.a{part}.table }}}}", "write": f"out{part}.csv"},
        ]
    bench.write("w.yaml", {"concurrency": 64, "tasks": [*tasks, {"id": "end", "value": 1, "approval": True}]})
    run = bench.once(*DITTO, "run", "w.yaml", "--run-id", "r", status=4)
    bench.once(*DITTO, "approve", "r", "end")
    resumed = bench.once(*DITTO, "resume", "r")
    assert bench.take_counts()["calls"] == ITEMS
    text = ITEMS * LENGTH / 1e6
    assert bench.megabytes("out*.csv") > text
    bench.report(f"peak memory for {ITEMS:,} {what} of 5 KB", run.megabytes, 150, " MB", str(run))
    bench.report("  to resume them", resumed.megabytes, 150, " MB", str(resumed))
    bench.report("  the state folder", bench.megabytes(".ditto/**/*") / text, 1.2, "x the text")
    _report_show(bench, "a2[250]")


def long_prompts(bench):
    _long_items(bench, "prompts", "Sum this up: {{ item.text }}", LENGTH)


def long_replies(bench):
    _long_items(bench, "replies", f"say {LENGTH} about {{{{ item.text }}}}", 40)


def long_files(bench):
    """Each file gets a long reply, which is written to a file of its own."""
    rng = random.Random(0)
    for number in range(ITEMS):
        bench.write(f"docs/{number}.md", prose(rng, LENGTH))
    prompt = f"say {LENGTH} about {{{{ item.text }}}}"
    task = {"id": "a", "for_each": "{{ files('docs/*.md') }}", "prompt": prompt, "write": "out/{{ item.name }}"}
    run = bench.once(*DITTO, "run", bench.write("w.yaml", {"concurrency": 64, "tasks": [task], "output": "done"}))
    assert bench.take_counts()["calls"] == ITEMS
    assert bench.megabytes("out/*.md") >= ITEMS * LENGTH / 1e6
    bench.report(f"peak memory for {ITEMS:,} files of 5 KB, each rewritten", run.megabytes, 150, " MB", str(run))


def long_output(bench):
    """The replies are the run's output, so they are printed and put in the report."""
    task = {"id": "a", "for_each": f"{{{{ range({ITEMS}) }}}}", "prompt": f"say {LENGTH} about {{{{ item }}}}"}
    run, printed = bench.capture(*DITTO, "run", bench.write("w.yaml", {"concurrency": 64, "tasks": [task]}))
    assert [len(reply) for reply in json.loads(printed)] == [LENGTH] * ITEMS
    assert bench.megabytes("**/report.json") > ITEMS * LENGTH / 1e6
    bench.report(f"peak memory for an output of {ITEMS:,} replies of 5 KB", run.megabytes, 150, " MB", str(run))


BENCHMARKS = [shared_document, reading_a_large_file, long_prompts, long_replies, long_files, long_output]
