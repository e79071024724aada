"""A run's state is a fold over its events. The runner and every view share this one fold."""

import sys
from collections.abc import Mapping
from typing import cast

from ditto.data import EMPTY, unpack
from ditto.effects.actions import CHANGE_NOTHING, MAY_CHANGE_ANY_FILE
from ditto.effects.models import Usage
from ditto.state import batch_events, events, graph, question_events, questions, transitions
from ditto.state.batch_replies import CollectedReply
from ditto.state.envelope import Event
from ditto.state.events import Body
from ditto.state.first_format import FIRST_FORMAT_KINDS
from ditto.state.offloading import offload
from ditto.state.parts import CleanupState, PlanVersion, Progress
from ditto.state.reuse import mark_failures
from ditto.state.run import GivenAnswer, RunState
from ditto.state.shapes import FileNote
from ditto.state.sources import Cause, Change
from ditto.state.task import TaskState
from ditto.state.withdrawal import forget_effects
from ditto.statuses import RunStatus, Status
from ditto.traits import Children, Traits

_UNMEASURED = {"unpriced_calls": 1, "unmeasured_calls": 1}  # for a reused reply whose figures were not kept


def apply(run: RunState, event: Event) -> None:
    run.seq = event.seq
    if (decision := event.decision) is not None:
        run.decisions_taken = decision
    else:
        _advance_clock(run, event)
    # A decision may name a task that an edit has since removed.
    if task := run.tasks.get(event.task):
        for observe in run.observers:
            observe(task, event.body)
        _apply_to(run, task, event.body)
        if run.read_event and decision is None:  # a decision may not be among the journal's events yet
            offload(run, task, event)


def _advance_clock(run: RunState, event: Event) -> None:
    """The run's clock stands still between runners, and never goes back, even if the machine's does."""
    run.time = event.time
    if isinstance(event.body, events.RunStarted):
        run.duration = event.body.elapsed or run.duration
        run.runner_offsets.append(run.duration)
    elif run.runner_offsets:
        run.duration = max(run.duration, run.runner_offsets[-1] + (event.time - run.runner_began))


def _apply_to(run: RunState, task: TaskState, event: Body) -> None:
    match event:
        case events.TaskStarted():
            transitions.start(run, task, event)
        case events.TaskRendered():
            transitions.note_rendered(run, task, event)
        case events.EffectFinished():
            _finish_effect(run, task, event)
        case events.TaskFinished():
            transitions.finish(run, task, event)
        case events.TaskSkipped():
            transitions.skip(run, task, event)
        case events.TaskKept():
            transitions.keep(run, task, event)
        case events.TaskRetrying():
            if event.reused:
                _discount_reused(run, task)
            transitions.retry(run, task, event)
        case events.TaskBlocked():
            transitions.block(run, task, event)
        case events.TaskSuspended():
            run.move(task, Progress(Status(event.status), event.reason))
        case events.TaskWithdrawn():
            transitions.take_back(run, task, event)
        case events.TaskUndone():
            transitions.undo(run, task)
        case events.TaskHeld():
            transitions.hold(run, task, event)
        case events.Approved() | events.Rejected():
            transitions.approve_or_reject(run, task, event)
        case events.FeedbackGiven():
            transitions.revise(run, task, event)
        case question_events.QuestionAsked():
            questions.ask(run, task, event)
        case question_events.QuestionAnswered():
            questions.answer(run, task, event)
        case question_events.AnswersGiven():
            run.given_answers |= {pattern: GivenAnswer(value, run.seq) for pattern, value in event.answers.items()}

        case events.GraphOpened():
            graph.open_graph(run, task, event)
        case events.ItemsMoved():
            graph.move_items(run, task, event.keys)
        case events.GraphTrimmed():
            graph.trim(run, task, event.keep)
        case events.PlanMade():
            _add_plan(task, event)
        case events.PlanFailed():
            *earlier, latest = task.inner.plans
            task.inner = task.inner._replace(plans=(*earlier, latest._replace(setback=event.setback)))
        case events.CleanupOwed():
            _owe_cleanup(run, task, event)
        case events.CleanupFinished():
            _finish_cleanup(run, task, event)

        case events.EffectStarted():
            _start_effect(task, event)
        case events.EffectDeferred():
            _defer_effect(run, task, event)
        case events.AgentSwitched():
            task.judge = event.judge
        case events.CallFailed(unanswered=True):
            _spend(run, task, {}, unanswered_calls=1, call_errors=1)
        case events.CallFailed():
            _spend(run, task, event.usage, calls=1, call_errors=1)
        case events.ReplyRejected():
            task.work = task.work._replace(unread=None)
            _spend(run, task, {}, parsing_errors=1)
        case events.ToolRefused():  # recorded only for display; a resumed attempt refuses the call again
            task.work = task.work._replace(unread=None)
        case events.ReplyUsed():
            others = {} if event.replaces_others else task.attempts.replies
            task.attempts = task.attempts._replace(replies={**others, event.entry["key"]: event})
        case events.EvidenceGiven():
            task.evidence = {**task.evidence, event.key: event.entry}

        case events.FilePublished():
            _publish(run, task, event)
        case events.FileNoted():
            run.files.notes[event.path] = FileNote(event.note)
        case events.FilesSuperseded():
            for name in event.names:
                del run.files.withdrawn[name]
        case events.FilesChanged():
            for path, before, after in event.files:
                run.sources.note_change(task.address, path, Change(before, after, Cause.COMMAND))
        case events.SourcesAccepted():
            for key, version in event.files.items():
                run.sources.accept(key, version)

        case events.RunStarted():
            _start_run(run, event)
        case events.RunnerAlive():
            pass
        case events.RunnerWaiting():
            run.runner_waits = event.is_waiting
        case events.BranchCommitted():
            run.committed = event
        case events.RunFinished():
            _finish_run(run, event)
        case events.DeliveryFinished():
            run.delivery = event
            if run.delivery_failed:
                forget_effects(run, run.root)
        case events.SkipRequested():
            run.skips.add(event.address)
        case events.PauseRequested():
            run.pausing = True
        case events.StopRequested():
            run.stopping = True

        case batch_events.BatchReplyKept():
            run.batches.replies.add(event.request, CollectedReply(run.seq))
        case batch_events.BatchReplyTaken():
            if reply := run.batches.replies.spare(event.request, run.tasks):
                reply.holder, reply.key, reply.held_since = task, event.key, run.seq
        case batch_events.BatchRead():
            for usage in event.unclaimed:
                _spend(run, task, usage, calls=1)
            run.batches.apply(event, run.time)
        case _:
            run.batches.apply(event, run.time)


