"""What a large recording costs to make and to replay."""

import json
import random

from benchmarks.harness import DITTO

ITEMS = 20_000


def many_items(bench):
    """Each prompt is 5 KB of its own, in lines."""
    rng = random.Random(0)
    for part in range(4):  # one file would be past the limit on what a template may read
        rows = (json.dumps(rng.randbytes(2470).hex("\n", 40)) for _ in range(ITEMS // 4))
        bench.write(f"{part}.jsonl", "\n".join(rows))
    tasks = [{"id": f"a{n}", "for_each": f"{{{{ load('{n}.jsonl') }}}}", "prompt": "{{ item }}"} for n in range(4)]
    workflow = bench.write("w.yaml", {"concurrency": 50, "tasks": tasks})
    plain, recorded, replayed = (
        bench.once(*DITTO, "run", workflow, "--log-level", "error", "--state", f"state{n}", *flags)
        for n, flags in enumerate(((), ("--record",), ("--replay",)))
    )
    assert bench.take_counts()["calls"] == 2 * ITEMS
    size = (bench.folder / "w.recording.yaml").stat().st_size / 1e6
    note = f"{recorded.cpu:.1f} s against {plain.cpu:.1f} s; {size:.0f} MB of recording; {recorded.megabytes:.0f} MB"
    bench.report(f"CPU of --record on {ITEMS:,} items of 5 KB", recorded.cpu / plain.cpu, 1.3, "x a plain run", note)
    note = f"{replayed.cpu:.1f} s; {replayed.megabytes:.0f} MB"
    bench.report("  --replay", replayed.cpu / plain.cpu, 1, "x a plain run", note)


BENCHMARKS = [many_items]
