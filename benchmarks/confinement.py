"""What confinement and candidates' copies cost."""

from benchmarks.harness import DITTO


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
    bench.report("a sandbox adds to a command", (isolated.seconds - plain.seconds) * 1000 / 200, 10, " ms")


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


BENCHMARKS = [confined_commands, isolated_commands, three_candidates]