def _start_run(run: RunState, event: events.RunStarted) -> None:
    run.lose_runner()
    run.setup, run.runner_began, run.status, run.pausing = event, run.time, RunStatus.RUNNING, False
    run.output = run.error = None
    stale = (FileNote.ORPHAN, FileNote.EDITED_ORPHAN, FileNote.REJECTED)  # each runner looks for them again
    run.files.notes = {path: note for path, note in run.files.notes.items() if note not in stale}
    run.recordings.add(event.request.recording)
    for keyword, children, asks_model in event.kinds or FIRST_FORMAT_KINDS:
        run.kinds[keyword] = Traits(keyword, Children(children), asks_model)


def _finish_run(run: RunState, event: events.RunFinished) -> None:
    run.status, run.output, run.error = RunStatus(event.status), unpack(event.output), event.error
    run.stopping = run.status is RunStatus.STOPPED
    run.files.intact = run.files.overwritten.keys() - set(event.undone)
    run.files.unrecorded = event.unrecorded
    if run.status.has_report:
        run.ended_at = run.seq
    if run.status in (RunStatus.FAILED, RunStatus.PARTIAL):
        mark_failures(run.root)
    for task in run.awaiting_approval.values():
        task.review = task.review._replace(replaced_unseen=False)
    for task in run.awaiting_answer.values():
        task.questions = task.questions._replace(replaced_unseen=False)
    run.lose_runner()


def _add_plan(task: TaskState, event: events.PlanMade) -> None:
    task.inner = task.inner._replace(plans=(*task.inner.plans, PlanVersion(event.tasks)))
    task.review = task.review._replace(revisions=(), correction=None)
    for child in task.children:  # a failed task that the new plan lists again is tried again
        mark_failures(child)


def _owe_cleanup(run: RunState, task: TaskState, event: events.CleanupOwed) -> None:
    task.cleanup = task.cleanup._replace(
        owed_since=run.seq,
        definition_hash=task.basis.definition_hash,
        template=event.template,
        made=None,
        has_run=False,
    )
    owner = _owner_of_list(task)
    owner.inner = owner.inner._replace(cleanup_began=False)


def _finish_cleanup(run: RunState, task: TaskState, event: events.CleanupFinished) -> None:
    still_owed = task.cleanup if event.error else CleanupState()
    task.cleanup = still_owed._replace(has_run=True, ran_at=run.seq, error=event.error)
    task.work = task.work._replace(generation=run.seq)
    owner = _owner_of_list(task)
    owner.inner = owner.inner._replace(cleanup_began=True)


