"""Usage: python -m benchmarks [PART OF A NAME]. Exits 1 if a target is missed."""

import sys

from benchmarks import confinement, overhead, planning, workers
from benchmarks.harness import scratch_project

missed = 0
for benchmark in (*overhead.BENCHMARKS, *planning.BENCHMARKS, *confinement.BENCHMARKS, *workers.BENCHMARKS):
    if "".join(sys.argv[1:]) in benchmark.__name__:
        with scratch_project() as bench:
            benchmark(bench)
            missed += bench.missed
sys.exit(bool(missed))
