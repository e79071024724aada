"""What a worker keeps for one run while its jobs keep coming: servers, connections and copies of the workdir."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import trio

from ditto.data import Json
from ditto.effects.actions import Checks, Command, Effect, McpCall, McpListing, ModelCall
from ditto.errors import Code, Failure
from ditto.executors.budget import Budget
from ditto.executors.context import EffectContext
from ditto.executors.local import Executor, ExecutorSetup
from ditto.files.workspace import Workspace
from ditto.masking.masker import fault_in_secret
from ditto.providers.local.launcher import OnProgress
from ditto.providers.wire import CallFailed
from ditto.runtime.preflight import environment_of, mcp_spec
from ditto.state.task import TaskState
from ditto.tasks.namespace import Namespace
from ditto.tasks.sources import Sources
from ditto.workers import folders, jobs
from ditto.workers.placement import SHARE_OR_OUTPUT
from ditto.workflow.settings import Settings


class WorkerSession:
    def __init__(self, run: jobs.Run, settings: Settings, project: Path, slots: int, on_progress: OnProgress) -> None:
        def here(*names: str | Path) -> tuple[Path, ...]:
            return tuple(Path(os.path.realpath(project / name)) for name in names)

        assert settings.engine
        engine_files = [str(each) for each in (settings.engine.store, (settings.engine.tls or {}).get("key")) if each]
        private = here(*run.private, ".env", ".ditto", settings.home / ".env", *engine_files)
        self._workspace = Workspace(here(run.workdir)[0], here(*run.readable), private)
        self._settings, self._project = settings, project
        self._mcp_specs: dict[str, Json] = {}
        self._drafts: dict[str, int] = {}  # jobs at work on each, the least recently used first
        self._most_drafts = 2 * slots
        unlimited, folder = Budget({}, Counter[str]()), project / run.workflow_folder
        self.executor = Executor(
            ExecutorSetup(settings, self._workspace, folder, {}, self._mcp_specs, unlimited, on_progress)
        )

    async def perform(self, effect: Effect, job: jobs.Job) -> Json:
        if isinstance(effect, ModelCall):
            return {"result": await self._try(effect)}
        if not isinstance(effect, folders.IN_A_FOLDER):
            return {"result": await self._execute(effect, job)}
        root, folder = self._workspace.root, folders.identity(self._project, job.run.id)
        if not root.is_dir():
            raise Failure(Code.NOT_SHARED, f"it has no folder {root}; check its --workdir", final=True)
        for change in (change for where, change in job.changes_before.items() if where != folder):
            raise Failure(Code.NOT_SHARED, f"{change}, which this worker cannot see; {SHARE_OR_OUTPUT}", final=True)
        if isinstance(effect, McpCall | McpListing):
            self._prepare_server(effect.server)
        may_write = isinstance(effect, McpCall) or (isinstance(effect, Command | Checks) and not effect.working_copy)
        before = await self._survey() if may_write else set()
        result = await self._execute(effect, job)
        changed = folders.changed(before, await self._survey()) if may_write else []
        return {"result": result, "site": {"folder": folder, "changed": changed}}

    async def _survey(self) -> set[tuple[str, int, int]]:
        return await trio.to_thread.run_sync(folders.survey, self._workspace.root, self._workspace.private)

    async def _execute(self, effect: Effect, job: jobs.Job) -> Json:
        with self._keeping((job.effect.get("working_copy") or {}).get("id")):
            return await self.executor.perform(
                effect, EffectContext(TaskState(job.label), idempotency_key=job.idempotency_key)
            )

    async def _try(self, call: ModelCall) -> Json:
        exchange = None
        try:
            exchange, send = await self.executor.models.reach(call)
            return {"reply": asdict(await send(exchange)), "api": exchange.provider.api, "usage": exchange.usage}
        except CallFailed as fault:
            return {"fault": asdict(fault), "usage": exchange.usage if exchange else {}}

    @contextmanager
    def _keeping(self, draft_id: str | None) -> Iterator[None]:
        """Nobody tells a worker when a draft is finished with, so it keeps only the latest copies."""
        if not draft_id:
            yield
            return
        self._drafts[draft_id] = self._drafts.pop(draft_id, 0) + 1
        for old in list(self._drafts)[: -self._most_drafts]:
            if not self._drafts[old]:
                del self._drafts[old]
                self.executor.discard_working_copy(old)
        try:
            yield
        finally:
            self._drafts[draft_id] -= 1

    def _prepare_server(self, name: str) -> None:
        settings = self._settings
        if name not in settings.mcp_servers:
            raise Failure(Code.TOOL_FAILED, f"its ditto.yaml has no MCP server '{name}'", final=True)
        secrets = {each: secret(each, settings) for each in settings.mcp_servers[name].secrets}
        scope = Namespace({"env": environment_of(settings), "secrets": secrets})
        self._mcp_specs[name] = mcp_spec(name, settings, Sources(self._workspace, self._project).renderer(scope))


def secret(name: str, settings: Settings) -> str:
    if fault := fault_in_secret(name, value := settings.variables.get(name, "")):
        raise Failure(Code.NO_WORKER, fault, final=True)
    return value
