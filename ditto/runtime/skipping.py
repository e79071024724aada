"""Why a task that could start does not."""

from ditto.statuses import Status
from ditto.tasks.attempt import Attempt
from ditto.templates.interruptible import interruptible


def why_pruned(attempt: Attempt) -> str | None:
    agent, setup = attempt.task.body.agent, attempt.log.state.setup
    return setup["pruned"].get(agent.id) if attempt.task.optional and agent and not agent.file else None


async def why_skipped(attempt: Attempt) -> str | None:
    task, join = attempt.task, attempt.task.join
    if attempt.record.address in attempt.log.state.skips:
        return "asked to be skipped"
    before = {name: attempt.scope.find(name) for name in join.after if name not in task.ahead}
    skipped = [name for name, record in before.items() if record.status is Status.SKIPPED and not record.pruned]
    needed = [name for name in skipped if len(skipped) == len(before) or (join.mode == "all" and name in join.outputs)]
    if needed and not task.settled:
        return f"{needed[0]} was skipped"
    if task.when is not None and not await interruptible(attempt.renderer().holds, task.when):
        return "its condition does not hold"
    return None
