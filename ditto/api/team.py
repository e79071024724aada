"""`ditto.Team`: a workflow, and its current run."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from ditto.api import decisions
from ditto.api.options import ResumeOptions, StartOptions, TeamOptions, check_names, listed, write_options
from ditto.api.result import RunResult, TaskInfo, WorkflowFailed
from ditto.api.store import Store
from ditto.api.tracing import traced
from ditto.data import ABSENT, Json, from_json, to_json
from ditto.errors import DittoError, first_of
from ditto.journal.store import Journal
from ditto.state.envelope import Event
from ditto.state.events import EvalRequest, Proposal, RunFinished, RunRequest, RunStarted
from ditto.state.run import RunState
from ditto.statuses import RunStatus, Status
from ditto.views.lines import LinePrinter
from ditto.words import listing, suggest
from ditto.workflow.project import AnyPath, absolute, artifacts_folder, find_project, is_eval, workflow_file

if TYPE_CHECKING:  # looking at a run, or deciding on one, needs neither the loader nor the runtime
    from ditto.api.definition import Definition
    from ditto.api.dry_runs import CheckResult
    from ditto.api.launch import Launch
    from ditto.masking.masker import Masker
    from ditto.runtime.runner import Runner
    from ditto.views.plan import ExecutionPlan, Outlook
    from ditto.workflow.definitions import Workflow
    from ditto.workflow.settings import Settings


class Team:
    def __init__(self, workflow: Mapping[str, Json] | AnyPath, **options: Unpack[TeamOptions]) -> None:
        """Raises InvalidFile if the workflow has mistakes. A mapping's paths are relative to the current folder."""
        if isinstance(workflow, Mapping):
            self._set_up(absolute("<workflow>"), _as_yaml(workflow), options)
        else:
            self._set_up(absolute(workflow), None, options)
        self._load()

    @classmethod
    def from_file(cls, path: AnyPath, **options: Unpack[TeamOptions]) -> Self:
        return cls(path, **options)

    @classmethod
    def from_eval(
        cls, path: AnyPath, *, against: str | None = None, repeat: int = 1, **options: Unpack[TeamOptions]
    ) -> Self:
        """The graph that an eval compiles to. `ditto.run_eval` runs it, and returns the report."""
        from ditto.files import git

        if repeat < 1:
            raise DittoError("`repeat` must be at least 1")
        team = cls.__new__(cls)
        team._set_up(absolute(path), None, options)
        commit = None if against is None else git.commit_of(team._path.parent, against)
        team._evaluation = {"against": against, "commit": commit, "repeat": repeat}
        team._load()
        return team

    @classmethod
    def from_run(cls, run: str = "last", **options: Unpack[TeamOptions]) -> Self:
        """Opens a recorded run, by its id, a unique prefix or "last", to look at, steer or resume."""
        project = find_project(options.get("config"), options.get("state"))
        with Journal(project.state) as journal:
            run_id = journal.find(run)
            setup = journal.setup(run_id)
            path = workflow_file(setup.file, setup.file_in_project, project)
        team = cls.__new__(cls)
        team._set_up(path, None, options | {"state": project.state})
        team.store.run_id, team._evaluation = run_id, setup.request.evaluation
        return team

    def _set_up(self, path: Path, source: str | None, options: TeamOptions) -> None:
        check_names(options, TeamOptions)
        if (concurrency := options.get("concurrency")) is not None and concurrency < 1:
            raise DittoError("`concurrency` must be at least 1")
        if options.get("recording") not in (None, "record", "replay") or (options.get("recording") and source):
            raise DittoError('`recording` is "record" or "replay", and needs a workflow that is a file')
        self._path, self._source, self._options = path, source, options
        self._project = find_project(options.get("config"), options.get("state"), path)
        self._loaded: tuple[Workflow, Settings] | None = None
        self._skips: list[str] = []
        self._evaluation: EvalRequest | None = {"against": None, "commit": None, "repeat": 1} if is_eval(path) else None
        self._runner: Runner | None = None
        self.store = Store(self._project.state)
        self._printer = LinePrinter(options.get("log_level") or "silent", run=lambda: self.store.live)
        self.store.subscribe(self._printer.print_event)

    @property
    def workflow(self) -> "Workflow":
        return self._load()[0]

    # Running

    async def start(self, inputs: Mapping[str, Json] | None = None, **options: Unpack[StartOptions]) -> RunResult:
        """Runs until the end, or until nothing can go on. Raises WorkflowFailed if the run fails."""
        return await self._await(self._new_run(inputs, options), options.get("wait", False))

    def run(self, inputs: Mapping[str, Json] | None = None, **options: Unpack[StartOptions]) -> RunResult:
        """`start`, for code that is not async."""
        return self._block_on(self._new_run(inputs, options), options.get("wait", False))

    async def resume(self, **options: Unpack[ResumeOptions]) -> RunResult:
        return await self._await(self._same_run(options), options.get("wait", False))

    def resume_sync(self, **options: Unpack[ResumeOptions]) -> RunResult:
        return self._block_on(self._same_run(options), options.get("wait", False))

    def check(self, inputs: Mapping[str, Json] | None = None, **options: Unpack[StartOptions]) -> "CheckResult":
        """Replays the tasks that `write` on a copy of the workdir, and compares their files with those on disk."""
        from ditto.api import dry_runs

        if options.get("branch"):
            raise DittoError("a check changes nothing, so it cannot go with a branch")
        return dry_runs.check(self._new_run(inputs, options))

    # Steering. Each records a decision, which a live runner applies at once. With no runner, `resume` applies it.

    def pause(self) -> None:
        self._decide(decisions.pause)

    def stop(self, *, timeout: float = 0) -> None:
        """Waits up to `timeout` seconds for a live runner to exit. If none is left, sees to cleanups and batches."""
        was_cut_off = self.get_workflow_status() == RunStatus.INTERRUPTED
        had_runner, seq = self.store.is_running, self._decide(decisions.stop).seq
        deadline = time.monotonic() + timeout
        while self.store.is_running and time.monotonic() < deadline:
            time.sleep(0.05)
        if self.store.is_running:
            return
        if was_cut_off:
            self._definition.cancel_jobs(self.store.state.setup)
        state = self.store.state
        owes_cleanup = any(task.cleanup.owed_since and task.cleanup.ran_at <= seq for task in state.tasks.values())
        if owes_cleanup or any(not (had_runner and each.is_cancelled) for each in state.batches.open.values()):
            self._block_on(replace(self._same_run({}), to_clean_up=True), wait=False)

    def skip_task(self, task: str) -> None:
        """Skips a pending task; or, before the first run, a top-level task of the runs to come."""
        if self.store.run_id:
            self._decide(lambda state: decisions.skip(state, task))
        elif task in (known := self.workflow.top.by_id):
            self._skips.append(task)
        else:
            raise DittoError(f"there is no task '{task}'{suggest(task, known)}")

    def validate_task(self, task: str, output: Json = ABSENT, *, subject: str | None = None) -> None:
        """Approves a task, with a corrected `output` if one is given."""
        corrected = output if output is ABSENT else self._recordable(output, "the corrected result")
        self._decide(lambda state: decisions.approve(state, task, corrected, subject=subject))

    def reject_task(self, task: str, reason: str | None = None, *, subject: str | None = None) -> None:
        if reason:
            reason = self._masker().mask(reason)
        self._decide(lambda state: decisions.reject(state, task, reason, subject=subject))

    def validate_all(self, task: str | None = None, *, subjects: Mapping[str, str] | None = None) -> list[str]:
        """Approves all that waits in a task, or in the run, and returns the addresses. `subjects` are by address."""
        return self._decide_all(lambda state: decisions.approve_all(state, task, subjects))

    def reject_all(
        self, task: str | None = None, reason: str | None = None, *, subjects: Mapping[str, str] | None = None
    ) -> list[str]:
        masked = reason and self._masker().mask(reason)
        return self._decide_all(lambda state: decisions.reject_all(state, task, masked, subjects))

    def answer_task(self, task: str, answer: Json, *, subject: str | None = None) -> None:
        """Answers a task's question. Raises DittoError, with the reason, if the answer does not fit."""
        value = self._recordable(answer, "the answer")
        self._decide(lambda state: decisions.answer(state, task, value, subject=subject))

    def provide_feedback(self, task: str, feedback: str, *, subject: str | None = None) -> None:
        feedback = self._masker().mask(feedback)
        self._decide(lambda state: decisions.feedback(state, task, feedback, subject=subject))

    def resolve_batch(self, name: str, batch_id: str | None) -> None:
        """For a batch that ditto cannot find: gives the provider's id for it, or None to send its calls again."""
        self._decide(lambda state: decisions.resolve_batch(state, name, batch_id))

    def stop_waiting(self) -> None:
        """Lets a run that was started with `wait` end as blocked."""
        if runner := self._runner:
            runner.stop_waiting()

    # Looking

    def plan(self, inputs: Mapping[str, Json] | None = None, *, against: str | None = None) -> "ExecutionPlan":
        """What would run, and in what order. It runs nothing. `against` is a git commit to compare with."""
        from ditto.views.plan import ExecutionPlan

        def is_resolved(address: str) -> bool:
            task = self.store.state.tasks.get(address) if self.store.run_id else None
            return address in self._skips or bool(task and (task.status.succeeded or task.status.is_clean))

        with Journal(self.store.folder) as journal:
            history = journal.history(self.workflow.name)

        def outlook() -> "Outlook":
            from ditto.api.forecast import forecast

            return forecast(self._new_run(inputs, {}), history)

        changes = None
        if against is not None:
            from ditto.views.comparison import compare

            overrides = self._options.get("model"), self._options.get("on_failure")
            changes = compare(self._definition.load_at_commit(against, *overrides), self._load())
        return ExecutionPlan(self.workflow, history, is_resolved, outlook, changes)

    def get_tasks(self) -> list[TaskInfo]:
        """Every task and item that the run knows of, in list order."""
        if not self.store.run_id:
            return []
        return [TaskInfo.of(task) for task in self.store.state.root.walk() if task.parent]

    def get_tasks_by_status(self, status: str) -> list[TaskInfo]:
        if status not in tuple(Status):
            raise DittoError(f"unknown status '{status}'{suggest(status, tuple(Status))}")
        return [task for task in self.get_tasks() if task.status == status]

    def get_workflow_status(self) -> str | None:
        """None before the first run."""
        return self.store.state.status.value if self.store.run_id else None

    def get_workflow_result(self) -> RunResult | None:
        return self.result_of(self.store.state) if self.store.run_id else None

    def on_workflow_status_change(self, listener: Callable[[str], None]) -> Callable[[], None]:
        """Returns a function that unsubscribes."""

        def on_event(event: Event) -> None:
            if isinstance(event.body, RunStarted):
                listener(RunStatus.RUNNING.value)
            elif isinstance(event.body, RunFinished):
                listener(str(event.body.status))

        return self.store.subscribe(on_event)

    def result_of(self, state: RunState) -> RunResult:
        return RunResult.of(state, artifacts_folder(state.id, state.setup.request.artifacts, self._path, self._project))

    def _decide(self, decision: Callable[[RunState], Proposal]) -> RunState:
        with Journal(self.store.folder) as journal:
            return journal.decide(self.store.require_run(), decision, self.store.unwritten)

    def _decide_all(self, decide: Callable[[RunState], list[Proposal]]) -> list[str]:
        with Journal(self.store.folder) as journal:
            _, made = journal.decide_all(self.store.require_run(), decide, self.store.unwritten)
        return [address for address, _ in made]

    def _recordable(self, value: Json, name: str) -> Json:
        data = _as_data(value)
        if secrets := self._masker().names_in(data):
            raise DittoError(f"{name} holds the secret {listing(sorted(secrets))}, which would be recorded")
        return data

    def _masker(self) -> "Masker":
        with Journal(self.store.folder) as journal:
            return self._definition.masker(journal.setup(self.store.require_run()))

    @property
    def _definition(self) -> "Definition":
        from ditto.api.definition import Definition

        functions = {}
        if tools := self._options.get("tools"):
            from ditto.api.loops import on_callers_loop
            from ditto.tools.functions import as_tool

            functions = {name: as_tool(name, function, on_callers_loop) for name, function in tools.items()}
        env = self._options.get("env", {})
        return Definition(self._path, self._project, env, functions, self._source, evaluation=self._evaluation)

    def _load(self) -> "tuple[Workflow, Settings]":
        self._loaded = self._loaded or self._definition.load(
            self._options.get("model"), self._options.get("on_failure")
        )
        return self._loaded

    def _request(self) -> RunRequest:
        options, artifacts = self._options, self._options.get("artifacts")
        return RunRequest(
            model=options.get("model"),
            concurrency=options.get("concurrency"),
            on_failure=options.get("on_failure"),
            artifacts=os.path.abspath(artifacts) if artifacts else None,
            cache=options.get("cache"),
            recording=options.get("recording"),
            batch=options.get("batch"),
            evaluation=self._evaluation,
        )

    def _new_run(self, inputs: Mapping[str, Json] | None, options: StartOptions) -> "Launch":
        from ditto.api.launch import Launch, checked_id
        from ditto.specs.inputs import anchored

        check_names(options, StartOptions)
        if self._evaluation and (options.get("branch") or options.get("only")):
            raise DittoError("an eval runs whole and changes nothing, so it cannot go with --only or --branch")
        given = anchored(self.workflow, {**self._options.get("inputs", {}), **(inputs or {})}, Path.cwd())
        request = self._request()._replace(
            inputs=given,
            only=listed(options.get("only", ())),
            limit=options.get("limit"),
            branch=options.get("branch"),
        )
        run_id, writes = checked_id(options.get("run_id")), write_options(options)
        keep = options.get("keep_completed", False)
        launch = Launch(self._definition, request, run_id, self._load(), (), keep, skips=self._skips, writes=writes)
        return replace(launch, answers=_as_data(dict(options.get("answers", {}))))

    def _same_run(self, options: ResumeOptions) -> "Launch":
        from ditto.api.launch import Launch

        check_names(options, ResumeOptions)
        again, keep = listed(options.get("from_tasks", ())), options.get("keep_completed", False)
        run_id, model = self.store.require_run(), options.get("failed_model")
        launch = Launch(self._definition, self._request(), run_id, None, again, keep, model)
        return replace(launch, writes=write_options(options), answers=_as_data(dict(options.get("answers", {}))))

    async def _await(self, launch: "Launch", wait: bool) -> RunResult:
        import trio

        work = partial(self._execute, launch, wait, False)
        if trio.lowlevel.in_trio_task():
            return await work()
        from ditto.api.loops import from_asyncio

        return await from_asyncio(work)

    def _block_on(self, launch: "Launch", wait: bool) -> RunResult:
        from ditto.api.loops import from_sync

        result = from_sync(partial(self._execute, launch, wait))
        if result.status == RunStatus.INTERRUPTED:
            raise KeyboardInterrupt  # the signal was meant for the whole program
        return result

    async def _execute(self, launch: "Launch", wait: bool, owns_signals: bool) -> RunResult:
        from ditto.runtime.runner import RunOptions

        if self._runner:
            raise DittoError("this team is already running; make another Team for a second run at once")
        on_progress = self._options.get("on_progress", self._printer.print_progress)
        options = RunOptions(wait, self._options.get("handle_signals", owns_signals), on_progress)
        try:
            with launch.runner(self.store, options) as self._runner:
                state = self.store.state
                async with traced(self.store, lambda notice: on_progress(notice, 0, 0)):
                    await self._runner.run()
        except BaseExceptionGroup as group:
            raise first_of(group) from None
        finally:
            self._runner = None
        result = self.result_of(state)
        if state.status is RunStatus.FAILED or (state.status.has_report and state.delivery_failed):
            raise WorkflowFailed(result)
        return result


def _as_data(value: Json) -> Json:
    try:
        return from_json(to_json(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise DittoError(f"not JSON data: {error}") from None


def _as_yaml(workflow: Mapping[str, Json]) -> str:
    """As text, a mapping goes through the same loader as a file, and can be kept for a resume."""
    from ditto.formats.yaml_writer import to_yaml

    return to_yaml(_as_data({"name": "workflow", **workflow}))
