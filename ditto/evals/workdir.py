"""The copy of the workdir that an eval needs if a workflow changes files, or must see those of another commit.

Such work takes turns, and the copy is made afresh after each. A file beside the copy says whose turn it is, so that
a resumed turn finds what it had written.
"""

import os
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path

import trio

from ditto.data import Json, digest
from ditto.errors import Code, DittoError, Failure
from ditto.executors.publishing import writing
from ditto.files import copying, disk, git
from ditto.files.dry_copy import copy_workdir
from ditto.files.workspace import Workspace
from ditto.formats.ledgers import OpenLedger
from ditto.frozen import frozen, replace
from ditto.state.events import TaskWithdrawn
from ditto.tasks.attempt import Attempt
from ditto.templates.rendering import strings_in


@frozen
class CaseFiles:
    """Tells the files of the cases, which are today's at any commit, from those of the workflow."""

    cases: Mapping[str, Json]
    folders: tuple[Path, ...]  # that a case's path may start from

    def includes(self, path: Path, *, is_new: bool) -> bool:
        """A case names the file. Or one case alone names its folder or, if the file is new, a part of its path."""
        for folder in self.folders:
            name, *above = (os.path.relpath(each, folder.resolve()) for each in (path, *path.parents))
            parts = (path.stem, *Path(name).parts) if is_new else ()
            if self._values[name] or any(self._values[each] == 1 for each in (*above, *parts) if each.strip("./")):
                return True
        return False

    @cached_property
    def _values(self) -> Counter[str]:
        """How many cases have each value."""
        values = ({key, *(text for _, text in strings_in(case))} for key, case in self.cases.items())
        return Counter(os.path.normpath(text) for texts in values for text in texts)


@frozen
class Turn:
    changes_files: bool
    commit: str | None  # whose files to use, if not today's
    case_files: CaseFiles


def copy_at(folder: Path, original: Workspace) -> Workspace:
    """Makes the copy in `folder`, unless a turn is under way there."""
    root, readable = folder / (original.root.name or "work"), (*original.readable, original.root)  # for its links
    copy = replace(original, root=root, original=original.root, readable=readable)
    if not _marker(copy).exists():
        try:
            _renew(copy)
        except OSError as error:
            raise DittoError(f"cannot copy the workdir: {error}") from None
    return copy


def discard_unless_in_use(copy: Workspace) -> None:
    if not _marker(copy).exists():
        copying.remove(copy.root.parent)


@asynccontextmanager
async def taking(turn: Turn | None, attempt: Attempt) -> AsyncIterator[None]:
    """A turn that is cut off, rather than ended, keeps the copy."""
    copy = attempt.sources.workspace
    if not (turn and copy.original):  # a forecast has no copy, as it changes nothing
        yield
        return
    marker = _marker(copy)
    holder = digest(attempt.state.address, attempt.state.basis.input_hash)
    if not (marker.exists() and marker.read_text() == holder):
        for task in attempt.state.children if turn.changes_files else ():
            if task.attempts.total:
                attempt.log.emit(task.address, TaskWithdrawn("the files that it changed are gone", inside=True))
        await _in_thread(copy, turn, holder)
    try:
        yield
    except Failure:
        await _in_thread(copy, None, "")
        raise
    await _in_thread(copy, None, "")


def write(name: str, content: bytes, value: Json, merge_key: str | None, attempt: Attempt) -> None:
    """`write`, in the copy. No person edits that, and it does not outlast the turn, so no record is kept."""
    copy = attempt.sources.workspace
    if not copy.original:  # a forecast
        return
    path = copy.locate(name, writing=True)
    if merge_key:
        old = copy.read_bytes(name) if path.exists() else None
        content = OpenLedger(old, merge_key, name).merge(value, overwrite=True).content
    with writing(name):
        disk.replace(path, content)


async def _in_thread(copy: Workspace, turn: Turn | None, holder: str) -> None:
    def hand_over() -> None:
        marker = _marker(copy)
        is_used = marker.exists()
        marker.write_text("")  # nobody's, in case of a crash half way
        if is_used:
            _renew(copy)
        if turn and turn.commit:
            _go_back(copy, turn.commit, turn.case_files)
        if turn:
            marker.write_text(holder)
        else:
            marker.unlink()

    try:
        await trio.to_thread.run_sync(hand_over)
    except (OSError, DittoError) as error:
        raise Failure(Code.NOT_SAFE, f"cannot copy the workdir: {error}", final=True) from None


def _marker(copy: Workspace) -> Path:
    return copy.root.with_name(f"{copy.root.name}.turn")


def _renew(copy: Workspace) -> None:
    assert copy.original
    copying.remove(copy.root)
    copy.root.parent.mkdir(parents=True, exist_ok=True)
    copy_workdir(copy.original, copy.root, copy.private)


def _go_back(copy: Workspace, commit: str, case_files: CaseFiles) -> None:
    """Gives the copy the commit's version of each tracked file. Untracked and ignored files stay."""
    assert copy.original
    for name, earlier in git.differences(copy.original, commit).items():
        path = copy.root / name
        is_behind_link = os.path.realpath(path.parent) != str(path.parent)
        if is_behind_link or case_files.includes(copy.original / name, is_new=not earlier):
            continue
        copying.make_way(copy.root, name)
        if earlier:
            if earlier.is_link:
                path.symlink_to(os.fsdecode(earlier.content))
            else:
                path.write_bytes(earlier.content)
                path.chmod(0o755 if earlier.is_executable else 0o644)
