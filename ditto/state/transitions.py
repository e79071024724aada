"""How each event in a task's life changes its state. docs/architecture.md has these as a table."""

import sys
from collections.abc import Iterator, Mapping

from ditto.data import ABSENT, EMPTY, digest, unpack
from ditto.effects.actions import ModelCall
from ditto.effects.results import Reads
from ditto.errors import Code, ErrorInfo
from ditto.state.events import (
    Approved,
    EffectFinished,
    FeedbackGiven,
    Rejected,
    TaskBlocked,
    TaskFinished,
    TaskHeld,
    TaskKept,
    TaskRendered,
    TaskRetrying,
    TaskSkipped,
    TaskStarted,
    TaskWithdrawn,
)
from ditto.state.offloading import outputs_of_items
from ditto.state.parts import Attempts, Basis, Correction, Progress, Revision, TaskResult, Verdict, Work
from ditto.state.run import RunState
from ditto.state.task import TaskState
from ditto.state.withdrawal import (
    discard_attempt,
    forget_answers,
    forget_effects,
    release_artifacts,
    reopen,
    reopen_parents,
    withdraw,
    withdraw_children,
    withdraw_unless_once_only,
)
from ditto.statuses import Status

# A task that failed with one of these would fail the same way again if the tasks inside it kept their results.
_FAULTS_IN_THE_RESULT = (Code.MAX_ROUNDS, Code.REJECTED, Code.INVALID_OUTPUT)
_LONGEST_LABEL = 20  # characters
_PLAINLY = {status: Progress(status) for status in Status}  # shared, to save memory in a run of many items


def start(run: RunState, task: TaskState, event: TaskStarted) -> None:
    error = task.own_error
    if not event.starts_over and error and error["code"] in _FAULTS_IN_THE_RESULT and not task.inner.plans:
        withdraw_children(run, task, f"{task.address} is tried again after {error['code']}")
        for each in task.walk():
            each.attempts = each.attempts._replace(bypass_cache=True)
    if event.starts_over or task.result.ended or task is run.root:
        reopen(run, task)
    if task.review.rejection:
        task.review = task.review._replace(rejection=None)
    if event.starts_over:
        _start_over(run, task, event)
    before = task.attempts
    reason = event.reason or before.rerun_reason
    if task.work.rendered is None:  # a new attempt, rather than the rest of one
        failed = 0 if event.starts_over else before.failed
        task.attempts = Attempts(before.total + 1, failed, reason, before.bypass_cache, run.time)
        task.evidence = EMPTY
    else:
        task.attempts = before._replace(rerun_reason=reason, began=run.time)
    if not task.result.started:
        task.result = TaskResult(started=run.time)
        task.active_from = run.duration
    if task is not run.root:
        run.last_start = run.seq
    run.move(task, _PLAINLY[Status.IN_PROGRESS])


def _start_over(run: RunState, task: TaskState, event: TaskStarted) -> None:
    task.basis = Basis(event.input_hash, sys.intern(event.definition_hash), run.seq)  # items share the definition
    # A model's reply to the same request is still good, but a command may now find the world changed.
    deferred = {key: each for key, each in task.work.deferred.items() if key in task.work.in_flight}
    task.work = Work(run.seq, effects=_model_replies(task), deferred=deferred or EMPTY, in_flight=task.work.in_flight)
    if task.attempts.total:
        task.review = task.review._replace(verdict=None)
        task.inner = task.inner._replace(plans=())
        forget_answers(task)
        task.footprint = task.footprint._replace(touched_at_failure=None)


def _model_replies(task: TaskState) -> Mapping[str, EffectFinished]:
    return {key: done for key, done in task.work.effects.items() if done.kind == ModelCall.kind} or EMPTY


def note_rendered(run: RunState, task: TaskState, event: TaskRendered) -> None:
    task.work = task.work._replace(rendered=event.rendered, rendered_at=run.seq, masked=tuple(event.masked))
    run.has_masked |= bool(event.masked)
    note_reads(run, task, event.reads)


def note_reads(run: RunState, task: TaskState, reads: Reads) -> None:
    if reads:
        task.work = task.work._replace(reads={**task.work.reads, **reads})
        run.sources.note_reads(task.address, reads, run.seq)


