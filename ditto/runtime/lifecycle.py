"""One task from its start to its end: decide, render, perform, check, approve, publish."""

import random
from contextlib import nullcontext

import trio

from ditto.agent.continuing import as_steered
from ditto.agent.verification import apply_checked, fault_in_correction, needs_checking, perform_and_check
from ditto.data import ABSENT, Json, as_text, digest, pack
from ditto.effects.results import Reads, Version
from ditto.errors import Code, CutOff, Failure
from ditto.executors.contents import content_for
from ditto.executors.replies.entries import replies_to_cache
from ditto.formats import data_files
from ditto.formats.json_schema import validator_for
from ditto.masking.events import redacted_form
from ditto.runtime import merge_checks, skipping
from ditto.runtime.dispatcher import Dispatcher, Job
from ditto.runtime.input_hash import input_hash
from ditto.runtime.resumption import withdrawal_if_outdated
from ditto.runtime.reused_failures import failed_on_reused_replies
from ditto.runtime.secrecy import hiding_failures, kept_secret
from ditto.runtime.services import Services
from ditto.state import waiting
from ditto.state.batched_calls import is_in_batch
from ditto.state.events import (
    Body,
    FileNoted,
    TaskFinished,
    TaskKept,
    TaskRendered,
    TaskRetrying,
    TaskSkipped,
    TaskStarted,
)
from ditto.state.questions import still_awaits_person
from ditto.state.reuse import Action, Facts, Ruling, decide, has_acted_once
from ditto.state.shapes import CandidateWork, FileNote, Rendered
from ditto.state.waiting import Waiting
from ditto.statuses import Status
from ditto.tasks import cleanup, destinations, saving
from ditto.tasks.approval import Approval
from ditto.tasks.attempt import Attempt, Result, Subgraph, SubgraphOutcome
from ditto.tasks.ending import why_too_late
from ditto.tasks.kind import kind_of
from ditto.tasks.masked_text import has_masked_anything, refuse_masked, secrets_masked_in
from ditto.tasks.namespace import Namespace
from ditto.tasks.sources import Sources
from ditto.tasks.write_scope import takes_turns, with_write_scope
from ditto.templates.interruptible import interruptible
from ditto.timeouts import time_limit
from ditto.workflow.definitions import Approves, Task
from ditto.workflow.references import named

_LONGEST_BACKOFF = 30.0  # seconds


async def run_task(services: Services, dispatcher: Dispatcher, job: Job) -> Status:
    """Returns the status for the scheduler, to which an optional task that went wrong counts as skipped."""
    status = await TaskRun(services, dispatcher, job).run()
    return Status.SKIPPED if job.task.optional and status in (Status.FAILED, Status.PARTIAL) else status


