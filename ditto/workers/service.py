"""The `ditto worker` process: serves a queue until a signal drains it, and gives each job a masked answer."""

import json
import signal
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from weakref import WeakSet, WeakValueDictionary

import trio

from ditto.effects.actions import Effect, ModelCall
from ditto.errors import Code, Failure, first_of
from ditto.masking.masker import MASK, Masker, masker_of, secrets_in
from ditto.masking.results import masked_result
from ditto.providers.local.launcher import OnProgress
from ditto.words import count, duration
from ditto.workers import jobs, placeholders
from ditto.workers.connection import connected
from ditto.workers.jobs import Failed, ModelTry, Performed, RunLayout, WorkerJob
from ditto.workers.live_output import JobOutputs
from ditto.workers.polling import Poller
from ditto.workers.session import SessionPool, WorkerSession, secret_value
from ditto.workflow.settings import Settings

_WORKER_FAULTS = (Code.NO_WORKER, Code.NOT_SHARED)  # failures whose message should name the worker


class Worker:
    def __init__(
        self,
        settings: Settings,
        project: Path,
        name: str,
        slots: int,
        log: Callable[[str], None],
        on_progress: OnProgress,
    ) -> None:
        assert settings.engine
        self._settings, self._store = settings, settings.engine.store
        self._project, self._name = project, name
        self._log, self._on_progress = log, on_progress
        self._slot_count, self._slots = slots, trio.Semaphore(slots)
        self._effect_locks: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()
        self._masker_for = lru_cache(maxsize=16)(self._new_masker)
        self._outputs = JobOutputs()
        self._maskers: WeakSet[Masker] = WeakSet()
        self._tokens: list[tuple[str, str]] = []  # from `api_key_command`, each with its name

    async def serve(self, queue: str) -> None:
        try:
            async with connected(self._settings, self._name) as connection, trio.open_nursery() as nursery:
                self._sessions = SessionPool(nursery, self._new_session)
                poller = Poller(connection, self._name, nursery, self._answer, self._sessions.release, self._outputs)
                await nursery.start(self._watch_signals, poller)
                slots = count(self._slot_count, "slot")
                self._log(f"Worker {self._name} serves '{queue}' with {slots} in {self._project}")
                await poller.serve(queue, self._slot_count, self._settings.drain_timeout)
                nursery.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            raise first_of(group) from None

    def _new_session(self, run: RunLayout) -> WorkerSession:
        return WorkerSession(run, self._settings, self._project, self._slot_count, self._on_progress, self._hide)

    def _new_masker(self, secret_names: frozenset[str]) -> Masker:
        of_mcp_servers = (name for server in self._settings.mcp_servers.values() for name in server.secrets)
        masker = masker_of(secrets_in(self._settings, (*secret_names, *of_mcp_servers)))
        for name, token in self._tokens:
            masker.add(name, token)
        self._maskers.add(masker)
        return masker

    def _hide(self, name: str, token: str) -> None:
        self._tokens.append((name, token))
        for masker in self._maskers:
            masker.add(name, token)

    async def _watch_signals(self, poller: Poller, task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            task_status.started()
            await anext(signals)
            poller.drain()
            limit = duration(self._settings.drain_timeout)
            self._log(f"Running jobs have {limit} to finish. Signal again to leave them to another worker.")
            async for _ in signals:
                poller.abandon()

    async def _answer(self, payload: bytes) -> bytes:
        masker = Masker()
        try:
            job: WorkerJob = await trio.to_thread.run_sync(jobs.unpack, payload, self._store)
            masker = self._masker_for(frozenset(job["secrets"]))
            with self._outputs.collecting(payload, masker):
                answer = await self._run_job(job, masker)
            return await trio.to_thread.run_sync(jobs.pack, answer, job["run"]["id"], self._store)
        except Exception as error:  # no job may bring the worker down, or put unmasked text in Temporal's store
            return jobs.encode(self._report_failure(first_of(error), masker))

    def _report_failure(self, error: BaseException, masker: Masker) -> Failed:
        failure = error if isinstance(error, Failure) else Failure(Code.NO_WORKER, repr(error))
        message = failure.message
        if failure.code in _WORKER_FAULTS:
            message = f"worker {self._name}: {message}"
        message = masker.mask(message)
        self._log(f"failed     {failure.code}: {message}")
        return {"worker": self._name, "failure": {"code": failure.code, "message": message, "final": failure.final}}

    async def _run_job(self, job: WorkerJob, masker: Masker) -> Performed[object]:
        effect = self._effect_with_secrets(job)
        # A job that the runner took for lost may arrive again before its first copy has been cancelled.
        lock = self._effect_locks.setdefault(job["run"]["id"] + job["idempotency_key"], trio.Lock())
        async with lock, self._slots, self._sessions.use(job["run"]) as session:
            began = time.monotonic()
            answer = await self._perform(effect, job, session, masker)
        self._log(f"{effect.kind:<10} {job['label']}  {duration(time.monotonic() - began)}")
        return answer

    async def _perform(
        self, effect: Effect, job: WorkerJob, session: WorkerSession, masker: Masker
    ) -> Performed[object]:
        if isinstance(effect, ModelCall):
            return {"worker": self._name, "result": _masked_try(effect, await session.try_model(effect), masker)}
        result, site = await session.perform(effect, job)
        answer: Performed[object] = {"worker": self._name, "result": masked_result(effect, result, masker)}
        if site:
            answer["site"] = {"folder": site["folder"], "changed": [masker.mask_name(name) for name in site["changed"]]}
        return answer

    def _effect_with_secrets(self, job: WorkerJob) -> Effect:
        """The job's effect, with this worker's secrets in place of placeholders. A model gets only the mask."""
        effect = jobs.decode_effect(job["effect"])
        used = _placeholders_in(job["effect"], job["secrets"])
        if not used:
            return effect
        if isinstance(effect, ModelCall):
            values = dict.fromkeys(used.values(), MASK)
        else:
            values = {placeholder: secret_value(name, self._settings) for name, placeholder in used.items()}
        effect = placeholders.fill(effect, values)
        if unfilled := list(_placeholders_in(jobs.encode_effect(effect), used)):
            message = f"the secret {unfilled[0]} is encoded too many times to be filled in"
            raise Failure(Code.TEMPLATE_ERROR, message, final=True)
        return effect


def _placeholders_in(effect: jobs.EncodedEffect, placeholder_by_name: dict[str, str]) -> dict[str, str]:
    text = json.dumps(effect)
    return {name: each for name, each in placeholder_by_name.items() if placeholders.token_of(each) in text}


def _masked_try(call: ModelCall, tried: ModelTry, masker: Masker) -> ModelTry:
    if "fault" in tried:
        tried["fault"]["message"] = masker.mask(tried["fault"]["message"])
    else:
        tried["reply"] = masked_result(call, tried["reply"], masker)
    return tried
