"""The result of a run, as the Python API returns it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ditto.data import Json
from ditto.errors import ErrorInfo, TaskError
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status
from ditto.views import answers, outcome
from ditto.views.batches import BatchJson, batches_as_json
from ditto.workflow.project import shown

if TYPE_CHECKING:
    from ditto.workflow.definitions import Task


@dataclass(frozen=True)
class TaskInfo:
    """A task or an item, as it stood when it was asked for."""

    id: str  # its address, such as "extract[north]"
    kind: str
    status: str
    agent: str | None
    reason: str | None  # why it is blocked, skipped or pending
    output: Json
    error: ErrorInfo | None
    awaiting: Json  # the result, or the action, that awaits approval
    subject: str | None  # the id of this version of its result, for a decision on it
    question: outcome.QuestionJson | None = None  # that awaits an answer
    title: str | None = None

    @classmethod
    def of(cls, task: TaskState) -> "TaskInfo":
        return cls(
            task.address,
            task.kind,
            task.status.value,
            task.agent,
            task.reason,
            task.output,
            task.error,
            task.awaiting,
            task.subject,
            outcome.question(task),
            task.outline.title,
        )

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> dict[str, object]:
        return _pydantic_schema(asdict)

    @classmethod
    def before_run(cls, task: "Task", *, will_be_skipped: bool) -> "TaskInfo":
        agent, reason = task.body.agent, "will be skipped" if will_be_skipped else "the run has not started"
        status = Status.PENDING.value
        return cls(
            task.id,
            task.kind.keyword,
            status,
            agent.id if agent else None,
            reason,
            None,
            None,
            None,
            None,
            title=task.title,
        )


@dataclass(frozen=True)
class RunResult:
    run_id: str
    workflow: str
    status: str
    output: Json
    failures: list[TaskError]
    artifacts: Path
    delivery: outcome.DeliveryJson | None
    stats: outcome.StatsJson
    tasks: dict[str, outcome.TaskJson] = field(repr=False)
    files: dict[str, str] = field(repr=False)  # what became of each file that was not simply written, such as "merged"
    agents: list[outcome.AgentJson] = field(repr=False)
    branch: outcome.BranchJson | None = field(repr=False)
    answered_by: dict[str, str] = field(repr=False)
    escalations: list[answers.EscalationJson] = field(repr=False)
    batches: list[BatchJson] = field(repr=False)  # those that are out with providers

    if TYPE_CHECKING:  # for ditto's own views. It is no field, and copies leave it out
        state: RunState = field(init=False)

    @classmethod
    def of(cls, state: RunState, artifacts: Path, *, with_tasks: bool = True) -> "RunResult":
        result = cls(
            run_id=state.id,
            workflow=state.setup.workflow,
            status=state.status.value,
            output=state.output,
            failures=outcome.failures(state),
            artifacts=artifacts,
            delivery=outcome.delivery(state),
            stats=outcome.stats(state),
            tasks=outcome.children_as_json(state.root) if with_tasks else {},
            files={path: note.value for path, note in sorted(state.files.notes.items())},
            agents=outcome.agents(state),
            branch=outcome.branch(state),
            answered_by=answers.answered_by(state),
            escalations=answers.escalations(state),
            batches=batches_as_json(state),
        )
        object.__setattr__(result, "state", state)
        return result

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "state"}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> dict[str, object]:
        return _pydantic_schema(cls.as_json)

    @property
    def has_output(self) -> bool:
        return self.output is not None and self.status != RunStatus.FAILED

    def as_json(self) -> outcome.RunJson:
        """What `--json` prints."""
        described: outcome.RunJson = {
            "run_id": self.run_id,
            "workflow": self.workflow,
            "status": self.status,
            "output": self.output,
            "failures": self.failures,
            "tasks": self.tasks,
            "artifacts": shown(self.artifacts),
            "delivery": self.delivery,
            "stats": self.stats,
            "files": self.files,
        }
        if self.agents:
            described["agents"] = self.agents
        if self.branch:
            described["branch"] = self.branch
        if self.answered_by:
            described["answered_by"] = self.answered_by
        if self.escalations:
            described["escalations"] = self.escalations
        if self.batches:
            described["batches"] = self.batches
        return described


class WorkflowFailed(Exception):
    """The run failed, or its report could not be delivered. `result` holds all that it did achieve."""

    def __init__(self, result: RunResult) -> None:
        causes = [outcome.failure_line(each) for each in result.failures[:3]]
        super().__init__(f"run {result.run_id} failed. " + "; ".join(causes))
        self.result = result

    def __reduce__(self) -> tuple[type, tuple[RunResult]]:
        return type(self), (self.result,)


def _pydantic_schema(as_json: Callable[..., object]) -> dict[str, object]:
    """Lets a class be the type of a FastAPI response. Before Python 3.12, pydantic refuses the TypedDicts in it."""
    return {"type": "any", "serialization": {"type": "function-plain", "function": as_json}}
