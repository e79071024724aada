"""A runner's time with a run: passes over the workflow, signals and decisions, and the end."""

import signal
from dataclasses import replace

import trio

from ditto.data import pack
from ditto.errors import Code, DittoError, Failure
from ditto.executors.budget import Budget
from ditto.executors.gate import Gate
from ditto.executors.local import Executor
from ditto.executors.publishing import Publisher
from ditto.executors.replies import ReplyCache
from ditto.executors.sources import SourceReader
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.providers.local.launcher import OnProgress
from ditto.runtime import needs, recording, reporting, resumption
from ditto.runtime.dispatcher import Dispatcher
from ditto.runtime.lifecycle import Lifecycle
from ditto.runtime.preflight import Prepared
from ditto.state.events import ROOT, Event, EventType, Proposal
from ditto.statuses import RunStatus, Status
from ditto.words import duration


@frozen
class RunOptions:
    """How one runner behaves, which the journal does not keep."""

    stay: bool  # for approvals, when there is nothing else to do
    handle_signals: bool
    on_progress: OnProgress  # with no total, a notice


def _executor(prepared: Prepared, log: RunLog, on_progress: OnProgress) -> Executor:
    workflow, settings, workspace = prepared.workflow, prepared.settings, prepared.workspace
    budget = Budget(workflow.budget, log.state.usage)
    if not settings.engine:
        folder = workflow.path.parent
        return Executor(workflow.functions, folder, settings, workspace, prepared.mcp_specs, budget, on_progress)
    from ditto.workers.executor import TemporalExecutor

    nonce, placeholders = prepared.setup["nonce"], prepared.scope.values["secrets"]
    return TemporalExecutor(workflow, settings, workspace, budget, on_progress, log, nonce, placeholders)


