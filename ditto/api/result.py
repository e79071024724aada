"""The result of a run, as the Python API returns it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ditto.data import Json
from ditto.errors import ErrorInfo, TaskError
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.views import answers, outcome
from ditto.views.batches import BatchJson, batches_as_json
from ditto.workflow.project import shown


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

    @classmethod
    def of(cls, task: TaskState) -> "TaskInfo":
        return cls(
            task.address,
            task.kind,
            task.status.value,
            task.agent,
            task.progress.reason,
            task.output,
            task.error,
            task.awaiting,
            task.subject,
            outcome.question(task),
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
    state: RunState = field(repr=False, compare=False)

    @classmethod
    def of(cls, state: RunState, artifacts: Path) -> "RunResult":
        name, failures, stats = state.setup.workflow, outcome.failures(state), outcome.stats(state)
        return cls(
            state.id, name, state.status.value, state.output, failures, artifacts, outcome.delivery(state), stats, state
        )

    @property
    def has_output(self) -> bool:
        return self.output is not None and self.status != RunStatus.FAILED

    @property
    def branch(self) -> outcome.BranchJson | None:
        return outcome.branch(self.state)

    @property
    def files(self) -> dict[str, str]:
        """What became of each file in the workdir that was not simply written, such as "merged" or "orphan"."""
        return {path: note.value for path, note in sorted(self.state.files.notes.items())}

    @cached_property
    def tasks(self) -> dict[str, outcome.TaskJson]:
        return outcome.children_as_json(self.state.root)

    @cached_property
    def batches(self) -> list[BatchJson]:
        """Those that are out with providers."""
        return batches_as_json(self.state)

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
        if agents := outcome.agents(self.state):
            described["agents"] = agents
        if self.branch:
            described["branch"] = self.branch
        if models := answers.answered_by(self.state):
            described["answered_by"] = models
        if escalations := answers.escalations(self.state):
            described["escalations"] = escalations
        if self.batches:
            described["batches"] = self.batches
        return described


class WorkflowFailed(Exception):
    """The run failed, or its report could not be delivered. `result` holds all that it did achieve."""

    def __init__(self, result: RunResult) -> None:
        causes = [outcome.failure_line(each) for each in result.failures[:3]]
        super().__init__(f"run {result.run_id} failed. " + "; ".join(causes))
        self.result = result
