"""What a kind of task is given, and what it gives back."""

import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar, cast

from ditto import limits
from ditto.data import EMPTY, Json, digest
from ditto.effects.actions import Command, Effect, FileEdit, Gives, Sandbox, WorkingCopy
from ditto.effects.changes import Changes
from ditto.effects.models import Messages
from ditto.effects.results import EffectResult
from ditto.errors import Code, Details, Failure
from ditto.executors.context import EffectOptions
from ditto.executors.gate import Gate
from ditto.files.changes import merged
from ditto.frozen import frozen, replace
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks.context import TaskContext
from ditto.tasks.masked_text import MaskedSecret, refuse_masked_effect
from ditto.tasks.namespace import Namespace
from ditto.words import listing
from ditto.workflow.definitions import OnFailure, Task
from ditto.workflow.write_scopes import is_settings_or_recording

R = TypeVar("R")


class Result(NamedTuple):
    output: Json
    details: Details | None = None
    status: Status = Status.COMPLETED
    saved: Json = None  # what `artifact` and `write` keep, if not the output
    changes: Changes = EMPTY  # to files, yet to be applied
    checking: float = 0  # seconds that the task's checks took
    checked_tree: str | None = None  # identifies the user's other files, as the checks saw them
    conversation: Messages = ()  # if another task continues it

    @classmethod
    def of(cls, inner: TaskState) -> "Result":
        """The result of a round or a candidate, to be handed on as its task's own."""
        saved = inner.details.get("stdout") if isinstance(inner.output, str) else None
        result = cls(inner.output, inner.result.details, inner.status, saved, conversation=inner.result.conversation)
        work = inner.result.candidate
        return result._replace(changes=work["changes"], checked_tree=work.get("tree")) if work else result

    @property
    def content(self) -> Json:
        """What is saved, and what checks are given."""
        return self.output if self.saved is None else self.saved


@frozen
class Subgraph:
    """Tasks to run inside another. This is the one way that a run grows."""

    names: Sequence[str]
    tasks: Sequence[Task]
    namespace_of: Callable[[int], Namespace]  # takes a position; called as each task starts
    on_failure: OnFailure
    concurrency: int | None = None
    left_out: Sequence[Task] = ()  # by --only; recorded as skipped
    more: bool = False  # add to the task's children, rather than replace them
    race: bool = False  # the first to complete cancels the rest


@frozen
class SubgraphOutcome:
    statuses: Mapping[str, Status]  # an optional task that went wrong counts as skipped
    stopped: bool  # a failure halted the subgraph before all its tasks ran


class Host(Protocol):
    """What the runtime does for a task."""

    @property
    def item_limit(self) -> int | None: ...

    @property
    def is_batched(self) -> bool: ...

    @property
    def replays_answers(self) -> bool:
        """Whether a person's recorded answers are used, rather than asked for again."""

    @property
    def is_suspending(self) -> bool:
        """Whether work is being set aside to go on later, as at a pause, rather than ended."""

    async def expand(self, subgraph: Subgraph) -> SubgraphOutcome: ...

    async def take_slot(self) -> None:
        """A task gives up its slot when it expands, and needs one again to work itself."""

    async def publish(self, name: str, value: Json) -> None: ...


@dataclass(eq=False, repr=False)
class OpenCopy:
    """A working copy that an attempt is changing."""

    current: WorkingCopy
    notices: list[str] = field(default_factory=list)  # of changes that are not kept; the agent has yet to be told

    def take_notice(self) -> str:
        """A paragraph that tells the agent which of its changes are not kept, or else nothing."""
        notices, self.notices = self.notices, []
        return "".join(f"\n\n{each}" for each in notices)


