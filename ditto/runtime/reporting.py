"""The report of a run that has ended, and its delivery."""

from functools import partial
from typing import TypedDict

from ditto.data import Json
from ditto.errors import Code, ErrorInfo, Failure, TaskError
from ditto.files.artifacts import RECEIPT, REPORT
from ditto.formats import data_files
from ditto.runtime.dispatcher import Dispatcher
from ditto.runtime.lifecycle import TaskRun
from ditto.runtime.services import Services
from ditto.state.envelope import stored_fields
from ditto.state.events import DeliveryFinished, EffectDeferred, TaskBlocked
from ditto.state.waiting import Waiting
from ditto.statuses import RunStatus
from ditto.tasks.attempt import Attempt
from ditto.tasks.kind import kind_of
from ditto.tasks.namespace import OpenList
from ditto.templates.interruptible import interruptible
from ditto.timeouts import time_limit
from ditto.workflow.definitions import Task


class Report(TypedDict):
    run_id: str
    workflow: str
    status: str
    output: Json
    failures: list[TaskError]


async def publish_report(services: Services, status: RunStatus, error: ErrorInfo | None) -> Report:
    run = services.log.state
    failures = run.root.failures()
    if error:
        failures.append({"task": None, **error})
    report = Report(
        run_id=run.id, workflow=run.setup.workflow, status=status.value, output=run.root.output, failures=failures
    )
    await services.publisher.publish(run.root, REPORT, partial(data_files.in_pieces, report, REPORT))
    if services.prepared.workflow.evaluation and not error:
        await _publish_cases(services)
    return report


async def _publish_cases(services: Services) -> None:
    from ditto.evals import case_table, results

    run = services.log.state
    if (last := run.tasks.get(results.REPORT)) and last.status.succeeded:
        content = data_files.serialize(case_table.rows_of(run), case_table.FILE)
        await services.publisher.publish(run.root, case_table.FILE, content)


async def deliver(task: Task, report: Report, services: Services, dispatcher: Dispatcher) -> None:
    """A report that has been accepted is not sent again."""
    run, prepared = services.log.state, services.prepared
    if not run.delivery or run.delivery_failed:
        top = OpenList(prepared.workflow.top, run.tasks, run.root)
        namespace = prepared.namespace.inside(top).adding(report=report)
        attempt = TaskRun(services, dispatcher, dispatcher.root).attempt_at(task, namespace)
        attempt.emit(await _send(attempt))
    if run.delivery and not run.delivery_failed:
        await services.publisher.publish(run.root, RECEIPT, data_files.serialize(stored_fields(run.delivery), RECEIPT))


async def _send(attempt: Attempt) -> DeliveryFinished:
    kind, timeout = kind_of(attempt.task), attempt.task.timeout
    try:
        with time_limit(timeout):
            rendered = await interruptible(kind.render, attempt)
        with time_limit(timeout):
            result = await kind.perform(rendered, attempt)
    except Failure as failure:
        message = failure.message
    except Waiting as wait:
        message = wait.event.reason if isinstance(wait.event, TaskBlocked | EffectDeferred) else "the run was paused"
    else:
        details = result.details or {}
        return DeliveryFinished("accepted", result.output, None, details.get("http_status"), details.get("exit_code"))
    return DeliveryFinished("failed", error=Failure(Code.DELIVERY_FAILED, message).error)
