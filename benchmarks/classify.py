"""Classifies a table's rows into a table with their columns, beside a bare script, Curator and DocETL.

Curator and DocETL run once each, if they are installed. `WITHOUT=curator,docetl` leaves them out.
"""

import csv
import random
import shutil
import sys

from benchmarks.harness import DITTO, ROUNDS, median
from benchmarks.isolation import with_only_loopback
from benchmarks.peers import ENVIRONMENTS, RIVALS, WITHOUT
from benchmarks.server import label_of, prose

ROWS, ADDED, CAP = 5000, 10, 64
WORKFLOW = {
    "concurrency": CAP,
    "tasks": [
        {
            "id": "classify",
            "for_each": "{{ load('in.csv') }}",
            "prompt": "Classify this ticket: {{ item.text }}",
            "fields": {"label": {"enum": ["billing", "bug", "other"]}},
            "cache": True,
        },
        {"id": "save", "value": "{{ tasks.classify.table }}", "write": "out.csv"},
    ],
}
OURS = (*DITTO, "run", "workflow.yaml")


def _set_up(bench, count):
    rng = random.Random(0)
    rows = [
        {"id": str(n), "customer": f"c{n % 700}", "text": f"ticket {n} wait 20 {prose(rng, 200)}"[:199] + "."}
        for n in range(count)
    ]
    bench.write_table("in.csv", rows)
    bench.write("workflow.yaml", WORKFLOW)
    return rows


def _attempt(bench, command, rows, calls):
    """One timed run, which counts only if it made just these calls, and gave every row its own label."""
    measured, _ = bench.capture(*command, env=bench.clean_environment())
    counts = bench.take_counts()
    assert counts["tickets"] == calls and counts["most_in_flight"] <= CAP, (command, counts)
    with open(bench.folder / "out.csv", encoding="utf-8-sig", newline="") as file:
        table = {row["id"]: (row["customer"], row["text"], row["label"]) for row in csv.DictReader(file)}
    assert table == {row["id"]: (row["customer"], row["text"], label_of(int(row["id"]))) for row in rows}, command
    return measured


def _from_scratch(bench, command, rows):
    shutil.rmtree(bench.folder / ".ditto", ignore_errors=True)
    (bench.folder / "out.csv").unlink(missing_ok=True)
    return _attempt(bench, command, rows, len(rows))


def _script(bench, python, name):
    return python, RIVALS / f"{name}_rows.py", bench.url, "in.csv", "out.csv"


def five_thousand_rows(bench):
    with_only_loopback(bench, measure)


def measure(bench):
    rows, bare = _set_up(bench, ROWS), _script(bench, sys.executable, "bare")
    turns = [[_from_scratch(bench, each, rows) for each in (OURS, bare)] for _ in range(min(ROUNDS, 3))]
    figures = dict(zip(("ditto", "bare script"), map(median, zip(*turns, strict=True)), strict=True))
    for name in ("Curator", "DocETL"):
        python = ENVIRONMENTS / name.lower() / "bin/python"
        if python.exists() and name.lower() not in WITHOUT:
            figures[name] = _from_scratch(bench, _script(bench, python, name.lower()), rows)
    print(f"     {ROWS:,} rows:", "; ".join(f"{name} {figure}" for name, figure in figures.items()))
    ours = figures["ditto"].seconds
    bench.report("  time against the bare script", ours / figures["bare script"].seconds, 1.6, "x")
    if "Curator" in figures:
        bench.report("  faster than Curator", figures["Curator"].seconds / ours, 2, "x", at_least=True)


def ten_rows_added(bench):
    _from_scratch(bench, OURS, _set_up(bench, ROWS))
    journal, everything = bench.megabytes(".ditto/journal.db*"), bench.megabytes(".ditto/**/*")
    again = _attempt(bench, OURS, _set_up(bench, ROWS + ADDED), ADDED)
    bench.report(f"{ADDED} rows added to {ROWS:,}, in {ADDED} calls", again.seconds, 2, " s", str(again))
    note = f"{bench.megabytes('.ditto/journal.db*') - journal:.1f} MB of it in the journal"
    bench.report("  more state", bench.megabytes(".ditto/**/*") - everything, 2, " MB", note)


BENCHMARKS = [five_thousand_rows, ten_rows_added]
