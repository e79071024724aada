"""Usage: python -m benchmarks [PART OF A NAME, such as peers or peers.one_call]. Exits 1 if a target is missed."""

import compileall
import sys

from benchmarks import (
    batches,
    classify,
    confinement,
    evals,
    growth,
    journal,
    limits,
    overhead,
    pace,
    peers,
    planning,
    recording,
    web,
    workers,
)
from benchmarks.harness import HERE, scratch_project

compileall.compile_dir(HERE.parent / "ditto", quiet=1)  # as installing does, and did for the peers
missed = 0
for benchmark in (
    *peers.BENCHMARKS,
    *classify.BENCHMARKS,
    *overhead.BENCHMARKS,
    *pace.BENCHMARKS,
    *journal.BENCHMARKS,
    *growth.BENCHMARKS,
    *limits.BENCHMARKS,
    *recording.BENCHMARKS,
    *batches.BENCHMARKS,
    *evals.BENCHMARKS,
    *planning.BENCHMARKS,
    *confinement.BENCHMARKS,
    *web.BENCHMARKS,
    *workers.BENCHMARKS,
):
    if "".join(sys.argv[1:]) in f"{benchmark.__module__.removeprefix('benchmarks.')}.{benchmark.__name__}":
        with scratch_project() as bench:
            benchmark(bench)
            missed += bench.missed
sys.exit(bool(missed))
