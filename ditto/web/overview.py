"""A run as a whole: its standing, its agents and its results."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import islice

from ditto.data import Json
from ditto.state.events import timestamp
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status
from ditto.views import outcome
from ditto.web import artifacts, rows, steering
from ditto.web.watch import Scene

_MOST_NAMED = 5
_MOST_LISTED = 200


def summary(scene: Scene) -> Json:
    state, stats = scene.state, outcome.stats(scene.state)
    ending = None
    if scene.is_live and state.status is RunStatus.RUNNING:
        ending = "stopping" if state.stopping else "pausing" if state.pausing else None
        silences = (scene.now - event.time for event in scene.journal.events(state.id, state.seq - 1))
        stats["duration"] = round(state.duration + max([0, *silences]), 3)
    return {
        "run_id": state.id,
        "workflow": state.setup.workflow,
        "status": state.status,
        "revision": scene.revision,
        "started": timestamp(scene.began),
        "live": scene.is_live,
        "ending": ending,
        "counts": rows.counts(rows.work(scene)),
        "stats": stats,
        "awaiting_approval": list(islice(state.awaiting_approval, _MOST_NAMED)),
        "actions": steering.open_to_run(scene),
    }


def results(scene: Scene) -> Json:
    state, failures = scene.state, outcome.failures(scene.state)
    names = [name for name, owners in state.files.artifacts.items() if owners]
    return {
        "output": rows.passage(state.output),
        "inputs": rows.passage(state.setup.request.inputs or None),
        "delivery": rows.passage(outcome.delivery(state)),
        "failures": [{**each, "message": rows.passage(each["message"])} for each in failures[:_MOST_LISTED]],
        "failure_count": len(failures),
        "artifacts": artifacts.described(scene, names[-_MOST_LISTED:]),
        "artifact_count": len(names),
    }


def agents(scene: Scene) -> Json:
    """Prompts that name no agent are gathered under a null name."""
    assigned: defaultdict[str | None, list[TaskState]] = defaultdict(list)
    for record in scene.state.tasks.values():
        if record.agent or record.traits.is_model_answer:
            assigned[record.agent].append(record)
    recent = scene.journal.history(scene.state.setup.workflow).agents
    return [
        {
            "name": name,
            "counts": rows.counts(record for record in records if record.is_counted),
            "at_work": [rows.row(scene, record) for record in islice(filter(_is_in_hand, records), _MOST_NAMED)],
            "usage": outcome.usage(_own_usage(records)),
            "reliability": _reliability(scene.state.history.agents.get(name or "")),
            "recent_reliability": _reliability(recent.get(name or "")),
        }
        for name, records in assigned.items()
    ]


def _is_in_hand(record: TaskState) -> bool:
    return record.is_counted and (record.is_waiting or record.status in (Status.IN_PROGRESS, Status.REVISING))


def _own_usage(records: list[TaskState]) -> Counter[str]:
    """A record's usage includes that of the tasks in it, which may be other agents'."""
    spent: Counter[str] = Counter()
    for record in records:
        spent.update(record.usage)
        for child in record.children:
            spent.subtract(child.usage)
    return +spent


def _reliability(sums: Mapping[str, float] | None) -> Json:
    if not sums:
        return None
    mean = round(sums["seconds"] / sums["samples"], 3)
    return {"attempts": sums["samples"], "successes": sums["successes"], "mean_seconds": mean}
