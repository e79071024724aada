"""`tasks`: a nested list. The workflow's own list is one too."""

from ditto.core.data import Json
from ditto.core.errors import Code, Failure
from ditto.core.records import Record
from ditto.core.statuses import Status
from ditto.core.workflow import Group
from ditto.graph import verdicts
from ditto.tasks.attempt import Attempt, Result, Subgraph
from ditto.tasks.conformance import conforming
from ditto.tasks.scope import Listed, Scope


def render(kind: Group, attempt: Attempt) -> dict[str, Json]:
    return {"tasks": list(kind.by_id)}


async def perform(kind: Group, rendered: dict[str, Json], attempt: Attempt) -> Result:
    scope = attempt.scope.inside(Listed(kind, attempt.log.state.tasks, attempt.record, attempt.task.id))
    subgraph = Subgraph(list(kind.by_id), kind.tasks, lambda _: scope, kind.on_failure, kind.concurrency, kind.left_out)
    outcome = await attempt.expand(subgraph)
    if outcome.stopped:
        raise failure_inside(attempt.record)
    status = verdicts.of_group(kind.tasks, outcome.statuses)
    output = _output(kind, attempt, scope, status)
    if status is Status.FAILED:
        raise failure_inside(attempt.record, output)
    return Result(conforming(output, rendered.get("schema")), status=status)


def failure_inside(record: Record, output: Json = None) -> Failure:
    first = record.failures()[0]
    return Failure(first["code"], f"{first['task']}: {first['message']}", inherited=True, output=output)


def _output(kind: Group, attempt: Attempt, scope: Scope, status: Status) -> Json:
    if kind.output is None:
        return scope.find(kind.tasks[-1].id).output if kind.tasks else None
    try:
        return attempt.renderer(scope).data(kind.output)
    except Failure as failure:
        if status is Status.COMPLETED or (status is Status.PARTIAL and failure.code != Code.TEMPLATE_ERROR):
            raise
        return None  # it wanted the output of a task that failed, which is already reported
