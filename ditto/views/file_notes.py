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
    FileNote.WITHHELD: (
        f"Did not write {{names}}: the content lacks what failed, and is in {{folder}}/{UNWRITTEN}/. "
        "`min_success` or `join: settled` accepts a gap."
    ),
    FileNote.ORPHAN: "The source is gone for {names}. `run --delete-orphans` deletes such files.",
    FileNote.EDITED_ORPHAN: "The source is gone for {names}, which someone has edited. Move the edits, and delete it.",
    FileNote.DELETED: "Deleted {names}, whose source is gone.",
}


def lines(state: RunState, folder: str) -> Iterator[str]:
    """`folder` is the run's folder, as the user would type it."""
    for note, wording in _WORDING.items():
        if names := sorted(name for name, each in state.files.notes.items() if each is note):
            yield one_line(wording.format(names=listing(names, 10), folder=folder), 2000)
