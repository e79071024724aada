"""`resume --failed --model M` makes M stand in for the models of the prompts that failed, for the rest of the run."""

from ditto.state.run import RunState
from ditto.state.task import TaskState


def failed_prompts(run: RunState) -> list[str]:
    """Their addresses. A `repeat` or `best_of` that failed as a whole stands for the prompts inside it."""
    return [
        task.address
        for task in run.root.walk()
        if task.own_error and not (task.is_rejected or task.is_candidate)
        if task.traits.asks_model or (task.defers_caching and any(each.traits.asks_model for each in task.walk()))
    ]


def stand_in_for(task: TaskState, run: RunState) -> str | None:
    if not (models := run.setup.options.get("stand_ins")):
        return None
    named = (each.address for each in task.lineage() if each is task or each.defers_caching)
    return next((models[address] for address in named if address in models), None)
