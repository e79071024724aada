"""One task from its start to its end: reuse, skips, attempts, approval, retries and publishing."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import trio

from ditto.agent import corrections
from ditto.agent import verification as loop
from ditto.data import Json, as_text, pack
from ditto.errors import Blocked, Code, CutOff, Failure, Held, NotRecoverable, Paused
from ditto.executors.gate import Gate
from ditto.executors.publishing import Publisher
from ditto.files.workspace import Workspace
from ditto.formats import data_files
from ditto.formats.json_schema import validator_for
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.kinds.registry import BEHAVIOURS, STARTED_INSIDE
from ditto.masking.masker import Masker
from ditto.runtime import claims, reuse, skipping, stubs
from ditto.runtime.dispatcher import Dispatcher, Job
from ditto.runtime.dry_run import DryRun
from ditto.runtime.secrecy import kept_secret
from ditto.state.events import EventType
from ditto.state.sources import Reads
from ditto.state.task import TaskState
from ditto.statuses import Status
from ditto.tasks import cleanup, destinations, masking
from ditto.tasks.approval import Approval
from ditto.tasks.attempt import Attempt, InnerTask, Outcome, Result, Subgraph
from ditto.tasks.namespace import Namespace
from ditto.tasks.sources import Sources
from ditto.templates.interruptible import interruptible
from ditto.timeouts import time_limit
from ditto.workflow.definitions import Http, Plan, Prompt, Run, Task, Value, named


@frozen
class _Host:
    lifecycle: "Lifecycle"
    engine: Dispatcher
    job: Job

    @property
    def limit(self) -> int | None:
        return self.lifecycle.limit

    @property
    def is_suspending(self) -> bool:
        return self.engine.is_suspending

    async def expand(self, subgraph: Subgraph) -> Outcome:
        return await self.engine.expand(self.job, subgraph)

    async def take_slot(self) -> None:
        await self.engine.take_slot(self.job)

    async def publish(self, name: str, value: Json) -> None:
        await self.lifecycle.publisher.publish(self.job.record, name, data_files.serialize(value, name))

    def started_inside(self, task: Task, record: TaskState, scope: Namespace) -> Iterator[InnerTask]:
        return STARTED_INSIDE[type(task.kind)](task.kind, record, scope, self.lifecycle.log.state.tasks)


@frozen
class Lifecycle:
    log: RunLog
    gate: Gate
    publisher: Publisher
    workspace: Workspace
    masker: Masker
    limit: int | None
    rehearsal: DryRun | None
    keep_completed: bool

    async def live(self, engine: Dispatcher, job: Job) -> Status:
        status = await self._live(engine, job)
        return Status.SKIPPED if job.task.optional and status in (Status.FAILED, Status.PARTIAL) else status

    def attempt_at(self, task: Task, scope: Namespace, engine: Dispatcher, job: Job) -> Attempt:
        history, address = self.log.state.sources, job.record.address
        sources = Sources(self.workspace, self.publisher.folder, history, address, self.masker)
        return Attempt(task, job.record, scope, sources, self.log, self.gate, _Host(self, engine, job))

    async def _live(self, engine: Dispatcher, job: Job) -> Status:
        record, stamp = job.record, reuse.stamp_of(job)
        emit, fresh = partial(self._emit, record), reuse.is_fresh(job, stamp)
        if not fresh and reuse.stands(job):
            return await self._reuse(job, stamp)
        needed_to_clean_up = (record.children and not fresh) or (job.task.secret and record.attempts)
        if self.log.state.stopping and not needed_to_clean_up:
            await engine.await_decision(job)  # a stopped run goes back in only to clean up
        while not record.rejection or record.address in self.log.state.skips:
            attempt = self.attempt_at(job.task, job.scope, engine, job)
            try:
                undecided = fresh or record.rendered is None or record.address in self.log.state.skips
                with _failing_as_started(attempt, stamp, fresh), time_limit(job.task.timeout):
                    if undecided and await self._skip(attempt, stamp):
                        return Status.SKIPPED
                    attempt = replace(attempt, scope=await claims.with_write_scope(attempt))
                if reason := reuse.why_not_again(job, fresh):
                    if self.keep_completed and record.outcome and not job.task.secret:
                        emit(EventType.TASK_KEPT, stamp=stamp, definition=job.task.fingerprint)
                        return await self._reuse(job, stamp)
                    raise NotRecoverable(reason)
                if job.upstream.cleaned and not self.log.state.stopping:
                    cleanup.set_up_again(job.upstream.cleaned, self.log)
                    engine.overtake()
                    return Status.PENDING
                if job.task.cleanup and record.is_undone:
                    cleanup.set_up_again([record], self.log)
                    fresh = True
                if attempt.scope.writable is not None and claims.is_needed(job.task, record):
                    await engine.claim(job, attempt.scope.writable)
                if not fresh and record.held:
                    await engine.await_decision(job)
                    continue
                emit(EventType.TASK_STARTED, stamp=stamp, fresh=fresh, definition=job.task.fingerprint)
                fresh = False
                with _refusing_odd_data():
                    return await self._attempt(attempt, job)
            except CutOff:
                return Status.PENDING
            except Failure as failure:
                if failure.final or record.failed_attempts >= job.task.retries or reuse.has_acted_once(job):
                    return await self._fail(record, failure)
                delay = min(0.5 * 2 ** min(record.failed_attempts, 10), 30) * random.uniform(0.75, 1)
                emit(EventType.TASK_RETRYING, error=self._masked_error(failure), delay=round(delay, 2))
                await engine.sleep(job, delay)
                fresh = False
            except (Held, Blocked, Paused) as wait:
                self._note_wait(record, wait)
                await engine.await_decision(job)
        return await self._keep_rejected(record)

    async def _skip(self, attempt: Attempt, stamp: str) -> bool:
        reason = (pruned := skipping.why_pruned(attempt)) or await skipping.why_skipped(attempt)
        if reason:
            attempt.emit(
                EventType.TASK_SKIPPED,
                reason=reason,
                stamp=stamp,
                pruned=bool(pruned),
                reads=self._take_reads(attempt),
            )
        return bool(reason)

    def _note_wait(self, record: TaskState, wait: Held | Blocked | Paused) -> None:
        if isinstance(wait, Held):
            self._emit(record, EventType.TASK_HELD, **wait.shown)
        elif isinstance(wait, NotRecoverable):
            self._emit(record, EventType.TASK_BLOCKED, reason=str(wait), waiting=True, needs_naming=True)
        elif isinstance(wait, Blocked):
            self._emit(record, EventType.TASK_BLOCKED, reason=self.masker.mask(str(wait)), waiting=True)
        else:
            self._emit(record, EventType.TASK_SUSPENDED, status=Status.PAUSED, reason=None)

    async def _attempt(self, attempt: Attempt, job: Job) -> Status:
        record = job.record
        with time_limit(job.task.timeout):
            rendered = await self._render(attempt)
        if "write" in rendered:
            self.publisher.claim(record, rendered["write"])
        if stub := stubs.stub_for(attempt, self.rehearsal):
            result = await stubs.result_of(stub, attempt, rendered.get("schema"))
        else:
            result = await self._work(attempt, rendered)
        if not (self.rehearsal and self.rehearsal.is_forecast):
            if "write" in rendered:
                masking.refuse_masked(result.content, attempt, rendered["write"], is_result=True)
            aside = self.limit is not None and (job.upstream.has_fan_out or job.task.holds_fan_out)
            await self.publisher.save(record, rendered, result.content, aside=aside)
        if not self.rehearsal and not any(each.parent and each.parent.is_on_trial for each in record.lineage()):
            settled = record.walk() if record.is_on_trial else [record]
            self.log.cache(
                each.replies[key]
                for each in settled
                if each is record or each.status.succeeded
                for key in each.to_cache
            )
        shown = [item.output for item in record.children] if record.is_fan_out else [result.output, result.details]
        finished = {
            "output": pack(result.output),
            "details": result.details,
            "reads": self._take_reads(attempt),
            "masked": [] if job.task.secret else masking.secrets_masked_in(shown, attempt, is_result=True),
        }
        if record.is_candidate:
            finished["entry"] = {"changes": result.changes, "checking": result.checking}
            finished["masked"] = masking.secrets_masked_in([shown, dict(result.changes)], attempt)
        return await self._finish(record, result.status, finished)

    async def _work(self, attempt: Attempt, rendered: dict[str, Json]) -> Result:
        task, record, rehearsal = attempt.task, attempt.record, self.rehearsal
        if task.approval and rehearsal and rehearsal.approves(record):
            attempt = replace(attempt, task=(task := task.but(approval=False)))
        holds_result = isinstance(task.body.kind, Prompt | Value)
        if task.approval and not holds_result and not isinstance(task.kind, Plan):
            Approval.of_action(record).require()
        if task.cleanup and not (rehearsal and rehearsal.is_forecast):
            await cleanup.before_work(task.cleanup, attempt)
        work = within(task.timeout, attempt, rendered)
        result = await (kept_secret(work, record, self.masker) if task.secret else work)
        if record.is_leaf and not isinstance(task.kind, Value):  # parsing JSON may have unescaped a secret
            result = replace(result, output=attempt.sources.mask(result.output))
        if task.approval and holds_result:
            result = await self._approved(result, rendered, attempt)
        steered = record.revisions or "output" in (record.decision or ())
        amendable = steered and isinstance(task.kind, Prompt) and not task.verification and not result.changes
        self.gate.amend(record, as_text(result.output) if amendable else None)
        if result.changes and not record.is_candidate:
            await loop.apply(result.changes, attempt)
        return result

    async def _approved(self, result: Result, rendered: dict[str, Json], attempt: Attempt) -> Result:
        record, name = attempt.record, rendered.get("write")
        target = [name, self.publisher.fingerprint_of(name)] if name else None
        if target and record.decision and target[1] and record.files.get(str(name)) == target[1]:
            target = record.decision["target"]  # a crash came after the task's own write
        approval = Approval.of_output(record, result.output, rendered.get("schema"), result.changes, target)
        if correction := approval.require():
            result = replace(result, output=correction[0])
            if fault := await corrections.fault_in(result, attempt):
                approval.ask(fault)
        return result

    async def _render(self, attempt: Attempt) -> dict[str, Json]:
        """The journal holds no secret, so what sends one is rendered anew each time."""
        task, record = attempt.task, attempt.record
        if record.rendered is not None and not record.rendered.get("masked"):
            return dict(record.rendered)
        rendered = await interruptible(BEHAVIOURS[type(task.kind)].render, task.kind, attempt)
        recorded = rendered
        if isinstance(task.kind, Run | Http) and self.masker.names_in(list(rendered.values())):
            recorded = {key: self.masker.mask(value) for key, value in rendered.items()} | {"masked": True}
        results = {}
        if task.schema is not None:
            results["schema"] = await interruptible(attempt.masking_renderer().data, task.schema)
            validator_for(results["schema"])
        if task.artifact is not None:
            results["artifact"] = await interruptible(destinations.artifact_name, task.artifact, attempt)
        if task.write is not None:
            results["write"] = await interruptible(destinations.write_name, task.write, attempt)
        masked = masking.secrets_masked_in(rendered, attempt)
        more = {"masked": masked} if masked else {}
        attempt.emit(EventType.TASK_RENDERED, rendered=recorded | results, reads=self._take_reads(attempt), **more)
        return rendered | results

    def _take_reads(self, attempt: Attempt) -> Reads:
        reads = attempt.sources.take_reads()
        if named("secrets", attempt.task.uses) and attempt.record.is_leaf:  # a secret may be a file's name
            return {key: version for key, version in reads.items() if not self.masker.names_in(key)}
        return reads

    async def _reuse(self, job: Job, stamp: str) -> Status:
        record = job.record
        if record.needs_naming:  # what had changed above it has changed back
            self._emit(record, EventType.TASK_KEPT, stamp=stamp, definition=job.task.fingerprint)
        try:
            await self.publisher.restore(record)
        except Failure as failure:
            return await self._fail(record, failure)
        return record.status

    async def _keep_rejected(self, record: TaskState) -> Status:
        if record.status is Status.FAILED:
            return record.status
        return await self._finish(record, Status.FAILED, {"error": record.rejection})

    def _masked_error(self, failure: Failure) -> dict[str, str]:
        return failure.error | {"message": self.masker.mask(failure.message)}

    async def _fail(self, record: TaskState, failure: Failure) -> Status:
        result = {
            "error": self._masked_error(failure),
            "details": {key: self.masker.mask(value) for key, value in failure.details.items()},
            "output": pack(self.masker.mask(failure.output)),
            "inherited": failure.inherited,
        }
        return await self._finish(record, Status.FAILED, result)

    async def _finish(self, record: TaskState, status: Status, result: dict[str, Json]) -> Status:
        said = {key: value for key, value in result.items() if value or (key == "output" and value is not None)}
        self._emit(record, EventType.TASK_FINISHED, status=status, **said)
        with trio.CancelScope(shield=True):  # a result is on disk before its slot is freed or a dependent starts
            await self.log.flush()
        return status

    def _emit(self, record: TaskState, kind: EventType, /, **data: Json) -> None:
        self.log.emit(kind, record.address, **data)


@contextmanager
def _failing_as_started(attempt: Attempt, stamp: str, fresh: bool) -> Iterator[None]:
    """A task whose condition or scope cannot be worked out has an attempt to its name, which failed."""
    try:
        yield
    except Failure:
        attempt.emit(EventType.TASK_STARTED, stamp=stamp, fresh=fresh, definition=attempt.task.fingerprint)
        raise


@contextmanager
def _refusing_odd_data() -> Iterator[None]:
    """JSON can hold half a character, or a vast number, which no file, command or schema can take."""
    try:
        yield
    except (UnicodeError, OverflowError) as error:
        raise Failure(Code.INVALID_OUTPUT, f"the data cannot be used: {error}") from None


async def within(timeout: float | None, attempt: Attempt, rendered: dict[str, Json]) -> Result:
    kind = attempt.task.kind
    work = partial(BEHAVIOURS[type(kind)].perform, kind, rendered)
    with time_limit(timeout):
        return await (loop.perform(attempt, rendered, work) if loop.applies_to(attempt) else work(attempt))
