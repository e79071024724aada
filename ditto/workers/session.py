"""What a worker keeps for one run between its jobs: servers, connections and working copies."""

import math
import os
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import trio

from ditto.effects.actions import Checks, Command, Effect, McpCall, McpListing, ModelCall
from ditto.effects.results import EffectResult
from ditto.errors import Code, Failure
from ditto.executors.budget import Budget
from ditto.executors.context import EffectContext
from ditto.executors.local import Executor, ExecutorSetup
from ditto.files.workspace import Workspace
from ditto.masking.masker import fault_in_secret
from ditto.providers.local.launcher import OnProgress
from ditto.providers.wire import ProviderError
from ditto.runtime.preflight import environment_of, mcp_spec
from ditto.state.task import TaskState
from ditto.tasks.namespace import Namespace
from ditto.tasks.sources import Sources
from ditto.tools.mcp_specs import McpSpec
from ditto.workers import folders
from ditto.workers.jobs import FaultData, ModelTry, ReplyData, RunLayout, Site, WorkerJob
from ditto.workers.placement import NOT_SHARED_ADVICE
from ditto.workflow.settings import Settings

_IDLE_TIMEOUT = 120.0  # seconds that a session outlasts its last job, if the runner never releases it


class WorkerSession:
    def __init__(
        self,
        run: RunLayout,
        settings: Settings,
        project: Path,
        slots: int,
        on_progress: OnProgress,
        on_secret: Callable[[str, str], None],
    ) -> None:
        def resolve(*names: str | Path) -> tuple[Path, ...]:
            return tuple(Path(os.path.realpath(project / name)) for name in names)

        assert settings.engine
        engine_files = [str(each) for each in (settings.engine.store, (settings.engine.tls or {}).get("key")) if each]
        private = resolve(*run["private"], ".env", ".ditto", settings.home / ".env", *engine_files)
        checkout = resolve(run["checkout"])[0] if run["checkout"] else None
        self._workspace = Workspace(
            resolve(run["workdir"])[0],
            resolve(*run["readable"]),
            private,
            checkout=checkout,
            labelled=frozenset(run["labelled"]),
        )
        self._settings, self._project = settings, project
        self._mcp_specs: dict[str, McpSpec] = {}
        self._jobs_by_copy: dict[str, int] = {}  # working copy → jobs that are using it; least recently used first
        self._max_copies = 2 * slots
        unlimited = Budget({}, Counter[str]())  # the runner enforces the budget
        folder = project / run["workflow_folder"]
        self.executor = Executor(
            ExecutorSetup(settings, self._workspace, folder, {}, self._mcp_specs, unlimited, on_progress, on_secret)
        )

    async def try_model(self, call: ModelCall) -> ModelTry:
        """Makes one try. Retries and fallbacks are the runner's to decide."""
        exchange = None
        try:
            exchange, send = await self.executor.models.reach(call)
            reply = await send(exchange)
        except ProviderError as fault:
            return {"fault": _fault_data(fault), "usage": exchange.usage if exchange else {}}
        data = ReplyData(text=reply.text, tool_calls=reply.tool_calls, problem=reply.problem, native=reply.native)
        return {"reply": data, "api": exchange.provider.api, "usage": exchange.usage}

    async def perform(self, effect: Effect, job: WorkerJob) -> tuple[EffectResult, Site | None]:
        """The site is None for an effect that does not use the worker's folder."""
        if not isinstance(effect, folders.USES_FOLDER):
            return await self._execute(effect, job), None
        folder = folders.identity(self._project, job["run"]["id"])
        self._check_folder(folder, job)
        if isinstance(effect, McpCall | McpListing):
            self._prepare_mcp_server(effect.server)
        may_write = isinstance(effect, Command | Checks | McpCall) and not effect.working_copy
        before = await self._snapshot() if may_write else set()
        result = await self._execute(effect, job)
        changed = folders.changed(before, await self._snapshot()) if may_write else []
        return result, {"folder": folder, "changed": changed}

    def _check_folder(self, folder: str, job: WorkerJob) -> None:
        """Fails if the workdir is missing, or if the job comes after a change that was made in another folder."""
        root = self._workspace.root
        if not root.is_dir():
            raise Failure(Code.NOT_SHARED, f"it has no folder {root}; check its --workdir", final=True)
        for changed_in, change in job["changes_before"].items():
            if changed_in != folder:
                message = f"{change}, which this worker cannot see; {NOT_SHARED_ADVICE}"
                raise Failure(Code.NOT_SHARED, message, final=True)

    async def _snapshot(self) -> folders.Snapshot:
        return await trio.to_thread.run_sync(folders.snapshot, self._workspace.root, self._workspace.private)

    async def _execute(self, effect: Effect, job: WorkerJob) -> EffectResult:
        context = EffectContext(TaskState(job["label"]), idempotency_key=job["idempotency_key"])
        if isinstance(effect, folders.USES_FOLDER) and effect.working_copy:
            with self._using_copy(effect.working_copy.id):
                return await self.executor.perform(effect, context)
        return await self.executor.perform(effect, context)

    @contextmanager
    def _using_copy(self, copy_id: str) -> Iterator[None]:
        """A worker is not told when a task has finished with a working copy, so it keeps only the latest ones."""
        self._jobs_by_copy[copy_id] = self._jobs_by_copy.pop(copy_id, 0) + 1
        for old in list(self._jobs_by_copy)[: -self._max_copies]:
            if not self._jobs_by_copy[old]:
                del self._jobs_by_copy[old]
                self.executor.discard_working_copy(old)
        try:
            yield
        finally:
            self._jobs_by_copy[copy_id] -= 1

    def _prepare_mcp_server(self, name: str) -> None:
        settings = self._settings
        if name not in settings.mcp_servers:
            raise Failure(Code.TOOL_FAILED, f"its ditto.yaml has no MCP server '{name}'", final=True)
        secrets = {each: secret_value(each, settings) for each in settings.mcp_servers[name].secrets}
        namespace = Namespace({"env": environment_of(settings), "secrets": secrets})
        self._mcp_specs[name] = mcp_spec(name, settings, Sources(self._workspace, self._project).renderer(namespace))


