"""Whether what a task did before still stands."""

from ditto.core.data import digest
from ditto.core.statuses import Status
from ditto.core.workflow import Group
from ditto.runtime.engine import Job
from ditto.tasks import context


def stamp_of(job: Job) -> str:
    """Of all that the result rests on. While it stays the same, recorded work stands."""
    used = [(reference, job.scope.signature(reference)) for reference in sorted(job.task.uses)]
    given = [
        (record.address, record.signatures[0], record.error)
        for record in context.records_for(job.task, job.record, job.scope)
    ]
    skipped = [name for name in job.task.join.after if job.scope.find(name).status is Status.SKIPPED]
    return digest(job.task.fingerprint, used, given, skipped)


def is_fresh(job: Job, stamp: str) -> bool:
    """Whether it must start over: something that it uses, or the world before it, has changed."""
    return job.record.stamp != stamp or job.record.since < job.upstream.touched


def holds_secret(job: Job) -> bool:
    """A secret is not stored, so it is made again. A delivery may need those of the workflow's own list."""
    kind = job.task.kind
    return job.task.secret or (not job.record.parent and isinstance(kind, Group) and any(t.secret for t in kind.tasks))
