"""When a run reads and writes its recording."""

from collections.abc import Iterable

from ditto.data import Json
from ditto.executors import recordings
from ditto.journal.store import Journal
from ditto.runtime.preflight import Prepared
from ditto.state.fold import RunState
from ditto.statuses import RunStatus


def entries_for(prepared: Prepared, journal: Journal) -> dict[str, Json]:
    path, rehearsal = recordings.recording_of(prepared.workflow.path), prepared.rehearsal
    if not prepared.options.recording and not rehearsal:
        return {}
    if prepared.options.recording == "record" and not rehearsal:
        _salvage(prepared, journal)
    paths = (*(rehearsal.recordings if rehearsal else ()), path)
    return {key: entry for each in paths for key, entry in recordings.load(each).items()}


def write(prepared: Prepared, state: RunState, status: RunStatus) -> None:
    """Only a run of everything, in which nothing went wrong, can tell what is no longer needed."""
    options = prepared.options
    if options.recording == "record" and not prepared.rehearsal:
        whole = status is RunStatus.COMPLETED and not (
            options.only or options.limit or state.skips or state.setup["pruned"]
        )
        recorded_throughout = state.modes == {"record"}
        _merge(
            prepared,
            recordings.used_under(state.root),
            keep_others=not (whole and recorded_throughout and not state.root.failures()),
        )


def _merge(prepared: Prepared, entries: Iterable[Json], *, keep_others: bool) -> None:
    path = recordings.recording_of(prepared.workflow.path)
    used = {entry["key"]: entry for entry in entries if entry["request"]}
    others = [entry for key, entry in recordings.load(path).items() if key not in used] if keep_others else []
    recordings.save(path, [*used.values(), *others])


def _salvage(prepared: Prepared, journal: Journal) -> None:
    """A recording run that was killed has its replies only in the journal."""
    earlier = (run for run in journal.runs() if run.workflow == prepared.workflow.name and not journal.is_live(run.id))
    if (last := next(earlier, None)) and last.status is RunStatus.INTERRUPTED:
        state = journal.replay(last.id)
        if state.status is RunStatus.RUNNING and state.setup["file_in_project"] == prepared.setup["file_in_project"]:
            _merge(prepared, recordings.used_under(state.root), keep_others=True)
