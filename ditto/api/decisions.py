"""The decisions that a person can make on a run. Each returns the event to record, or raises if it is not allowed."""

import shlex
from collections.abc import Mapping

from ditto.data import ABSENT, Json, as_text, pack
from ditto.errors import DittoError
from ditto.state.batch_events import BatchResolved
from ditto.state.events import (
    ROOT,
    Approved,
    FeedbackGiven,
    PauseRequested,
    Proposal,
    Rejected,
    SkipRequested,
    StopRequested,
    TaskHeld,
)
from ditto.state.question_events import QuestionAnswered, QuestionAsked
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.statuses import RunStatus, Status
from ditto.words import listing, shorten


def check_not_stopped(run: RunState) -> None:
    if run.stopping:
        raise DittoError(f"run {run.id} was stopped, which is final; start a new run")


def pause(run: RunState) -> Proposal:
    check_not_stopped(run)
    if run.status is not RunStatus.RUNNING:
        raise DittoError(f"run {run.id} is not running: it is {run.status}")
    return ROOT, PauseRequested()


def stop(run: RunState) -> Proposal:
    """A stopped run can be stopped again while it owes a cleanup or has a batch to collect."""
    if not (run.owes_cleanup or run.batches.open):
        check_not_stopped(run)
    if run.status.has_report and not run.owes_batches:
        raise DittoError(f"run {run.id} has already ended: it is {run.status}")
    return ROOT, StopRequested()


def approve(run: RunState, address: str, corrected: Json = ABSENT, *, subject: str | None = None) -> Proposal:
    """`corrected` is a result to use instead. `subject` is the id of the version that the person saw."""
    held = held_by(run, address, subject)
    if subject is None and run.tasks[address].review.replaced_unseen:
        raise DittoError(
            f"{address} has a new result since it first asked for approval; "
            f"look at it with `ditto show {run.id} {shlex.quote(address)}`, and approve it with its --subject"
        )
    if corrected is ABSENT:
        return address, Approved(held.subject)
    if not held.has_output:
        raise DittoError(f"{address} has not run yet, so it has no result to correct")
    if held.schema is not None:
        from ditto.formats.json_schema import mismatches

        if faults := mismatches(corrected, held.schema):
            raise DittoError(f"the corrected result does not match the schema of {address}: {'; '.join(faults)}")
    return address, Approved(held.subject, pack(corrected))


def reject(run: RunState, address: str, reason: str | None, *, subject: str | None = None) -> Proposal:
    """For a task that awaits an answer, declines to give one."""
    if run.find(address).question:
        return address, QuestionAnswered(question_of(run, address, subject).subject, reason=reason)
    return address, Rejected(held_by(run, address, subject).subject, reason)


def approve_all(run: RunState, address: str | None, subjects: Mapping[str, str] | None) -> list[Proposal]:
    return [(each, Approved(held.subject)) for each, held in _held_within(run, address, subjects).items()]


def reject_all(
    run: RunState, address: str | None, reason: str | None, subjects: Mapping[str, str] | None
) -> list[Proposal]:
    return [(each, Rejected(held.subject, reason)) for each, held in _held_within(run, address, subjects).items()]


def answer(run: RunState, address: str, value: Json, *, subject: str | None = None) -> Proposal:
    from ditto.formats.answers import Misfit, fitted

    question = question_of(run, address, subject)
    if subject is None and run.tasks[address].questions.replaced_unseen:
        raise DittoError(
            f"{address} has asked a new question; "
            f"look at it with `ditto show {run.id} {shlex.quote(address)}`, and answer it with its --subject"
        )
    try:
        return address, QuestionAnswered(question.subject, fitted(value, question.schema))
    except Misfit as misfit:
        raise Misfit(f"the answer to {address} is not valid: {misfit}") from None


def feedback(run: RunState, address: str, text: str, *, subject: str | None = None) -> Proposal:
    check_not_stopped(run)
    task = run.find(address)
    if subject not in (None, task.subject):
        raise _outdated(task, subject)
    if any(each.is_candidate for each in (task, *task.children)):
        raise DittoError(
            f"a task with `best_of` cannot take feedback; change the prompt, or resume with --from {address}"
        )
    if not (task.traits.is_model_answer or (task.traits.asks_model and task.held)):
        prompts = [each.address for each in task.walk() if each.traits.is_model_answer]
        hint = f"; choose from {listing(prompts)}" if prompts else ""
        raise DittoError(f"only a prompt can take feedback, and {address} is a `{task.kind}` task{hint}")
    if not task.held and task.status is not Status.COMPLETED:
        raise DittoError(f"{address} has no answer to revise: it is {_status_text(task)}")
    if not text.strip():
        raise DittoError("the feedback is empty")
    answer, unapplied = (task.awaiting, dict(task.held.changes)) if task.held else (task.output, {})
    applied = (each["diff"] for each in task.evidence.values() if each["type"] == "change")
    diff = "".join((each["diff"] for each in unapplied.values()) if task.held else applied)
    return address, FeedbackGiven(as_text(answer), text, unapplied, diff)


