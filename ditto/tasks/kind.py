"""What a kind of task does. Each module in `kinds/` has one subclass of `TaskKind`."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from typing import ClassVar, Generic, NamedTuple, TypeVar, cast

from ditto.data import Json
from ditto.specs.loading import LoadContext, LoadedKind
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.namespace import Namespace
from ditto.workflow.definitions import Kind, Task

Form = TypeVar("Form", bound=Rendered)


class InnerTask(NamedTuple):
    """A task inside another, with the names that it saw."""

    task: Task
    state: TaskState
    namespace: Namespace


class Draft(NamedTuple):
    """Work that its checks may send back."""

    produce: Callable[[], Awaitable[Result]]
    complain: Callable[[str, str | None], None] | None = None  # takes the text, and its gist for cache keys


class TaskKind(Kind, ABC, Generic[Form]):
    """`Form` is the kind's rendered form. Only `render` and `perform` must be given."""

    sends_secrets: ClassVar[bool] = False  # its rendered form may hold some, so the journal gets a masked one
    is_computed: ClassVar[bool] = False  # its result comes from templates alone
    uses_working_copy: ClassVar[bool] = False  # under `verify`, its changes to files wait for the checks

    @classmethod
    def load(cls, spec: Spec, context: LoadContext, references: ReferenceChecker) -> LoadedKind:
        """For a kind in `kinds.registry`. The loader itself builds the kinds that hold other tasks."""
        raise NotImplementedError

    @abstractmethod
    def render(self, attempt: Attempt) -> Form:
        """Fills in the templates. What it gives is journaled, so it must be JSON, and it may be called twice."""

    @abstractmethod
    async def perform(self, rendered: Form, attempt: Attempt) -> Result:
        """Does the work, through `attempt`. After a crash it is called again, and its effects come from the journal."""

    def request_text(self, rendered: Form, attempt: Attempt) -> str:
        """What was asked for, in words, for a judge."""
        return attempt.task.id

    def draft(self, rendered: Form, request: str, attempt: Attempt) -> Draft:
        """The work as `verify` repeats it. `request` includes any contract."""
        return Draft(lambda: self.perform(rendered, attempt))

    def stubbed(self, output: Json) -> Result:
        """The result that a test's stub stands for."""
        return Result(output)

    @property
    def default_write_scope(self) -> tuple[str, ...] | None:
        """For a task that has no write scope, and is inside none."""
        return None

    def started_inside(self, state: TaskState, namespace: Namespace, run: RunState) -> Iterator[InnerTask]:
        """The tasks that were last opened inside it, for their cleanups."""
        return iter(())

    def result_source(self, state: TaskState, namespace: Namespace) -> InnerTask | None:
        """The round or candidate whose result it handed on."""
        return None


def kind_of(task: Task) -> TaskKind[Rendered]:
    """The loader builds no other `Kind`, and the runtime hands each kind only the forms that it rendered."""
    return cast("TaskKind[Rendered]", task.kind)
