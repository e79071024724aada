"""Seeded runs with nested lists, faults and kills at random requests end as they would live, with no call paid twice."""

import os
import random
import signal
from collections import Counter

import pytest
from batches.setting import quickly
from batches.standins.base import EXPIRED, MISSING, Error
from providers.fakes.base import Turn
from support.project import eventually
from support.servers import DROP

_STEPS = ("upload", "create", "poll", "download", "delete", "list_batches")


def random_task(chance, name, depth):
    task = {"id": name, "parallel": chance.random() < 0.6}
    if depth and chance.random() < 0.6:
        inner = [random_task(chance, f"{name}{number}", depth - 1) for number in range(chance.randint(1, 3))]
        task |= {"tasks": inner, "output": {each["id"]: f"{{{{ tasks.{each['id']}.output }}}}" for each in inner}}
    else:
        task |= {"prompt": name, "context": []}
    if chance.random() < 0.4:
        task |= {"for_each": ["x", "y"], "concurrency": chance.randint(1, 2)}
    return task


@pytest.mark.parametrize("seed", range(int(os.environ.get("DITTO_TEST_SEEDS", 3))))
def test_a_broken_batched_run_ends_as_a_live_one(project, openai, seed):
    chance, answered = random.Random(seed), Counter()
    group = random_task(chance, "t", 3)
    workflow = {"tasks": [group], "on_failure": chance.choice(["stop", "cancel", "continue"])}
    faults = []

    def say(heard):
        if faults and chance.random() < 0.3:
            return faults.pop()
        answered[heard.said[0][1]] += 1
        return Turn(f"re: {heard.said[0][1]}")

    def maybe_kill():
        if kills and chance.random() < 0.25:
            eventually(lambda: project.started[-1].is_running)
            project.started[-1].signal(kills.pop())
            return DROP
        return None

    openai.say = say
    expected, needed = project.run(workflow, "--run-id", "live").output, answered.copy()
    answered.clear()
    faults, kills = [EXPIRED, MISSING, Error(400, "No")], [signal.SIGKILL] * 3
    openai.before, openai.after = dict.fromkeys(_STEPS, maybe_kill), dict.fromkeys(_STEPS, maybe_kill)
    for _ in range(8):
        if (done := project.run(workflow, "--batch", "--wait", setup=quickly)).code == 0:
            break
    assert (done.output, answered, openai.uploads) == (expected, needed, [])
    assert "batches" not in done.json
