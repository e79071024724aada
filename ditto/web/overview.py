"""A run as a whole: its status, its agents and its results."""

import os
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from typing import TypedDict

from ditto.errors import TaskError
from ditto.state.envelope import timestamp
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status
from ditto.views import file_notes, outcome
from ditto.views.batches import BatchJson, batches_as_json
from ditto.web import rows, steering
from ditto.web.answers import is_prose
from ditto.web.content import Content, content
from ditto.web.table import fan_outs
from ditto.web.watch import RunSnapshot

_MOST_NAMED = 5
MOST_LISTED = 200


class RunOverview(TypedDict):
    run_id: str
    workflow: str
    status: str
    revision: str
    started: str
    live: bool
    is_eval: bool
    ending: str | None  # "stopping" or "pausing"
    counts: dict[str, int]  # of tasks, by status
    stats: outcome.StatsJson
    awaiting_approval: list[str]
    awaiting_answer: list[str]
    batches: list[BatchJson]
    has_items: bool
    actions: list[str]


class Results(TypedDict):
    output: str | None
    answer: Content | None  # the output, laid out for reading
    inputs: str | None
    delivery: str | None
    files: str | None  # what became of those that were not simply written
    failures: list[TaskError]
    failure_count: int
    artifacts: list[rows.Artifact]
    artifact_count: int


class Reliability(TypedDict):
    attempts: float
    successes: float
    mean_seconds: float


class AgentOverview(TypedDict):
    name: str | None
    counts: dict[str, int]
    at_work: list[rows.Row]
    usage: outcome.UsageJson
    reliability: Reliability | None  # in this run
    recent_reliability: Reliability | None  # over the workflow's recent runs


def summary(snapshot: RunSnapshot) -> RunOverview:
    state, stats = snapshot.state, outcome.stats(snapshot.state)
    ending = None
    if snapshot.is_live and state.status is RunStatus.RUNNING:
        if state.stopping or state.pausing:
            ending = "stopping" if state.stopping else "pausing"
        # The recorded duration ends at the latest event, so add the time since then.
        ages = (snapshot.now - event.time for event in snapshot.journal.events(state.id, state.seq - 1))
        stats["duration"] = round(state.duration + max([0, *ages]), 3)
    return {
        "run_id": state.id,
        "workflow": state.setup.workflow,
        "status": state.status,
        "revision": snapshot.revision,
        "started": timestamp(snapshot.began),
        "live": snapshot.is_live,
        "is_eval": bool(state.setup.request.evaluation),
        "ending": ending,
        "counts": rows.counts(rows.counted_tasks(snapshot)),
        "stats": stats,
        "awaiting_approval": list(islice(state.awaiting_approval, _MOST_NAMED)),
        "awaiting_answer": list(islice(state.awaiting_answer, _MOST_NAMED)),
        "batches": batches_as_json(state),
        "has_items": any(fan_outs(state)),
        "actions": steering.run_actions(snapshot),
    }


def results(snapshot: RunSnapshot, limit: int = MOST_LISTED, *, whole: bool = False) -> Results:
    """`limit` is for the failures and the artifacts. With `whole`, the answer is not cut."""
    state, failures = snapshot.state, outcome.failures(snapshot.state)
    names = [name for name, owners in state.files.artifacts.items() if owners]
    folder = os.path.relpath(snapshot.artifacts_folder, snapshot.project.home)
    return {
        "output": rows.display_text(state.output),
        "answer": content(state.output, is_markdown=_ends_in_prose(state.root), whole=whole),
        "inputs": rows.display_text(state.setup.request.inputs or None),
        "delivery": rows.display_text(outcome.delivery(state)),
        "files": rows.display_text("\n".join(file_notes.lines(state, folder)) or None),
        "failures": [{**each, "message": rows.clipped(each["message"])} for each in failures[:limit]],
        "failure_count": len(failures),
        "artifacts": rows.artifacts(snapshot, names[max(0, len(names) - limit) :]),
        "artifact_count": len(names),
    }


def _ends_in_prose(root: TaskState) -> bool:
    return any(task.output == root.output and is_prose(task) for task in root.children)


def agents(snapshot: RunSnapshot) -> list[AgentOverview]:
    """Prompts that name no agent are gathered under a null name. A judge is listed, though no task is its own."""
    assigned: defaultdict[str | None, list[TaskState]] = defaultdict(list)
    judging: defaultdict[str | None, list[TaskState]] = defaultdict(list)
    for task in snapshot.state.tasks.values():
        if task.agent or task.traits.is_model_answer:
            assigned[task.agent].append(task)
        if task.judge and task.status is Status.IN_PROGRESS:
            judging[task.judge].append(task)
    spent = snapshot.state.usage_by_agent
    recent = snapshot.journal.history(snapshot.state.setup.workflow).agents
    return [
        {
            "name": name,
            "counts": rows.counts(task for task in assigned[name] if task.is_counted),
            "at_work": [
                rows.row(snapshot, task)
                for task in islice(filter(_is_active, assigned[name] + judging[name]), _MOST_NAMED)
            ],
            "usage": outcome.usage(spent.get(name, {})),
            "reliability": _reliability(snapshot.state.history.agents.get(name or "")),
            "recent_reliability": _reliability(recent.get(name or "")),
        }
        for name in dict.fromkeys([*assigned, *spent, *judging])
    ]


def _is_active(task: TaskState) -> bool:
    return task.is_counted and (task.is_waiting or task.status in (Status.IN_PROGRESS, Status.REVISING))


def _reliability(sums: Mapping[str, float] | None) -> Reliability | None:
    if not sums:
        return None
    mean = round(sums["seconds"] / sums["samples"], 3)
    return {"attempts": sums["samples"], "successes": sums["successes"], "mean_seconds": mean}
