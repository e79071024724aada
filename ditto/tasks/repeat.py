"""`repeat`: rounds of the same work, until a condition holds."""

from collections.abc import Iterator, Mapping

from ditto.core.data import Json
from ditto.core.errors import Code, Failure
from ditto.core.events import EventType
from ditto.core.records import Record
from ditto.core.statuses import Status
from ditto.core.words import count
from ditto.core.workflow import OnFailure, Repeat
from ditto.system.interruptible import interruptible
from ditto.tasks.attempt import Attempt, InnerTask, Result, Subgraph
from ditto.tasks.group import failure_inside
from ditto.tasks.scope import Scope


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


def started_inside(kind: Repeat, record: Record, scope: Scope, records: Mapping[str, Record]) -> Iterator[InnerTask]:
    previous = None
    for number, each in enumerate(record.children, start=1):
        yield InnerTask(kind.body, each, scope.adding(round=number, previous=previous))
        previous = each.output
