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
    """A task inside another, with the namespace that it ran in."""

    task: Task
    state: TaskState
    namespace: Namespace


class Draft(NamedTuple):
    """Work that `verify` can ask for repeatedly, with a complaint after each failed check."""

    produce: Callable[[], Awaitable[Result]]
    complain: Callable[[str, str | None], None] | None = None  # takes the complaint, and its gist for cache keys


class TaskKind(Kind, ABC, Generic[Form]):
    """`Form` is the kind's rendered form. Only `render` and `perform` must be given."""

    sends_secrets: ClassVar[bool] = False  # the rendered form may hold secrets, so the journal gets a masked copy
    is_computed: ClassVar[bool] = False  # the result comes from templates alone, so is already masked
    uses_working_copy: ClassVar[bool] = False  # under `verify`, changes to files wait for the checks

    @classmethod
    def load(cls, spec: Spec, context: LoadContext, references: ReferenceChecker) -> LoadedKind:
        """Builds a kind in `kinds.registry` from its YAML. The loader itself builds the kinds that hold other tasks."""
        raise NotImplementedError

    @abstractmethod
    def render(self, attempt: Attempt) -> Form:
        """Fills in the templates. The result is journaled, so must be JSON. May be called more than once."""

    @abstractmethod
    async def perform(self, rendered: Form, attempt: Attempt) -> Result:
        """Does the work, through `attempt`. Called again after a crash or a wait, when known effects are reused.

        It must pass the output through `conforming`, with the rendered `schema`, if the task may have `fields`.
        """

    def request_text(self, rendered: Form, attempt: Attempt) -> str:
        """What was asked for, in words, for a judge."""
        return attempt.task.id

    def draft(self, rendered: Form, request: str, attempt: Attempt) -> Draft:
        """The work as `verify` repeats it. `request` includes any contract."""
        return Draft(lambda: self.perform(rendered, attempt))

    def schema_of_stub(self, rendered: Form) -> Json:
        """What the output of a test's stub must fit."""
        return rendered.get("schema")

    def stubbed(self, output: Json) -> Result:
        """The result that a test's stub stands for."""
        return Result(output)

    @property
    def default_write_scope(self) -> tuple[str, ...] | None:
        """The write scope to use if neither the task nor any task around it has one."""
        return None

    def started_inside(self, state: TaskState, namespace: Namespace, run: RunState) -> Iterator[InnerTask]:
        """The task's children as last opened, so that their cleanups can be run."""
        return iter(())

    def result_source(self, state: TaskState, namespace: Namespace) -> InnerTask | None:
        """The round or candidate whose result became the task's own."""
        return None


def kind_of(task: Task) -> TaskKind[Rendered]:
    """A safe cast: the loader builds only `TaskKind`s, and each is handed only forms that it rendered itself."""
    return cast("TaskKind[Rendered]", task.kind)