def skip(run: RunState, task: TaskState, event: TaskSkipped) -> None:
    for each in task.walk():
        withdraw(run, each, f"it had been skipped: {event.reason}")
        run.move(each, Progress(Status.SKIPPED, event.reason, pruned=event.pruned and each is task))
    task.basis = Basis(event.input_hash, since=run.seq)
    note_reads(run, task, event.reads)


def keep(run: RunState, task: TaskState, event: TaskKept) -> None:
    assert task.ended_as
    task.basis = Basis(event.input_hash, event.definition_hash, run.seq)
    task.result = task.result._replace(retry_due=False)
    run.move(task, Progress(task.ended_as))


def retry(run: RunState, task: TaskState, event: TaskRetrying) -> None:
    code = event.error["code"]
    run.history.sample(task, run.time, event.error)
    run.batches.replies.reject([task], run.seq)
    withdraw_children(run, task, f"{task.address} is tried again after {code}")
    discard_attempt(run, task)
    release_artifacts(run, task)
    task.attempts = task.attempts._replace(failed=task.attempts.failed + (not event.reused), bypass_cache=True)
    for each in task.walk() if event.reused else ():
        each.attempts = each.attempts._replace(bypass_cache=True)
    task.inner = task.inner._replace(plans=())
    run.move(task, Progress(Status.PENDING, f"will retry after {code}"))


def block(run: RunState, task: TaskState, event: TaskBlocked) -> None:
    before_block = task.ended_as if event.needs_naming else None
    if not event.waiting:
        for each in task.walk():
            reopen(run, each)
            run.move(each, Progress())
    elif task.is_leaf and not task.work.in_flight and not event.needs_naming:
        discard_attempt(run, task)
    needs_naming = event.needs_naming or (event.waiting and bool(task.work.in_flight))
    run.move(
        task,
        Progress(Status.BLOCKED, event.reason, event.waiting, needs_naming=needs_naming, before_block=before_block),
    )


def finish(run: RunState, task: TaskState, event: TaskFinished) -> None:
    status = Status(event.status)
    if not task.review.verdict:
        run.history.sample(task, run.time, event.error)
    run.move(task, _PLAINLY[status])
    task.active_until = run.duration
    output = outputs_of_items(task) if task.has_items else unpack(event.output)
    if status is Status.FAILED and task.outline.optional:
        output = None
    elif type(output) is str and len(output) <= _LONGEST_LABEL:
        output = sys.intern(output)  # many items give the same label
    task.result = TaskResult(
        task.result.started,
        run.time,
        output,
        event.details,
        event.error,
        event.inherited,
        tuple(event.masked),
        event.candidate,
        event.gap,
        event.conversation,
    )
    run.has_masked |= bool(event.masked)
    note_reads(run, task, event.reads)
    if task.attempts.failed:
        task.attempts = task.attempts._replace(failed=0)
    if task.footprint.may_repeat:
        task.footprint = task.footprint._replace(may_repeat=False)
    if task.cleanup.owed_since and status.succeeded:
        task.cleanup = task.cleanup._replace(made=task.result)
    if status is Status.FAILED:
        _fail(run, task)
    elif task.is_leaf:
        task.work = task.work._replace(rendered=None, rendered_at=0)  # only needed to carry on, and can be large


def _fail(run: RunState, task: TaskState) -> None:
    run.has_failed = True
    # A repeated failure keeps the first one's `touched`, so that dependents which have already run do not start over.
    footprint = task.footprint
    touched = footprint.touched if footprint.touched_at_failure is None else footprint.touched_at_failure
    task.footprint = footprint._replace(touched=touched, touched_at_failure=touched)
    is_answer_good = bool(task.error and task.error["code"] == Code.WRITE_CONFLICT)  # only the file was in the way
    if not is_answer_good:
        run.batches.replies.reject([task], run.seq)
        task.attempts = task.attempts._replace(bypass_cache=True)
    if task.own_error:
        task.review = task.review._replace(verdict=None, rejection=task.error if task.is_rejected else None)
        if task.inner.plans:
            forget_effects(run, task)  # but keep the plan, and the rendered items that the plan was made for
        elif is_answer_good:
            task.work = Work(run.seq, effects=_model_replies(task))
        else:
            discard_attempt(run, task)
    elif not task.is_rejected:
        task.review = task.review._replace(verdict=None)
    for child in task.children:
        if child.is_candidate:
            run.batches.replies.reject(child.walk(), run.seq)
            forget_effects(run, child)
            child.basis = Basis(withdrawal="no candidate won")


