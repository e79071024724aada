"""`repeat`: rounds of the same work, until a condition holds."""

from collections.abc import Iterator

from ditto.errors import Code, Failure
from ditto.frozen import frozen
from ditto.state.events import GraphTrimmed
from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.attempt import Attempt, Result, Subgraph
from ditto.tasks.kind import InnerTask, TaskKind
from ditto.tasks.lists import failure_inside
from ditto.tasks.namespace import Namespace
from ditto.tasks.saving import rounds_that_count
from ditto.templates.interruptible import interruptible
from ditto.traits import Children
from ditto.words import count
from ditto.workflow.definitions import Approves, OnFailure, Task
from ditto.workflow.references import Template


class RenderedRepeat(Rendered):
    until: str
    max: int


@frozen
class RepeatKind(TaskKind[RenderedRepeat]):
    keyword = "repeat"
    children = Children.ROUNDS
    approves = Approves.RESULT  # an action is approved in each round instead

    body: Task  # what each round does
    until: Template
    max_rounds: int
    keep: bool  # if the condition is never met, use the last round's output rather than fail

    @property
    def wrapped(self) -> Task:
        return self.body

    def render(self, attempt: Attempt) -> RenderedRepeat:
        return {"until": self.until, "max": self.max_rounds}

    async def perform(self, rendered: RenderedRepeat, attempt: Attempt) -> Result:
        state, previous = attempt.state, None
        for number in range(1, self.max_rounds + 1):
            namespace = attempt.namespace.adding(round=number, previous=previous)
            await attempt.host.expand(self._round(number, namespace))
            latest = state.children[number - 1]
            failed = latest.status is Status.FAILED
            renderer = attempt.renderer(namespace.adding(output=latest.output))
            met = not failed and await interruptible(renderer.holds, self.until)
            if failed or met:
                break
            previous = latest.output
        if len(state.children) > number:  # an earlier attempt went further
            attempt.emit(GraphTrimmed(keep=number))
        if failed:
            raise failure_inside(state)
        if not met and not self.keep:
            raise Failure(Code.MAX_ROUNDS, f"the condition was not met in {count(number, 'round')}: {self.until}")
        is_partial = any(each.status is Status.PARTIAL for each in rounds_that_count(self.body, state))
        return Result.of(latest)._replace(status=Status.PARTIAL if is_partial else latest.status)

    def started_inside(self, state: TaskState, namespace: Namespace, run: RunState) -> Iterator[InnerTask]:
        return self._rounds(state, namespace)

    def result_source(self, state: TaskState, namespace: Namespace) -> InnerTask:
        *_, last = self._rounds(state, namespace)
        return last

    def _round(self, number: int, namespace: Namespace) -> Subgraph:
        return Subgraph([str(number)], [self.body], lambda _: namespace, OnFailure.STOP, more=True)

    def _rounds(self, state: TaskState, namespace: Namespace) -> Iterator[InnerTask]:
        previous = None
        for number, each in enumerate(state.children, start=1):
            yield InnerTask(self.body, each, namespace.adding(round=number, previous=previous))
            previous = each.output