@dataclass
class _PoolEntry:
    run_id: str
    session: WorkerSession
    opened: trio.Event = field(default_factory=trio.Event)
    lifetime: trio.CancelScope = field(default_factory=trio.CancelScope)  # cancelling it closes the session
    active_jobs: int = 0


class SessionPool:
    """Opens a session at a run's first job, and closes it when the runner releases it or it has been idle too long."""

    def __init__(self, nursery: trio.Nursery, new_session: Callable[[RunLayout], WorkerSession]) -> None:
        self._nursery = nursery
        self._new_session = new_session
        self._entries: dict[str, _PoolEntry] = {}

    @asynccontextmanager
    async def use(self, run: RunLayout) -> AsyncIterator[WorkerSession]:
        key = repr(run)  # not just the id, since a resume may have moved the workdir
        entry = self._entries.get(key)
        if not entry or entry.lifetime.cancel_called:
            entry = self._entries[key] = _PoolEntry(run["id"], self._new_session(run))
            self._nursery.start_soon(self._keep_open, key, entry)
        entry.active_jobs += 1
        entry.lifetime.deadline = math.inf
        try:
            await entry.opened.wait()
            yield entry.session
        finally:
            entry.active_jobs -= 1
            if not entry.active_jobs:
                entry.lifetime.deadline = trio.current_time() + _IDLE_TIMEOUT

    def release(self, run_id: str) -> None:
        for entry in self._entries.values():
            if entry.run_id == run_id and not entry.active_jobs:
                entry.lifetime.cancel()

    async def _keep_open(self, key: str, entry: _PoolEntry) -> None:
        async with entry.session.executor.opened():
            entry.opened.set()
            with entry.lifetime:
                await trio.sleep_forever()
            if self._entries.get(key) is entry:
                del self._entries[key]


def secret_value(name: str, settings: Settings) -> str:
    value = settings.variables.get(name, "")
    if fault := fault_in_secret(name, value):
        raise Failure(Code.NO_WORKER, fault, final=True)
    return value


def _fault_data(fault: ProviderError) -> FaultData:
    return {
        "message": fault.message,
        "transient": fault.transient,
        "permanent": fault.permanent,
        "throttled": fault.throttled,
        "retry_after": fault.retry_after,
        "blames_schema": fault.blames_schema,
        "status": fault.status,
        "unreachable": fault.unreachable,
    }
