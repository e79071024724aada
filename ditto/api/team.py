"""`ditto.Team`: a workflow, and its current run."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from ditto.api import decisions
from ditto.api.execution import Execution
from ditto.api.options import ResumeOptions, StartOptions, TeamOptions, as_data, check_names, listed, write_options
from ditto.api.result import RunResult, TaskInfo, WorkflowFailed
from ditto.api.reviewing import Reviewing
from ditto.api.runner_exit import RunnerExit
from ditto.api.status_listeners import StatusListener
from ditto.api.store import Store
from ditto.api.workflow_location import workflow_file
from ditto.data import Json
from ditto.errors import DittoError
from ditto.journal.store import Journal
from ditto.state.events import EvalRequest, RunRequest
from ditto.state.run import RunState
from ditto.statuses import RunStatus, Status
from ditto.views.outcome import StatsJson, stats
from ditto.words import suggest
from ditto.workflow.project import AnyPath, absolute, artifacts_folder, find_project, is_eval

if TYPE_CHECKING:  # looking at a run, or deciding on one, needs neither the loader nor the runtime
    from ditto.api.definition import Definition
    from ditto.api.dry_runs import CheckResult
    from ditto.api.launch import Launch
    from ditto.masking.masker import Masker
    from ditto.views.plan import ExecutionPlan, Outlook
    from ditto.workflow.definitions import Workflow
    from ditto.workflow.settings import Settings


class Team(Reviewing):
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
            path = workflow_file(setup, project)
        team = cls.__new__(cls)
        team._set_up(path, None, options | {"state": project.state})
        team.store.run_id, team._evaluation = run_id, setup.request.evaluation
        return team

    def _set_up(self, path: Path, source: str | None, options: TeamOptions) -> None:
        check_names(options, TeamOptions)
        if (concurrency := options.get("concurrency")) is not None and concurrency < 1:
            raise DittoError("`concurrency` must be at least 1")
        if (mode := options.get("on_failure")) not in (None, "stop", "cancel", "continue"):
            raise DittoError(f'`on_failure` is "stop", "cancel" or "continue", not {mode!r}')
        if options.get("recording") not in (None, "record", "replay") or (options.get("recording") and source):
            raise DittoError('`recording` is "record" or "replay", and needs a workflow that is a file')
        self._path, self._source, self._options = path, source, options
        self._project = find_project(options.get("config"), options.get("state"), path)
        self._loaded: tuple[Workflow, Settings] | None = None
        self._skips: list[str] = []
        self._evaluation: EvalRequest | None = {"against": None, "commit": None, "repeat": 1} if is_eval(path) else None
        self.store = Store(self._project.state)
        self._execution = Execution(self.store, options)

    @property
    def workflow(self) -> "Workflow":
        return self._load()[0]

    @property
    def warnings(self) -> list[str]:
        """About keys in the workflow that cannot do what they are there for."""
        from ditto.runtime.advice import warnings_about

        return warnings_about(self.workflow)

    # Running

    async def start(self, inputs: Mapping[str, Json] | None = None, **options: Unpack[StartOptions]) -> RunResult:
        """Runs until the end, or until nothing can go on. Raises WorkflowFailed if the run fails."""
        return self._outcome(
            await self._execution.run_async(self._new_run(inputs, options), options.get("wait", False))
        )

    def run(self, inputs: Mapping[str, Json] | None = None, **options: Unpack[StartOptions]) -> RunResult:
        """`start`, for code that is not async."""
        return self._outcome(self._execution.run_sync(self._new_run(inputs, options), options.get("wait", False)))

    async def resume(self, **options: Unpack[ResumeOptions]) -> RunResult:
        """If the run is still pausing, first waits until it has paused."""
        return self._outcome(await self._execution.run_async(self._same_run(options), options.get("wait", False)))

    def resume_sync(self, **options: Unpack[ResumeOptions]) -> RunResult:
        return self._outcome(self._execution.run_sync(self._same_run(options), options.get("wait", False)))

    def check(self, inputs: Mapping[str, Json] | None = None, **options: Unpack[StartOptions]) -> "CheckResult":
        """Replays the tasks that `write` on a copy of the workdir, and compares their files with those on disk."""
        from ditto.api import dry_runs

        if options.get("branch"):
            raise DittoError("a check changes nothing, so it cannot go with a branch")
        return dry_runs.check(self._new_run(inputs, options))

    # Steering. Each records a decision, which a live runner applies at once. With no runner, `resume` applies it.

    def pause(self) -> RunnerExit:
        """Returns at once. Tasks at work finish first, which the caller may wait for."""
        if later := self._execution.once_started(lambda: self._decide(decisions.pause).seq):
            return later
        return self._execution.exit_after(self._decide(decisions.pause).seq)

    def stop(self, *, timeout: float = 0) -> RunnerExit:
        """Waits up to `timeout` seconds for a live runner to exit. If none is left, sees to cleanups and batches."""
        if later := self._execution.once_started(lambda: self._decide(decisions.stop).seq):
            return later
        was_cut_off = self.get_workflow_status() == RunStatus.INTERRUPTED
        had_runner, seq = self.store.is_running, self._decide(decisions.stop).seq
        deadline = time.monotonic() + timeout
        while self.store.is_running and time.monotonic() < deadline:
            time.sleep(0.05)
        if not self.store.is_running:
            self._clean_up(seq, had_runner=had_runner, was_cut_off=was_cut_off)
            self._execution.listeners.tell()
        return self._execution.exit_after(seq)

    def _clean_up(self, seq: int, *, had_runner: bool, was_cut_off: bool) -> None:
        """Does what is left for a run that was stopped at the event numbered `seq`."""
        if was_cut_off:
            self._definition.cancel_jobs(self.store.state.setup)
        state = self.store.state
        owes_cleanup = any(task.cleanup.owed_since and task.cleanup.ran_at <= seq for task in state.tasks.values())
        if owes_cleanup or any(not (had_runner and each.is_cancelled) for each in state.batches.open.values()):
            try:
                self._outcome(self._execution.run_sync(replace(self._same_run({}), to_clean_up=True), wait=False))
            except DittoError as error:
                advice = "To finish cleaning up, fix this and stop the run again"
                raise DittoError(f"run {state.id} is stopped, but could not be cleaned up. {advice}: {error}") from None

    def skip_task(self, task: str) -> None:
        """Skips a pending task; or, before the first run, a top-level task of the runs to come."""
        if self.store.run_id:
            self._decide(lambda state: decisions.skip(state, task))
        elif task in (known := self.workflow.top.by_id):
            self._skips.append(task)
        else:
            raise DittoError(f"there is no task '{task}'{suggest(task, known)}")

    def stop_waiting(self) -> None:
        """Lets a run that was started with `wait` end as blocked."""
        if runner := self._execution.runner:
            runner.stop_waiting()

    # Looking

    def plan(self, inputs: Mapping[str, Json] | None = None, *, against: str | None = None) -> "ExecutionPlan":
        """What would run, and in what order. It runs nothing. `against` is a git commit to compare with."""
        from ditto.views.plan import ExecutionPlan

        if self._evaluation and against is not None:  # as for `eval --against`, the commit is one more variant
            repeat = self._evaluation["repeat"]
            return self.from_eval(self._path, against=against, repeat=repeat, **self._options).plan(inputs)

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
        """Every task and item that the run knows of, in list order. Before that, the workflow's top-level tasks."""
        if self.store.run_id and (root := self.store.state.root).children:
            return [TaskInfo.of(task) for task in root.walk() if task.parent]
        tasks = self._loaded[0].top.tasks if self._loaded else ()
        return [TaskInfo.before_run(task, will_be_skipped=task.id in self._skips) for task in tasks]

    def get_task(self, address: str) -> TaskInfo:
        tasks = {task.id: task for task in self.get_tasks()}
        if address not in tasks:
            raise DittoError(f"there is no task '{address}'{suggest(address, tasks)}")
        return tasks[address]

    def get_tasks_by_status(self, status: str) -> list[TaskInfo]:
        if status not in tuple(Status):
            raise DittoError(f"unknown status '{status}'{suggest(status, tuple(Status))}")
        return [task for task in self.get_tasks() if task.status == status]

    def get_workflow_status(self) -> str | None:
        """None before the first run. A run that was started with `wait` is blocked while it has only to wait."""
        if not self.store.run_id:
            return None
        state = self.store.state
        return (RunStatus.BLOCKED if state.status is RunStatus.RUNNING and state.runner_waits else state.status).value

    def get_workflow_result(self) -> RunResult | None:
        return self.result_of(self.store.state) if self.store.run_id else None

    def get_workflow_stats(self) -> StatsJson | None:
        """The run's time, tokens and cost so far."""
        return stats(self.store.state) if self.store.run_id else None

    def on_workflow_status_change(self, listener: StatusListener) -> Callable[[], None]:
        """Calls `listener` with each new status, whichever process causes it. Returns a function that unsubscribes."""
        return self._execution.listeners.add(listener)

    def result_of(self, state: RunState) -> RunResult:
        artifacts = artifacts_folder(state.id, state.setup.request.artifacts, self._path, self._project)
        return RunResult.of(state, artifacts, with_tasks=self.store.keeps_outputs)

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
        options, artifacts, workdir = self._options, self._options.get("artifacts"), self._options.get("workdir")
        return RunRequest(
            model=options.get("model"),
            concurrency=options.get("concurrency"),
            on_failure=options.get("on_failure"),
            artifacts=os.path.abspath(artifacts) if artifacts else None,
            cache=options.get("cache"),
            recording=options.get("recording"),
            batch=options.get("batch"),
            evaluation=self._evaluation,
            workdir=os.path.abspath(workdir) if workdir else None,
        )

    def _new_run(self, inputs: Mapping[str, Json] | None, options: StartOptions) -> "Launch":
        from ditto.api.launch import Launch, checked_id
        from ditto.specs.inputs import anchored

        check_names(options, StartOptions)
        if (limit := options.get("limit")) is not None and limit < 1:
            raise DittoError("`limit` must be at least 1")
        if self._evaluation and (options.get("branch") or options.get("only")):
            raise DittoError("an eval runs in full and changes nothing, so it cannot go with --only or --branch")
        if self._evaluation and self._options.get("workdir"):
            raise DittoError("an eval works in a copy of its own folder, so it cannot go with --workdir")
        given = anchored(self.workflow, {**self._options.get("inputs", {}), **(inputs or {})}, Path.cwd())
        request = self._request()._replace(
            inputs=given,
            only=listed(options.get("only", ())),
            limit=limit,
            branch=options.get("branch"),
        )
        run_id, writes = checked_id(options.get("run_id")), write_options(options)
        keep = options.get("keep_completed", False)
        launch = Launch(self._definition, request, run_id, self._load(), (), keep, skips=self._skips, writes=writes)
        return replace(launch, answers=as_data(dict(options.get("answers", {}))))

    def _same_run(self, options: ResumeOptions) -> "Launch":
        from ditto.api.launch import Launch

        check_names(options, ResumeOptions)
        again, keep = listed(options.get("from_tasks", ())), options.get("keep_completed", False)
        run_id, model = self.store.require_run(), options.get("failed_model")
        if self._evaluation and model:
            raise DittoError("an eval cannot go with --failed, which would count one model's answers as another's")
        launch = Launch(self._definition, self._request(), run_id, None, again, keep, model)
        return replace(launch, writes=write_options(options), answers=as_data(dict(options.get("answers", {}))))

    def _outcome(self, state: RunState) -> RunResult:
        result = self.result_of(state)
        if state.status is RunStatus.FAILED or (state.status.has_report and state.delivery_failed):
            raise WorkflowFailed(result)
        return result


def _as_yaml(workflow: Mapping[str, Json]) -> str:
    """As text, a mapping goes through the same loader as a file, and can be kept for a resume."""
    from ditto.formats.yaml_writer import to_yaml

    return to_yaml(as_data({"name": "workflow", **workflow}))
