"""What a runner knows from other runs, and how a live one brings its recording up to date."""

import os
from functools import partial
from pathlib import Path

from ditto.errors import Code
from ditto.executors.replies import recordings
from ditto.executors.replies.cache import ReplyCache
from ditto.executors.replies.entries import is_same_reply, replies_to_record
from ditto.executors.replies.ordering import combined
from ditto.executors.replies.recordings import Recording
from ditto.executors.writing.record import WrittenFiles
from ditto.frozen import frozen
from ditto.journal.store import Journal
from ditto.state.events import RunRequest
from ditto.state.run import RunState
from ditto.state.shapes import FileEntry, ReplyEntry, Unrecorded
from ditto.state.task import TaskState
from ditto.statuses import RunStatus
from ditto.workflow.definitions import Workflow

# A task that fails with one of these has made all the requests that it will make in a replay.
_BAD_ANSWERS = (Code.MODEL_FAILED, Code.INVALID_MODEL_OUTPUT, Code.VERIFICATION_FAILED, Code.MAX_ITERATIONS)


@frozen
class Records:
    journal: Journal  # the project's own, even in a dry run
    recording: Recording | None  # as it was when the runner began, if the run has any use for it
    replies: ReplyCache
    files: WrittenFiles

    def unrecorded(self, run: RunState) -> Unrecorded | None:
        """Set if the run has written files from replies that the workflow's recording lacks."""
        is_behind = self.recording and self.recording.replies and run.files.overwritten
        return self.replies.unrecorded if is_behind and not run.setup.request.recording else None


def is_needed(path: Path, workflow: Workflow, request: RunRequest, journal: Journal) -> bool:
    """Whether the run has any use for its recording."""
    if request.recording:
        return True
    if not (path.exists() or journal.unsaved_runs(_name_in(journal, path))):
        return False
    return bool(request.cache) or any(task.cache or task.write is not None for task in workflow.root.walk())


def unsaved_runs(journal: Journal, path: Path) -> list[RunState]:
    """The runs that were killed before they could save to the recording, or that failed to, oldest first."""
    ids = journal.unsaved_runs(_name_in(journal, path))
    return [journal.replay(run_id) for run_id in ids if not journal.is_live(run_id)]


def begin(path: Path, run: RunState, request: RunRequest, journal: Journal, files: WrittenFiles) -> Recording:
    """Reads the recording for a live runner, having first saved what killed runners left unsaved."""
    name = _name_in(journal, path)
    for killed in (*unsaved_runs(journal, path), *([run] if run.id in journal.unsaved_runs(name) else [])):
        recordings.update(path, partial(with_run, run=killed, files=files))
        journal.mark_saved(killed.id)
    found = recordings.load(path, resolve=request.recording == "record")
    journal.mark_unsaved(run.id, name)
    return found


def finish(path: Path, run: RunState, status: RunStatus, records: Records) -> None:
    if (loaded := records.recording) is not None:
        prune = _reached_everything(run, status)
        if prune and status is RunStatus.COMPLETED:  # a missing file may have moved to where a failure was
            records.files.forget_missing()
        change = partial(with_run, run=run, files=records.files, loaded=loaded, prune=prune)
        recordings.update(path, change, loaded)
        records.journal.mark_saved(run.id)


def with_run(
    now: Recording, run: RunState, files: WrittenFiles, loaded: Recording | None = None, prune: bool = False
) -> Recording:
    """The recording with what the run adds to it. `loaded` is what the run began with, if that is known."""
    return Recording(_with_replies(now, run, loaded, prune), _with_files(now, run, files))


def _name_in(journal: Journal, path: Path) -> str:
    return os.path.relpath(path, journal.folder.parent)


def _with_replies(now: Recording, run: RunState, loaded: Recording | None, prune: bool) -> dict[str, ReplyEntry]:
    """What another run or a person has put in the recording meanwhile stays, unless this runner has asked anew."""
    used: dict[str, ReplyEntry] = {}
    unused = set(loaded.replies if loaded and prune else ())
    for task, entry, moved_from in replies_to_record(run.root, is_eval=bool(run.setup.request.evaluation)):
        key = entry["key"]
        is_new = (
            loaded and task.attempts.began >= run.runner_began and not is_same_reply(entry, loaded.replies.get(key))
        )
        if (there := now.replies.get(key)) and "failed" not in there and ("failed" in entry or not is_new):
            entry = _with_reply_of(there, entry)
        used[key] = entry
        if moved_from and "failed" not in entry:
            unused.add(moved_from)
    return combined(used, {key: entry for key, entry in now.replies.items() if key in used or key not in unused})


def _with_files(now: Recording, run: RunState, files: WrittenFiles) -> dict[str, FileEntry]:
    """A replay leaves alone a recording whose files are as they were: it adds one only if another has gone."""
    entries, use = dict(now.files), run.setup.request.recording
    changes = list(files.for_recording(run.files.overwritten))
    has_lost_one = any(not entry and path in entries for path, entry in changes)
    may_add = use == "record" or has_lost_one or (use is None and bool(now.replies or now.files))
    for path, entry in changes:
        if not entry:
            entries.pop(path, None)
        elif may_add or (path in entries and not _only_adds_to(entries[path], entry)):
            entries[path] = entry
    return entries


def _only_adds_to(recorded: FileEntry, entry: FileEntry) -> bool:
    return recorded.items() <= entry.items()


def _with_reply_of(recorded: ReplyEntry, entry: ReplyEntry) -> ReplyEntry:
    """The recorded entry. One from format 1 gains the key of its request."""
    if "request_key" in recorded or "request_key" not in entry:
        return recorded
    return ReplyEntry(task="", key="", request_key=entry["request_key"], request="", reply="") | recorded


def _reached_everything(run: RunState, status: RunStatus) -> bool:
    """Whether a reply that the run did not use is of no further use."""
    request = run.setup.request
    if request.only or request.limit or run.skips or run.setup.pruned or run.recordings != {"record"}:
        return False
    if request.evaluation and not request.evaluation["against"]:  # a baseline may need the other replies
        return False
    if status not in (RunStatus.COMPLETED, RunStatus.PARTIAL) or any(map(_has_ended_early, run.tasks.values())):
        return False
    if not (failures := run.root.failures()):
        return status is RunStatus.COMPLETED
    return all(task.status.has_ended for task in run.tasks.values()) and all(
        each["code"] in _BAD_ANSWERS and run.tasks[each["task"] or ""].attempts.replies for each in failures
    )


def _has_ended_early(task: TaskState) -> bool:
    """An `end` in one item or round does not count, or a fan-out's replies would never be removed."""
    return task.kind == "end" and task.status.succeeded and not any(each.is_bracketed for each in task.lineage())
