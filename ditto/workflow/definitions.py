"""A workflow as the loader hands it on: checked, with defaults applied and dependencies worked out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, TypeAlias

from ditto.data import Json
from ditto.errors import Problem
from ditto.frozen import frozen
from ditto.workflow.tools import BUILT_IN, Function, Tool
from ditto.workflow.verification import Grant, Verification

Template: TypeAlias = Json  # data whose strings may hold {{ … }}
Reference: TypeAlias = tuple[str, ...]  # ("tasks", "draft"), ("inputs", "topic"), ("item",), ("model", "lab/qwen")


# The kinds of reference that name a task: waiting for it, mentioning it, and mentioning more than its output or status.
TASK_REFERENCES = ("tasks", "results", "details")


class Verbatim(dict[str, Json]):
    """Data from another file that stands in a template's place, and is not rendered."""


class OnFailure(StrEnum):
    STOP = auto()
    CANCEL = auto()
    CONTINUE = auto()


@frozen
class Agent:
    id: str
    persona: Mapping[str, Template] = field(default_factory=dict)  # name, role, goal, background
    model: str | None = None
    fallback: tuple[str, ...] = ()
    tools: tuple[Tool, ...] = ()
    max_iterations: int = 10
    command: tuple[Template, ...] = ()
    grant: Grant = field(default_factory=Grant)
    params: Mapping[str, Json] = field(default_factory=dict)
    concurrency: int | None = None
    queue: str | None = None
    file: str = ""  # agents of different files may share an id
    fingerprint: str = ""
    uses: frozenset[Reference] = frozenset()

    @property
    def runs_commands(self) -> bool:
        return bool(self.command) or BUILT_IN["shell"] in self.tools

    @property
    def needs_bench(self) -> bool:
        """Whether it must be kept to a copy of the workdir even where it may write nothing."""
        return self.runs_commands or any(BUILT_IN[name] in self.tools for name in ("write_file", "edit_file"))


@frozen
class Prompt:
    keyword: ClassVar[str] = "prompt"
    prompt: Template
    model: str  # provider/name, or empty if none is chosen yet
    agent: Agent | None = None
    expected_output: Template = None
    attachments: list[Template] = field(default_factory=list)


@frozen
class Run:
    keyword: ClassVar[str] = "run"
    command: str | list[Template]  # a script, which is no template, or argv
    env: Mapping[str, Template] = field(default_factory=dict)
    stdin: Template = None
    exit: tuple[int, ...] = (0,)
    shared: frozenset[str] = frozenset()  # the names in `env` that every command gets


@frozen
class Http:
    keyword: ClassVar[str] = "http"
    request: Mapping[str, Template]  # url, method, query, headers, json, body
    status: tuple[int, ...] = ()  # empty for any 2xx
    host_is_fixed: bool = False  # the author chose it, not data


@frozen
class Value:
    keyword: ClassVar[str] = "value"
    value: Template


@frozen
class TaskList:
    keyword: ClassVar[str] = "tasks"
    tasks: tuple["Task", ...]
    output: Template = None  # None for the output of `final_task`
    on_failure: OnFailure = OnFailure.STOP
    concurrency: int | None = None
    left_out: tuple["Task", ...] = ()  # those that --only passes over
    cycles: tuple[tuple[str, ...], ...] = ()  # the members of each, in list order

    @cached_property
    def by_id(self) -> dict[str, "Task"]:
        return {task.id: task for task in self.tasks}

    @cached_property
    def final_task(self) -> "Task | None":
        """The last-listed task that no other waits for."""
        awaited = {name for task in self.tasks for name in task.waits_for}
        return next((task for task in reversed(self.tasks) if task.id not in awaited), None)

    def position(self, name: str) -> int:
        return self._positions[name]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {task.id: index for index, task in enumerate(self.tasks)}


@frozen
class FanOut:
    keyword: ClassVar[str] = "for_each"
    over: Template
    body: "Task"  # what each item does
    key: Template = None
    on_failure: OnFailure = OnFailure.STOP
    concurrency: int | None = None
    min_success: int | str = 0  # a count, or a percentage such as "80%"


@frozen
class Repeat:
    keyword: ClassVar[str] = "repeat"
    body: "Task"  # what each round does
    until: Template
    most: int
    keep: bool  # the last round's output, if the condition is never met


@frozen
class BestOf:
    keyword: ClassVar[str] = "best_of"
    body: "Task"  # what each candidate does
    count: int
    pick: Prompt | str
    contract: Verification  # made once, for them all


@frozen
class Subworkflow:
    keyword: ClassVar[str] = "workflow"
    group: TaskList
    path: Path
    inputs: Mapping[str, "Input"]
    given: Mapping[str, Template]
    workdir: Template


@frozen
class Operation:
    task: "Task"
    description: str
    each: Template = None
    key: Template = None
    after: tuple[str, ...] = ()


@frozen
class Plan:
    keyword: ClassVar[str] = "plan"
    leader: Prompt  # with the objective
    assignments: Mapping[str, "Task"]  # by agent: the task that a prompt from the leader becomes
    operations: Mapping[str, Operation]
    on_failure: OnFailure
    concurrency: int | None
    max_tasks: int
    replans: int
    wrap_up: bool


