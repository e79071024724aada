"""A random workflow that is killed, interrupted, paused and kept waiting ends as it would have with no break.

DITTO_TEST_SEEDS is a count, or FIRST:LAST. To run seed 17 alone:

    DITTO_TEST_SEEDS=17:17 pytest tests/test_broken_runs.py
"""

import os
from random import Random

import pytest
from support import resume_rules
from support.broken_runs import ENDED, Break, Run
from support.random_workflows import generate


def seeds():
    first, colon, last = os.environ.get("DITTO_TEST_SEEDS", "20").partition(":")
    return range(int(first), int(last) + 1) if colon else range(int(first))


def random_breaks(random, unbroken):
    """They are spread over the length of the unbroken run."""
    lengths = {"event": unbroken.events[-1].seq, "action": len(unbroken.actions)}
    breaks = []
    for share in sorted(random.random() for _ in range(random.randint(1, 3))):
        how = random.choice(["kill", "kill", "kill", "SIGINT", "SIGTERM", "pause"])
        at = random.choice(["event", "action"]) if unbroken.actions else "event"
        breaks.append(Break(how, at, 1 + int(share * lengths[at])))
    return breaks


def describe(seed, run):
    print(f"To run this alone: DITTO_TEST_SEEDS={seed}:{seed} pytest tests/test_broken_runs.py")
    print(f"The run is in {run.folder}")
    for name, text in run.workflow.texts().items():
        print(f"\n# {name}\n{text}")
    print(f"Rejected: {run.workflow.rejected}\n")
    done = 0
    for leg in run.legs:
        print(leg)
        print("   ", ", ".join(f"{action.kind} {action.address}" for action in leg.actions[done:]))
        done = len(leg.actions)


def check(faults):
    if found := list(faults):
        pytest.fail("\n".join(found), pytrace=False)


@pytest.mark.parametrize("seed", seeds())
def test_a_broken_run_ends_as_an_unbroken_one(seed, tmp_path):
    random = Random(seed)
    workflow = generate(random)
    with Run(workflow, tmp_path / "unbroken") as unbroken, Run(workflow, tmp_path / "broken") as broken:
        try:
            whole = unbroken.go("run", "w.yaml", "--run-id", "r", wait=True)
            assert whole.status in ENDED, whole.err
            check(resume_rules.faults_of_any_run(unbroken))

            broken.breaks = random_breaks(random, whole)
            broken.finish(stays=lambda: random.random() < 0.3)
            check(resume_rules.faults_of_breaks(unbroken, broken))

            outcome, broken.breaks = broken.outcome(), []
            broken.go("resume", "r")
            check(resume_rules.faults_of_one_more_resume(broken, outcome))
        finally:
            describe(seed, broken if broken.legs else unbroken)  # pytest shows it only for a failure
