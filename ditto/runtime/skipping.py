"""Why a task that could start does not."""

import math

from ditto.state.history import History
from ditto.statuses import Status
from ditto.tasks.attempt import Attempt
from ditto.templates.interruptible import interruptible
from ditto.words import duration
from ditto.workflow.definitions import Workflow

FEWEST_SAMPLES = 5


async def why_skipped(attempt: Attempt) -> str | None:
    task, join = attempt.task, attempt.task.join
    if attempt.state.address in attempt.run.skips:
        return "a person asked to skip it"
    before = {name: attempt.namespace.find(name) for name in join.after if name not in task.ahead}
    before = {name: each for name, each in before.items() if each.kind != "end"}  # a skipped one lets the list go on
    skipped = [name for name, each in before.items() if each.status is Status.SKIPPED and not each.progress.pruned]
    # A task is skipped if all its dependencies were, or under `join: all` if it uses a skipped task's output.
    needed = [name for name in skipped if len(skipped) == len(before) or (join.mode == "all" and name in join.outputs)]
    is_guard = task.kind.ends_list and task.when is not None  # skipping it untested would let the tasks below run
    if needed and not (task.settled or is_guard):
        return f"{needed[0]} was skipped"
    if task.when is not None and not await interruptible(attempt.renderer().holds, task.when):
        return "its condition does not hold"
    return None


def why_pruned(attempt: Attempt) -> str | None:
    if attempt.task.optional and (agent := attempt.task.body.agent) and not agent.file:
        return attempt.run.setup.pruned.get(agent.id)
    return None


def agents_to_prune(history: History, workflow: Workflow) -> dict[str, str]:
    """The agents whose optional tasks `prune` skips, each with the reason. The unreliable come first, then the slow."""
    rules, unreliable, slow = workflow.prune, [], []
    for name in {task.body.agent.id for task in workflow.root.walk() if task.optional and task.body.agent}:
        if (sums := history.agents.get(name)) and (samples := sums["samples"]) >= FEWEST_SAMPLES:
            reliability, latency = sums["successes"] / samples, sums["seconds"] / samples
            if reliability < rules.get("min_reliability", 0):
                unreliable.append((reliability, name, f"succeeded in {sums['successes']} of {samples} recent attempts"))
            elif latency > rules.get("max_latency", math.inf):
                slow.append((-latency, name, f"took {duration(latency)} on average in {samples} recent attempts"))
    most = most_to_prune(workflow)
    return {name: f"pruned: {name} {why}" for _, name, why in (sorted(unreliable) + sorted(slow))[:most]}


def most_to_prune(workflow: Workflow) -> int:
    share = workflow.prune.get("max_fraction", 0.3)
    return int(share * len(workflow.agents) + 1e-9)  # so that float error cannot round down
