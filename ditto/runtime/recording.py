"""When a live run reads and writes its recording."""

from ditto.executors import recordings
from ditto.journal.store import Journal
from ditto.state.events import RunStarted
from ditto.state.run import RunState
from ditto.state.shapes import ReplyEntry
from ditto.statuses import RunStatus
from ditto.workflow.definitions import Workflow


def read(workflow: Workflow, setup: RunStarted, journal: Journal) -> dict[str, ReplyEntry]:
    if setup.request.recording == "record":
        _salvage(workflow, setup, journal)
    return recordings.load(recordings.recording_of(workflow.path)) if setup.request.recording else {}


def write(workflow: Workflow, run: RunState, status: RunStatus) -> None:
    """Drops unused entries only after a full run with no failure, since any other run may have missed some."""
    request = run.setup.request
    if request.recording == "record":
        ran_everything = not (request.only or request.limit or run.skips or run.setup.pruned)
        is_whole = ran_everything and run.recordings == {"record"} and status is RunStatus.COMPLETED
        _merge(workflow, run, keep_others=not is_whole or bool(run.root.failures()))


def _merge(workflow: Workflow, run: RunState, *, keep_others: bool) -> None:
    path = recordings.recording_of(workflow.path)
    used = {entry["key"]: entry for entry in recordings.used_under(run.root) if entry["request"]}
    others = [entry for key, entry in recordings.load(path).items() if key not in used] if keep_others else []
    recordings.save(path, [*used.values(), *others])


def _salvage(workflow: Workflow, setup: RunStarted, journal: Journal) -> None:
    """Saves the replies of the previous run, if it was killed before it could write them to the recording."""
    earlier = (run for run in journal.runs() if run.workflow == workflow.name and not journal.is_live(run.id))
    if (last := next(earlier, None)) and last.status is RunStatus.INTERRUPTED:
        run = journal.replay(last.id)
        if run.status is RunStatus.RUNNING and run.setup.file_in_project == setup.file_in_project:
            _merge(workflow, run, keep_others=True)
