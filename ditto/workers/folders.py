"""Tells whether a worker shares the runner's folder, and what a command changed in it."""

import os
import shutil
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ditto.effects.actions import Checks, Command, FileEdit, FileRead, McpCall, McpListing
from ditto.errors import DittoError
from ditto.files.copies import holds_dependencies, is_passed_over
from ditto.workers.placement import RUNNERS

IN_A_FOLDER = Command | Checks | FileRead | FileEdit | McpCall | McpListing
_MOST_NAMES = 200


@contextmanager
def marked(project: Path, run_id: str) -> Iterator[None]:
    """A worker that finds this mark in its project's folder is in the runner's."""
    mark = _mark(project, run_id)
    try:
        mark.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DittoError(f"cannot write in {mark.parent}: {error.strerror}") from None
    try:
        yield
    finally:
        shutil.rmtree(mark, ignore_errors=True)


def identity(project: Path, run_id: str) -> str:
    return RUNNERS if _mark(project, run_id).exists() else f"{socket.gethostname()}:{project}"


def _mark(project: Path, run_id: str) -> Path:
    return project / ".ditto" / f"runner-{run_id}"


def survey(root: Path, left_out: Sequence[Path]) -> set[tuple[str, int, int]]:
    """Each file with its size and time. A folder of dependencies counts as one file."""
    found, folders, skipped = set(), [""], set(map(str, left_out))
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in entries:
                if is_passed_over(entry.name) or entry.name == ".git" or entry.path in skipped:
                    continue
                with suppress(OSError):  # it has just gone
                    if entry.is_dir(follow_symlinks=False) and not holds_dependencies(entry):
                        folders.append(f"{folder}{entry.name}/")
                    else:
                        stat = entry.stat(follow_symlinks=False)
                        found.add((folder + entry.name, stat.st_size, stat.st_ctime_ns))
    return found


def changed(before: set[tuple[str, int, int]], after: set[tuple[str, int, int]]) -> list[str]:
    """Where there are many, as after a build, folders stand for the files in them."""
    names = {name for name, _, _ in before ^ after}
    while len(names) > _MOST_NAMES:
        deepest = max(name.count("/") for name in names)
        names = {os.path.dirname(name) or "." if name.count("/") == deepest else name for name in names}
    return sorted(names)
