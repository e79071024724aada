"""`ditto plan` on large graphs."""

import random

from benchmarks.harness import DITTO


def _workflow(size, chained):
    rng = random.Random(1)
    lines = ["agents: {x: {role: Worker}}", "tasks:"]
    for n in range(size):
        before = [n - 1][: bool(n)] if chained else rng.sample(range(n), min(n, 2))
        names = ", ".join(f"t{m}" for m in before)
        lines.append(f"  - {{id: t{n}, agent: x, prompt: Step {n}, parallel: true, dependencies: [{names}]}}")
    return "\n".join(lines)


def plan_ten_thousand(bench):
    for shape, chained in (("a random graph", False), ("a chain", True)):
        files = [bench.write(f"{size}.yaml", _workflow(size, chained)) for size in (10_000, 3500, 35_000)]
        usual, small, large = bench.medians(*((*DITTO, "plan", file) for file in files), rounds=3)
        bench.report(f"plan, 10,000 tasks in {shape}", usual.seconds, 2, " s")
        bench.report("  35,000 tasks against 3,500", large.seconds / small.seconds, 12, "x")


BENCHMARKS = [plan_ten_thousand]
