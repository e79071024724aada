"""The mode of an eval's run. It is journaled and asks models as any run does, but acts no more than a test."""

import os
from pathlib import Path

from ditto.evals import workdir
from ditto.executors.replies.recordings import recording_of
from ditto.files.workspace import Workspace
from ditto.frozen import replace
from ditto.journal import folder
from ditto.runtime.dry_run import secret_or_stand_in, with_stubs
from ditto.runtime.mode import Mode, Prepared
from ditto.tasks.attempt import Attempt
from ditto.workflow.definitions import Evaluation, Workflow
from ditto.workflow.settings import Settings


class Evaluating(Mode):
    refuses_side_effects = True
    needs_programs = False

    def __init__(self, evaluation: Evaluation, state: Path, run_id: str) -> None:
        self._evaluation, self._state, self._run_id = evaluation, state, run_id

    def secret_value(self, name: str, settings: Settings) -> str:
        """As in a test, a task that is stubbed needs no secret."""
        return secret_or_stand_in(name, settings)

    def workspace(self, original: Workspace, workflow: Workflow, settings: Settings) -> Workspace:
        labelled = (*self._evaluation.labelled, recording_of(workflow.path))
        names = frozenset(os.path.relpath(os.path.realpath(each), original.root) for each in labelled)
        original = replace(original, labelled=names, readable=(*original.readable, *self._evaluation.readable))
        original = super().workspace(original, workflow, settings)
        if not self._evaluation.needs_copy:
            return original
        folder.create(self._state)
        return workdir.copy_at(self._state.resolve() / "runs" / self._run_id / ".workdir", original)

    def adjust(self, attempt: Attempt) -> Attempt:
        return with_stubs(attempt, self._evaluation.stubs)

    def close(self, prepared: Prepared) -> None:
        if self._evaluation.needs_copy:
            workdir.discard_unless_in_use(prepared.workspace)


def mode_for(evaluation: Evaluation, settings: Settings, state: Path, run_id: str) -> Mode:
    if not settings.engine:
        return Evaluating(evaluation, state, run_id)
    from ditto.workers.mode import Remote

    class EvaluatingOnWorkers(Evaluating, Remote):
        pass

    return EvaluatingOnWorkers(evaluation, state, run_id)
