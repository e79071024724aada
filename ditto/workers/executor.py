"""The runner's executor: sends each effect to a worker, and sends it again if that worker is lost."""

import os
import shutil
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, cast
from weakref import WeakValueDictionary

import trio

from ditto.data import digest
from ditto.effects.actions import Apply, Command, Effect, FileWrite, FunctionCall, ModelCall
from ditto.effects.models import ModelReply
from ditto.effects.results import EffectResult
from ditto.errors import Code, Failure
from ditto.executors.context import EffectContext
from ditto.executors.local import Executor, ExecutorSetup
from ditto.journal.log import RunLog
from ditto.masking.masker import secrets_in
from ditto.providers.wire import Exchange, ProviderError, Reply
from ditto.state import waiting
from ditto.state.task import TaskState
from ditto.workers import folders, jobs
from ditto.workers.activities import Activities, Withdrawn, WorkerLost, WorkerUnresponsive
from ditto.workers.connection import connected
from ditto.workers.jobs import Answer, Failed, FaultData, ModelTry, Performed, RunLayout, WorkerJob
from ditto.workers.placeholders import conceal, placeholder
from ditto.workers.placement import RunnerWorkspace, WorkerPlacement

_MAX_LOSSES = 5  # of workers, for one job, which may itself be what kills them
_RELEASE_TIMEOUT = 3.0  # seconds for telling all workers that the run has ended
_OUTCOME_UNKNOWN = (
    "its worker was lost while running it, and it has `recoverable: false`; check what it did, then resume with --from"
)


@dataclass
class _Pin:
    """Keeps an attempt's concurrent effects on one worker, before the journal has named that worker."""

    worker: str | None
    first_activity: str | None = None  # whichever worker takes this activity gets the others too