def _owner_of_list(task: TaskState) -> TaskState:
    """The owner of the nearest list around the task, looking past any fan-out, `repeat` or `best_of`."""
    return next(each.parent for each in task.lineage() if each.parent and not each.is_bracketed)


def _start_effect(task: TaskState, event: events.EffectStarted) -> None:
    task.work = task.work._replace(in_flight=task.work.in_flight | {event.key})
    started = task.footprint.unrecoverable_effects | {event.key}
    task.footprint = task.footprint._replace(unrecoverable_effects=started, acted_in=task.work.generation)


def _defer_effect(run: RunState, task: TaskState, event: events.EffectDeferred) -> None:
    event = event._replace(reason=sys.intern(event.reason))  # every item of a batch has the same
    run.batches.replies.note_asked(event)
    task.work = task.work._replace(deferred={**task.work.deferred, event.key: event}, unread=None)
    run.move(task, Progress(Status.WAITING, event.reason, waiting=True))


def _finish_effect(run: RunState, task: TaskState, event: events.EffectFinished) -> None:
    work, result = task.work, event.result
    if event.key in work.in_flight:
        work = work._replace(in_flight=work.in_flight - {event.key})
    if event.key in work.deferred:
        run.batches.replies.note_answered(task, event, run.seq)
        others = {key: each for key, each in work.deferred.items() if key != event.key}
        work = work._replace(deferred=others or EMPTY, unread=result)
        if run.stopping and not task.status.has_ended:
            run.move(task, Progress(Status.PENDING, "answered before the stop; the reply is in the logs"))
        elif task.status is Status.WAITING:
            run.move(task, Progress(Status.PENDING, "answered; not yet taken up"))
    elif work.unread is not None:
        work = work._replace(unread=None)
    task.work = work._replace(effects={**work.effects, event.key: event})
    if event.worker and event.worker not in task.attempts.workers:
        task.attempts = task.attempts._replace(workers=(*task.attempts.workers, event.worker))
    if result.get("reused"):
        spent = result.get("spent", {} if result.get("problem") else _UNMEASURED)  # a refusal may have cost nothing
        saved = {f"saved_{name}": amount for name, amount in spent.items()}
        _spend(run, task, cast(Usage, saved), cached_calls=1, iteration_count=1)
    elif "usage" in result:
        _spend(run, task, result["usage"], calls=1, iteration_count=1)
    for path, sha256 in result.get("written", {}).items():
        run.files.written[path] = sha256
        befores = {result["replaced"][path]} if "replaced" in result else run.sources.versions_read(path)
        for before in befores:
            run.sources.note_change(task.address, path, Change(before, sha256 or None, Cause.WRITE))
    if "reads" in result:
        transitions.note_reads(run, task, {key: each for key, each in result["reads"].items() if key not in work.reads})
    if event.kind in MAY_CHANGE_ANY_FILE:
        run.last_command = run.seq
        run.files.intact.clear()
    if event.kind not in CHANGE_NOTHING and task is not run.root:
        task.footprint = task.footprint._replace(touched=run.seq, acted_in=work.generation)


def _spend(run: RunState, task: TaskState, usage: Usage, **counts: int) -> None:
    amounts = {**counts, **cast(Mapping[str, float], usage)}
    for so_far in (run.usage_by_agent[task.judge or task.agent], *(each.usage for each in task.lineage())):
        for name, amount in amounts.items():
            so_far[name] = so_far.get(name, 0) + amount


def _discount_reused(run: RunState, task: TaskState) -> None:
    """An eval must not count the cost of replies that are now asked for again, as well as that of the new ones."""
    for leaf in (each for each in task.walk() if each.is_leaf):
        saved = {name: -amount for name, amount in leaf.usage.items() if name.startswith("saved_")}
        _spend(run, leaf, cast(Usage, saved))


def _publish(run: RunState, task: TaskState, event: events.FilePublished) -> None:
    files, path, sha256 = run.files, event.path, event.sha256
    if event.artifact:
        files.artifacts.setdefault(path, {})[task.address] = sha256
        if files.withdrawn.get(path) == sha256:
            del files.withdrawn[path]
    else:
        files.written[path] = sha256
        files.overwritten.setdefault(path, event.before)
        files.intact.add(path)
        if event.merge is None:
            files.merges.pop(path, None)
        else:
            files.merges.setdefault(path, {})[task.address] = event.merge
        if files.notes.get(path) not in (FileNote.REPLACED, FileNote.CLASHED):
            files.notes.pop(path, None)
        run.sources.note_write(task.address, path, sha256, run.seq, event.before, event.was)
    if task.footprint.files.get(path) != sha256 or (not event.artifact and event.before != sha256):
        task.footprint = task.footprint._replace(files={**task.footprint.files, path: sha256}, touched=run.seq)
