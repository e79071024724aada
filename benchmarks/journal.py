"""What large values cost the journal."""

import random

from benchmarks.harness import DITTO


def shared_document(bench):
    """500 tasks that each quote the same 200 KB, at a different offset."""
    bench.write("document.txt", random.Random(0).randbytes(100_000).hex(" ", 4)[:200_000])
    quoting = "{{ item }} {{ 'so ' * (item % 17) }} {{ read('document.txt') }} {{ item }}"
    tasks = [{"id": "a", "for_each": "{{ range(500) }}", "run": "cat", "stdin": quoting}, {"id": "b", "value": 1}]
    bench.once(*DITTO, "run", bench.write("w.yaml", {"tasks": tasks}), "--run-id", "r")
    size = sum(path.stat().st_size for path in (bench.folder / ".ditto").rglob("*"))
    bench.report("the state folder of 500 commands that are given, and print, the same 200 KB", size / 1e6, 5, " MB")
    (shown,) = bench.medians((*DITTO, "show", "r", "a[250]"))
    bench.report("  show for one of them", shown.seconds, 0.5, " s", f"{shown.megabytes:.0f} MB")


BENCHMARKS = [shared_document]
