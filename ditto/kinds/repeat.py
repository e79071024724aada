"""`repeat`: rounds of the same work, until a condition holds."""

from collections.abc import Iterator, Mapping

from ditto.data import Json
from ditto.errors import Code, Failure
from ditto.kinds.nested_list import failure_inside
from ditto.state.events import EventType
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.attempt import Attempt, InnerTask, Result, Subgraph
from ditto.tasks.namespace import Namespace
from ditto.templates.interruptible import interruptible
from ditto.words import count
from ditto.workflow.definitions import OnFailure, Repeat


def render(kind: Repeat, attempt: Attempt) -> dict[str, Json]:
    return {"until": kind.until, "max": kind.most}


async def perform(kind: Repeat, rendered: dict[str, Json], attempt: Attempt) -> Result:
    record, previous = attempt.record, None
    for number in range(1, kind.most + 1):
        scope = attempt.scope.adding(round=number, previous=previous)
        await attempt.host.expand(Subgraph([str(number)], [kind.body], [scope].__getitem__, OnFailure.STOP, more=True))
        latest = record.children[number - 1]
        failed = latest.status is Status.FAILED
        renderer = attempt.renderer(scope.adding(output=latest.output))
        met = not failed and await interruptible(renderer.holds, kind.until)
        if failed or met:
            break
        previous = latest.output
    if len(record.children) > number:  # an earlier try went further
        attempt.emit(EventType.GRAPH_TRIMMED, keep=number)
    if failed:
        raise failure_inside(record)
    if not met and not kind.keep:
        raise Failure(Code.MAX_ROUNDS, f"the condition was not met in {count(number, 'round')}: {kind.until}")
    return Result.of(latest)


def started_inside(
    kind: Repeat, record: TaskState, scope: Namespace, records: Mapping[str, TaskState]
) -> Iterator[InnerTask]:
    previous = None
    for number, each in enumerate(record.children, start=1):
        yield InnerTask(kind.body, each, scope.adding(round=number, previous=previous))
        previous = each.output
