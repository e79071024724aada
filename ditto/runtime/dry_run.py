"""The modes that leave no trace: a dry replay, for tests and `--check`, and the forecast that `ditto plan` makes."""

from collections.abc import Collection, Mapping
from dataclasses import field
from functools import partial
from pathlib import Path

from ditto.data import Json
from ditto.errors import Code, DittoError, Failure, Problem
from ditto.executors.dry import ForecastExecutor
from ditto.executors.local import Executor, ExecutorSetup
from ditto.executors.replies import recordings
from ditto.executors.replies.recordings import Recording
from ditto.executors.writing.record import WrittenFiles
from ditto.files.dry_copy import copy_workdir
from ditto.files.workspace import Workspace
from ditto.frozen import frozen, replace
from ditto.journal.log import RunLog
from ditto.journal.store import Journal
from ditto.runtime import recording
from ditto.runtime.mode import Mode, Prepared
from ditto.runtime.recording import Records
from ditto.state.patterns import closest
from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.statuses import RunStatus
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.tasks.kind import TaskKind, kind_of
from ditto.traits import Children
from ditto.workflow.definitions import Task, Workflow
from ditto.workflow.settings import Settings


@frozen
class DryRun(Mode):
    """Works in a copy of the workdir, with stubs in place of some tasks."""

    refuses_side_effects = True
    needs_programs = False
    delivers = False
    prunes = False
    asks_people = False
    sends_batches = False  # its journal is thrown away, so nothing could collect them

    folder: Path  # temporary, for its journal and its copy of the workdir
    stubs: Mapping[str, Json] = field(default_factory=dict)  # by a pattern of addresses
    approved: Collection[str] | None = None  # patterns of the tasks that count as approved, or None for all
    recordings: tuple[Path, ...] = ()  # besides the workflow's own

    def secret_value(self, name: str, settings: Settings) -> str:
        return secret_or_stand_in(name, settings)

    def unmet_needs(
        self, workflow: Workflow, settings: Settings, secrets: dict[str, str], models: list[str]
    ) -> list[Problem]:
        return super().unmet_needs(workflow, replace(settings, sandbox=False), secrets, models)

    def workspace(self, original: Workspace, workflow: Workflow, settings: Settings) -> Workspace:
        root, left_out = self.folder / "work" / original.root.name, (*original.private, self.folder)
        try:
            root.parent.mkdir(exist_ok=True)
            linked = copy_workdir(original.root, root, left_out)
        except OSError as error:
            raise DittoError(f"cannot copy the workdir: {error}") from None
        return replace(original, root=root, original=original.root, readable=(*original.readable, *linked))

    def adjust(self, attempt: Attempt) -> Attempt:
        attempt = with_stubs(attempt, self.stubs)
        task, state = attempt.task, attempt.state
        if task.approval and (self.approved is None or closest(self.approved, state)):
            return replace(attempt, task=replace(task, approval=False))
        return attempt

    def open_recording(self, prepared: Prepared, run: RunState, journal: Journal, files: WrittenFiles) -> Recording:
        """The recording as a live run would find it, with what killed runs have left unsaved."""
        load = partial(recordings.load, resolve=prepared.request.recording != "replay")
        own = load(prepared.recording)
        for killed in recording.unsaved_runs(journal, prepared.recording):
            own = recording.with_run(own, killed, files)
        others = {key: entry for path in self.recordings for key, entry in load(path).replies.items()}
        # A reply that was recorded for a test is better than one that made a run fail.
        replies = {key: entry for key, entry in own.replies.items() if "failed" not in entry or key not in others}
        return own._replace(replies=others | replies)

    def save_recording(self, prepared: Prepared, records: Records, run: RunState, status: RunStatus) -> None:
        """Saves nothing: `ditto test` saves the replies of all its cases together."""


@frozen
class Forecast(DryRun):
    """Goes as far as it can on recorded and cached replies."""

    refuses_side_effects = False  # it performs none
    asks_models = False

    in_a_copy: bool = False  # otherwise it writes nothing, which is quicker, and enough unless tasks read the files

    def workspace(self, original: Workspace, workflow: Workflow, settings: Settings) -> Workspace:
        return super().workspace(original, workflow, settings) if self.in_a_copy else original

    def executor(self, setup: ExecutorSetup, prepared: Prepared, log: RunLog, journal: Journal) -> Executor:
        return ForecastExecutor(setup)


@frozen
class _Stub(TaskKind[Rendered]):
    """The `output` or `error` that a test puts in the place of a task's work."""

    keyword = "stub"
    is_computed = True

    given: Json
    real: TaskKind[Rendered]

    def render(self, attempt: Attempt) -> Rendered:
        return self.real.render(attempt)

    async def perform(self, rendered: Rendered, attempt: Attempt) -> Result:
        if error := self.given.get("error"):
            fields = error if isinstance(error, dict) else {"message": error}
            raise Failure(fields.get("code", Code.TASK_EXECUTION_FAILED), fields["message"], final=True)
        return self.real.stubbed(await conforming(self.given["output"], self.real.schema_of_stub(rendered)))


def secret_or_stand_in(name: str, settings: Settings) -> str:
    return settings.variables.get(name) or f"stand-in-for-{name}"


def with_stubs(attempt: Attempt, stubs: Mapping[str, Json]) -> Attempt:
    """A stub for a fan-out or `repeat` replaces each item or round instead."""
    task = attempt.task
    if task.kind.children in (Children.ITEMS, Children.ROUNDS) or not (pattern := closest(stubs, attempt.state)):
        return attempt
    return replace(attempt, task=Task(task.id, _Stub(stubs[pattern], kind_of(task)), uses=task.uses))
