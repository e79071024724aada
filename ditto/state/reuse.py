"""Which failures a resume tries again."""

from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.workflow.definitions import Repeat


def will_retry(record: TaskState) -> bool:
    """Whether a task that has ended, and whose inputs are unchanged, has a failure that is to be tried again.

    Once a run has ended, every failure is. Until then a failure stands if later work has gone ahead on it.
    """
    if record.retry_due:
        return True
    if record.outcome not in (Status.FAILED, Status.PARTIAL) or record.is_rejected or record.is_candidate:
        return False
    *_, root = record.lineage()
    if (record.ended or 0) > root.runner_began or _has_started_behind(record):
        return False
    if record.outcome is Status.FAILED:
        return not record.unrecoverable_effects
    return any(child.cleanup_error or will_retry(child) for child in record.children)


def mark_failures(record: TaskState) -> bool:
    """Makes each failure in the task due for a retry, apart from rejections and losing candidates. True if any."""
    inside = [mark_failures(child) or bool(child.cleanup_error) for child in record.children if not child.is_candidate]
    record.retry_due = any(inside) or (record.outcome is Status.FAILED and not record.is_rejected)
    return record.retry_due


def _has_started_behind(record: TaskState) -> bool:
    for task in record.lineage():
        if not (parent := task.parent):
            break
        if parent.cleanup_began or (parent.kind == Repeat.keyword and task is not parent.children[-1]):
            return True
        seen, stack = {task}, [task]
        while stack:
            for dependent in parent.dependents_of(stack.pop()):
                if dependent.started:
                    return True
                if dependent not in seen:
                    seen.add(dependent)
                    stack.append(dependent)
    return False