def take_back(run: RunState, task: TaskState, event: TaskWithdrawn) -> None:
    run.skips.discard(task.address)
    named = set(_with_rounds_and_candidates(task)) if event.afresh else {task}
    affected = affected_by_from(task) if event.inside else [task]
    for each in affected:
        if each in named:
            withdraw(run, each, event.reason)
        else:
            withdraw_unless_once_only(run, each, event.reason)
        if event.afresh:
            run.batches.replies.reject([each], run.seq)
            each.attempts = each.attempts._replace(bypass_cache=True)
            each.review = each.review._replace(rejection=None, correction=None)
            each.questions = each.questions._replace(reset_at=run.seq)
        if event.afresh and each in named:
            each.work = each.work._replace(in_flight=frozenset())
            each.footprint = each.footprint._replace(acted_in=None, may_repeat=True)
    reopen_parents(run, task)


def affected_by_from(task: TaskState) -> Iterator[TaskState]:
    """The task and those inside it, except items with unrecoverable effects, which --from must name one by one."""
    yield task
    for child in task.children:
        work = _with_rounds_and_candidates(child)
        if not (child.is_item and any(each.footprint.unrecoverable_effects for each in work)):
            yield from child.walk()


def _with_rounds_and_candidates(task: TaskState) -> Iterator[TaskState]:
    yield task
    for child in task.children:
        if child.is_bracketed and not child.is_item:
            yield from _with_rounds_and_candidates(child)


def undo(run: RunState, task: TaskState) -> None:
    """Makes a cleaned-up task start over. Keeps its effects, so that the new start can reuse model replies."""
    for each in task.walk():
        if not any(around.review.rejection for around in each.lineage()):
            reopen(run, each)
            each.basis = Basis(withdrawal="it was cleaned up, and is needed again")
            run.move(each, Progress())
    reopen_parents(run, task)


def hold(run: RunState, task: TaskState, event: TaskHeld) -> None:
    if event.has_output:
        run.history.sample(task, run.time, None)
    review = task.review
    task.review = review._replace(
        held=event,
        verdict=None,
        last_subject=event.subject,
        last_verdict=None,
        replaced_unseen=review.replaced_unseen or review.last_subject not in (None, event.subject),
    )
    run.move(task, Progress(Status.AWAITING_APPROVAL))


def approve_or_reject(run: RunState, task: TaskState, event: Approved | Rejected) -> None:
    """Ignores a decision about any version but the one that now awaits approval."""
    if not (held := task.held) or held.subject != event.subject:
        return
    review = task.review
    output = held.output if held.corrects else ABSENT  # approving an earlier correction keeps that correction
    if isinstance(event, Rejected):
        message = f"rejected: {event.reason}" if event.reason else "rejected"
        review = review._replace(rejection=ErrorInfo(code=Code.REJECTED.value, message=message))
    elif event.output is not ABSENT:
        output = event.output
        review = review._replace(correction=Correction(held.corrects or digest(held.output), output))
    verdict = Verdict(isinstance(event, Approved), held.basis or held.subject, held.target, output)
    word = "approved" if verdict.approved else "rejected"
    task.review = review._replace(verdict=verdict, last_verdict=word, replaced_unseen=False)
    run.move(task, Progress(Status.PENDING, f"{word}; not yet taken up"))


def revise(run: RunState, task: TaskState, event: FeedbackGiven) -> None:
    review = task.review
    revision = Revision(event.answer, event.text, task.basis.input_hash, event.changes, task.model, event.diff)
    task.review = review._replace(
        verdict=None,
        correction=None,
        revisions=(*review.revisions, revision),
        last_verdict="sent back with feedback" if review.held else review.last_verdict,
    )
    task.footprint = task.footprint._replace(acted_in=None)
    task.evidence = EMPTY
    reopen(run, task)
    forget_effects(run, task)
    run.move(task, Progress(Status.REVISING))
    reopen_parents(run, task)
