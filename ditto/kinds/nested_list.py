"""`tasks`: a nested list. The workflow's own list is one too."""

from collections.abc import Iterator

from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.tasks.kind import InnerTask, TaskKind
from ditto.tasks.lists import run_list, started_in_list
from ditto.tasks.namespace import Namespace
from ditto.traits import Children
from ditto.workflow.definitions import TaskList


class RenderedList(Rendered):
    tasks: list[str]


class ListKind(TaskList, TaskKind[RenderedList]):
    keyword = "tasks"
    children = Children.LISTED

    @property
    def task_list(self) -> TaskList:
        return self

    def render(self, attempt: Attempt) -> RenderedList:
        return {"tasks": list(self.by_id)}

    async def perform(self, rendered: RenderedList, attempt: Attempt) -> Result:
        result = await run_list(self, attempt.namespace, attempt)
        await conforming(result.output, rendered.get("schema"))
        return result

    def started_inside(self, state: TaskState, namespace: Namespace, run: RunState) -> Iterator[InnerTask]:
        return started_in_list(self, state, namespace, run)
