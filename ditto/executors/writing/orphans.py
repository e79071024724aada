"""Finds the files that a workflow once wrote and no longer writes."""

from collections.abc import Mapping

from ditto.data import sha256
from ditto.executors.publishing import writing
from ditto.executors.writing.on_disk import OnDisk
from ditto.executors.writing.path_choices import read_by_fan_outs
from ditto.executors.writing.record import Former
from ditto.journal.log import RunLog
from ditto.state.events import ROOT, FileNoted
from ditto.state.run import RunState
from ditto.state.shapes import FileNote
from ditto.state.sources import SourceKind


def note_orphans(
    log: RunLog, disk: OnDisk, claimed: set[str], followed: Mapping[str, Former], *, is_whole: bool, delete: bool
) -> None:
    """`claimed` are the files that this run writes, and `followed` are those whose place another has taken.

    `is_whole` says that the run has reached every `write`. With `delete`, orphans that nobody has edited are deleted.
    """
    run, record = log.state, disk.record
    orphans = {*record.orphans(), *(_dropped(run, disk, claimed) if is_whole else ())} - claimed
    for former in followed.values():
        if former.name in orphans:
            record.retire(former)
    kept = {run.files.written[name] for name, note in run.files.notes.items() if note is FileNote.KEPT}
    for name in sorted(orphans):
        if (content := disk.read_if_in_the_workdir(name)) is None:
            if is_whole or name in followed:  # otherwise it may have moved to where the run did not get
                record.forget(name)
        elif disk.is_edited(name, content) and sha256(content) not in kept:
            log.emit(ROOT, FileNoted(name, FileNote.EDITED_ORPHAN))
        elif delete:
            with writing(name):
                (disk.workspace.root / name).unlink()
            record.forget(name)
            log.emit(ROOT, FileNoted(name, FileNote.DELETED))
        else:
            log.emit(ROOT, FileNoted(name, FileNote.ORPHAN))


def _dropped(run: RunState, disk: OnDisk, claimed: set[str]) -> set[str]:
    """Files whose source is still there. A fan-out that has looked at one may have left it out as already done."""
    if not (names := disk.record.dropped(claimed)):
        return set()
    listed = (disk.workspace.matching(names, each) for each in read_by_fan_outs(run, SourceKind.GLOB))
    return set(names).difference(read_by_fan_outs(run, SourceKind.FILE), *listed)