@frozen
class Attempt(TaskContext):
    gate: Gate
    host: Host
    copy: OpenCopy | None = None
    step: str = ""  # where in the task its effects are made, such as "check 1.2/"
    keeps_replies: bool = True  # whether model replies go to the cache and the recording
    escalations: int = 0  # how many models have already failed at the work

    @property
    def working_copy(self) -> WorkingCopy | None:
        return self.copy.current if self.copy else None

    def within(self, step: str) -> "Attempt":
        return replace(self, step=f"{self.step}{step}/")

    def seeing(self, **values: Json) -> "Attempt":
        """The same attempt, with more names for its templates."""
        return replace(self, namespace=self.namespace.adding(**values))

    async def perform(
        self,
        request: Gives[R],
        step: str = "",
        *,
        safe: bool = False,
        as_tool: bool = False,
        timeout: float | None = None,
        queue: str | None = None,
    ) -> R:
        """Sends an effect through the gate. With `as_tool`, a failure for the model is returned as an `error`."""
        task, effect, scope = self.task, cast(Effect, request), self.namespace.writable
        # A kind's own command is kept within the write scope. The toolbox confines a tool's.
        if isinstance(effect, Command) and scope is not None and not (effect.sandbox or as_tool):
            effect = replace(effect, sandbox=Sandbox(() if self.copy else scope), working_copy=self.working_copy)
        try:
            refuse_masked_effect(effect, self)
            if isinstance(effect, FileEdit):
                self.refuse_rewriting_the_run([posixpath.join(effect.folder, effect.arguments["path"])])
        except Failure as failure:
            if not as_tool:
                raise
            message = failure.for_model if isinstance(failure, MaskedSecret) else failure.message
            return cast(R, EffectResult(error=f"{failure.code}: {message}"))
        options = EffectOptions(
            step=self.step + step,
            recoverable=task.recoverable,
            cache=task.cache,
            batch=self.host.is_batched,
            keep_reply=self.keeps_replies,
            safe=task.safe or safe,
            as_tool=as_tool,
            timeout=timeout,
            unrecorded_as="secret" if task.secret else None,
            queue=queue or task.queue,
        )
        result = await self.gate.perform(self.state, effect, options)
        self.sources.masked.update(result.get("masked", ()))
        if self.copy:
            self._take_in(result, self.copy, as_tool)
        return cast(R, result)

    def _take_in(self, result: EffectResult, copy: OpenCopy, as_tool: bool) -> None:
        """Keeps what an effect changed in the working copy, and notes what the sandbox refused or took back."""
        if "changes" in result:
            copy.current = replace(copy.current, changes=merged(copy.current.changes, result["changes"]))
        for text in result.get("denials", ()):
            self.record_evidence(f"denial {text}", {"type": "denial", "text": text})
        if names := result.get("undone"):
            notice = f"Changes to {listing(names)} were undone, since the write scope does not allow them."
            self.record_evidence(f"undone {digest(names)}", {"type": "undone", "text": notice})
            copy.notices.append(notice)
        if names := result.get("ignored"):
            notice = f"Git ignores {listing(names)}, so that is not kept, and checks will not see it."
            self.record_evidence(f"ignored {digest(names)}", {"type": "ignored", "text": notice})
            copy.notices.append(notice)
        if names := result.get("too_large"):
            limit = f"one step may change at most {limits.PAYLOAD_BYTES // limits.MIB} MiB that git does not ignore"
            if not as_tool:
                raise Failure(Code.LIMIT_EXCEEDED, f"{listing(names)} cannot be kept: {limit}")
            copy.notices.append(f"Changes to {listing(names)} were undone, since {limit}.")

    def refuse_rewriting_the_run(self, names: Iterable[str]) -> None:
        """An agent may change a workflow, settings or recording file only if `write_scope` names that very file."""
        refused = [
            name
            for name in map(posixpath.normpath, names)
            if self.sources.workspace.defines_the_run(name) or is_settings_or_recording(name)
            if name not in self.namespace.named_files
        ]
        if refused:
            message = (
                f"{listing(refused)} says what a run does, so an agent may change it only if `write_scope` names it"
            )
            raise Failure(Code.WRITE_SCOPE_VIOLATION, message, final=True)
