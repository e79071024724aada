"""One task from its start to its end: reuse, skips, attempts, approval, retries and publishing."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import trio

from ditto.core.data import Json, as_text, pack
from ditto.core.errors import Blocked, Code, CutOff, Failure, Held, Paused
from ditto.core.events import EventType
from ditto.core.frozen import frozen
from ditto.core.records import Record
from ditto.core.rehearsal import Rehearsal
from ditto.core.statuses import Status
from ditto.core.words import duration
from ditto.core.workflow import Http, Plan, Prompt, Run, Task, Value
from ditto.effects.gate import Gate
from ditto.effects.secrets import Masker
from ditto.journal.log import RunLog
from ditto.runtime import claims, reuse, skipping, stubs
from ditto.runtime.engine import Engine, Job
from ditto.runtime.publishing import Publisher
from ditto.runtime.secrecy import kept_secret
from ditto.system import formats
from ditto.system.schemas import validator_for
from ditto.system.workspace import Workspace
from ditto.tasks import approval, cleanup
from ditto.tasks.attempt import Attempt, Outcome, Result, Subgraph
from ditto.tasks.registry import BEHAVIOURS
from ditto.tasks.scope import Scope
from ditto.tasks.sources import Sources
from ditto.tasks.verified import loop

_IN_FLIGHT = "it was cut off in flight, and is not recoverable; check what it did, then resume with --from"


@frozen
class _Host:
    lifecycle: "Lifecycle"
    engine: Engine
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
        await self.lifecycle.publisher.publish(self.job.record, name, formats.serialize(value, name))


@frozen
class Lifecycle:
    log: RunLog
    gate: Gate
    publisher: Publisher
    workspace: Workspace
    masker: Masker
    limit: int | None
    rehearsal: Rehearsal | None

    async def live(self, engine: Engine, job: Job) -> Status:
        status = await self._live(engine, job)
        return Status.SKIPPED if job.task.optional and status in (Status.FAILED, Status.PARTIAL) else status

    def attempt_at(self, task: Task, scope: Scope, engine: Engine, job: Job) -> Attempt:
        sources = Sources(
            self.workspace, self.publisher.folder, partial(self.log.state.versions.seen_by, job.record.address)
        )
        return Attempt(task, job.record, scope, sources, self.log, self.gate, _Host(self, engine, job))

    async def _live(self, engine: Engine, job: Job) -> Status:
        record, stamp = job.record, reuse.stamp_of(job)
        emit, fresh = partial(self._emit, record), reuse.is_fresh(job, stamp)
        if not fresh and record.status.is_clean and not (record.ended and reuse.holds_secret(job)):
            return await self._reuse(record)
        needed_to_clean_up = (record.children and not fresh) or (job.task.secret and record.attempts)
        if self.log.state.stopping and not needed_to_clean_up:
            await engine.await_decision(job)  # a stopped run goes back in only to clean up
        if record.in_flight:
            emit(EventType.TASK_BLOCKED, reason=_IN_FLIGHT, waiting=True)
            await engine.await_decision(job)
        while True:
            attempt = self.attempt_at(job.task, job.scope, engine, job)
            try:
                undecided = fresh or record.rendered is None or record.address in self.log.state.skips
                with _failing_as_started(attempt, stamp, fresh):
                    if undecided and self._skip(attempt, stamp):
                        return Status.SKIPPED
                    scope = claims.scope_of(attempt)
                if scope is not None:
                    attempt = replace(attempt, scope=replace(job.scope, writable=scope))
                    if claims.is_needed(job.task, record):
                        await engine.claim(job, scope)
                if not fresh and record.held:
                    await engine.await_decision(job)
                emit(EventType.TASK_STARTED, stamp=stamp, fresh=fresh, definition=job.task.fingerprint)
                with _refusing_odd_data():
                    return await self._attempt(attempt, job)
            except CutOff:
                return Status.PENDING
            except Failure as failure:
                if failure.final or record.failed_attempts >= job.task.retries:
                    return await self._fail(record, failure)
                delay = min(0.5 * 2 ** min(record.failed_attempts, 10), 30) * random.uniform(0.75, 1)
                emit(EventType.TASK_RETRYING, error=self.masker.mask(failure.error), delay=round(delay, 2))
                await engine.sleep(job, delay)
            except (Held, Blocked, Paused) as wait:
                self._note_wait(record, wait)
                await engine.await_decision(job)
            fresh = False

    def _skip(self, attempt: Attempt, stamp: str) -> bool:
        reason = (pruned := skipping.why_pruned(attempt)) or skipping.why_skipped(attempt)
        if reason:
            attempt.emit(
                EventType.TASK_SKIPPED,
                reason=reason,
                stamp=stamp,
                pruned=bool(pruned),
                reads=self.masker.mask(attempt.sources.take_reads()),
            )
        return bool(reason)

    def _note_wait(self, record: Record, wait: Held | Blocked | Paused) -> None:
        if isinstance(wait, Held):
            self._emit(record, EventType.TASK_HELD, **wait.shown)
        elif isinstance(wait, Blocked):
            self._emit(record, EventType.TASK_BLOCKED, reason=self.masker.mask(str(wait)), waiting=True)
        else:
            self._emit(record, EventType.TASK_SUSPENDED, status=Status.PAUSED, reason=None)

    async def _attempt(self, attempt: Attempt, job: Job) -> Status:
        record = job.record
        rendered = self._render(attempt)
        if "write" in rendered:
            self.publisher.claim(record, rendered["write"])
        if stub := stubs.stub_for(attempt, self.rehearsal):
            result = stubs.result_of(stub, attempt, rendered.get("schema"))
        else:
            result = await self._work(attempt, rendered)
        if not (self.rehearsal and self.rehearsal.is_forecast):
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
        finished = {
            "output": pack(result.output),
            "details": result.details,
            "reads": self.masker.mask(attempt.sources.take_reads()),
        }
        if record.is_candidate:
            finished["entry"] = {"changes": result.changes, "checking": result.checking}
        return await self._finish(record, result.status, finished)

    async def _work(self, attempt: Attempt, rendered: dict[str, Json]) -> Result:
        task, record, rehearsal = attempt.task, attempt.record, self.rehearsal
        if task.approval and rehearsal and rehearsal.approves(record):
            attempt = replace(attempt, task=(task := task.but(approval=False)))
        holds_result = isinstance(task.body.kind, Prompt | Value)
        if task.approval and not holds_result and not isinstance(task.kind, Plan):
            approval.of_action(record)
        if task.cleanup and not (rehearsal and rehearsal.is_forecast):
            await cleanup.before_work(task.cleanup, attempt)
        work = within(task.timeout, attempt, rendered)
        result = await (kept_secret(work, record, self.masker) if task.secret else work)
        result = replace(result, output=self.masker.mask(result.output))
        if task.approval and holds_result:
            target = [name, self.publisher.fingerprint_of(name)] if (name := rendered.get("write")) else None
            output = approval.of_output(record, result.output, rendered.get("schema"), result.changes, target)
            result = replace(result, output=output)
        steered = record.revisions or "output" in (record.decision or ())
        amendable = steered and isinstance(task.kind, Prompt) and not task.verification and not result.changes
        self.gate.amend(record, as_text(result.output) if amendable else None)
        if result.changes and not record.is_candidate:
            await loop.apply(result.changes, attempt)
        return result

    def _render(self, attempt: Attempt) -> dict[str, Json]:
        """The journal holds no secret, so what sends one is rendered anew each time."""
        task, record, mask = attempt.task, attempt.record, self.masker.mask
        if record.rendered is not None and not record.rendered.get("masked"):
            return dict(record.rendered)
        rendered = BEHAVIOURS[type(task.kind)].render(task.kind, attempt)
        if task.schema is not None:
            rendered["schema"] = attempt.renderer().data(task.schema)
            validator_for(rendered["schema"])
        if task.artifact is not None:
            rendered["artifact"] = self.publisher.artifact_name(mask(attempt.renderer().text(task.artifact)))
        if task.write is not None:
            rendered["write"] = self.publisher.write_name(
                mask(attempt.renderer().text(task.write)), attempt.scope.folder
            )
        masked: dict[str, Json] = mask(rendered)
        if sends_secrets := isinstance(task.kind, Run | Http) and masked != rendered:
            masked["masked"] = True
        attempt.emit(EventType.TASK_RENDERED, rendered=masked, reads=self.masker.mask(attempt.sources.take_reads()))
        return rendered if sends_secrets else masked

    async def _reuse(self, record: Record) -> Status:
        try:
            await self.publisher.restore(record)
        except Failure as failure:
            return await self._fail(record, failure)
        return record.status

    async def _fail(self, record: Record, failure: Failure) -> Status:
        result = {"error": failure.error, "details": failure.details, "output": pack(failure.output)}
        return await self._finish(record, Status.FAILED, self.masker.mask(result) | {"inherited": failure.inherited})

    async def _finish(self, record: Record, status: Status, result: dict[str, Json]) -> Status:
        said = {key: value for key, value in result.items() if value or (key == "output" and value is not None)}
        self._emit(record, EventType.TASK_FINISHED, status=status, **said)
        with trio.CancelScope(shield=True):  # a result is on disk before its slot is freed or a dependent starts
            await self.log.flush()
        return status

    def _emit(self, record: Record, kind: EventType, /, **data: Json) -> None:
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
    with trio.move_on_after(timeout or float("inf")):
        return await (loop.perform(attempt, rendered, work) if loop.applies_to(attempt) else work(attempt))
    raise Failure(Code.TIMEOUT, f"timed out after {duration(timeout or 0)}")
