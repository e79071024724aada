"""What a workflow would do, worked out without running it."""

import heapq
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, NotRequired, TypedDict

from ditto.errors import MissingInputs, TaskError
from ditto.frozen import frozen
from ditto.runtime.advice import warnings_about
from ditto.runtime.skipping import agents_to_prune
from ditto.scheduler import Node, Scheduler, Verb
from ditto.state.history import History
from ditto.statuses import Status
from ditto.tasks.kind import kind_of
from ditto.views.comparison import WorkflowChanges
from ditto.views.contexts import contexts_in
from ditto.workflow.definitions import Task, Workflow
from ditto.workflow.order import in_order
from ditto.workflow.references import named


@frozen
class Step:
    """A top-level task, or all the members of a cycle."""

    id: str
    tasks: list[str]
    agents: list[str]
    dependencies: list[str]  # ids of steps


@frozen
class Calls:
    """A forecast of model calls, from the requests that can be rendered before a run."""

    reused: int
    paid: int
    cost_usd: float | None  # the most that the paid ones are likely to cost
    unknown: list[str]  # the tasks whose requests cannot be rendered yet
    items: list[str]  # the address of each task or item that makes a paid one


class Range(NamedTuple):
    low: float
    high: float | None  # None if only a run can tell


@frozen
class Outlook:
    """What comes of trying the workflow on the replies that are already known."""

    calls: Calls
    cost: Range | None  # in US dollars; None if a price is unknown
    calls_by_item: dict[str, int]  # paid calls, by the outermost item or else the task
    warnings: list[str]  # about the budget, and merges that would fail
    orphans: list[str]
    paid_if_recording: int | None  # the calls that `--record` would make, if it would reuse more
    failures: list[TaskError]  # those that need no new reply or command to come about
    seconds: dict[str, float]  # for each top-level task whose time depends on what it reuses


class PrunedTask(TypedDict):
    id: str
    agent: str
    reason: str


class Estimate(TypedDict):
    seconds: float | None
    cost_usd: float | None  # the top of the range
    least_cost_usd: float | None


class PlanJson(TypedDict):
    """What `ditto plan --format json` prints."""

    workflow: str
    order: list[str]
    levels: list[list[str]]
    steps: list[dict[str, object]]  # the fields of `Step`
    context: dict[str, list[str]]
    output_task: str | None
    pruned: list[PrunedTask]
    critical_path: list[str]
    estimate: Estimate
    calls: dict[str, object] | None  # the fields of `Calls`
    warnings: list[str]
    orphans: list[str]
    failures: list[TaskError]
    changes: NotRequired[dict[str, object]]  # the fields of `WorkflowChanges`


_MOST_TASKS_TO_FORECAST = 1000


