"""One process's turn at a run: its passes over the workflow, signals and decisions, and the final report."""

import signal
from collections.abc import Sequence
from functools import partial

import trio

from ditto.data import pack
from ditto.errors import Code, DittoError, ErrorInfo, Failure
from ditto.executors.budget import Budget
from ditto.executors.gate import Gate
from ditto.executors.local import ExecutorSetup
from ditto.executors.publishing import Publisher
from ditto.executors.sources import SourceReader
from ditto.executors.writing.path_choices import PathChoices
from ditto.executors.writing.row_merging import RowMerger
from ditto.executors.writing.writer import WriteOptions, Writer
from ditto.frozen import frozen, replace
from ditto.journal import live_output
from ditto.journal.log import RunLog
from ditto.journal.store import Journal
from ditto.masking.events import redacted
from ditto.providers.local.launcher import OnProgress
from ditto.runtime import needs, reporting, resumption
from ditto.runtime.advice import warnings_about
from ditto.runtime.batch_needs import notice_of_live_calls
from ditto.runtime.batching import Batching
from ditto.runtime.dispatcher import Dispatcher
from ditto.runtime.lifecycle import run_task
from ditto.runtime.mode import Prepared
from ditto.runtime.recording import Records
from ditto.runtime.services import Services
from ditto.runtime.signs_of_life import giving_signs_of_life
from ditto.state.batch_events import BatchResolved
from ditto.state.envelope import Event
from ditto.state.events import (
    ROOT,
    FeedbackGiven,
    PauseRequested,
    Proposal,
    RunFinished,
    SkipRequested,
    SourcesAccepted,
    StopRequested,
)
from ditto.statuses import RunStatus, Status
from ditto.words import duration


@frozen
class RunOptions:
    """Options for one runner only. Unlike a `RunRequest`, they are not journaled."""

    stay: bool  # wait for approvals and batches when there is nothing else to do, rather than exit
    handle_signals: bool
    on_progress: OnProgress  # a call with a total of 0 is a plain notice


