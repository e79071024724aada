"""Puts a person's correction through the checks that the task's own result had to pass."""

from dataclasses import replace

from ditto.agent import verification as loop
from ditto.errors import Code, Failure
from ditto.kinds import prompt
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.templates.interruptible import interruptible
from ditto.workflow.definitions import BestOf, Prompt, Repeat


async def fault_in(corrected: Result, attempt: Attempt) -> str | None:
    attempt = _as_the_work_saw_it(attempt)
    task = attempt.task
    try:
        await conforming(corrected.output, await interruptible(attempt.renderer().data, task.schema))
    except Failure as failure:
        if failure.code != Code.INVALID_OUTPUT:
            raise
        return failure.message
    if not task.verification:
        return None
    request = task.id
    if isinstance(task.kind, Prompt):
        request = (await interruptible(prompt.render, task.kind, attempt))["prompt"]
    return await loop.recheck(corrected, request, attempt.within("correction"))


def _as_the_work_saw_it(attempt: Attempt) -> Attempt:
    """Where rounds or candidates made the result, the checks are those of the last round or the winner."""
    task, record, scope = attempt.task, attempt.record, attempt.scope
    while isinstance(kind := task.kind, Repeat | BestOf):
        if isinstance(kind, Repeat):
            *earlier, record = record.children
            scope = scope.adding(round=len(earlier) + 1, previous=earlier[-1].output if earlier else None)
        else:
            scope = scope.adding(candidate=int(record.evidence["winner"]["candidate"]))
        task = kind.body
    return replace(attempt, task=task, scope=scope)
