"""`tasks`: a nested list. The workflow's own list, another file's, and a leader's plan all run through here."""

from collections.abc import Callable, Iterator, Mapping

from ditto.data import Json
from ditto.errors import Code, Failure
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks import cleanup, verdicts
from ditto.tasks.attempt import Attempt, InnerTask, Result, Subgraph
from ditto.tasks.conformance import conforming
from ditto.tasks.namespace import Listed, Namespace
from ditto.templates.interruptible import interruptible
from ditto.workflow.definitions import TaskList


def render(kind: TaskList, attempt: Attempt) -> dict[str, Json]:
    return {"tasks": list(kind.by_id)}


async def perform(kind: TaskList, rendered: dict[str, Json], attempt: Attempt) -> Result:
    result = await run_list(kind, attempt.scope, attempt)
    await conforming(result.output, rendered.get("schema"))
    return result


async def run_list(
    group: TaskList,
    outer: Namespace,
    attempt: Attempt,
    adjust: Callable[[Namespace, str], Namespace] = lambda scope, name: scope,
) -> Result:
    """`adjust` gives one of the tasks names of its own."""
    scope = outer.inside(listed := Listed(group, attempt.log.state.tasks, attempt.record))

    def scope_of(index: int) -> Namespace:
        task = group.tasks[index]
        return adjust(scope.hiding(listed, task.ahead), task.id)

    subgraph = Subgraph(list(group.by_id), group.tasks, scope_of, group.on_failure, group.concurrency, group.left_out)
    async with cleanup.afterwards(listed, scope_of, attempt) as cleaning:
        outcome = await attempt.host.expand(subgraph)
    if outcome.stopped:
        raise failure_inside(attempt.record)
    status = verdicts.of_group(group.tasks, outcome.statuses)
    output = await interruptible(_output, group, attempt, scope, status)
    if status is Status.FAILED:
        raise failure_inside(attempt.record, output)
    return Result(output, status=Status.PARTIAL if cleaning.failed else status)


def started_inside(
    group: TaskList,
    record: TaskState,
    outer: Namespace,
    records: Mapping[str, TaskState],
    adjust: Callable[[Namespace, str], Namespace] = lambda scope, name: scope,
) -> Iterator[InnerTask]:
    scope = outer.inside(Listed(group, records, record))
    for child in record.children:
        if child.name in group.by_id:
            yield InnerTask(group.by_id[child.name], child, adjust(scope, child.name))


def failure_inside(record: TaskState, output: Json = None) -> Failure:
    failures = record.failures()
    optional = {
        inner.address for each in record.walk() if each.optional and each is not record for inner in each.walk()
    }
    # A rejection is the cause only if nothing else went wrong, and then another attempt would not help.
    first = min(failures, key=lambda each: (each["task"] in optional, each["code"] == Code.REJECTED))
    message, final = f"{first['task']}: {first['message']}", first["code"] == Code.REJECTED
    return Failure(first["code"], message, final=final, inherited=True, output=output)


def _output(kind: TaskList, attempt: Attempt, scope: Namespace, status: Status) -> Json:
    if kind.output is None:
        return scope.find(kind.final_task.id).output if kind.final_task else None
    try:
        return attempt.masking_renderer(scope).data(kind.output)
    except Failure as failure:
        if status is Status.COMPLETED or (status is Status.PARTIAL and failure.code != Code.TEMPLATE_ERROR):
            raise
        return None  # it wanted the output of a task that failed, which is already reported
