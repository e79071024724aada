"""The modes that leave no trace: a dry replay, for tests and `--check`, and the forecast that `ditto plan` makes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import field
from pathlib import Path

from ditto.data import Json
from ditto.errors import Code, DittoError, Failure, Problem
from ditto.executors import recordings
from ditto.executors.dry import ForecastExecutor
from ditto.executors.local import Executor, ExecutorSetup
from ditto.files.dry_copy import copy_workdir
from ditto.files.workspace import Workspace
from ditto.frozen import frozen, replace
from ditto.journal.log import RunLog
from ditto.journal.store import Journal
from ditto.runtime.mode import Mode, Prepared
from ditto.state.run import RunState
from ditto.state.shapes import Rendered, ReplyEntry
from ditto.state.task import TaskState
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
    delivers = False
    prunes = False

    folder: Path  # temporary, for its journal and its copy of the workdir
    stubs: Mapping[str, Json] = field(default_factory=dict)  # by a pattern of addresses
    approved: Collection[str] | None = None  # patterns of the tasks that count as approved, or None for all
    recordings: tuple[Path, ...] = ()  # besides the workflow's own

    def secret_value(self, name: str, settings: Settings) -> str:
        return settings.variables.get(name) or f"stand-in-for-{name}"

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

    def recorded_replies(self, prepared: Prepared, journal: Journal) -> dict[str, ReplyEntry]:
        paths = (*self.recordings, recordings.recording_of(prepared.workflow.path))
        return {key: entry for path in paths for key, entry in recordings.load(path).items()}

    def save_recording(self, prepared: Prepared, run: RunState, status: RunStatus) -> None:
        """Saves nothing: `ditto test` saves the replies of all its cases together."""


class Forecast(DryRun):
    """Goes as far as it can on recorded and cached replies. It changes no file, so needs no copy of the workdir."""

    refuses_side_effects = False  # it performs none
    asks_models = False

    def workspace(self, original: Workspace, workflow: Workflow, settings: Settings) -> Workspace:
        return original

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
        return self.real.stubbed(await conforming(self.given["output"], rendered.get("schema")))


def with_stubs(attempt: Attempt, stubs: Mapping[str, Json]) -> Attempt:
    """A stub for a fan-out or `repeat` replaces each item or round instead."""
    task = attempt.task
    if task.kind.children in (Children.ITEMS, Children.ROUNDS) or not (pattern := closest(stubs, attempt.state)):
        return attempt
    return replace(attempt, task=Task(task.id, _Stub(stubs[pattern], kind_of(task)), uses=task.uses))


def closest(patterns: Collection[str], task: TaskState) -> str | None:
    """The longest pattern that matches the task's address. A pattern may leave out a `[key]` to match every key."""
    if not patterns:
        return None
    steps = [(each.name, each.is_bracketed) for each in task.lineage() if each.parent][::-1]
    address = "".join(
        f"(\\[{re.escape(name)}\\])?" if bracketed else f"\\.{re.escape(name)}" for name, bracketed in steps
    )
    return max((each for each in patterns if re.fullmatch(address, f".{each}")), key=len, default=None)
