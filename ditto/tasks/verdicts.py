"""How a graph that ran to its end turned out."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from ditto.statuses import Status
from ditto.workflow.definitions import Task
from ditto.workflow.order import dependents_in, reachable


def of_list(tasks: Sequence[Task], statuses: Mapping[str, Status]) -> Status:
    """After a failure, a list is partial if any of its final tasks succeeded, and otherwise failed."""
    if all(statuses[task.id].is_clean for task in tasks):
        return Status.COMPLETED
    # A `join: settled` task runs whatever happened, so neither it nor its dependents are a sign of progress.
    dependents = dependents_in(tasks)
    ignored = reachable((task.id for task in tasks if task.settled), lambda name: dependents[name])
    if len(ignored) == len(tasks):
        ignored = set()
    if any(status.succeeded for name, status in statuses.items() if name not in ignored):
        ignored |= {name for name, status in statuses.items() if status is Status.SKIPPED and not dependents[name]}
    final = (task.id for task in tasks if task.id not in ignored and ignored.issuperset(dependents[task.id]))
    return Status.PARTIAL if any(statuses[name].succeeded for name in final) else Status.FAILED


def successes_needed(min_success: int | str, items: int) -> int:
    if isinstance(min_success, str):
        return math.ceil(Fraction(min_success.rstrip("% ")) * items / 100)
    return min_success


def of_items(statuses: Sequence[Status]) -> Status:
    if all(status.is_clean for status in statuses):
        return Status.COMPLETED
    return Status.PARTIAL if any(status.succeeded for status in statuses) else Status.FAILED
