"""A workflow as the loader returns it: checked, with defaults applied and dependencies worked out."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import field
from enum import Enum, StrEnum, auto
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from ditto.data import Json
from ditto.errors import Problem
from ditto.frozen import frozen, replace
from ditto.traits import Children, Traits
from ditto.workflow.actions import CommandTemplate
from ditto.workflow.agents import Agent, Check, Prompt, Verification
from ditto.workflow.references import Reference, Template, named
from ditto.workflow.tools import Function


class OnFailure(StrEnum):
    STOP = auto()
    CANCEL = auto()
    CONTINUE = auto()


class Approves(Enum):
    """What `approval: true` asks a person about."""

    ACTION = auto()  # the rendered form, before it is performed
    RESULT = auto()  # the result, before anything uses it
    OWN_STEP = auto()  # an intermediate step, such as a plan; the kind asks for the approval itself


class Kind:
    """What a kind of task declares to the rest of ditto. `tasks.kind.TaskKind` adds what it does."""

    keyword: ClassVar[str]  # its key in a workflow
    children: ClassVar[Children] = Children.NONE
    asks_model: ClassVar[bool] = False
    ends_list: ClassVar[bool] = False  # once it completes, its list starts nothing more

    @property
    def traits(self) -> Traits:
        return Traits(self.keyword, self.children, self.asks_model)

    @property
    def approves(self) -> Approves:
        return Approves.ACTION

    @property
    def writes(self) -> bool:
        """Whether the task can change files, and so takes turns with tasks whose write scopes overlap its own."""
        return self.children is Children.NONE

    @property
    def absorbs_failure(self) -> bool:
        """Whether the task can still succeed after a task inside it has failed."""
        return False

    @property
    def accepts_gaps(self) -> bool:
        """Whether the author has said that the task's output may lack items that failed."""
        return False

    @property
    def items_template(self) -> Template:
        """What gives a fan-out its items."""
        return None

    @property
    def asks(self) -> Prompt | None:
        """The task's own prompt, or its leader's."""
        return None

    @property
    def judges(self) -> list[Prompt]:
        """The prompts for models that judge the work."""
        return []

    @property
    def wrapped(self) -> "Task | None":
        """The task that each item, round or candidate runs."""
        return None

    @property
    def task_list(self) -> "TaskList | None":
        return None

    @property
    def inner(self) -> tuple["Task", ...]:
        """Each task that may run directly inside this one."""
        if wrapped := self.wrapped:
            return (wrapped,)
        return listed.tasks if (listed := self.task_list) else ()

    @property
    def own_folder(self) -> Path | None:
        """A folder that the task reads from, which may be outside the workdir."""
        return None


class Surroundings(NamedTuple):
    """The ids of the tasks that a task waits for, and of those that wait for it, directly or not."""

    before: Set[str]
    after: Set[str]


@frozen
class TaskList:
    tasks: tuple["Task", ...]
    output: Template = None  # None for the output of `final_task`
    on_failure: OnFailure = OnFailure.STOP
    concurrency: int | None = None
    left_out: tuple["Task", ...] = ()  # the tasks that --only excludes
    cycles: tuple[tuple[str, ...], ...] = ()  # the members of each, in list order
    ends: Mapping[str, Surroundings] = field(default_factory=dict)  # by the id of each `end` task

    @cached_property
    def by_id(self) -> dict[str, "Task"]:
        return {task.id: task for task in self.tasks}

    @cached_property
    def final_task(self) -> "Task | None":
        """The last-listed task that no other waits for. An `end` task counts only if other work comes after it."""
        working = [task for task in self.tasks if not task.kind.ends_list]
        awaited = {name for task in working for name in task.waits_for}
        awaited.update(*(self.ends[name].before for name in awaited & self.ends.keys()))
        return next((task for task in reversed(working) if task.id not in awaited), None)

    def position(self, name: str) -> int:
        return self._positions[name]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {task.id: index for index, task in enumerate(self.tasks)}


@frozen
class Cleanup:
    command: CommandTemplate
    timeout: float
    safe: bool
    queue: str | None


@frozen
class Join:
    """Decides whether a task runs when some of its dependencies were skipped or failed."""

    mode: Literal["all", "any", "settled"] = "all"
    after: tuple[str, ...] = ()  # the task's dependencies, in its own list or an enclosing one
    outputs: tuple[str, ...] = ()  # the dependencies whose output the task uses


@frozen
class Context:
    """Whose outputs a prompt is given."""

    named: tuple[str, ...] = ()  # under `context`, or else `dependencies`
    # Which other outputs are added:
    #   none       no others
    #   followed   those of the prompts that the task follows by list order
    #   mentioned  no others; it would be "followed", but the prompt mentions a task or `item`
    #   all        those of every ancestor
    #   planned    those of the dependencies that a leader chose
    reach: Literal["none", "mentioned", "followed", "all", "planned"] = "none"
    mentioned: frozenset[str] = frozenset()  # already in the prompt, so left out


