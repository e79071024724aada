"""Takes a run from a request to a runner. A new run is the resume of an empty journal."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import field, replace
from typing import TYPE_CHECKING

from ditto.api import decisions
from ditto.api.definition import Definition
from ditto.api.store import Store
from ditto.api.workflow_location import is_same_file, workflow_file
from ditto.data import Json
from ditto.errors import DittoError
from ditto.executors.writing.writer import WriteOptions
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.journal.ownership import owning
from ditto.journal.store import Journal
from ditto.loader import given_answers
from ditto.runtime import edits, preflight, resumption
from ditto.runtime.mode import Mode, Prepared
from ditto.runtime.runner import Runner, RunOptions
from ditto.specs import inputs
from ditto.specs.validation import read_source
from ditto.state.events import ROOT, RunRequest, SkipRequested
from ditto.state.question_events import AnswersGiven
from ditto.state.run import RunState
from ditto.state.shapes import Definitions
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import shown
from ditto.workflow.settings import Settings

if TYPE_CHECKING:
    from ditto.files.worktrees import Worktree


@frozen
class Launch:
    definition: Definition
    request: RunRequest
    run_id: str
    loaded: tuple[Workflow, Settings] | None = None  # for `run`, and not for `resume`
    again: Sequence[str] = ()  # the tasks named by --from
    keep_completed: bool = False
    failed_model: str | None = None  # from --failed --model
    skips: Sequence[str] = ()
    answers: Mapping[str, Json] = field(default_factory=dict)  # from --answer
    to_clean_up: bool = False  # only run the cleanups that a stopped run owes
    writes: WriteOptions = WriteOptions()
    mode: Mode | None = None  # by default, the one that the settings ask for

    @contextmanager
    def runner(self, store: Store, options: RunOptions) -> Iterator[Runner]:
        folder = store.folder
        with Journal(folder) as journal:
            # A run that is refused leaves nothing on disk.
            prepared = None if journal.has(self.run_id) else self._prepare(RunState(self.run_id))
            if prepared:
                given_answers.check(self.answers, prepared.workflow, prepared.masker)
        with Journal(folder, create=True) as journal, owning(folder, self.run_id), ExitStack() as opened:
            state = journal.replay(self.run_id)
            log = RunLog(journal, state, store.announce, keeps_outputs=store.keeps_outputs)
            log.take_decisions()
            if not self.to_clean_up:
                decisions.check_not_stopped(state)
            if state.seq or not prepared:
                prepared = self._prepare(state)
            if prepared.worktree:
                prepared = self._in_worktree(prepared.worktree, state, opened)
            opened.callback(prepared.mode.close, prepared)
            opening = []
            if not self.to_clean_up:
                opening = resumption.opening_events(state, prepared, self.again, self.keep_completed)
            opening += [(ROOT, SkipRequested(address)) for address in self.skips]
            if self.answers:
                given_answers.check(self.answers, prepared.workflow, prepared.masker)
                late = given_answers.notice(self.answers, state, [state.find(each) for each in self.again])
                prepared = replace(prepared, notice=" ".join(filter(None, (prepared.notice, late))))
                opening.append((ROOT, AnswersGiven(self.answers)))
            try:
                with Journal(self.definition.project.state) as own:  # another connection, so reads never wait
                    records = prepared.mode.records(prepared, log, own)
                    store.run_id, store.live, store.unwritten = self.run_id, state, log.unwritten
                    yield Runner(prepared, log, journal, records, options, opening, self.keep_completed, self.writes)
            finally:
                store.live, store.unwritten = None, []

    def _in_worktree(self, worktree: "Worktree", state: RunState, opened: ExitStack) -> Prepared:
        """Prepares the run again once its worktree is there, since a path input may be one of the files in it."""
        worktree.open()
        opened.callback(worktree.close)
        prepared = self._prepare(state)
        try:
            prepared.workspace.root.mkdir(parents=True, exist_ok=True)  # git has no record of an empty folder
        except OSError as error:
            raise DittoError(f"cannot make the workdir on {worktree.branch}: {error.strerror}") from None
        if not state.seq and worktree.leaves_out_changes:
            return replace(prepared, notice=f"Your uncommitted changes are not on the branch {worktree.branch}.")
        return prepared

    def _prepare(self, state: RunState) -> Prepared:
        project = self.definition.project
        if not state.seq:
            if not self.loaded:
                raise DittoError(f"there is no run '{state.id}'")
            workflow, settings = self.loaded
            return preflight.prepare(workflow, settings, project, self.request, state, self._mode(workflow, settings))
        if self.loaded:
            self._check_same_file(state)
        earlier = state.setup.request
        given = {name: value for name, value in self.request._asdict().items() if value not in (None, (), [], {})}
        request = earlier._replace(**given)
        if request.model != earlier.model:  # a new --model is for every task
            request = request._replace(stand_ins={})
        workflow, settings, notice = self._reload(state, request)
        if self.failed_model:
            request, handed_over = resumption.with_model_for_failures(request, self.failed_model, state, settings)
            notice = f"{notice} {handed_over}" if notice else handed_over
        folder = workflow.path.parent
        kept = {name: value for name, value in earlier.inputs.items() if name in workflow.inputs}
        recorded = inputs.anchored(workflow, kept, folder)

        def anchored(path: str | None) -> str | None:
            return os.path.abspath(folder / path) if path else None

        if self.loaded:
            earlier = earlier._replace(inputs=recorded, workdir=anchored(earlier.workdir))
            self._check_same_request(workflow, state, earlier)
        request = request._replace(
            inputs=recorded, artifacts=anchored(request.artifacts), workdir=anchored(request.workdir)
        )
        prepared = preflight.prepare(workflow, settings, project, request, state, self._mode(workflow, settings))
        setup = prepared.setup._replace(strict=False) if self._is_from_first_release(state) else prepared.setup
        return replace(prepared, setup=setup, notice=notice)

    def _mode(self, workflow: Workflow, settings: Settings) -> Mode:
        if self.mode:
            return self.mode
        if workflow.evaluation:
            from ditto.api.eval_modes import mode_for

            return mode_for(workflow.evaluation, settings, self.definition.project.state, self.run_id)
        if not settings.engine:
            return Mode()
        from ditto.workers.mode import Remote

        return Remote()

    def _reload(self, state: RunState, request: RunRequest) -> tuple[Workflow, Settings, str | None]:
        """The workflow for a resume, and what to tell the user of any edits to it."""

        def load(definition: Definition) -> tuple[Workflow, Settings]:
            definition = replace(definition, evaluation=request.evaluation)
            return definition.load(request.model, request.on_failure, state.setup.default_model)

        stored = self.definition.as_stored(state.setup)
        if self.to_clean_up:
            return *load(stored), None
        is_gone = self.definition.source is None and not self.definition.path.exists()
        definition = stored if is_gone else replace(self.definition, strict=not self._is_from_first_release(state))
        workflow, settings = load(definition)
        earlier = state.setup.definitions or self._definitions_in(stored, load) or edits.definitions_of(workflow)
        if kept := edits.approvals_to_keep(earlier, workflow, state):
            workflow, settings = load(replace(definition, kept_approvals=kept))
        now = edits.definitions_of(workflow)
        edits.check_cleanups_remain(earlier, now, state)
        return workflow, settings, edits.notice(earlier, now, kept)

    @staticmethod
    def _definitions_in(
        stored: Definition, load: Callable[[Definition], tuple[Workflow, Settings]]
    ) -> Definitions | None:
        """Release 0.1.0 kept only the workflow's text, which may no longer load with today's settings."""
        with suppress(DittoError):
            return edits.definitions_of(load(stored)[0])
        return None

    def _is_from_first_release(self, state: RunState) -> bool:
        """Whether release 0.1.0 began the run and its workflow is unedited. If so, it loads by that release's rules."""
        if state.setup.definitions and state.setup.strict is not False:
            return False
        with suppress(DittoError):
            return state.setup.source == (self.definition.source or read_source(self.definition.path, ""))
        return True

    def _check_same_file(self, state: RunState) -> None:
        """Projects that share a state folder may give their workflows, and their runs, the same name."""
        own = workflow_file(state.setup, self.definition.project)
        if os.path.isfile(own) and not is_same_file(own, self.definition.path):
            raise DittoError(
                f"run {state.id} already exists, with a different workflow ({shown(own)}); choose another run id"
            )

    def _check_same_request(self, workflow: Workflow, state: RunState, earlier: RunRequest) -> None:
        before, now = (inputs.complete(workflow, each.inputs, each.workdir) for each in (earlier, self.request))
        differences = [f"input '{name}'" for name in now if now[name] != before[name]]
        if list(earlier.only) != list(self.request.only):
            differences.append("--only")
        if earlier.limit != self.request.limit:
            differences.append("--limit")
        if earlier.branch != self.request.branch:
            differences.append("--branch")
        if earlier.evaluation != self.request.evaluation:
            differences.append("--against or --repeat")
        if earlier.workdir != self.request.workdir:
            differences = ["--workdir"]  # which also moves the defaults of path inputs
        if workflow.name != state.setup.workflow:
            differences = [f"workflow ({state.setup.workflow})"]
        if differences:
            raise DittoError(f"run {state.id} already exists, with a different {differences[0]}; choose another run id")


def checked_id(run_id: str | None) -> str:
    if run_id is None:
        return os.urandom(5).hex()
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", run_id) or run_id == "last":
        raise DittoError(f"{run_id!r} cannot be a run id: use up to 100 letters, digits, _, . and -, and not 'last'")
    return run_id
