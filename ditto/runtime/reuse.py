"""Whether what a task did before still stands, and whether it may be done again."""

from dataclasses import replace

from ditto.data import digest
from ditto.runtime.dispatcher import Job
from ditto.state.reuse import will_retry
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks import context
from ditto.workflow.definitions import Reference, Task, TaskList


def stamp_of(job: Job) -> str:
    """Of all that the result rests on. While it stays the same, recorded work stands."""
    used = [(reference, job.scope.signature(reference)) for reference in sorted(job.task.uses)]
    stamp = _stamp(job, job.task, used)
    recorded = job.record.stamp
    return recorded if recorded and recorded != stamp and recorded == _first_release_stamp(job) else stamp


def is_fresh(job: Job, stamp: str) -> bool:
    """Whether it must start over: something that it uses, or the world before it, has changed."""
    return job.record.stamp != stamp or job.record.since < job.upstream.touched


def stands(job: Job) -> bool:
    """Whether a task that is not fresh keeps the result that it ended with."""
    record = job.record
    if not record.outcome or will_retry(record) or (record.ended and _holds_secret(job)):
        return False
    return record.parent is not None or record.outcome is Status.COMPLETED


def has_acted_once(job: Job) -> bool:
    """Whether the task is not recoverable, and has used its one start."""
    return not job.task.recoverable and job.record.is_leaf and job.record.acted_in is not None


def why_not_again(job: Job, fresh: bool) -> str | None:
    """Why starting the task would repeat what must happen only once. Carrying on from its journal would not."""
    task, record = job.task, job.record
    if record.in_flight and not record.outcome:
        return "it was cut off in flight, and is not recoverable; check what it did, then resume with --from"
    carries_on = not fresh and record.acted_in == record.generation and not task.secret
    if not has_acted_once(job) or carries_on:
        return None
    if record.outcome is Status.FAILED:
        return "it failed after it had started, and is not recoverable; check what it did, then resume with --from"
    if record.outcome and fresh:
        return "it has already run, and is not recoverable, but what it rests on has changed; to repeat it, use --from"
    return "it has already started once, and is not recoverable; check what it did, then resume with --from"


def _holds_secret(job: Job) -> bool:
    """A secret is not stored, so it is made again. A delivery may need those of the workflow's own list."""
    kind, record = job.task.kind, job.record
    if job.task.secret:
        return record.outcome is Status.COMPLETED
    return not record.parent and isinstance(kind, TaskList) and any(task.secret for task in kind.tasks)


def _stamp(job: Job, task: Task, used: list[tuple[Reference, object]]) -> str:
    def seen(record: TaskState) -> object:
        return record.address, record.signatures[0], record.error

    given = [seen(record) for record in context.records_for(task, job.record, job.scope)]
    skipped = [name for name in task.join.after if job.scope.find(name).status is Status.SKIPPED]
    return digest(task.fingerprint, used, given, skipped)


def _first_release_stamp(job: Job) -> str:
    """Release 0.1.0 counted more: the details of every task mentioned, files' sizes, and every prompt followed."""
    task, scope = job.task, job.scope

    def signature(reference: Reference) -> object:
        if reference[0] == "results":
            return scope.signature(("details", reference[1]))
        return scope.values[reference[0]] if reference == ("item",) else scope.signature(reference)

    if task.context.reach == "mentioned":
        task = task.but(context=replace(task.context, reach="followed"))
    return _stamp(job, task, [(each, signature(each)) for each in sorted(task.uses) if each[0] != "details"])
