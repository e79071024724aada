"""The runner's side: decides which worker gets each effect, and what a lost one means."""

import os
import shutil
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import cast
from weakref import WeakValueDictionary

import trio

from ditto.data import Json, digest
from ditto.effects.actions import Apply, Command, Effect, FileWrite, FunctionCall, ModelCall
from ditto.effects.results import EffectResult
from ditto.errors import Code, Failure
from ditto.executors.context import EffectContext
from ditto.executors.local import Executor, ExecutorSetup
from ditto.journal.log import RunLog
from ditto.masking.masker import secrets_in
from ditto.providers.wire import CallFailed, Exchange, Reply
from ditto.state import waiting
from ditto.state.task import TaskState
from ditto.workers import folders, jobs
from ditto.workers.activities import Activities, Lost, NotTaken, Withdrawn
from ditto.workers.connection import connected
from ditto.workers.placeholders import concealed, placeholder
from ditto.workers.placement import RunnersWorkspace, WorkerPlacement

_MOST_LOSSES = 5  # the work itself may be what kills its workers
_TO_TAKE_LEAVE = 3.0
_IN_DOUBT = "its worker was lost in flight, and it is not recoverable; check what it did, then resume with --from"


@dataclass
class _Pin:
    """Keeps the effects that an attempt has under way at once on one worker."""

    worker: str | None
    first_activity: str | None = None  # the activity whose taker will be that worker