class TemporalExecutor(Executor):
    """Python functions, and changes to the user's own files, stay on the runner."""

    def __init__(
        self, setup: ExecutorSetup, log: RunLog, placement: WorkerPlacement, nonce: str, placeholders: Mapping[str, str]
    ) -> None:
        super().__init__(setup)
        settings, workspace = setup.settings, setup.workspace
        assert settings.engine
        self.template_workspace = RunnerWorkspace(**vars(workspace), unshared=placement.unshared)
        self._temporal, self._log, self._placement = settings.engine, log, placement
        self._project = settings.home.resolve()
        self._run = RunLayout(
            id=jobs.run_id_of(nonce),
            workdir=self._portable(workspace.root),
            checkout=self._portable(workspace.checkout) if workspace.checkout else None,
            workflow_folder=self._portable(setup.workflow_folder.resolve()),
            readable=[self._portable(path) for path in workspace.readable],
            private=[self._portable(path) for path in workspace.private],
            labelled=sorted(workspace.labelled),
        )
        # The runner's own keys and secrets need placeholders too, since a template can read them from `env` or a file.
        own_secrets = secrets_in(settings, placeholders)
        self._placeholder_by_name = {name: placeholder() for name in own_secrets} | dict(placeholders)
        self._placeholder_by_secret = {value: self._placeholder_by_name[name] for name, value in own_secrets.items()}
        self._workers: set[str] = set()  # those that have answered, and so hold a session for the run
        self._pins: WeakValueDictionary[tuple[TaskState, str], _Pin] = WeakValueDictionary()

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        run_id, store = self._run["id"], self._temporal.store
        async with connected(self._setup.settings) as connection:
            self._activities = Activities(connection, self._temporal, run_id, self._notify)
            with folders.marked(self._project, run_id):
                async with super().opened():
                    yield
            with trio.move_on_after(_RELEASE_TIMEOUT):
                for worker in self._workers:
                    await self._activities.release(worker)
        # A cancelled job may have finished even so, and a resume would then need its answer from the store.
        if store and not self._activities.has_cancelled:
            shutil.rmtree(store / run_id, ignore_errors=True)

    async def prepare_model(self, model: str) -> None:
        """No-op: each worker starts the local models that it needs."""

    async def perform(self, effect: Effect, context: EffectContext) -> EffectResult:
        if isinstance(effect, Apply | FileWrite | FunctionCall):
            return await super().perform(effect, context)
        if isinstance(effect, ModelCall):
            return cast(EffectResult, await self._call_model(effect, context))
        if isinstance(effect, Command) and effect.is_agent:
            self._setup.budget.admit_call()
        answer: Performed[EffectResult] = await self._dispatch(effect, context)
        if site := answer.get("site"):
            context.site = {"queue": self._queue_for(context), "folder": site["folder"], "changed": site["changed"]}
        return answer["result"]

    async def _call_model(self, call: ModelCall, context: EffectContext) -> ModelReply:
        """Each try is a job of its own, so that limits, the budget and fallbacks stay with the runner."""
        masked_secrets: list[str] = []

        async def relay(exchange: Exchange) -> Reply:
            answer: Performed[ModelTry] = await self._dispatch(exchange.call, context)
            tried = answer["result"]
            exchange.usage = tried["usage"]
            if "fault" in tried:
                raise _call_failed(tried["fault"])
            exchange.provider = replace(exchange.provider, api=tried["api"])
            reply = tried["reply"]
            masked_secrets.extend(reply.get("masked", ()))
            return Reply(reply["text"], reply["tool_calls"], reply["problem"], reply["native"])

        result = await self.models.call(call, context.on_fault, relay)
        if masked_secrets:
            result["masked"] = masked_secrets
        return result

    async def _dispatch(self, effect: Effect, context: EffectContext) -> Performed[Any]:
        """Sends the effect until a worker answers, and notes that worker in the context."""
        task, queue = context.task, self._queue_for(context)
        pin = self._pin(task, queue) if isinstance(effect, folders.USES_FOLDER) else _Pin(None)
        job = self._job(effect, context)
        payload = await trio.to_thread.run_sync(jobs.pack, job, self._run["id"], self._temporal.store)
        send_numbers, losses = count(), 0
        while losses < _MAX_LOSSES:
            await self._log.flush()  # the activity's id depends on the state, which a resume must find the same
            activity_id = self._activity_id(effect, context, next(send_numbers))
            try:
                answer = await self._send(activity_id, payload, queue, pin)
            except (WorkerUnresponsive, Withdrawn):
                continue
            except WorkerLost:
                if not context.options.recoverable:
                    raise waiting.blocked(_OUTCOME_UNKNOWN) from None
                losses += 1
                self._notify(f"The worker of {task.address or 'the delivery'} was lost.")
                if isinstance(effect, ModelCall):
                    context.on_fault("its worker was lost", {})
                    self._setup.budget.admit_call()
                    send_numbers = count()  # the journaled fault makes this a new try, as a resume would see it
                continue
            if "failure" in answer:
                failure = answer["failure"]
                raise Failure(failure["code"], failure["message"], final=failure["final"])
            context.worker = answer["worker"]
            return answer
        raise Failure(Code.NO_WORKER, f"{_MAX_LOSSES} workers in a row were lost while running this task")

    def _activity_id(self, effect: Effect, context: EffectContext, send_number: int) -> str:
        """A resumed run works out the same id, and so attaches to the activity rather than start another."""
        task = context.task
        failed_tries = task.usage["call_errors"] if isinstance(effect, ModelCall) else 0
        parts = (self._run["id"], context.idempotency_key, task.work.generation, failed_tries, send_number)
        return f"ditto-{digest(*parts)}"

    async def _send(self, activity_id: str, payload: bytes, queue: str, pin: _Pin) -> Performed[Any] | Failed:
        """Sends a job once: to the pinned worker if there is one, or else to the queue."""
        while not pin.worker and pin.first_activity:
            pin.worker = await self._activities.worker_of(pin.first_activity) or pin.worker
            await trio.sleep(0 if pin.worker else 0.05)
        worker = pin.worker
        if not worker:
            pin.first_activity = activity_id
        try:
            packed = await self._activities.run(activity_id, payload, queue, worker)
            answer: Answer[Any] = await trio.to_thread.run_sync(jobs.unpack, packed, self._temporal.store)
            if "abandoned" in answer:
                raise WorkerLost
            pin.worker = answer["worker"]
            self._workers.add(answer["worker"])
            return answer
        except (WorkerLost, WorkerUnresponsive) as fault:
            is_only_slow = isinstance(fault, WorkerUnresponsive) and worker and await self._activities.is_alive(worker)
            if not is_only_slow and (pin.worker == worker or pin.first_activity == activity_id):
                pin.worker = None
            raise
        finally:
            if pin.first_activity == activity_id:
                pin.first_activity = None

    def _queue_for(self, context: EffectContext) -> str:
        return context.options.queue or self._temporal.queue

    def _pin(self, task: TaskState, queue: str) -> _Pin:
        journaled = self._placement.pins.get(task.address, {}).get(queue)
        return self._pins.setdefault((task, queue), _Pin(journaled))

    def _job(self, effect: Effect, context: EffectContext) -> WorkerJob:
        run, task = self._log.state, context.task
        uses_folder = isinstance(effect, folders.USES_FOLDER)
        return {
            "run": self._run,
            "label": f"{run.id} {task.address}",
            "effect": jobs.encode_effect(conceal(effect, self._placeholder_by_secret)),
            "idempotency_key": context.idempotency_key,
            "secrets": self._placeholder_by_name,
            "changes_before": self._placement.changes_before(task, run.tasks) if uses_folder else {},
        }

    def _notify(self, notice: str) -> None:
        self._setup.on_progress(notice, 0, 0)

    def _portable(self, path: Path) -> str:
        return os.path.relpath(path, self._project) if path.is_relative_to(self._project) else str(path)


def _call_failed(fault: FaultData) -> ProviderError:
    return ProviderError(
        fault["message"],
        transient=fault["transient"],
        permanent=fault.get("permanent"),
        throttled=fault["throttled"],
        retry_after=fault["retry_after"],
        blames_schema=fault["blames_schema"],
        status=fault.get("status"),
        unreachable=fault.get("unreachable", False),
    )
