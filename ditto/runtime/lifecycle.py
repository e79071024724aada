"""One task from its start to its end: reuse, attempts, approval, retries and publishing."""

import random
from dataclasses import dataclass, replace
from functools import partial

import trio

from ditto.core.data import Json, digest, pack, unpack
from ditto.core.errors import Blocked, Code, CutOff, Failure, Held, Paused
from ditto.core.events import EventType
from ditto.core.records import Record
from ditto.core.statuses import Status
from ditto.core.words import duration
from ditto.core.workflow import FanOut, Group, Prompt, Value
from ditto.effects.gate import Gate
from ditto.effects.secrets import MASK, SHORTEST_SECRET, Masker
from ditto.journal.log import RunLog
from ditto.runtime.engine import Engine, Job
from ditto.runtime.publishing import Publisher
from ditto.system.schemas import validator_for
from ditto.system.workspace import Workspace
from ditto.tasks import context
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.registry import BEHAVIOURS
from ditto.tasks.sources import Sources

_IN_FLIGHT = "it was cut off in flight, and is not recoverable; check what it did, then resume with --from"


@dataclass(frozen=True)
class Lifecycle:
    log: RunLog
    gate: Gate
    publisher: Publisher
    workspace: Workspace
    masker: Masker
    limit: int | None

    async def live(self, engine: Engine, job: Job) -> Status:
        record, stamp = job.record, _stamp(job)
        emit = partial(self._emit, record)
        fresh = record.stamp != stamp or record.since < job.upstream.touched
        if record.in_flight:
            emit(EventType.TASK_BLOCKED, reason=_IN_FLIGHT, waiting=True)
            await engine.await_decision(job)
        if not fresh and record.status is Status.COMPLETED and not _holds_secret(job):
            return await self._reuse(record)
        if not fresh and record.held:
            await engine.await_decision(job)
        while True:
            emit(EventType.TASK_STARTED, stamp=stamp, fresh=fresh)
            fresh = False
            try:
                return await self._attempt(engine, job)
            except CutOff:
                return Status.PENDING
            except Failure as failure:
                if failure.final or record.failed_attempts >= job.task.retries:
                    return await self._fail(record, failure)
                delay = min(0.5 * 2 ** min(record.failed_attempts, 10), 30) * random.uniform(0.75, 1)
                emit(EventType.TASK_RETRYING, error=self.masker.mask(failure.error), delay=round(delay, 2))
                await engine.sleep(job, delay)
                continue
            except Held as held:
                emit(EventType.TASK_HELD, **held.shown)
            except Blocked as blocked:
                emit(EventType.TASK_BLOCKED, reason=str(blocked), waiting=True)
            except Paused:
                emit(EventType.TASK_SUSPENDED, status=Status.PAUSED, reason=None)
            await engine.await_decision(job)

    async def _attempt(self, engine: Engine, job: Job) -> Status:
        task, record = job.task, job.record
        sources = Sources(self.workspace, self.publisher.folder)
        attempt = Attempt(
            task, record, job.scope, sources, self.log, self.gate, partial(engine.expand, job), self.limit
        )
        rendered = self._render(attempt)
        if "write" in rendered:
            self.publisher.claim(record, rendered["write"])
        holds_result = isinstance(task.kind, Prompt | Value)
        if task.approval and not holds_result:
            _sign_off(record, action=record.rendered)
        result = await (self._secretly if task.secret else within)(task.timeout, attempt, rendered)
        result = replace(result, output=self.masker.mask(result.output))
        if task.approval and holds_result:
            decision = _sign_off(record, output=pack(result.output), schema=rendered.get("schema"))
            result = Result(unpack(decision["output"])) if "output" in decision else result
        aside = self.limit is not None and job.upstream.has_fan_out
        await self.publisher.save(
            record, rendered, result.output if result.saved is None else result.saved, aside=aside
        )
        finished = {"output": pack(result.output), "details": result.details, "reads": attempt.sources.take_reads()}
        return await self._finish(record, result.status, finished)

    async def _secretly(self, timeout: float | None, attempt: Attempt, rendered: dict[str, Json]) -> Result:
        try:
            result = await within(timeout, attempt, rendered)
        except Failure as failure:
            # Its message quotes what came back, which may be part of the secret.
            said = failure.message.partition(": ")[0] if failure.details else failure.message
            said = "the output does not match its schema" if failure.code == Code.INVALID_OUTPUT else said
            raise Failure(failure.code, f"{said} (what a secret task says is not shown)", final=failure.final) from None
        except Blocked:
            raise Blocked("the command exited with status 75") from None
        if not self.masker.add_within(result.output):
            raise Failure(Code.INVALID_OUTPUT, f"a secret must have at least {SHORTEST_SECRET} characters")
        attempt.record.secret = {"output": result.output, **result.details}
        return Result(MASK)

    def _render(self, attempt: Attempt) -> dict[str, Json]:
        """The journal holds no secret, so what sends one is rendered anew each time."""
        task, record = attempt.task, attempt.record
        sends_secrets = not isinstance(task.kind, Prompt | Value | FanOut)
        if record.rendered is not None and not (sends_secrets and record.rendered.get("masked")):
            return dict(record.rendered)
        rendered = BEHAVIOURS[type(task.kind)].render(task.kind, attempt)
        if task.schema is not None:
            rendered["schema"] = attempt.renderer().data(task.schema)
            validator_for(rendered["schema"])
        if task.artifact is not None:
            rendered["artifact"] = self.publisher.artifact_name(
                self.masker.mask(attempt.renderer().text(task.artifact))
            )
        if task.write is not None:
            rendered["write"] = self.publisher.write_name(self.masker.mask(attempt.renderer().text(task.write)))
        masked: dict[str, Json] = self.masker.mask(rendered)
        if sends_secrets and masked != rendered:
            masked["masked"] = True
        self._emit(record, EventType.TASK_RENDERED, rendered=masked, reads=attempt.sources.take_reads())
        return rendered if sends_secrets else masked

    async def _reuse(self, record: Record) -> Status:
        try:
            for inner in record.walk():
                for name in inner.files:
                    if name in self.log.state.written:
                        self.publisher.claim(inner, name)
            await self.publisher.restore(record)
        except Failure as failure:
            return await self._fail(record, failure)
        return Status.COMPLETED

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


