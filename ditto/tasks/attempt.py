"""What a kind of task is given, and what it gives back."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Any, NamedTuple, Protocol

from ditto.data import Json
from ditto.effects.actions import Effect, FileEdit
from ditto.errors import Code, Failure
from ditto.executors.gate import EffectOptions, Gate
from ditto.files.write_scopes import is_settings_or_recording
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.state.events import EventType
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks import masking
from ditto.tasks.namespace import Namespace
from ditto.tasks.sources import Sources
from ditto.tasks.working_copy import Bench
from ditto.templates.rendering import Renderer
from ditto.words import listing
from ditto.workflow.definitions import OnFailure, Task


@frozen
class Result:
    output: Json
    details: Mapping[str, Json] = field(default_factory=dict)  # such as stderr
    status: Status = Status.COMPLETED
    saved: Json = None  # what `artifact` and `write` keep, if not the output
    changes: Mapping[str, Json] = field(default_factory=dict)  # to files, yet to be applied
    checking: float = 0  # seconds

    @classmethod
    def of(cls, inner: TaskState) -> "Result":
        """That of a round or a candidate, to be handed on as its task's own."""
        saved = inner.details.get("stdout") if isinstance(inner.output, str) else None
        return cls(inner.output, inner.details, inner.status, saved, inner.entry["changes"] if inner.entry else {})

    @property
    def content(self) -> Json:
        """What is saved, and what checks are given."""
        return self.output if self.saved is None else self.saved


@frozen
class Subgraph:
    """Tasks to run inside another. This is the one way that a run grows."""

    names: Sequence[str]
    tasks: Sequence[Task]
    scope_of: Callable[[int], Namespace]  # by position, asked as each starts
    on_failure: OnFailure
    concurrency: int | None = None
    left_out: Sequence[Task] = ()
    more: bool = False  # they come after the tasks that it already has, rather than replace them
    race: bool = False  # the first to complete cancels the rest


@frozen
class Outcome:
    statuses: Mapping[str, Status]  # an optional task that went wrong counts as skipped
    stopped: bool  # by a failure in it


class InnerTask(NamedTuple):
    """A task inside another, with the names that it saw."""

    task: Task
    record: TaskState
    scope: Namespace


class Host(Protocol):
    """What the runtime does for a task."""

    @property
    def limit(self) -> int | None:
        """On the items of a fan-out."""

    @property
    def is_suspending(self) -> bool:
        """Whether work is being set aside to go on later, as at a pause, rather than ended."""

    async def expand(self, subgraph: Subgraph) -> Outcome: ...

    async def take_slot(self) -> None:
        """A task gives up its slot when it expands, and needs one again to work itself."""

    async def publish(self, name: str, value: Json) -> None: ...

    def started_inside(self, task: Task, record: TaskState, scope: Namespace) -> Iterator[InnerTask]:
        """The tasks that were last opened inside this one, which need not be the host's own."""


@frozen
class Attempt:
    task: Task
    record: TaskState
    scope: Namespace
    sources: Sources
    log: RunLog
    gate: Gate
    host: Host
    bench: Bench | None = None
    place: str = ""  # within the task, such as its second check

    def renderer(self, scope: Namespace | None = None) -> Renderer:
        return self.sources.renderer(scope or self.scope)

    def masking_renderer(self, scope: Namespace | None = None) -> Renderer:
        return self.sources.masking_renderer(scope or self.scope)

    def within(self, place: str) -> "Attempt":
        return replace(self, place=f"{self.place}{place}/")

    async def perform(self, effect: Effect, place: str = "", safe: bool = False, **terms: Any) -> Json:
        unrecorded: Any = "secret" if self.task.secret else None
        task = self.task
        terms["queue"] = terms.get("queue") or task.queue
        chosen = EffectOptions(
            self.place + place, task.recoverable, task.cache, task.safe or safe, unrecorded=unrecorded, **terms
        )
        try:
            masking.check_effect(effect, self)
            if isinstance(effect, FileEdit):
                self.refuse_rewriting_the_run([posixpath.join(effect.folder, effect.arguments["path"])])
        except Failure as failure:
            if not chosen.as_tool:
                raise
            return {"error": f"{failure.code}: {failure.message}"}
        result = await self.gate.perform(self.record, effect, chosen)
        self.sources.masked.update(result.get("masked", ()))
        result = {key: value for key, value in result.items() if key != "masked"}
        if self.bench:
            self.bench.note(result)
        return result

    def refuse_rewriting_the_run(self, names: Iterable[str]) -> None:
        """An agent may change a file that says what runs do only if the author has named it in the write scope."""
        refused = [
            name
            for name in map(posixpath.normpath, names)
            if self.sources.workspace.defines_the_run(name) or is_settings_or_recording(name)
            if name not in self.scope.named_files
        ]
        if refused:
            message = (
                f"{listing(refused)} says what a run does, so an agent may change it only if `write_scope` names it"
            )
            raise Failure(Code.WRITE_SCOPE_VIOLATION, message, final=True)

    def emit(self, kind: EventType, **data: Json) -> None:
        self.log.emit(kind, self.record.address, **data)

    def testify(self, key: str, /, **entry: Json) -> None:
        """Adds to the task's evidence, unless this is an attempt being replayed."""
        if self.record.evidence.get(key) != entry:
            self.emit(EventType.EVIDENCE_GIVEN, key=key, entry=entry)


class Behaviour(Protocol):
    """A kind's module. What `render` gives is journaled, so that `perform` can carry on from it after a crash."""

    def render(self, kind: Any, attempt: Attempt) -> dict[str, Json]: ...

    async def perform(self, kind: Any, rendered: dict[str, Json], attempt: Attempt) -> Result: ...
