"""An eval of 5,000 cases, beside promptfoo. Both run in a network namespace that has nothing but loopback."""

import json
import os
import shutil

from benchmarks.harness import DITTO, HERE
from benchmarks.isolation import with_only_loopback

PROMPTFOO = os.environ.get("PROMPTFOO", HERE.parent / ".tools/peers/promptfoo/node_modules/.bin/promptfoo")
CASES, CONCURRENCY = 5000, 8
NO_REPORTING = {
    f"PROMPTFOO_DISABLE_{name}": "true"
    for name in ("TELEMETRY", "UPDATE", "SHARING", "SHARE_EMAIL_REQUEST", "REMOTE_GENERATION")
}


def beside_promptfoo(bench):
    with_only_loopback(bench, measure)


def measure(bench):
    rows = (f"Message number {n},{'no' if n % 5 == 0 else 'ok'}\n" for n in range(CASES))
    bench.write("cases.csv", "text,label\n" + "".join(rows))
    ours, theirs = _ditto(bench), _promptfoo(bench)
    for what, name, unit in (("time", "seconds", "s"), ("CPU time", "cpu", "s"), ("memory", "megabytes", "MB")):
        own, other = getattr(ours, name), getattr(theirs, name)
        note = f"{own:.1f} {unit} against {other:.1f} {unit}"
        bench.report(f"{what} of {CASES:,} cases, as a share of promptfoo's", 100 * own / other, 33.3, "%", note)


def _ditto(bench):
    task = {"id": "ask", "for_each": [], "prompt": "Sort this: {{ item.text }}"}
    bench.write("w.yaml", {"concurrency": CONCURRENCY, "tasks": [task]})
    scores = {"right": "output == case.label"}
    bench.write("w.eval.yaml", {"workflow": "w.yaml", "task": "ask", "cases": "cases.csv", "scores": scores})
    shutil.rmtree(bench.folder / ".ditto", ignore_errors=True)
    measured, output = bench.capture(*DITTO, "eval", "w.eval.yaml", "--json")
    assert json.loads(output)["variants"]["current"]["scores"]["right"]["mean"] == 0.8
    _check_calls(bench)
    return measured


def _promptfoo(bench):
    config = {
        "prompts": ["Sort this: {{ text }}"],
        "providers": [{"id": "openai:chat:m", "config": {"apiBaseUrl": bench.url, "apiKey": "none"}}],
        "tests": "file://cases.csv",
        "defaultTest": {"assert": [{"type": "equals", "value": "{{ label }}"}]},
        "sharing": False,
    }
    bench.write("promptfooconfig.yaml", config)
    shutil.rmtree(home := bench.folder / "home", ignore_errors=True)
    env = {"PATH": os.environ["PATH"], "HOME": str(home), **NO_REPORTING}
    options = "--max-concurrency", CONCURRENCY, "--no-table", "--no-progress-bar", "--no-share"
    measured, output = bench.capture(PROMPTFOO, "eval", *options, status=100, env=env)  # 100 means that some failed
    assert "4,000 passed" in output, output[-1000:]
    _check_calls(bench)
    return measured


def _check_calls(bench):
    counts = bench.take_counts()
    assert counts["calls"] == CASES, counts
    assert counts["most_in_flight"] <= CONCURRENCY, counts


BENCHMARKS = (beside_promptfoo,)
