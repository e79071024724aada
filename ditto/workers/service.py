"""A worker from its start to its drain, and each job from its parcel to its masked answer."""

import json
import signal
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from weakref import WeakValueDictionary

import trio

from ditto.data import Json
from ditto.effects.actions import Effect, ModelCall
from ditto.errors import Code, Failure, first_of
from ditto.masking.masker import MASK, Masker, masker_of, secrets_in
from ditto.masking.results import masked_result
from ditto.providers.local.launcher import OnProgress
from ditto.words import count, duration
from ditto.workers import jobs, placeholders
from ditto.workers.connection import connected
from ditto.workers.polling import Poller
from ditto.workers.session import WorkerSession, secret
from ditto.workflow.settings import Settings

_LINGER = 120.0  # seconds for which a run's servers and copies outlast its last job, if it says no farewell
_ITS_OWN_FAULT = (Code.NO_WORKER, Code.NOT_SHARED)


@dataclass
class _Stay:
    run_id: str
    visit: WorkerSession
    opened: trio.Event = field(default_factory=trio.Event)
    idle: trio.CancelScope = field(default_factory=trio.CancelScope)
    jobs: int = 0


class Worker:
    def __init__(
        self,
        settings: Settings,
        project: Path,
        name: str,
        slots: int,
        say: Callable[[str], None],
        on_progress: OnProgress,
    ) -> None:
        assert settings.engine
        self._settings, self._engine = settings, settings.engine
        self._project, self._name = project, name
        self._say, self._on_progress = say, on_progress
        self._size, self._slots = slots, trio.Semaphore(slots)
        self._stays: dict[str, _Stay] = {}
        self._turns: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()
        self._masker_for = lru_cache(maxsize=16)(partial(_masker_for, settings))

    async def serve(self, queue: str) -> None:
        try:
            async with connected(self._settings, self._name) as connection, trio.open_nursery() as self._nursery:
                poller = Poller(connection, self._name, self._nursery, self._answer, self._let_go)
                await self._nursery.start(self._watch_signals, poller)
                self._say(f"Worker {self._name} serves '{queue}' with {count(self._size, 'slot')} in {self._project}")
                await poller.serve(queue, self._size, self._settings.drain_timeout)
                self._nursery.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            raise first_of(group) from None

    async def _watch_signals(self, poller: Poller, task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            task_status.started()
            await anext(signals)
            poller.drain()
            limit = duration(self._settings.drain_timeout)
            self._say(f"Started work has {limit} to finish. Signal again to hand it back.")
            async for _ in signals:
                poller.abandon()

    async def _answer(self, payload: bytes) -> bytes:
        masker = Masker()
        try:
            job = jobs.job_from(await trio.to_thread.run_sync(jobs.unpacked, payload, self._engine.store))
            masker = self._masker_for(frozenset(job.secrets))
            effect = self._with_secrets(job)
            answer = _masked_answer(effect, await self._perform(effect, job), masker) | {"worker": self._name}
            return await trio.to_thread.run_sync(jobs.packed, answer, job.run.id, self._engine.store)
        except Exception as error:  # no job may bring the worker down, nor put unmasked text in Temporal's store
            fault = first_of(error)
            failure = fault if isinstance(fault, Failure) else Failure(Code.NO_WORKER, repr(fault))
        message = f"worker {self._name}: " * (failure.code in _ITS_OWN_FAULT) + failure.message
        said = {"code": failure.code, "message": masker.mask(message), "final": failure.final}
        self._say(f"failed     {said['code']}: {said['message']}")
        return json.dumps({"worker": self._name, "failure": said}).encode()

    async def _perform(self, effect: Effect, job: jobs.Job) -> Json:
        # Work that was given up for lost may be sent here again before its first copy has been cancelled.
        turn = self._turns.setdefault(job.run.id + job.idempotency_key, trio.Lock())
        async with turn, self._slots, self._visiting(job.run) as visit:
            began = time.monotonic()
            answer = await visit.perform(effect, job)
        self._say(f"{effect.kind:<10} {job.label}  {duration(time.monotonic() - began)}")
        return answer

    def _with_secrets(self, job: jobs.Job) -> Effect:
        text, for_a_model = json.dumps(job.effect), job.effect["type"] == ModelCall.__name__
        used = {name: each for name, each in job.secrets.items() if placeholders.token_of(each) in text}
        values = {each: MASK if for_a_model else secret(name, self._settings) for name, each in used.items()}
        effect = placeholders.filled(job.effect, values)
        for name in (name for name, each in used.items() if placeholders.token_of(each) in json.dumps(effect)):
            raise Failure(
                Code.TEMPLATE_ERROR, f"the secret {name} is encoded too many times to be filled in", final=True
            )
        return jobs.effect_from(effect)

    @asynccontextmanager
    async def _visiting(self, run: jobs.Run) -> AsyncIterator[WorkerSession]:
        stay = self._stays.get(key := repr(run))  # a resume may have moved the workdir
        if not stay or stay.idle.cancel_called:
            stay = self._stays[key] = _Stay(
                run.id, WorkerSession(run, self._settings, self._project, self._size, self._on_progress)
            )
            self._nursery.start_soon(self._host, key, stay)
        stay.jobs, stay.idle.deadline = stay.jobs + 1, float("inf")
        try:
            await stay.opened.wait()
            yield stay.visit
        finally:
            stay.jobs -= 1
            if not stay.jobs:
                stay.idle.deadline = trio.current_time() + _LINGER

    def _let_go(self, run_id: str) -> None:
        for stay in self._stays.values():
            if stay.run_id == run_id and not stay.jobs:
                stay.idle.cancel()

    async def _host(self, key: str, stay: _Stay) -> None:
        async with stay.visit.executor.opened():
            stay.opened.set()
            with stay.idle:
                await trio.sleep_forever()
            if self._stays[key] is stay:
                del self._stays[key]


def _masker_for(settings: Settings, names: frozenset[str]) -> Masker:
    served = (name for server in settings.mcp_servers.values() for name in server.secrets)
    return masker_of(secrets_in(settings, (*names, *served)))


def _masked_answer(effect: Effect, answer: Json, masker: Masker) -> Json:
    result = answer["result"]
    if not isinstance(effect, ModelCall):
        result = masked_result(effect, result, masker)
    elif "fault" in result:
        result["fault"]["message"] = masker.mask(result["fault"]["message"])
    else:
        result["reply"] = masked_result(effect, result["reply"], masker)
        if names := result["reply"].pop("masked", None):
            result["masked"] = names
    if "site" in answer:
        answer["site"]["changed"] = [masker.mask_name(name) for name in answer["site"]["changed"]]
    return answer | {"result": result}