def skip(run: RunState, address: str) -> Proposal:
    check_not_stopped(run)
    task = run.find(address)
    if task.status not in (Status.PENDING, Status.AWAITING_ANSWER) and not task.progress.needs_naming:
        raise DittoError(f"only a pending task can be skipped, and {address} is {_status_text(task)}")
    return ROOT, SkipRequested(address)


def resolve_batch(run: RunState, name: str, batch_id: str | None) -> Proposal:
    """`batch_id` is the provider's id for the batch. None gives the batch up, so that its calls are sent again."""
    unsettled = {each.name: each for each in run.batches.open.values() if each.polled.problem}
    if name not in unsettled:
        hint = f"; choose from {listing(unsettled)}" if unsettled else ""
        raise DittoError(f"run {run.id} has no batch '{name}' that needs an answer{hint}")
    if batch_id is not None and not batch_id.strip():
        raise DittoError("the batch's id is empty")
    if batch_id in run.batches.known_ids and batch_id != unsettled[name].id:
        raise DittoError(f"{batch_id} is another of this run's batches")
    return ROOT, BatchResolved(name, batch_id and batch_id.strip())


def held_by(run: RunState, address: str, subject: str | None = None) -> TaskHeld:
    """What the task awaits approval of. Raises if there is nothing, or if `subject` names another version."""
    check_not_stopped(run)
    task = run.find(address)
    if task.question:
        raise DittoError(f"{address} awaits an answer, not approval; use `ditto answer`")
    if not task.held and task.review.last_verdict and subject in (None, task.review.last_subject):
        raise _outdated(task, task.review.last_subject)
    if not task.held:
        hint = f"; awaiting approval: {listing(run.awaiting_approval)}" if run.awaiting_approval else ""
        raise DittoError(f"{address} is not awaiting approval: it is {_status_text(task)}{hint}")
    if subject not in (None, task.held.subject):
        raise _outdated(task, subject)
    return task.held


def question_of(run: RunState, address: str, subject: str | None = None) -> QuestionAsked:
    """What the task awaits an answer to. Raises if there is nothing, or if `subject` names another question."""
    check_not_stopped(run)
    task = run.find(address)
    if task.question and subject in (None, task.question.subject):
        return task.question
    latest = task.questions.latest
    if earlier := task.questions.answers.get(subject or (latest.subject if latest else "")):
        how = "declined" if earlier.is_declined else f"answered with {shorten(as_text(earlier.answer), 80)!r}"
        raise DittoError(f"this question of {address} was already {how}; it is {_status_text(task)}")
    if task.question:
        raise DittoError(f"the question of {address} has changed since it was shown; look at it again")
    hint = f"; awaiting an answer: {listing(sorted(run.awaiting_answer))}" if run.awaiting_answer else ""
    raise DittoError(f"{address} is not awaiting an answer: it is {_status_text(task)}{hint}")


def _held_within(run: RunState, address: str | None, subjects: Mapping[str, str] | None) -> dict[str, TaskHeld]:
    """Leaves out any version that the person may not have seen: one not in `subjects`, or else one that is new."""
    check_not_stopped(run)
    waiting = [(task, task.held) for task in (run.find(address) if address else run.root).walk() if task.held]
    seen = {
        task.address: held
        for task, held in waiting
        if (not task.review.replaced_unseen if subjects is None else subjects.get(task.address) == held.subject)
    }
    if waiting and not seen:
        raise DittoError(f"{listing([task.address for task, _ in waiting])} changed since it was shown; look again")
    if not seen:
        raise DittoError(f"nothing in {address or f'run {run.id}'} is awaiting approval")
    return seen


def _outdated(task: TaskState, subject: str | None) -> DittoError:
    if subject == task.review.last_subject and (verdict := task.review.last_verdict):
        return DittoError(f"this version of {task.address} was already {verdict}; it is {_status_text(task)}")
    return DittoError(f"{task.address} has changed since it was shown; look at it again")


def _status_text(task: TaskState) -> str:
    return f"{task.status} ({task.progress.reason})" if task.progress.reason else task.status
