"""`tasks`: a nested list. The workflow's own list, another file's, and a leader's plan all run through here."""

from collections.abc import Callable, Iterator, Mapping

from ditto.core.data import Json
from ditto.core.errors import Code, Failure
from ditto.core.records import Record
from ditto.core.statuses import Status
from ditto.core.workflow import Group
from ditto.graph import verdicts
from ditto.system.interruptible import interruptible
from ditto.tasks import cleanup
from ditto.tasks.attempt import Attempt, InnerTask, Result, Subgraph
from ditto.tasks.conformance import conforming
from ditto.tasks.scope import Listed, Scope


def render(kind: Group, attempt: Attempt) -> dict[str, Json]:
    return {"tasks": list(kind.by_id)}


async def perform(kind: Group, rendered: dict[str, Json], attempt: Attempt) -> Result:
    result = await run_list(kind, attempt.scope, attempt)
    await conforming(result.output, rendered.get("schema"))
    return result


async def run_list(
    group: Group, outer: Scope, attempt: Attempt, adjust: Callable[[Scope, str], Scope] = lambda scope, name: scope
) -> Result:
    """`adjust` gives one of the tasks names of its own."""
    scope = outer.inside(listed := Listed(group, attempt.log.state.tasks, attempt.record))

    def scope_of(index: int) -> Scope:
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
    group: Group,
    record: Record,
    outer: Scope,
    records: Mapping[str, Record],
    adjust: Callable[[Scope, str], Scope] = lambda scope, name: scope,
) -> Iterator[InnerTask]:
    scope = outer.inside(Listed(group, records, record))
    for child in record.children:
        if child.name in group.by_id:
            yield InnerTask(group.by_id[child.name], child, adjust(scope, child.name))


def failure_inside(record: Record, output: Json = None) -> Failure:
    failures = record.failures()
    optional = {
        inner.address for each in record.walk() if each.optional and each is not record for inner in each.walk()
    }
    # A rejection is the cause only if nothing else went wrong, and then another attempt would not help.
    first = min(failures, key=lambda each: (each["task"] in optional, each["code"] == Code.REJECTED))
    message, final = f"{first['task']}: {first['message']}", first["code"] == Code.REJECTED
    return Failure(first["code"], message, final=final, inherited=True, output=output)


def _output(kind: Group, attempt: Attempt, scope: Scope, status: Status) -> Json:
    if kind.output is None:
        return scope.find(kind.final_task.id).output if kind.final_task else None
    try:
        return attempt.masking_renderer(scope).data(kind.output)
    except Failure as failure:
        if status is Status.COMPLETED or (status is Status.PARTIAL and failure.code != Code.TEMPLATE_ERROR):
            raise
        return None  # it wanted the output of a task that failed, which is already reported
