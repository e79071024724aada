"""The report of a run that has ended, and its delivery."""

from ditto.data import Json
from ditto.errors import Blocked, Code, Failure, Paused
from ditto.files.artifacts import RECEIPT, REPORT
from ditto.formats import data_files
from ditto.kinds.registry import BEHAVIOURS
from ditto.runtime.dispatcher import Dispatcher
from ditto.runtime.lifecycle import Lifecycle, within
from ditto.runtime.preflight import Prepared
from ditto.state.events import ROOT, EventType
from ditto.statuses import RunStatus
from ditto.tasks.namespace import Listed
from ditto.templates.interruptible import interruptible
from ditto.timeouts import time_limit
from ditto.workflow.definitions import Task


async def conclude(
    prepared: Prepared, lifecycle: Lifecycle, engine: Dispatcher, status: RunStatus, error: Json, deliver: Task | None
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
    await publisher.publish(root, REPORT, data_files.serialize(report, REPORT))
    if not deliver:
        return
    delivery = log.state.delivery
    if not delivery or delivery["status"] != "accepted":
        delivery = await _deliver(prepared, lifecycle, engine, deliver, report)
        log.emit(EventType.DELIVERY_FINISHED, ROOT, **delivery)
    if delivery["status"] == "accepted":
        await publisher.publish(root, RECEIPT, data_files.serialize(delivery, RECEIPT))


async def _deliver(
    prepared: Prepared, lifecycle: Lifecycle, engine: Dispatcher, task: Task, report: Json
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
