"""Carries out a team's launches, one at a time, for a caller that is synchronous or uses trio or asyncio."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING

from ditto.api import report_files
from ditto.api.options import TeamOptions
from ditto.api.runner_exit import RunnerExit
from ditto.api.signals import passing_signals
from ditto.api.starting import Starting
from ditto.api.status_listeners import StatusListeners, end_listeners_turn
from ditto.api.store import Store
from ditto.api.tracing import traced
from ditto.errors import DittoError, first_of
from ditto.journal.store import Journal
from ditto.state.run import RunState
from ditto.statuses import RunStatus
from ditto.views.lines import LinePrinter
from ditto.workflow.project import absolute

if TYPE_CHECKING:
    from ditto.api.launch import Launch
    from ditto.runtime.runner import Runner

_enclosing_runner: ContextVar["Runner | None"] = ContextVar("enclosing_runner", default=None)  # as seen by its tools


class Execution:
    def __init__(self, store: Store, options: TeamOptions) -> None:
        self.listeners = StatusListeners(store)
        self.runner: Runner | None = None
        self._store = store
        self._printer = printer = LinePrinter(options.get("log_level") or "silent", run=lambda: store.live)
        store.subscribe(printer.print_event)
        self._on_progress: Callable[[str, int, int], None] = options.get("on_progress", printer.print_progress)
        self._handle_signals = options.get("handle_signals")
        self._events = absolute(name) if (name := options.get("events")) else None
        self._junit = absolute(name) if (name := options.get("junit")) else None
        self._runners_thread: threading.Thread | None = None
        self._busy = threading.Lock()
        self._starting: Starting | None = None
        self._resumed_by_listener: RunState | None = None

    def exit_after(self, seq: int) -> RunnerExit:
        after = Future[int]()
        after.set_result(seq)
        return RunnerExit(self._store.folder, self._store.require_run(), after, self._is_inside_run)

    def once_started(self, decide: Callable[[], int]) -> RunnerExit | None:
        """If a run is starting, calls `decide` before its first task. Any sooner, it would act on an earlier run."""
        if (starting := self._starting) and (after := starting.defer(decide)):
            return RunnerExit(self._store.folder, starting.run_id, after, self._is_inside_run)
        return None

    async def run_async(self, launch: "Launch", wait: bool) -> RunState:
        import trio

        with self._launching(launch) as ending:
            if ending:
                await ending
            is_for_listener = end_listeners_turn()
            work = partial(self._execute, launch, wait, is_for_listener, False)
            if trio.lowlevel.in_trio_task():
                return await work()
            from ditto.api.loops import from_asyncio

            return await from_asyncio(work, is_for_listener=is_for_listener)

    def run_sync(self, launch: "Launch", wait: bool) -> RunState:
        from ditto.api.loops import from_sync

        with self._launching(launch) as ending:
            if ending:
                ending.wait()
            is_for_listener = end_listeners_turn()
            state = from_sync(partial(self._execute, launch, wait, is_for_listener), is_for_listener=is_for_listener)
        if state.status is RunStatus.INTERRUPTED:
            raise KeyboardInterrupt  # the signal was meant for the whole program
        return state

    @contextmanager
    def _launching(self, launch: "Launch") -> Iterator[RunnerExit | None]:
        """Gives the exit of an earlier runner, if the launch must wait for that."""
        ending, starting = self._ending_runner(launch), Starting(launch.run_id)
        if ending or not self.runner:  # otherwise the launch will be refused
            self._starting = starting
        with closing(starting), self._store.observed_by(starting.observe):
            yield ending

    def _ending_runner(self, launch: "Launch") -> RunnerExit | None:
        """A resume waits for a runner that is pausing, or that has recorded its end and is about to exit."""
        if launch.run_id != self._store.run_id or not self._store.is_running:
            return None
        with Journal(self._store.folder) as journal:
            state = journal.view(launch.run_id)
        return self.exit_after(state.seq) if state.pausing or state.status is not RunStatus.RUNNING else None

    def _is_inside_run(self) -> bool:
        """Whether the team's runner cannot go on until the caller returns."""
        runner = self.runner
        return bool(runner) and (
            runner is _enclosing_runner.get() or self._runners_thread is threading.current_thread()
        )

    async def _execute(self, launch: "Launch", wait: bool, is_for_listener: bool, owns_signals: bool) -> RunState:
        """If a listener has resumed the run, returns the state that it came to then."""
        # The wait is for a runner that has let go of its run an instant ago.
        if self.runner or not self._busy.acquire(timeout=1):
            raise DittoError("this team is already running; make another Team for a second run at once")
        self._resumed_by_listener = None
        handles_signals = owns_signals if self._handle_signals is None else self._handle_signals
        if is_for_listener and threading.current_thread() is not threading.main_thread():
            handles_signals = False
        try:
            with ExitStack() as until_listeners_return:
                async with self.listeners.told_by_runner(launch.run_id):
                    try:
                        state = await self._run(launch, wait, handles_signals)
                    finally:
                        self._busy.release()
                    if handles_signals:
                        until_listeners_return.enter_context(passing_signals(lambda: self.runner))
        except BaseExceptionGroup as group:
            raise first_of(group) from None
        if (later := self._resumed_by_listener) and later.id == state.id:
            state = later
        if is_for_listener:
            self._resumed_by_listener = state
        return state

    async def _run(self, launch: "Launch", wait: bool, handles_signals: bool) -> RunState:
        from ditto.runtime.runner import RunOptions

        store, on_progress = self._store, self._on_progress
        options = RunOptions(wait, handles_signals, on_progress)
        with ExitStack() as stack:
            if self._junit:
                report_files.clear_junit(self._junit)
            if self._events:
                stack.enter_context(report_files.recording_events(store, self._events))
            runner = stack.enter_context(launch.runner(store, options))
            stack.callback(_enclosing_runner.reset, _enclosing_runner.set(runner))
            self.runner, self._runners_thread, state = runner, threading.current_thread(), store.state
            if (workflow := runner.prepared.workflow).evaluation:
                from ditto.views import eval_cases, eval_plan

                self._printer.case_names = eval_cases.CaseNames(eval_plan.setup_of(workflow))
            try:
                async with traced(store, lambda notice: on_progress(notice, 0, 0)):
                    await runner.run()
                if self._junit:
                    report_files.write_junit(self._junit, state)
            finally:
                self.runner = None
        return state