class TemporalExecutor(Executor):
    """Python functions, and changes to the user's own files, stay on the runner."""

    def __init__(
        self, setup: ExecutorSetup, log: RunLog, placement: WorkerPlacement, nonce: str, placeholders: Mapping[str, str]
    ) -> None:
        super().__init__(setup)
        settings, workspace, on_progress = setup.settings, setup.workspace, setup.on_progress
        self.template_workspace = RunnersWorkspace(**vars(workspace), stranded=placement.stranded)
        self._placement = placement
        assert settings.engine
        self._engine, self._log = settings.engine, log
        self._notify: Callable[[str], None] = lambda notice: on_progress(notice, 0, 0)
        self._home = settings.home.resolve()
        readable, private = (list(map(self._portable, each)) for each in (workspace.readable, workspace.private))
        folder = self._portable(setup.workflow_folder.resolve())
        self._run = jobs.Run(digest(nonce), self._portable(workspace.root), folder, readable, private)
        # A template can reach a key or a secret that this machine does have through `env`, or in a file.
        held = secrets_in(settings, placeholders)
        self._secrets = {name: placeholder() for name in held} | dict(placeholders)
        self._concealed = {value: self._secrets[name] for name, value in held.items()}
        self._workers: set[str] = set()
        self._pins: WeakValueDictionary[tuple[TaskState, str], _Pin] = WeakValueDictionary()

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with connected(self._setup.settings) as connection:
            self._activities = Activities(connection, self._engine, self._notify)
            with folders.marked(self._home, self._run.id):
                async with super().opened():
                    yield
            with trio.move_on_after(_TO_TAKE_LEAVE):
                for worker in self._workers:
                    await self._activities.bid_farewell(worker, self._run.id)
        if self._engine.store and not self._activities.has_cancelled:  # or a resume may yet collect a result
            shutil.rmtree(self._engine.store / self._run.id, ignore_errors=True)

    async def prepare_model(self, model: str) -> None:
        """Each worker serves its own."""

    async def perform(self, effect: Effect, context: EffectContext) -> EffectResult:
        if isinstance(effect, Apply | FileWrite | FunctionCall):
            return await super().perform(effect, context)
        if isinstance(effect, ModelCall):
            return await self._ask(effect, context)
        if isinstance(effect, Command) and effect.is_agent:
            self._setup.budget.admit_call()
        answer = await self._dispatch(effect, context)
        context.worker, context.site = answer["worker"], answer.get("site")
        return cast(EffectResult, answer["result"])

    async def _ask(self, call: ModelCall, context: EffectContext) -> EffectResult:
        """Each try is a job of its own, so that limits, the budget and fallbacks stay with the runner."""
        masked = {}

        async def relay(exchange: Exchange) -> Reply:
            answer = await self._dispatch(exchange.call, context)
            tried, context.worker = answer["result"], answer["worker"]
            if "fault" in tried:
                exchange.usage = tried["usage"]
                raise CallFailed(**tried["fault"])
            exchange.usage, exchange.provider = tried["usage"], replace(exchange.provider, api=tried["api"])
            if "masked" in tried:
                masked["masked"] = tried["masked"]
            return Reply(**tried["reply"])

        return cast(EffectResult, {**await self.models.call(call, context.on_fault, relay), **masked})

    async def _dispatch(self, effect: Effect, context: EffectContext) -> Json:
        record, key, queue = context.task, context.idempotency_key, context.options.queue or self._engine.queue
        pin = self._pin(record, queue) if isinstance(effect, folders.IN_A_FOLDER) else _Pin(None)
        payload = await trio.to_thread.run_sync(
            jobs.packed, asdict(self._job(effect, key, record)), self._run.id, self._engine.store
        )
        sendings, losses = count(), 0
        while losses < _MOST_LOSSES:
            await self._log.flush()  # the name rests on the journal, so the next runner comes to the same one
            tries = record.usage["call_errors"] if isinstance(effect, ModelCall) else 0
            name = f"ditto-{digest(self._run.id, key, record.work.generation, tries, next(sendings))}"
            try:
                answer = await self._send(name, payload, queue, pin)
            except (NotTaken, Withdrawn):
                continue
            except Lost:
                if not context.options.recoverable:
                    raise waiting.blocked(_IN_DOUBT) from None
                losses += 1
                self._notify(f"The worker of {record.address or 'the delivery'} was lost.")
                if isinstance(effect, ModelCall):
                    context.on_fault("its worker was lost", {})
                    self._setup.budget.admit_call()
                    sendings = count()
                continue
            if "failure" in answer:
                raise Failure(**answer["failure"])
            return answer | ({"site": answer["site"] | {"queue": queue}} if "site" in answer else {})
        raise Failure(Code.NO_WORKER, f"{_MOST_LOSSES} workers in turn were lost while they did this")

    async def _send(self, name: str, payload: bytes, queue: str, pin: _Pin) -> Json:
        while not pin.worker and pin.first_activity:
            pin.worker = await self._activities.taker_of(pin.first_activity) or pin.worker
            await trio.sleep(0 if pin.worker else 0.05)
        if not (worker := pin.worker):
            pin.first_activity = name
        try:
            reply = await self._activities.outcome(name, payload, queue, worker)
            answer = await trio.to_thread.run_sync(jobs.unpacked, reply, self._engine.store)
            if "abandoned" in answer:
                raise Lost
            pin.worker = answer["worker"]
            self._workers.add(answer["worker"])
            return answer
        except (Lost, NotTaken) as fault:
            is_only_slow = isinstance(fault, NotTaken) and worker and await self._activities.is_alive(worker)
            if not is_only_slow and (pin.worker == worker or pin.first_activity == name):
                pin.worker = None
            raise
        finally:
            if pin.first_activity == name:
                pin.first_activity = None

    def _pin(self, record: TaskState, queue: str) -> _Pin:
        journaled = self._placement.pins.get(record.address, {}).get(queue)
        return self._pins.setdefault((record, queue), _Pin(journaled))

    def _job(self, effect: Effect, key: str, record: TaskState) -> jobs.Job:
        state = self._log.state
        in_a_folder = isinstance(effect, folders.IN_A_FOLDER)
        before = self._placement.changes_before(record, state.tasks) if in_a_folder else {}
        label, data = f"{state.id} {record.address}", concealed(jobs.effect_as_data(effect), self._concealed)
        return jobs.Job(self._run, label, data, key, self._secrets, before)

    def _portable(self, path: Path) -> str:
        return os.path.relpath(path, self._home) if path.is_relative_to(self._home) else str(path)