class Runner:
    def __init__(
        self,
        prepared: Prepared,
        log: RunLog,
        replies: ReplyCache,
        manner: RunOptions,
        opening: list[Proposal],
        keep_completed: bool,
    ) -> None:
        """`opening` are the events that prepare a resume."""
        self._opening = opening
        self._token = trio.lowlevel.current_trio_token()
        self.prepared = prepared
        self._workflow = prepared.workflow
        self._log = log
        self._manner = manner
        self._executor = _executor(prepared, log, manner.on_progress)
        workspace = replace(prepared.workspace, stranded=log.state.whereabouts.stranded)
        self._publisher = Publisher(log, prepared.artifacts, prepared.workspace, prepared.masker.mask)
        self._sources = SourceReader(prepared.workspace, log.state.sources, prepared.settings.variables)
        gate = Gate(log, self._executor, prepared.masker, replies, self._sources, prepared.rehearsal)
        limit, rehearsal = prepared.options.limit, prepared.rehearsal
        self._lifecycle = Lifecycle(
            log, gate, self._publisher, workspace, prepared.masker, limit, rehearsal, keep_completed
        )
        self._engine = self._new_engine()
        self._deadline = trio.CancelScope()  # of all work, once it is draining
        self._interrupted = False
        self._error: dict[str, str] | None = None

    def stop_waiting(self) -> None:
        """Any thread may call this."""
        self._manner = replace(self._manner, stay=False)
        self._token.run_sync_soon(lambda: self._engine.stop_staying())

    async def run(self) -> None:
        async with self._executor.opened():
            if not self.prepared.settings.engine:
                await needs.start_local_models(self._workflow, self.prepared.models, self._executor.local_models)
            async with self._log.writing(), trio.open_nursery() as watchers:
                if self._manner.handle_signals:
                    await watchers.start(self._watch_signals)
                if self._workflow.timeout:
                    watchers.start_soon(self._watch_timeout, self._workflow.timeout)
                await self._journaled()
                watchers.cancel_scope.cancel()

    async def _journaled(self) -> None:
        log, status = self._log, RunStatus.INTERRUPTED
        log.take_decisions()
        was_complete = log.state.status is RunStatus.COMPLETED and not log.state.delivery_failed
        began = log.emit(EventType.RUN_STARTED, ROOT, **self.prepared.setup).seq
        for kind, address, data in self._opening:
            log.emit(kind, address, **data)
        log.on_decision = self._on_decision
        try:
            await log.flush()
            if self.prepared.notice:
                self._manner.on_progress(self.prepared.notice, 0, 0)
            status = await self._conclude(await self._work())
            if status is RunStatus.COMPLETED and log.state.last_start < began and was_complete:
                self._manner.on_progress(f"Run {log.state.id} had already completed, so nothing ran.", 0, 0)
        finally:
            log.on_decision = lambda event: None
            try:
                recording.write(self.prepared, log.state, status)
            except DittoError as error:
                status, self._error = RunStatus.FAILED, Failure(Code.WRITE_FAILED, str(error)).error
            if log.state.last_command > began and (listings := resumption.listings_now(log.state, self._sources)):
                log.emit(EventType.SOURCES_ACCEPTED, ROOT, files=listings)
            output = log.state.root.output if status.has_report else None
            undone = self._publisher.undone_writes()
            log.emit(EventType.RUN_FINISHED, ROOT, status=status, output=pack(output), error=self._error, undone=undone)

    async def _work(self) -> Status:
        state = self._log.state
        with self._deadline:
            while not (self._interrupted or self._error or state.pausing):
                status = await self._engine.run()
                if not self._engine.overtaken or state.stopping:
                    return status
                self._engine = self._new_engine()
        return Status.PENDING

    async def _conclude(self, ended: Status) -> RunStatus:
        status = self._status(ended)
        self._deadline = trio.CancelScope()
        try:
            self._publisher.supersede()
            if status.has_report:
                deliver = None if self._engine.was_cut_short or self._error else self._workflow.deliver
                with self._deadline:
                    await reporting.conclude(self.prepared, self._lifecycle, self._engine, status, self._error, deliver)
                if self._deadline.cancelled_caught:
                    return self._status(Status.PENDING)
        except Failure as failure:
            self._error = failure.error
            return RunStatus.FAILED
        return status

    def _status(self, ended: Status) -> RunStatus:
        if self._log.state.stopping:
            return RunStatus.STOPPED
        if self._interrupted:
            return RunStatus.INTERRUPTED
        if ended is not Status.PENDING:
            return RunStatus.FAILED if self._error else RunStatus(ended)
        if self._log.state.pausing:
            return RunStatus.PAUSED
        return RunStatus.FAILED if self._error or self._engine.was_cut_short else RunStatus.BLOCKED

    def _new_engine(self) -> Dispatcher:
        self._publisher.forget_claims()
        concurrency = self.prepared.options.concurrency or self._workflow.concurrency
        return Dispatcher(
            self._workflow.root,
            self.prepared.scope,
            self._executor.descriptors.make_room(concurrency),
            self._log,
            self._lifecycle.live,
            stay=self._manner.stay,
        )

    def _on_decision(self, event: Event) -> None:
        if event.type is EventType.STOP_REQUESTED:
            self._cancel()
        elif event.type is EventType.PAUSE_REQUESTED:
            self._engine.drain()
        elif event.type is EventType.SKIP_REQUESTED:
            self._engine.take_up(event.data["address"])
        elif not self._engine.take_up(event.task) and event.type is EventType.FEEDBACK_GIVEN:
            self._engine.overtake()

    def _drain(self) -> None:
        self._deadline.deadline = min(
            self._deadline.deadline, trio.current_time() + self.prepared.settings.drain_timeout
        )
        self._engine.drain(ending=True)

    def _cancel(self) -> None:
        self._engine.cancel()
        self._deadline.cancel()

    async def _watch_timeout(self, seconds: float) -> None:
        await trio.sleep(seconds)
        if not self._log.state.root.ended:
            self._error = Failure(Code.TIMEOUT, f"the run timed out after {duration(seconds)}").error
            self._drain()

    async def _watch_signals(self, task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            task_status.started()
            async for _ in signals:
                if self._interrupted:
                    self._manner.on_progress("Cancelling the tasks at work.", 0, 0)
                    self._cancel()
                else:
                    self._interrupted = True
                    limit = duration(self.prepared.settings.drain_timeout)
                    self._manner.on_progress(
                        f"Started tasks have {limit} to finish. Signal again to cancel them.", 0, 0
                    )
                    self._drain()
