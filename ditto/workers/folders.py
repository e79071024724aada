"""Tells whether a worker shares the runner's folder, and what a command changed in it."""

import os
import shutil
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from ditto.effects.actions import Checks, Command, FileEdit, FileRead, McpCall, McpListing, UnsavedChanges
from ditto.errors import DittoError
from ditto.files.ignoring import CACHES, holds_dependencies
from ditto.workers.placement import RUNNER_FOLDER
from ditto.workflow.write_scopes import is_private

Snapshot: TypeAlias = set[tuple[str, int, int]]  # each file's path, size and time of change

USES_FOLDER = Command | Checks | FileRead | FileEdit | UnsavedChanges | McpCall | McpListing
_MAX_NAMES = 200  # of changed files, in one answer


@contextmanager
def marked(project: Path, run_id: str) -> Iterator[None]:
    """Leaves a marker in the runner's project folder. A worker that finds the marker shares that folder."""
    marker = _marker(project, run_id)
    try:
        marker.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DittoError(f"cannot write in {marker.parent}: {error.strerror}") from None
    try:
        yield
    finally:
        shutil.rmtree(marker, ignore_errors=True)


def identity(project: Path, run_id: str) -> str:
    """A name for a worker's folder, which is the same for all who share the folder."""
    return RUNNER_FOLDER if _marker(project, run_id).exists() else f"{socket.gethostname()}:{project}"


def _marker(project: Path, run_id: str) -> Path:
    return project / ".ditto" / f"runner-{run_id}"


def snapshot(root: Path, left_out: Sequence[Path]) -> Snapshot:
    """A folder of dependencies counts as one file."""
    found, pending, skipped = set(), [""], set(map(str, left_out))
    while pending:
        folder = pending.pop()
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.name in CACHES or is_private(entry.name) or entry.path in skipped:
                    continue
                with suppress(OSError):  # the file has just been removed
                    if entry.is_dir(follow_symlinks=False) and not holds_dependencies(entry):
                        pending.append(f"{folder}{entry.name}/")
                    else:
                        stat = entry.stat(follow_symlinks=False)
                        found.add((folder + entry.name, stat.st_size, stat.st_ctime_ns))
    return found


def changed(before: Snapshot, after: Snapshot) -> list[str]:
    """The paths that differ. If there are too many, as after a build, folders stand for the files in them."""
    names = {name for name, _, _ in before ^ after}
    while len(names) > _MAX_NAMES:
        deepest = max(name.count("/") for name in names)
        merged = {name for name in names if name.count("/") == deepest}
        names = (names - merged) | {os.path.dirname(name) or "." for name in merged}
    return sorted(names)
