"""A run as data: what `--json` prints. docs/reference/results.md describes these fields to users."""

from typing import Literal, NotRequired, TypeAlias, TypedDict, cast

from ditto.data import ABSENT, Json
from ditto.errors import ErrorInfo, TaskError
from ditto.state.envelope import stored_fields, timestamp
from ditto.state.run import RunState
from ditto.state.shapes import Evidence
from ditto.state.task import ItemResult, TaskState
from ditto.state.usage import UsageJson as UsageJson
from ditto.state.usage import usage as usage
from ditto.views.answers import EscalationJson
from ditto.views.batches import BatchJson
from ditto.views.text import error_line


class AgentJson(UsageJson):
    agent: str | None


class StatsJson(UsageJson):
    duration: float
    peak_concurrency: int
    task_count: int
    agent_count: int
    iteration_count: int


class DeliveryJson(TypedDict):
    status: str
    receipt: NotRequired[Json]
    error: NotRequired[ErrorInfo]
    http_status: NotRequired[int]
    exit_code: NotRequired[int]


class BranchJson(TypedDict):
    name: str
    commit: str | None  # None until the run has committed something


class ApprovalEvidence(TypedDict):
    type: Literal["approval"]
    verdict: str
    corrected: bool


class FileEvidence(TypedDict):
    type: Literal["file"]
    path: str
    sha256: str


EvidenceJson: TypeAlias = Evidence | ApprovalEvidence | FileEvidence


class QuestionJson(TypedDict):
    text: str
    schema: Json
    subject: str
    asker: str | None
    problem: str | None


class TaskJson(TypedDict):
    status: str
    agent: str | None
    output: Json
    results: list[ItemResult]
    evidence: list[EvidenceJson]
    started: str | None
    duration: float | None
    error: ErrorInfo | None
    reason: str | None
    attempts: int
    usage: UsageJson
    model: NotRequired[str]
    workers: NotRequired[list[str]]
    rerun_reason: NotRequired[str]
    awaiting: NotRequired[Json]
    question: NotRequired[QuestionJson]
    subject: NotRequired[str]
    tasks: NotRequired[dict[str, "TaskJson"]]


class RunJson(TypedDict):
    run_id: str
    workflow: str
    status: str
    output: Json
    failures: list[TaskError]
    tasks: dict[str, TaskJson]
    artifacts: str | None  # None for `--check`, which keeps nothing
    delivery: DeliveryJson | None
    stats: StatsJson
    agents: NotRequired[list[AgentJson]]  # only if a model was called
    batches: NotRequired[list[BatchJson]]  # only while some are out
    branch: NotRequired[BranchJson]  # only with `--branch`
    answered_by: NotRequired[dict[str, str]]
    escalations: NotRequired[list[EscalationJson]]
    files: dict[str, str]  # path → a `FileNote`
    differences: NotRequired[dict[str, str]]  # only for `--check`


def delivery(state: RunState) -> DeliveryJson | None:
    return cast(DeliveryJson, stored_fields(state.delivery)) if state.delivery else None


def branch(state: RunState) -> BranchJson | None:
    name = state.setup.request.branch
    return {"name": name, "commit": state.committed.commit if state.committed else None} if name else None


def failures(state: RunState) -> list[TaskError]:
    own = (state.error, state.delivery.error if state.delivery else None)
    return state.root.failures() + [{"task": None, **error} for error in own if error]


def failure_line(failure: TaskError) -> str:
    return f"{failure['task'] or 'the run'}: {error_line(failure)}"


def stats(state: RunState) -> StatsJson:
    return {
        "duration": round(state.duration, 3),
        "peak_concurrency": state.peak_concurrency,
        "task_count": len(state.root.children),
        "agent_count": len({*(task.agent for task in list(state.tasks.values())), *state.usage_by_agent} - {None}),
        "iteration_count": int(state.usage["iteration_count"]),
        **usage(state.usage),
    }


def agents(state: RunState) -> list[AgentJson]:
    """What each agent has used, judges too. The parts add up to the run's."""
    by_name = sorted(state.usage_by_agent.items(), key=lambda each: each[0] or "")
    return [{"agent": name, **usage(spent)} for name, spent in by_name]


def question(task: TaskState) -> QuestionJson | None:
    if not (asked := task.question):
        return None
    return QuestionJson(
        text=asked.text, schema=asked.schema, subject=asked.subject, asker=asked.asker, problem=asked.problem
    )


def start_time(task: TaskState) -> str | None:
    return timestamp(task.result.started) if task.result.started else None


def children_as_json(parent: TaskState) -> dict[str, TaskJson]:
    return {task.name: task_as_json(task) for task in parent.children}


def task_as_json(task: TaskState) -> TaskJson:
    described: TaskJson = {
        "status": task.status.value,
        "agent": task.agent,
        "output": task.output,
        "results": task.item_results(),
        "evidence": evidence(task),
        "started": start_time(task),
        "duration": None if task.duration is None else round(task.duration, 3),
        "error": task.error,
        "reason": task.reason,
        "attempts": task.attempts.total,
        "usage": usage(task.usage),
    }
    if task.model:
        described["model"] = task.model
    if task.attempts.workers:
        described["workers"] = list(task.attempts.workers)
    if task.attempts.rerun_reason:
        described["rerun_reason"] = task.attempts.rerun_reason
    if task.held:
        described["awaiting"] = task.awaiting
        described["subject"] = task.held.subject
    if asked := question(task):
        described["question"] = asked
        described["subject"] = asked["subject"]
    if task.children and not task.has_items:
        described["tasks"] = children_as_json(task)
    return described


def evidence(task: TaskState) -> list[EvidenceJson]:
    found: list[EvidenceJson] = [each.copy() for each in task.evidence.values()]
    if verdict := task.review.verdict:
        word = "approved" if verdict.approved else "rejected"
        found.append({"type": "approval", "verdict": word, "corrected": verdict.output is not ABSENT})
    if task.status.succeeded:
        for path, sha256 in task.footprint.files.items():
            found.append({"type": "file", "path": path, "sha256": sha256})
    return found
