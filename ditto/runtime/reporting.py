"""The report of a run that has ended, and its delivery."""

from ditto.core.artifacts import RECEIPT, REPORT
from ditto.core.data import Json
from ditto.core.errors import Blocked, Code, Failure, Paused
from ditto.core.events import ROOT, EventType
from ditto.core.statuses import RunStatus
from ditto.core.workflow import Task
from ditto.runtime.engine import Engine
from ditto.runtime.lifecycle import Lifecycle, within
from ditto.runtime.preflight import Prepared
from ditto.system import formats
from ditto.system.interruptible import interruptible
from ditto.system.timeouts import time_limit
from ditto.tasks.registry import BEHAVIOURS
from ditto.tasks.scope import Listed


async def conclude(
    prepared: Prepared, lifecycle: Lifecycle, engine: Engine, status: RunStatus, error: Json, deliver: Task | None
) -> None:
    log, publisher = lifecycle.log, lifecycle.publisher
    root = log.state.root
    report = {
        "run_id": log.state.id,
        "workflow": prepared.workflow.name,
        "status": status.value,
        "output": root.output,
        "failures": root.failures() + ([{"task": None, **error}] if error else []),
    }
    await publisher.publish(root, REPORT, formats.serialize(report, REPORT))
    if not deliver:
        return
    delivery = log.state.delivery
    if not delivery or delivery["status"] != "accepted":
        delivery = await _deliver(prepared, lifecycle, engine, deliver, report)
        log.emit(EventType.DELIVERY_FINISHED, ROOT, **delivery)
    if delivery["status"] == "accepted":
        await publisher.publish(root, RECEIPT, formats.serialize(delivery, RECEIPT))


async def _deliver(
    prepared: Prepared, lifecycle: Lifecycle, engine: Engine, task: Task, report: Json
) -> dict[str, Json]:
    state = lifecycle.log.state
    scope = prepared.scope.inside(Listed(prepared.workflow.top, state.tasks, state.root)).adding(report=report)
    attempt = lifecycle.attempt_at(task, scope, engine, engine.root)
    try:
        with time_limit(task.timeout):
            rendered = await interruptible(BEHAVIOURS[type(task.kind)].render, task.kind, attempt)
        result = await within(task.timeout, attempt, rendered)
    except (Failure, Blocked, Paused) as refusal:
        message = lifecycle.masker.mask(str(refusal)) or "the run was paused"
        return {"status": "failed", "error": Failure(Code.DELIVERY_FAILED, message).error}
    kept = {key: value for key, value in result.details.items() if key in ("http_status", "exit_code")}
    return {"status": "accepted", "receipt": lifecycle.masker.mask(result.output), **kept}
