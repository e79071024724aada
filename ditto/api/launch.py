"""Takes a run from a request to a runner. A new run is the resume of an empty journal."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from ditto.api.definition import Definition
from ditto.api.store import Store
from ditto.errors import DittoError
from ditto.executors.replies import ReplyCache
from ditto.frozen import frozen
from ditto.journal.log import RunLog
from ditto.journal.ownership import owning
from ditto.journal.store import Journal
from ditto.runtime import edits, preflight, recording, resumption
from ditto.runtime.dry_run import DryRun
from ditto.runtime.preflight import Prepared, RunRequest
from ditto.runtime.runner import Runner, RunOptions
from ditto.specs import inputs
from ditto.specs.validation import read_source
from ditto.state import decisions
from ditto.state.events import ROOT, EventType
from ditto.state.fold import RunState
from ditto.workflow.definitions import Workflow
from ditto.workflow.settings import Settings


@frozen
class Launch:
    definition: Definition
    options: RunRequest
    run_id: str
    loaded: tuple[Workflow, Settings] | None = None  # for `run`, and not for `resume`
    again: Sequence[str] = ()
    keep_completed: bool = False
    skips: Sequence[str] = ()
    to_clean_up: bool = False  # after a stop
    rehearsal: DryRun | None = None

    @contextmanager
    def runner(self, store: Store, manner: RunOptions) -> Iterator[Runner]:
        folder = store.folder
        with Journal(folder) as journal:
            # A run that is refused leaves nothing on disk.
            prepared = None if journal.has(self.run_id) else self._prepare(RunState(self.run_id))
        with Journal(folder, create=True) as journal, owning(folder, self.run_id):
            state = journal.replay(self.run_id)
            log = RunLog(journal, state, store.announce)
            log.take_decisions()
            if not self.to_clean_up:
                decisions.check_not_stopped(state)
            if state.seq or not prepared:
                prepared = self._prepare(state)
            opening = []
            if not self.to_clean_up:
                opening = resumption.opening_events(state, prepared, self.again, self.keep_completed)
            opening += [(EventType.SKIP_REQUESTED, ROOT, {"address": address}) for address in self.skips]
            recorded = recording.entries_for(prepared, journal)
            store.run_id, store.live, store.unwritten = self.run_id, state, log.unwritten
            try:
                with Journal(self.definition.project.state) as cache:  # reading it never waits for the writer
                    replies = ReplyCache(
                        prepared.options.recording, recorded, prepared.options.cache, cache.cached_reply
                    )
                    yield Runner(prepared, log, replies, manner, opening, self.keep_completed)
            finally:
                store.live, store.unwritten = None, []

    def _prepare(self, state: RunState) -> Prepared:
        project, options = self.definition.project, self.options
        if not state.seq:
            if not self.loaded:
                raise DittoError(f"there is no run '{state.id}'")
            return preflight.prepare(*self.loaded, project, options, state, self.rehearsal)
        earlier = RunRequest(**state.setup["options"])
        given = {name: value for name, value in vars(options).items() if value not in (None, [], {})}
        options = replace(earlier, **given)
        workflow, settings, notice = self._reload(state, options)
        folder = workflow.path.parent
        kept = {name: value for name, value in earlier.inputs.items() if name in workflow.inputs}
        recorded = inputs.anchored(workflow, kept, folder)
        if self.loaded:
            self._check_same_request(workflow, state, replace(earlier, inputs=recorded))
        artifacts = options.artifacts and os.path.abspath(folder / options.artifacts)
        options = replace(options, inputs=recorded, artifacts=artifacts)
        prepared = preflight.prepare(workflow, settings, project, options, state, None)
        if self._is_from_first_release(state):
            prepared.setup["strict"] = False
        return replace(prepared, notice=notice)

    def _reload(self, state: RunState, options: RunRequest) -> tuple[Workflow, Settings, str | None]:
        """The workflow for a resume, and what to tell the user of any edits to it."""

        def load(definition: Definition) -> tuple[Workflow, Settings]:
            return definition.load(options.model, options.on_failure, state.setup["default_model"])

        stored = self.definition.as_stored(state.setup)
        if self.to_clean_up:
            return *load(stored), None
        is_gone = self.definition.source is None and not self.definition.path.exists()
        definition = stored if is_gone else replace(self.definition, strict=not self._is_from_first_release(state))
        workflow, settings = load(definition)
        earlier = state.setup.get("definitions") or self._definitions_in(stored, load) or edits.definitions_of(workflow)
        if kept := edits.approvals_to_keep(earlier, workflow, state):
            workflow, settings = load(replace(definition, kept_approvals=kept))
        edits.check_cleanups_remain(earlier, now := edits.definitions_of(workflow), state)
        return workflow, settings, edits.notice(earlier, now, kept)

    @staticmethod
    def _definitions_in(
        stored: Definition, load: Callable[[Definition], tuple[Workflow, Settings]]
    ) -> edits.Definitions | None:
        """Release 0.1.0 kept only the workflow's text, which may no longer load with today's settings."""
        with suppress(DittoError):
            return edits.definitions_of(load(stored)[0])
        return None

    def _is_from_first_release(self, state: RunState) -> bool:
        """Such a run can go on with the workflow that it began with, even one that a new run would refuse."""
        if state.setup.get("strict", "definitions" in state.setup):
            return False
        with suppress(DittoError):
            return bool(state.setup["source"] == (self.definition.source or read_source(self.definition.path, "")))
        return True

    def _check_same_request(self, workflow: Workflow, state: RunState, earlier: RunRequest) -> None:
        before, now = (inputs.complete(workflow, each.inputs) for each in (earlier, self.options))
        differences = [f"input '{name}'" for name in now if now[name] != before[name]]
        differences += [f"--{key}" for key in ("only", "limit") if getattr(earlier, key) != getattr(self.options, key)]
        if workflow.name != state.setup["workflow"]:
            differences = [f"workflow ({state.setup['workflow']})"]
        if differences:
            raise DittoError(f"run {state.id} already exists, with a different {differences[0]}; choose another run id")


def checked_id(run_id: str | None) -> str:
    if run_id is None:
        return os.urandom(5).hex()
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", run_id) or run_id == "last":
        raise DittoError(f"{run_id!r} cannot be a run id: use up to 100 letters, digits, _, . and -, and not 'last'")
    return run_id
