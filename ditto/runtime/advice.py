"""Warnings about keys that are valid, but cannot do in this workflow what they are there for."""

from collections.abc import Iterator

from ditto.runtime.agent_needs import lacking_write_scopes
from ditto.runtime.skipping import most_to_prune
from ditto.words import count
from ditto.workflow.definitions import OnFailure, Task, Workflow


def warnings_about(workflow: Workflow) -> list[str]:
    if workflow.evaluation:
        return []
    return list(dict.fromkeys([*_idle_joins(workflow), *_idle_pruning(workflow), *lacking_write_scopes(workflow.root)]))


def _idle_joins(workflow: Workflow) -> Iterator[str]:
    for owner in workflow.root.walk():
        tasks = owner.kind.task_list
        if not tasks or tasks.on_failure is OnFailure.CONTINUE:
            continue
        for task in tasks.tasks:
            if task.settled and any(_can_only_fail_outright(tasks.by_id[name]) for name in task.waits_for):
                yield (
                    f"`{task.id}` has `join: settled`, but it will not run after a failure, because `on_failure: "
                    f"{tasks.on_failure.value}` starts nothing new. "
                    "Set `on_failure: continue` on the workflow, or on the group that holds the task."
                )


def _can_only_fail_outright(task: Task) -> bool:
    """`join: settled` still has a use after a task that is optional, or may be skipped, or may succeed in part."""
    may_be_partial = getattr(task.kind, "on_failure", None) is OnFailure.CONTINUE
    return not (task.optional or task.when is not None or may_be_partial)


def _idle_pruning(workflow: Workflow) -> Iterator[str]:
    if not workflow.prune:
        return
    if not any(task.optional and task.body.agent for task in workflow.root.walk()):
        yield "`prune` will skip nothing, because no task has both an `agent` and `optional: true`."
    elif not workflow.prune.keys() & {"min_reliability", "max_latency"}:
        yield "`prune` will skip nothing, because it has neither `min_reliability` nor `max_latency`."
    elif not most_to_prune(workflow):
        agents = count(len(workflow.agents), "agent")
        yield f"`prune` will skip nothing, because `max_fraction` of {agents} is less than one agent. Raise it."