class Runner:
    def __init__(
        self,
        prepared: Prepared,
        log: RunLog,
        journal: Journal,
        records: Records,
        options: RunOptions,
        opening: list[Proposal],
        keep_completed: bool,
        writes: WriteOptions,
    ) -> None:
        """`opening` are the events that prepare a resume."""
        workflow, settings, workspace = prepared.workflow, prepared.settings, prepared.workspace
        self.prepared = prepared
        self._workflow = workflow
        self._log = log
        self._options = options
        self._opening = opening
        self._live_folder = live_output.folder_of(journal.folder, log.state.id)
        self._records = records
        self._token = trio.lowlevel.current_trio_token()
        log.redact = partial(redacted, masker=prepared.masker)
        budget = Budget(workflow.budget, log.state.usage, log.state.batches)
        setup = ExecutorSetup(
            settings,
            workspace,
            workflow.path.parent,
            workflow.functions,
            prepared.mcp_specs,
            budget,
            options.on_progress,
            prepared.masker.add,
        )
        self._executor = prepared.mode.executor(setup, prepared, log, journal)
        self._sources = SourceReader(workspace, log.state.sources, settings.variables)
        self._batching = Batching(prepared, log, self._executor, setup, records.replies, self._fail, journal.folder)
        gate = Gate(
            log, self._batching, prepared.masker, records.replies, self._sources, prepared.mode.refuses_side_effects
        )
        self._publisher = Publisher(log, prepared.artifacts)
        choices = PathChoices(workflow.top, prepared.request.inputs)
        self._writer = Writer(log, workspace, gate, self._publisher, records.files, prepared.masker, writes, choices)
        merger = RowMerger(log, workspace, gate, self._writer, records.files, writes)
        self._services = Services(
            prepared,
            log,
            gate,
            self._publisher,
            self._writer,
            merger,
            self._executor.template_workspace,
            keep_completed,
        )
        self._dispatcher = self._new_dispatcher()
        self._deadline = trio.CancelScope()  # cancels the work that is left when draining takes too long
        self._interrupted = False
        self._undone: Sequence[str] = ()
        self._error: ErrorInfo | None = None

    def stop_waiting(self) -> None:
        """Has the runner exit once it is idle, rather than wait for approvals and batches. Any thread may call this."""
        self._options = replace(self._options, stay=False)
        self._token.run_sync_soon(lambda: self._dispatcher.stop_staying())

    def pass_signal(self) -> None:
        """Acts on a signal that another thread has caught."""
        self._token.run_sync_soon(self._on_signal)

    async def run(self) -> None:
        async with self._executor.opened():
            await needs.prepare_models(self._workflow, self.prepared.models, self._executor)
            async with trio.open_nursery() as watchers:
                if self._options.handle_signals:
                    await watchers.start(self._watch_signals)
                if self._workflow.timeout:
                    watchers.start_soon(self._watch_timeout, self._workflow.timeout)
                async with self._log.writing():  # signals are caught until the last commit, or one could cut it off
                    await self._journaled()
                watchers.cancel_scope.cancel()

    async def _journaled(self) -> None:
        log, status = self._log, RunStatus.INTERRUPTED
        log.take_decisions()
        was_complete = log.state.status is RunStatus.COMPLETED and not log.state.delivery_failed
        began = log.emit(ROOT, self.prepared.setup._replace(elapsed=log.state.duration or None)).seq
        for address, event in self._opening:
            log.emit(address, event)
        log.on_decision = self._on_decision
        try:
            await log.flush()
            warnings = (f"Warning: {each}" for each in warnings_about(self._workflow))
            for notice in filter(None, (self.prepared.notice, notice_of_live_calls(self.prepared), *warnings)):
                self._options.on_progress(notice, 0, 0)
            async with giving_signs_of_life(log, self._services.gate.streams, self._live_folder, self.prepared.masker):
                status = await self._conclude(await self._work())
            if status is RunStatus.COMPLETED and log.state.last_start < began and was_complete:
                self._options.on_progress(f"Run {log.state.id} had already completed, so nothing ran.", 0, 0)
        finally:
            log.on_decision = lambda event: None
            self._batching.close()
            try:
                self._save_records(status)
            except Failure as failure:
                status, self._error = RunStatus.FAILED, failure.error
            if log.state.last_command > began and (listings := resumption.listings_now(log.state, self._sources)):
                log.emit(ROOT, SourcesAccepted(listings))
            output = log.state.root.output if status.has_report else None
            unrecorded = self._records.unrecorded(log.state)
            log.emit(ROOT, RunFinished(status, pack(output), self._error, self._undone, unrecorded))

    def _save_records(self, status: RunStatus) -> None:
        self._undone = self._writer.note_changes_by_commands()
        try:
            self.prepared.mode.save_recording(self.prepared, self._records, self._log.state, status)
        except DittoError as error:
            raise Failure(Code.WRITE_FAILED, str(error)) from None

    async def _work(self) -> Status:
        state = self._log.state
        try:
            await self._services.merger.restore()
        except Failure as failure:
            self._error = failure.error
        with self._deadline:
            while not (self._interrupted or self._error or state.pausing):
                status = await self._batching.attend(self._dispatcher)
                if not self._dispatcher.needs_new_pass or state.stopping:
                    return status
                self._dispatcher = self._new_dispatcher()
        return Status.PENDING

    async def _conclude(self, ended: Status) -> RunStatus:
        status = self._status(ended)
        self._deadline = trio.CancelScope()
        try:
            with self._deadline:
                await self._batching.conclude(status)
            if self._deadline.cancelled_caught:
                return self._status(Status.PENDING)
            self._deadline = trio.CancelScope(deadline=self._deadline.deadline)
            self._publisher.supersede()
            if status.has_report or status is RunStatus.BLOCKED:
                self._writer.look_for_orphans(has_completed=status is RunStatus.COMPLETED)
                self._writer.note_rejected_files()
            if self.prepared.worktree and status in (RunStatus.COMPLETED, RunStatus.PARTIAL):
                from ditto.runtime.branches import commit

                self._save_records(status)  # the recording is one of the files to commit
                self._log.emit(ROOT, commit(self.prepared.worktree, self.prepared.workspace, self._log.state, status))
            if status.has_report:
                with self._deadline:
                    report = await reporting.publish_report(self._services, status, self._error)
                    if self._workflow.deliver and not (self._dispatcher.was_cut_short or self._error):
                        await reporting.deliver(self._workflow.deliver, report, self._services, self._dispatcher)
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
        return RunStatus.FAILED if self._error or self._dispatcher.was_cut_short else RunStatus.BLOCKED

    def _new_dispatcher(self) -> Dispatcher:
        self._writer.forget_claims()
        concurrency = self.prepared.request.concurrency or self._workflow.concurrency
        return Dispatcher(
            self._workflow.root,
            self.prepared.namespace,
            self._executor.descriptors.make_room(concurrency),
            self._log,
            partial(run_task, self._services),
            self._batching,
            stay=self._options.stay,
        )

    def _on_decision(self, event: Event) -> None:
        match event.body:
            case StopRequested():
                self._cancel()
            case PauseRequested():
                self._dispatcher.drain()
            case SkipRequested(address):
                self._dispatcher.take_up(address)
            case BatchResolved():
                self._dispatcher.review()
            case FeedbackGiven():
                if not self._dispatcher.take_up(event.task):  # the task has completed, and others may have used it
                    self._dispatcher.restart_pass()
            case _:
                self._dispatcher.take_up(event.task)

    def _drain(self) -> None:
        self._deadline.deadline = min(
            self._deadline.deadline, trio.current_time() + self.prepared.settings.drain_timeout
        )
        self._dispatcher.drain(ending=True)

    def _fail(self, failure: Failure) -> None:
        """Fails the run itself. Unfinished tasks keep their work for a resume."""
        self._error = failure.error
        self._drain()

    def _cancel(self) -> None:
        self._dispatcher.cancel()
        self._deadline.cancel()

    async def _watch_timeout(self, seconds: float) -> None:
        await trio.sleep(seconds)
        if not self._log.state.root.result.ended:
            self._fail(Failure(Code.TIMEOUT, f"the run timed out after {duration(seconds)}"))

    async def _watch_signals(self, task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            task_status.started()
            async for _ in signals:
                self._on_signal()

    def _on_signal(self) -> None:
        if self._interrupted:
            self._options.on_progress("Cancelling the running tasks.", 0, 0)
            self._cancel()
        else:
            self._interrupted = True
            limit = duration(self.prepared.settings.drain_timeout)
            notice = f"Running tasks have {limit} to finish. Signal again (Ctrl-C) to cancel them."
            self._options.on_progress(notice, 0, 0)
            self._drain()