@frozen
class Task:
    __eq__, __hash__ = object.__eq__, object.__hash__  # comparing tasks by value would walk all that they hold

    id: str
    kind: Kind
    title: str | None = None

    dependencies: tuple[str, ...] = ()  # among its siblings
    follows: tuple[str, ...] = ()  # the nearest tasks that it waits for by list order
    parallel: bool = False
    join: Join = Join()
    ahead: frozenset[str] = frozenset()  # members of its cycle that come later, so have no result yet
    when: Template = None
    optional: bool = False
    cleanup: Cleanup | None = None
    context: Context = Context()

    schema: Template = None
    retries: int = 0
    timeout: float | None = None
    artifact: Template = None
    write: Template = None
    merge: Template = None  # the column by which `write` merges rows
    overwrite: bool = False
    approval: bool = False
    recoverable: bool = True
    cache: bool = False
    batch: bool | None = None  # None if neither it nor a task around it says
    safe: bool = False
    secret: bool = False
    queue: str | None = None
    write_scope: list[Template] | None = None
    verification: Verification | None = None

    definition_hash: str = ""  # of the keys that affect its result
    uses: frozenset[Reference] = frozenset()  # the outside values that its result depends on

    @property
    def waits_for(self) -> tuple[str, ...]:
        if self.dependencies and self.follows:
            return tuple(dict.fromkeys(self.dependencies + self.follows))
        return self.dependencies or self.follows

    def is_batched(self, option: bool | None) -> bool:
        """`option` is True for --batch, and False for --no-batch."""
        return option is not False and bool(option if self.batch is None else self.batch)

    @property
    def settled(self) -> bool:
        return self.join.mode == "settled"

    @property
    def absorbs_failure(self) -> bool:
        """Whether a failure inside this task might not fail the list that this task is in."""
        return bool(self.retries or self.optional or self.kind.absorbs_failure)

    @property
    def agent(self) -> Agent | None:
        """The agent that works on the task itself."""
        return asked.agent if (asked := self.kind.asks) else None

    @property
    def judges(self) -> list[Prompt]:
        """The prompts that ask for a contract, a verdict or the best candidate."""
        return self.verification.judges if self.verification else self.kind.judges

    @property
    def checks(self) -> tuple[Check, ...]:
        return self.verification.checks if self.verification else ()

    @property
    def agents(self) -> list[Agent]:
        """The task's own agent, and those of its judges."""
        return list(filter(None, (self.agent, *(each.agent for each in self.judges))))

    @property
    def body(self) -> "Task":
        """The work itself, inside any items, rounds and candidates."""
        return wrapped.body if (wrapped := self.kind.wrapped) else self

    @property
    def layers(self) -> tuple["Task", ...]:
        """The task, and each task between it and its `body`."""
        return (self, *wrapped.layers) if (wrapped := self.kind.wrapped) else (self,)

    @property
    def inner(self) -> tuple["Task", ...]:
        return self.kind.inner

    @property
    def holds_items(self) -> bool:
        return any(task.kind.children is Children.ITEMS for task in self.walk())

    def walk(self) -> Iterator["Task"]:
        yield self
        for task in self.inner:
            yield from task.walk()


@frozen
class Input:
    schema: Mapping[str, Json]  # with its default and description, if any
    is_path: bool = False


@frozen
class Evaluation:
    """What a runner must know of a workflow that was compiled from an eval."""

    stubs: Mapping[str, Json]  # by a pattern of addresses
    needs_copy: bool  # of the workdir
    taking_turns: frozenset[str]  # the top-level tasks that need that copy to themselves
    twins: Mapping[str, str]  # the id of a top-level task → that of another, whose replies it shares
    labelled: tuple[Path, ...]  # the files that hold labels
    readable: tuple[Path, ...]  # path inputs outside the workdir


@frozen
class Workflow:
    name: str
    path: Path
    source: str
    included: Mapping[Path, str]  # the text of each included workflow and schema file
    root: Task  # the top-level list, as one task
    inputs: Mapping[str, Input]
    agents: Mapping[str, Agent]
    concurrency: int
    workdir: Template
    timeout: float | None
    deliver: Task | None
    budget: Mapping[str, float]
    prune: Mapping[str, float]
    functions: Mapping[str, Function]
    positions: Mapping[Reference, Problem]  # where each input, model and secret first appears
    evaluation: Evaluation | None = None
    stand_ins: tuple[str, ...] = ()  # models from `resume --failed`
    fetched: tuple[Path, ...] = ()  # the cache's folder for each commit that it includes a file from
    description: str | None = None

    @property
    def top(self) -> TaskList:
        assert self.root.kind.task_list
        return self.root.kind.task_list

    @property
    def uses(self) -> frozenset[Reference]:
        return self.root.uses | (self.deliver.uses if self.deliver else frozenset())

    @property
    def models(self) -> list[str]:
        """All that may be asked. Some are not in `uses`, so that adding one to a workflow repeats no work."""
        own = (model for task in self.root.walk() if task.kind.asks for model in task.kind.asks.models if model)
        return sorted({*named("model", self.uses), *own, *self.stand_ins})

    def problem(self, reference: Reference, message: str) -> Problem:
        return replace(self.positions[reference], message=message)