class TaskRun:
    def __init__(self, services: Services, dispatcher: Dispatcher, job: Job) -> None:
        self._services, self._dispatcher, self._job = services, dispatcher, job
        self._task, self._state, self._log = job.task, job.state, services.log
        self._too_late = why_too_late(job.state, job.namespace)

    async def run(self) -> Status:
        facts = self._facts()
        while (ruling := decide(self._state, facts)).action is not Action.KEEP:
            if self._log.state.stopping and not self._is_needed_for_cleanup(ruling):
                if self._state.work.deferred or self._state.work.unread is not None:
                    return Status.WAITING
                await self._dispatcher.wait(self._job)
            if self._state.review.rejection and not self._is_to_be_skipped:
                return await self._stay_rejected()
            try:
                if status := await self._try(ruling, facts):
                    return status
            except CutOff:
                return Status.PENDING
            except Failure as failure:
                if not await self._back_off(failure):
                    return await self._fail(failure)
            except Waiting as wait:
                for event in (*wait.also, wait.event):
                    self._emit(event)
                if self._state.status is Status.WAITING:
                    return Status.WAITING
                await self._wait()
        return await self._keep(facts)

    async def _try(self, ruling: Ruling, facts: Facts) -> Status | None:
        """One attempt. Returns None if the task's state changed before the start, so `decide` must be asked again."""
        attempt = self.attempt_at(self._task, self._job.namespace)
        started = TaskStarted(
            facts.input_hash, ruling.action is Action.START_OVER, facts.definition_hash, ruling.reason
        )
        try:
            with time_limit(self._task.timeout):
                if await self._skip(attempt, started):
                    return Status.SKIPPED
                attempt = await with_write_scope(attempt)
        except Failure:  # a condition or a write scope that cannot be worked out counts as a failed attempt
            self._emit(started)
            raise
        if ruling.refusal:
            if not (ruling.may_keep and self._services.keep_completed):
                raise waiting.not_recoverable(ruling.refusal)
            self._emit(TaskKept(facts.input_hash, facts.definition_hash))
            return await self._keep(facts)
        if not await self._clear_to_start(attempt, started):
            return None
        if not (started.starts_over or self._job.is_woken) and is_in_batch(self._state):
            return Status.WAITING  # so that a resume which finds the batch unfinished journals nothing for each item
        self._emit(started)
        try:
            rendered = await self._render(attempt)
            attempt = self._services.prepared.mode.adjust(attempt)
            result = await self._perform(rendered, attempt)
            result = await self._approve(result, rendered, attempt)
            return await self._publish(result, rendered, attempt)
        except (UnicodeError, OverflowError) as error:
            # JSON allows a lone surrogate or a huge number, but files, commands and schemas do not.
            raise Failure(Code.INVALID_OUTPUT, f"the data cannot be used: {error}") from None

    # Decide

    def _facts(self) -> Facts:
        task, run = self._task, self._log.state
        is_delivery_due = run.setup.delivers and (not run.delivery or run.delivery_failed)
        return Facts(
            digest(self._too_late) if self._too_late else input_hash(task, self._state, self._job.namespace),
            task.definition_hash,
            self._job.upstream.touch,
            run.runner_began,
            task.recoverable,
            is_secret=task.secret,
            holds_secret=is_delivery_due and not self._state.parent and any(each.secret for each in task.inner),
        )

    def _is_needed_for_cleanup(self, ruling: Ruling) -> bool:
        """A stopped run re-enters a task only to reach a cleanup inside, or to remake a secret for a cleanup."""
        if self._task.secret and self._state.attempts.total:
            return True
        return bool(self._state.children) and ruling.action is Action.CARRY_ON

    @property
    def _is_to_be_skipped(self) -> bool:
        return bool(self._too_late) or self._state.address in self._log.state.skips

    async def _skip(self, attempt: Attempt, started: TaskStarted) -> bool:
        if not started.starts_over and self._state.work.rendered is not None and not self._is_to_be_skipped:
            return False  # an attempt is under way, so the task's condition has already held
        pruned = skipping.why_pruned(attempt)
        if reason := self._too_late or pruned or await skipping.why_skipped(attempt):
            self._emit(TaskSkipped(reason, started.input_hash, bool(pruned), self._take_reads(attempt)))
        return bool(reason)

    async def _clear_to_start(self, attempt: Attempt, started: TaskStarted) -> bool:
        """Reopens cleaned-up tasks that this one needs, and waits for the write scope and any pending approval.

        Returns False if that changed the task's state.
        """
        if self._job.upstream.cleaned and not self._log.state.stopping:
            cleanup.set_up_again(self._job.upstream.cleaned, self._log)
            self._dispatcher.restart_pass()
            raise CutOff
        if self._task.cleanup and self._state.is_undone:
            cleanup.set_up_again([self._state], self._log)
            return False
        if attempt.namespace.writable is not None and takes_turns(attempt):
            await self._dispatcher.take_scope(self._job, attempt.namespace.writable)
        if not started.starts_over and still_awaits_person(self._log.state, self._state):
            await self._wait()
            return False
        return True

    async def _keep(self, facts: Facts) -> Status:
        if self._state.progress.needs_naming:  # the change that blocked the task has been reverted
            self._emit(TaskKept(facts.input_hash, facts.definition_hash))
        try:
            await self._services.publisher.restore(self._state)
            await self._services.writer.restore(self._state)
        except Failure as failure:
            return await self._fail(failure)
        return self._state.status

    # Render

    async def _render(self, attempt: Attempt) -> Rendered:
        recorded = self._state.work.rendered
        if recorded is not None and not recorded.get("masked"):  # a masked form lacks the secrets that it must send
            rendered = Rendered(**recorded)
        else:
            with time_limit(self._task.timeout):
                rendered = await self._render_anew(attempt)
        if "write" in rendered and "merge" not in rendered and not self._services.prepared.workflow.evaluation:
            self._services.writer.claim(self._state, rendered["write"])
        return rendered

    async def _render_anew(self, attempt: Attempt) -> Rendered:
        task, kind = self._task, kind_of(self._task)
        own = await interruptible(kind.render, attempt)
        common: Rendered = {}
        if task.schema is not None:
            common["schema"] = await interruptible(attempt.masking_renderer().data, task.schema)
            validator_for(common["schema"])
        if task.artifact is not None:
            common["artifact"] = await interruptible(destinations.artifact_name, task.artifact, attempt)
        if task.write is not None:
            common["write"] = await interruptible(destinations.write_name, task.write, attempt)
        if task.merge is not None:
            common["merge"] = await interruptible(attempt.masking_renderer().text, task.merge)
        recorded = redacted_form(own, self._services.prepared.masker) if kind.sends_secrets else own
        self._emit(TaskRendered(recorded | common, self._take_reads(attempt), secrets_masked_in(own, attempt)))
        return own | common

    # Perform and check

    async def _perform(self, rendered: Rendered, attempt: Attempt) -> Result:
        task = attempt.task
        if task.approval and task.kind.approves is Approves.ACTION:
            Approval.of_action(self._state).require()
        if self._state.has_items:
            await merge_checks.check_items(attempt, rendered, self._services.merger)
        if task.cleanup:
            await cleanup.before_work(task.cleanup, attempt)
        with hiding_failures() if task.secret else nullcontext():
            if needs_checking(attempt):
                result = await perform_and_check(rendered, attempt)
            else:
                with time_limit(task.timeout):
                    result = await kind_of(task).perform(rendered, attempt)
        if task.secret:
            return kept_secret(result, self._state, self._services.prepared.masker)
        if self._state.is_leaf and not kind_of(task).is_computed:  # parsing JSON may have unescaped a secret
            return result._replace(output=attempt.sources.mask(result.output))
        return result

    # Approve

    async def _approve(self, result: Result, rendered: Rendered, attempt: Attempt) -> Result:
        task, state = attempt.task, self._state
        was_steered = bool(state.review.revisions)
        if task.approval and task.kind.approves is Approves.RESULT:
            target = self._target_of(rendered["write"]) if "write" in rendered and "merge" not in rendered else None
            approval = Approval.of_output(state, result.output, rendered.get("schema"), result.changes, target)
            if target:
                approval = approval.with_diff(self._services.writer.diff_to(state, target[0], result.content))
            if (corrected := approval.require()) is not ABSENT:
                result, was_steered = result._replace(output=corrected), True
                if fault := await fault_in_correction(result, attempt):
                    approval.ask(fault)
        is_plain_answer = state.traits.is_model_answer and not result.changes
        answer = as_text(result.output) if was_steered and is_plain_answer else None
        self._services.gate.keep_revised(state, answer, has_judges=bool(task.judges))
        if was_steered and result.conversation:
            return result._replace(conversation=as_steered(result.conversation, result.output, state.review))
        return result

    def _target_of(self, name: str) -> tuple[str, Version] | None:
        """The file that `write` will replace, and its hash.

        After a crash that followed the task's own write, this is the earlier hash, so the approval still holds.
        """
        version, verdict = self._services.writer.version_of(name), self._state.review.verdict
        if verdict and version and self._state.footprint.files.get(name) == version:
            return verdict.target
        return name, version

    async def _wait(self) -> None:
        await self._dispatcher.wait(self._job)
        if withdrawal := withdrawal_if_outdated(self._state, self._log.state, self._services.prepared):
            self._emit(withdrawal)

    # Publish

    async def _publish(self, result: Result, rendered: Rendered, attempt: Attempt) -> Status:
        state, task = self._state, attempt.task
        if result.changes and not state.is_candidate:
            async with self._services.applying:
                await apply_checked(result, attempt)
        gap, content = saving.gap_in(attempt), None
        if "write" in rendered:
            refuse_masked(result.content, attempt, rendered["write"], is_result=True)
            content = await interruptible(content_for, state, result.content, rendered["write"])
        self._log.cache(replies_to_cache(state))  # the replies are good, even if a file is in the way
        if "artifact" in rendered:
            await self.publish(rendered["artifact"], result.content)
        if content is not None:
            # With --limit, a result that rests on a fan-out is incomplete, and must not replace the real file.
            is_trial = self.item_limit is not None and (self._job.upstream.has_items or self._task.holds_items)
            await self._services.write(result.content, content, rendered, attempt, is_whole=not (gap or is_trial))
            if gap:
                self._emit(FileNoted(rendered["write"], FileNote.WITHHELD))
        shown = [result.output, result.details]
        if state.has_items and has_masked_anything(attempt):  # otherwise the items' outputs need not be loaded
            shown = [item.output for item in state.items]
        masked = () if task.secret else secrets_masked_in(shown, attempt, is_result=True)
        finished = TaskFinished(
            result.status, pack(result.output), result.details, reads=self._take_reads(attempt), masked=masked, gap=gap
        )
        if result.conversation:
            finished = finished._replace(conversation=result.conversation)
        if state.is_candidate:
            work = CandidateWork(changes=dict(result.changes), checking=result.checking, tree=result.checked_tree)
            finished = finished._replace(candidate=work, masked=secrets_masked_in([shown, work["changes"]], attempt))
        return await self._finish(finished)

    async def _finish(self, event: TaskFinished) -> Status:
        self._emit(event)
        with trio.CancelScope(shield=True):  # a result is on disk before its slot is freed or a dependent starts
            await self._log.flush()
        return Status(event.status)

    # Fail

    async def _back_off(self, failure: Failure) -> bool:
        """Sleeps until the next attempt is due. Returns False at once if the task is not to be retried."""
        may_ask = not (self._services.gate.replies.is_replaying or has_acted_once(self._state, self._task.recoverable))
        if may_ask and failed_on_reused_replies(self._state, failure):
            self._emit(TaskRetrying(failure.error, 0, reused=True))
            return True
        failed = self._state.attempts.failed
        if failure.final or failed >= self._task.retries or has_acted_once(self._state, self._task.recoverable):
            return False
        delay = min(0.5 * 2 ** min(failed, 10), _LONGEST_BACKOFF) * random.uniform(0.75, 1)
        self._emit(TaskRetrying(failure.error, round(delay, 2)))
        await self._dispatcher.sleep(self._job, delay)
        return True

    async def _fail(self, failure: Failure) -> Status:
        output, details = pack(failure.output), failure.details or None
        return await self._finish(TaskFinished(Status.FAILED, output, details, failure.error, failure.inherited))

    async def _stay_rejected(self) -> Status:
        if self._state.status is Status.FAILED:
            return Status.FAILED
        return await self._finish(TaskFinished(Status.FAILED, error=self._state.review.rejection))

    # What a kind may ask the runtime for, as `attempt.host`

    def attempt_at(self, task: Task, namespace: Namespace) -> Attempt:
        services, history = self._services, self._log.state.sources
        folder, masker = services.publisher.folder, services.prepared.masker
        sources = Sources(services.workspace, folder, history, self._state.address, masker)
        return Attempt(task, self._state, namespace, sources, self._log, services.gate, self)

    @property
    def item_limit(self) -> int | None:
        return self._services.prepared.item_limit

    @property
    def is_batched(self) -> bool:
        return self._task.is_batched(self._services.prepared.request.batch)

    @property
    def replays_answers(self) -> bool:
        return self._services.gate.replies.is_replaying or not self._services.prepared.mode.asks_people

    @property
    def is_suspending(self) -> bool:
        return self._dispatcher.is_suspending

    async def expand(self, subgraph: Subgraph) -> SubgraphOutcome:
        return await self._dispatcher.expand(self._job, subgraph)

    async def take_slot(self) -> None:
        await self._dispatcher.take_slot(self._job)

    async def publish(self, name: str, value: Json) -> None:
        await self._services.publisher.publish(
            self._state, name, await interruptible(data_files.serialize, value, name)
        )

    def _take_reads(self, attempt: Attempt) -> Reads:
        return attempt.sources.take_reads(
            may_name_secrets=self._state.is_leaf and bool(named("secrets", self._task.uses))
        )

    def _emit(self, event: Body) -> None:
        self._log.emit(self._state.address, event)
