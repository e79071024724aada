"""What a run says about the files that it did not simply write."""

from collections.abc import Iterator

from ditto.files.artifacts import REPLACED, UNWRITTEN
from ditto.state.run import RunState
from ditto.state.shapes import FileNote
from ditto.views.text import one_line
from ditto.words import listing

_WORDING = {
    FileNote.KEPT: "Kept the edits in {names}.",
    FileNote.MERGED: "Merged the new content with the edits in {names}.",
    FileNote.REPLACED: f"Replaced {{names}}. The old content is in {{folder}}/{REPLACED}/.",
    FileNote.CLASHED: (
        "Kept some cells in {names} that a person may have edited. "
        "The new values for those cells are in {clashes} and any numbered copies. "
        "Copy the ones that you want, or run again with --overwrite to discard all corrections, listed or not."
    ),
    FileNote.WITHHELD: (
        "Did not write {names}, because some of the work for it failed. The incomplete content is in {unwritten}. "
        "To write it despite failures, set `min_success` or `join: settled`."
    ),
    FileNote.ORPHAN: "The workflow no longer writes {names}. `run --delete-orphans` deletes such files.",
    FileNote.EDITED_ORPHAN: (
        "The workflow no longer writes {names}, which someone has edited. Move the edits, and delete it."
    ),
    FileNote.REJECTED: (
        "Left {names} as written earlier, by a task that has since been rejected. Delete what you do not want."
    ),
    FileNote.DELETED: "Deleted {names}, which the workflow no longer writes.",
}
_UNRECORDED = {
    "cached": "Run the same command with --record to save them. That takes them from the cache, at no cost.",
    "uncached": "Run the same command with --record. That asks the model again, unless the task has `cache: true`.",
}


def lines(state: RunState, folder: str) -> Iterator[str]:
    """`folder` is the run's folder, as the user would type it."""
    for note, wording in _WORDING.items():
        if names := sorted(name for name, each in state.files.notes.items() if each is note):
            paths = [f"{folder}/{UNWRITTEN}/{name}" for name in names]
            unwritten, clashes = listing(paths, 3), listing([f"{path}.clashes.csv" for path in paths], 3)
            text = wording.format(names=listing(names, 10), folder=folder, unwritten=unwritten, clashes=clashes)
            yield one_line(text, 2000)
    if state.files.unrecorded:
        advice = _UNRECORDED[state.files.unrecorded]
        yield f"The recording lacks replies that this run used, so --check may fail. {advice}"
