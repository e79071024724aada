"""The rule of resume: whether a task's earlier work is reused, and if not, why. See docs/architecture.md."""

from enum import Enum, auto
from typing import NamedTuple

from ditto.data import ABSENT
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.traits import Children


class Touch(NamedTuple):
    """A change to the outside world."""

    seq: int = 0
    address: str = ""  # of the task that made the change


class Facts(NamedTuple):
    """What `decide` needs to know besides the task's recorded state."""

    input_hash: str
    definition_hash: str
    upstream: Touch = Touch()  # the latest touch by any task that this one comes after
    runner_began: float = 0.0
    recoverable: bool = True
    is_secret: bool = False
    holds_secret: bool = False  # the task is the root, and has a `secret` task whose output a delivery may need


class Action(Enum):
    KEEP = auto()  # reuse the result
    CARRY_ON = auto()  # reuse what the journal has of the attempt, and do the rest
    START_OVER = auto()


class Ruling(NamedTuple):
    action: Action
    reason: str | None = None  # why the task runs again; None the first time, and when it only continues
    refusal: str | None = None  # set if running the task would repeat an action that is not recoverable
    may_keep: bool = False  # whether --keep-completed may answer a refusal by keeping the earlier result


def decide(task: TaskState, now: Facts) -> Ruling:
    is_displaced = task.basis.former_item is not ABSENT
    if task.basis.input_hash != now.input_hash or task.basis.since < now.upstream.seq or is_displaced:
        action = Action.START_OVER
        reason = _why_outdated(task, now) if task.attempts.total else None
    elif not task.ended_as:
        action, reason = Action.CARRY_ON, _why_unfinished(task)
    elif reason := _why_not_final(task, now):
        action = Action.CARRY_ON
    else:
        return Ruling(Action.KEEP)
    may_keep = bool(task.ended_as) and not now.is_secret and not is_displaced
    return Ruling(action, reason, _why_not_again(task, now, action), may_keep)


def _why_outdated(task: TaskState, now: Facts) -> str | None:
    basis = task.basis
    if basis.input_hash is None:
        return basis.withdrawal
    if basis.former_item is not ABSENT:
        return "another item now has its position"
    if basis.input_hash == now.input_hash:
        return f"it comes after {now.upstream.address}, which ran again"
    if basis.definition_hash not in (None, now.definition_hash):
        return "its definition has changed"
    return "a value that it uses has changed"


def _why_unfinished(task: TaskState) -> str | None:
    if task.status is Status.REVISING:
        return "it was given feedback"
    if not task.is_leaf or task.work.rendered is not None:
        return None
    return "its last attempt failed" if task.attempts.failed else "its last attempt did not finish"


def _why_not_final(task: TaskState, now: Facts) -> str | None:
    if will_retry(task, now.runner_began):
        return "it had failed" if task.own_error else "a task inside it had failed"
    if task.result.ended and (now.holds_secret or (now.is_secret and task.ended_as is Status.COMPLETED)):
        return "its secret output is not stored"
    if not task.parent and task.ended_as is not Status.COMPLETED:
        return "the run had not completed"
    return None


def _why_not_again(task: TaskState, now: Facts, action: Action) -> str | None:
    if task.work.in_flight.difference(task.work.deferred) and not task.ended_as:
        return "it was interrupted, and has `recoverable: false`; check what it did, then resume with --from"
    has_its_effects = action is Action.CARRY_ON and task.footprint.acted_in == task.work.generation
    if not has_acted_once(task, now.recoverable) or (has_its_effects and not now.is_secret):
        return None
    if task.basis.former_item is not ABSENT:
        return (
            "it has `recoverable: false`, and has already run for another item at this position; "
            "put the list back in order and give items an `id` or a `key`, or run this one with --from"
        )
    if task.ended_as is Status.FAILED:
        return "it failed after starting, and has `recoverable: false`; check what it did, then resume with --from"
    if task.ended_as and action is Action.START_OVER:
        return "it is out of date, but has already run and has `recoverable: false`; to repeat it, use --from"
    return "it has already started once, and has `recoverable: false`; check what it did, then resume with --from"


def has_acted_once(task: TaskState, recoverable: bool) -> bool:
    """Whether the task is not recoverable and has already acted, so must not start again."""
    return not recoverable and task.is_leaf and task.footprint.acted_in is not None


def will_retry(task: TaskState, runner_began: float) -> bool:
    """Whether a task that has ended holds a failure that is to be tried again.

    Once the run has ended, every failure is. Before then, a failure is final if later work has started since.
    """
    if task.result.retry_due:
        return True
    if task.ended_as not in (Status.FAILED, Status.PARTIAL) or task.is_rejected or task.is_candidate:
        return False
    if (task.result.ended or 0) > runner_began or _has_later_work_started(task):
        return False
    if task.ended_as is Status.FAILED:
        return not task.footprint.unrecoverable_effects
    return any(child.cleanup.error or will_retry(child, runner_began) for child in task.children)


def mark_failures(task: TaskState) -> bool:
    """Makes each failure in the task due for a retry, apart from rejections and losing candidates. True if any."""
    inside = [mark_failures(child) or bool(child.cleanup.error) for child in task.children if not child.is_candidate]
    is_due = any(inside) or (task.ended_as is Status.FAILED and not task.is_rejected)
    if is_due != task.result.retry_due:
        task.result = task.result._replace(retry_due=is_due)
    return is_due


def _has_later_work_started(task: TaskState) -> bool:
    for each in task.lineage():
        if not (parent := each.parent):
            break
        is_earlier_round = parent.traits.children is Children.ROUNDS and each is not parent.children[-1]
        if parent.inner.cleanup_began or is_earlier_round:
            return True
        seen, stack = {each}, [each]
        while stack:
            for dependent in parent.dependents_of(stack.pop()):
                if dependent.result.started:
                    return True
                if dependent not in seen:
                    seen.add(dependent)
                    stack.append(dependent)
    return False