Kind: TypeAlias = Prompt | Run | Http | Value | TaskList | FanOut | Repeat | BestOf | Subworkflow | Plan
CONTAINERS = frozenset(kind.keyword for kind in (TaskList, FanOut, Repeat, BestOf, Subworkflow, Plan))


@frozen
class Cleanup:
    command: Run
    timeout: float
    safe: bool
    queue: str | None


@frozen
class Join:
    """How skips and failures among a task's own dependencies bear on it."""

    mode: Literal["all", "any", "settled"] = "all"
    after: tuple[str, ...] = ()  # in its own list or an enclosing one
    outputs: tuple[str, ...] = ()  # those whose output it uses


@frozen
class Context:
    """Whose outputs a prompt is given."""

    named: tuple[str, ...] = ()
    # "mentioned" adds nothing, like "none": the prompt would get the answers that it follows, but names its own data.
    reach: Literal["none", "mentioned", "followed", "all", "planned"] = "none"
    mentioned: frozenset[str] = frozenset()  # already in the prompt, so left out


@dataclass(frozen=True, eq=False)
class Task:
    id: str
    kind: Kind
    title: str | None = None

    dependencies: tuple[str, ...] = ()  # among its siblings
    follows: tuple[str, ...] = ()  # by list order; it also follows what these follow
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
    approval: bool = False
    recoverable: bool = True
    cache: bool = False
    safe: bool = False
    secret: bool = False
    queue: str | None = None
    write_scope: list[Template] | None = None
    verification: Verification | None = None

    fingerprint: str = ""  # of the keys that bear on its result
    uses: frozenset[Reference] = frozenset()  # the values from outside that its result rests on

    def but(self, **changes: Json) -> "Task":
        """As `dataclasses.replace`, in a fifth of the time."""
        changed = object.__new__(Task)
        changed.__dict__.update(self.__dict__, **changes)
        return changed

    @property
    def waits_for(self) -> tuple[str, ...]:
        if self.dependencies and self.follows:
            return tuple(dict.fromkeys(self.dependencies + self.follows))
        return self.dependencies or self.follows

    @property
    def settled(self) -> bool:
        return self.join.mode == "settled"

    @property
    def absorbs_failure(self) -> bool:
        """Whether a failure inside it may yet leave its own list unharmed."""
        return bool(self.retries or self.optional or (isinstance(self.kind, Plan) and self.kind.replans))

    @property
    def agent(self) -> Agent | None:
        """Whose turn it takes."""
        kind = self.kind.leader if isinstance(self.kind, Plan) else self.kind
        return kind.agent if isinstance(kind, Prompt) else None

    @property
    def judges(self) -> list[Prompt]:
        """Its requests for a contract, a verdict or a choice."""
        rules, pick = (self.kind.contract, self.kind.pick) if isinstance(self.kind, BestOf) else (self.verification, "")
        asked = (*rules.checks, rules.contract, pick) if rules else ()
        return [each for each in asked if isinstance(each, Prompt)]

    @property
    def agents(self) -> list[Agent]:
        """Its own, and its judges'."""
        return list(filter(None, (self.agent, *(each.agent for each in self.judges))))

    @property
    def body(self) -> "Task":
        """What is left inside any fan-out, rounds and candidates."""
        return self.kind.body.body if isinstance(self.kind, FanOut | Repeat | BestOf) else self

    @property
    def layers(self) -> tuple["Task", ...]:
        """Itself, and each task between it and its `body`."""
        return (self, *self.kind.body.layers) if isinstance(self.kind, FanOut | Repeat | BestOf) else (self,)

    @property
    def inner(self) -> tuple["Task", ...]:
        match self.kind:
            case FanOut(body=body) | Repeat(body=body) | BestOf(body=body):
                return (body,)
            case TaskList(tasks=tasks) | Subworkflow(group=TaskList(tasks=tasks)):
                return tasks
            case Plan(assignments=assignments, operations=operations):
                return (*assignments.values(), *(each.task for each in operations.values()))
        return ()

    @property
    def holds_fan_out(self) -> bool:
        return any(isinstance(task.kind, FanOut) for task in self.walk())

    def walk(self) -> Iterator["Task"]:
        yield self
        for task in self.inner:
            yield from task.walk()


@frozen
class Input:
    schema: Mapping[str, Json]  # with its default and description, if any
    is_path: bool = False


@frozen
class Workflow:
    name: str
    path: Path
    source: str
    included: Mapping[Path, str]  # the text of each other workflow and schema that it is made of
    root: Task  # the top-level list, as a group
    inputs: Mapping[str, Input]
    agents: Mapping[str, Agent]
    concurrency: int
    workdir: Template
    timeout: float | None
    deliver: Task | None
    budget: Mapping[str, float]
    prune: Mapping[str, float]
    functions: Mapping[str, Function]
    places: Mapping[Reference, Problem]  # where each input, model and secret first appears

    @property
    def top(self) -> TaskList:
        assert isinstance(self.root.kind, TaskList)
        return self.root.kind

    @property
    def uses(self) -> frozenset[Reference]:
        return self.root.uses | (self.deliver.uses if self.deliver else frozenset())

    def problem(self, reference: Reference, message: str) -> Problem:
        return replace(self.places[reference], message=message)


def named(kind: str, references: Iterable[Reference]) -> list[str]:
    """The names of one kind, such as "tasks" or "secrets", among `references`."""
    return sorted({each[1] for each in references if each[0] == kind and len(each) > 1})
