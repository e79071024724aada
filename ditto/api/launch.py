"""Takes a run from a request to a runner. A new run is the resume of an empty journal."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ditto.api.definition import Definition
from ditto.api.store import Store
from ditto.core.errors import DittoError
from ditto.core.events import ROOT, EventType
from ditto.core.frozen import frozen
from ditto.core.rehearsal import Rehearsal
from ditto.core.settings import Settings
from ditto.core.state import RunState
from ditto.core.workflow import Workflow
from ditto.effects.replies import Replies
from ditto.journal.log import RunLog
from ditto.journal.ownership import owning
from ditto.journal.store import Journal
from ditto.loader import inputs
from ditto.runtime import decisions, preflight, recording, resumption
from ditto.runtime.preflight import Options, Prepared
from ditto.runtime.runner import Manner, Runner


@frozen
class Launch:
    definition: Definition
    options: Options
    run_id: str
    loaded: tuple[Workflow, Settings] | None = None  # for `run`, and not for `resume`
    again: Sequence[str] = ()
    keep_completed: bool = False
    skips: Sequence[str] = ()
    to_clean_up: bool = False  # after a stop
    rehearsal: Rehearsal | None = None

    @contextmanager
    def runner(self, store: Store, manner: Manner) -> Iterator[Runner]:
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
                    replies = Replies(prepared.options.recording, recorded, prepared.options.cache, cache.cached_reply)
                    yield Runner(prepared, log, replies, manner, opening, self.keep_completed)
            finally:
                store.live, store.unwritten = None, []

    def _prepare(self, state: RunState) -> Prepared:
        project, options = self.definition.project, self.options
        if not state.seq:
            if not self.loaded:
                raise DittoError(f"there is no run '{state.id}'")
            return preflight.prepare(*self.loaded, project, options, state, self.rehearsal)
        earlier = Options(**state.setup["options"])
        given = {name: value for name, value in vars(options).items() if value not in (None, [], {})}
        options = replace(earlier, **given)
        definition = self.definition
        if definition.source is None and not definition.path.exists():
            definition = replace(definition, source=state.setup["source"])
        workflow, settings = definition.load(options.model, options.on_failure, state.setup["default_model"])
        folder = workflow.path.parent
        kept = {name: value for name, value in earlier.inputs.items() if name in workflow.inputs}
        recorded = inputs.anchored(workflow, kept, folder)
        if self.loaded:
            self._check_same_request(workflow, state, replace(earlier, inputs=recorded))
        artifacts = options.artifacts and os.path.abspath(folder / options.artifacts)
        return preflight.prepare(
            workflow, settings, project, replace(options, inputs=recorded, artifacts=artifacts), state, None
        )

    def _check_same_request(self, workflow: Workflow, state: RunState, earlier: Options) -> None:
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