async def within(timeout: float | None, attempt: Attempt, rendered: dict[str, Json]) -> Result:
    kind = attempt.task.kind
    with trio.move_on_after(timeout or float("inf")):
        return await BEHAVIOURS[type(kind)].perform(kind, rendered, attempt)
    raise Failure(Code.TIMEOUT, f"timed out after {duration(timeout or 0)}")


def _holds_secret(job: Job) -> bool:
    """A secret is not stored, so it is made again. A delivery may need those of the workflow's own list."""
    kind = job.task.kind
    return job.task.secret or (not job.record.parent and isinstance(kind, Group) and any(t.secret for t in kind.tasks))


def _stamp(job: Job) -> str:
    """Of all that the result rests on. While it stays the same, recorded work stands."""
    used = [(reference, job.scope.signature(reference)) for reference in sorted(job.task.uses)]
    given = [(record.address, record.signature) for record in context.records_for(job.task, job.scope)]
    return digest(job.task.fingerprint, used, given)


def _sign_off(record: Record, **shown: Json) -> dict[str, Json]:
    subject = digest(shown)
    decision = record.decision
    if not decision or decision["subject"] != subject:
        raise Held({"subject": subject, **shown})
    if decision["verdict"] == EventType.REJECTED:
        reason = f": {decision['reason']}" if decision.get("reason") else ""
        raise Failure(Code.REJECTED, f"rejected{reason}", final=True)
    return decision