class ExecutionPlan:
    def __init__(
        self,
        workflow: Workflow,
        history: History,
        is_resolved: Callable[[str], bool],
        forecast: Callable[[], Outlook],
        changes: WorkflowChanges | None,
    ) -> None:
        self.changes = changes
        self._forecast = forecast
        self.workflow = workflow
        self._history = history
        self._is_resolved = is_resolved
        self.pruned = _pruned_tasks(workflow, history)
        self.steps = self._steps({each["id"] for each in self.pruned})

    @cached_property
    def order(self) -> list[str]:
        return [name for step in self.steps for name in step.tasks]

    @cached_property
    def stages(self) -> list[list[Step]]:
        """The steps in groups, such that each step depends only on steps of earlier groups."""
        depths: dict[str, int] = {}
        stages: list[list[Step]] = []
        for step in self.steps:
            depths[step.id] = depth = 1 + max((depths[name] for name in step.dependencies), default=-1)
            if depth == len(stages):
                stages.append([])
            stages[depth].append(step)
        return stages

    @property
    def levels(self) -> list[list[str]]:
        return [[name for step in stage for name in step.tasks] for stage in self.stages]

    @cached_property
    def context(self) -> dict[str, list[str]]:
        """The address of each prompt that has context → the ids whose outputs are added to that prompt."""
        return dict(contexts_in(self.workflow.top))

    @property
    def output_task(self) -> str | None:
        """The task whose output is the run's, unless the workflow has an `output`."""
        top = self.workflow.top
        return top.final_task.id if top.output is None and top.final_task else None

    def is_resolved(self, step: str) -> bool:
        """Whether a step, or a task, has succeeded or been skipped in the team's run."""
        return all(map(self._is_resolved, step.split("+")))

    def next_step(self) -> Step | None:
        return next((step for step in self.steps if not self.is_resolved(step.id)), None)

    def seconds_for(self, name: str) -> float | None:
        if self.outlook and name in self.outlook.seconds:
            return self.outlook.seconds[name]
        known = self._history.mean(name, "seconds")
        return 0.0 if known is None and kind_of(self.workflow.top.by_id[name]).is_computed else known

    @cached_property
    def critical_path(self) -> list[str]:
        """The chain of steps that takes longest, or that is longest where times are unknown."""
        best: dict[str, tuple[float, str | None]] = {}  # step → the length of its longest chain, and the step before
        for step in self.steps:
            before = max(step.dependencies, key=lambda name: best[name][0], default=None)
            own = sum(self.seconds_for(name) or 0 for name in step.tasks) if self._is_timed else len(step.tasks)
            best[step.id] = own + (best[before][0] if before else 0), before
        path, name = [], max(reversed(best), key=lambda name: best[name][0], default=None)
        while name:
            path.append(name)
            name = best[name][1]
        return path[::-1]

    @cached_property
    def seconds(self) -> float | None:
        """The estimated duration, from running the real scheduler with each task's mean time in recent runs."""
        if not self._is_timed:
            return None
        top, included = self.workflow.top, set(self.order)
        scheduler = Scheduler(self.workflow.root, self.workflow.concurrency)
        scheduler.open(scheduler.root, top.tasks, top.on_failure, None)
        now = 0.0
        working: list[tuple[float, tuple[int, ...], Node]] = []
        while True:
            for verb, node in scheduler.orders():
                if verb is Verb.CLOSE:
                    return now
                takes = self.seconds_for(node.task.id) if node.task.id in included else 0
                heapq.heappush(working, (now + (takes or 0), node.rank, node))
            now, _, node = heapq.heappop(working)
            scheduler.finish(node, Status.COMPLETED)

    @cached_property
    def cost(self) -> Range | None:
        """In US dollars. With no outlook, it is what recent runs have cost."""
        if self.outlook:
            return self.outlook.cost
        paying = [name for name in self.order if _pays(self.workflow.top.by_id[name])]
        if any(self._history.mean(name, "unpriced_calls") != 0 for name in paying):
            return None
        usual = sum(self._history.mean(name, "cost_usd") or 0 for name in paying)
        return Range(usual, usual)

    @property
    def cost_usd(self) -> float | None:
        return round(self.cost.high, 8) if self.cost and self.cost.high is not None else None

    @property
    def calls(self) -> Calls | None:
        return self.outlook.calls if self.outlook and self.workflow.models else None

    @property
    def orphans(self) -> list[str]:
        return self.outlook.orphans if self.outlook else []

    @property
    def failures(self) -> list[TaskError]:
        return self.outlook.failures if self.outlook else []

    @cached_property
    def outlook(self) -> Outlook | None:
        """None if a model or a required input is missing, or the workflow is too large to render quickly."""
        models, tasks = self.workflow.models, list(self.workflow.root.walk())
        if "" in models or len(tasks) > _MOST_TASKS_TO_FORECAST:
            return None
        try:
            return self._forecast() if models or any(task.write is not None for task in tasks) else None
        except MissingInputs:
            return None

    @property
    def warnings(self) -> list[str]:
        return warnings_about(self.workflow) + (self.outlook.warnings if self.outlook else [])

    def as_json(self) -> PlanJson:
        plan: PlanJson = {
            "workflow": self.workflow.name,
            "order": self.order,
            "levels": self.levels,
            "steps": [vars(step) for step in self.steps],
            "context": self.context,
            "output_task": self.output_task,
            "pruned": self.pruned,
            "critical_path": self.critical_path,
            "estimate": {
                "seconds": self.seconds and round(self.seconds, 3),
                "cost_usd": self.cost_usd,
                "least_cost_usd": round(self.cost.low, 8) if self.cost else None,
            },
            "calls": vars(self.calls) if self.calls else None,
            "warnings": self.warnings,
            "orphans": self.orphans,
            "failures": self.failures,
        }
        if self.changes:
            plan["changes"] = vars(self.changes)
        return plan

    @cached_property
    def _is_timed(self) -> bool:
        return all(self.seconds_for(name) is not None for name in self.order)

    def _steps(self, pruned: set[str]) -> list[Step]:
        top = self.workflow.top
        unit_of = {name: unit for unit in top.cycles for name in unit}
        units = {"+".join(unit): unit for unit in dict.fromkeys(unit_of.get(name, (name,)) for name in top.by_id)}
        step_of = {name: step for step, unit in units.items() for name in unit}
        needs = {
            step: [step_of[other] for name in unit for other in top.by_id[name].waits_for if step_of[other] != step]
            for step, unit in units.items()
        }
        steps = []
        stands_for: dict[str, list[str]] = {}  # whatever waits for a pruned step waits for what that one did
        for step in in_order(needs):
            before = list(dict.fromkeys(each for other in needs[step] for each in stands_for[other]))
            tasks = [top.by_id[name] for name in units[step] if name not in pruned or not top.by_id[name].optional]
            stands_for[step] = [step] if tasks else before
            if tasks:
                steps.append(Step(step, [task.id for task in tasks], agents_of(*tasks), before))
        return steps


def _pruned_tasks(workflow: Workflow, history: History) -> list[PrunedTask]:
    if not workflow.prune:
        return []
    reasons = agents_to_prune(history, workflow)
    return [
        {"id": task.id, "agent": agent.id, "reason": reasons[agent.id]}
        for task in workflow.root.walk()
        if task.optional and (agent := task.body.agent) and not agent.file and agent.id in reasons
    ]


def agents_of(*tasks: Task) -> list[str]:
    return list(dict.fromkeys(agent.id for task in tasks for inner in task.walk() for agent in inner.agents))


def _pays(task: Task) -> bool:
    return bool(named("model", task.uses)) or any(each.kind.asks and each.kind.asks.choices for each in task.walk())
