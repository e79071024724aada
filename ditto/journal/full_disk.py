"""Shrinks a journal whose disk is full. SQLite needs room even to delete, so the work is done in a copy elsewhere."""

import fcntl
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ditto.errors import JournalError
from ditto.journal.migrations import FILE_NAME

# Keeps the index of the write-ahead log in memory rather than in a file. Other processes must wait meanwhile.
NEEDS_NO_ROOM = "?vfs=unix-excl"
_SPARE_PREFIX = "ditto-full-disk-"
_ROOM = 3  # times the journal's size: the copy, and its log while it is emptied and rewritten


@contextmanager
def in_place(folder: Path) -> Iterator[None]:
    """Open a journal in this block, which waits for any `rebuilt`, and finishes one that was killed."""
    if _is_away(folder):
        with _locked(folder, fcntl.LOCK_EX):
            if _is_away(folder):
                _bring_back(folder)
    with _locked(folder, fcntl.LOCK_SH):
        yield


@contextmanager
def rebuilt(folder: Path) -> Iterator[Path]:
    """Yields a folder with a copy of the journal, which then takes its place. The journal is whole at every step."""
    path, link = folder / FILE_NAME, folder / "locks" / ".link"
    with _locked(folder, fcntl.LOCK_EX):
        spare = _spare_folder(folder)
        try:
            with closing(sqlite3.connect(path.as_uri() + NEEDS_NO_ROOM, uri=True)) as original:
                original.execute("PRAGMA user_version")  # fails if another process has the journal open
                with closing(sqlite3.connect(spare / FILE_NAME)) as copy:
                    original.backup(copy)
                yield spare
                link.unlink(missing_ok=True)
                link.symlink_to(spare / FILE_NAME)  # there is no room for the copy until the original has gone
                link.replace(path)
        finally:
            if not _is_away(folder):
                shutil.rmtree(spare)
        _bring_back(folder)


def _spare_folder(folder: Path) -> Path:
    import tempfile

    needed = _ROOM * sum(each.stat().st_size for each in folder.glob(f"{FILE_NAME}*"))
    for place in filter(None, (os.environ.get("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm")):
        if os.access(place, os.W_OK) and shutil.disk_usage(place).free > needed:
            return Path(tempfile.mkdtemp(prefix=_SPARE_PREFIX, dir=os.path.abspath(place)))
    raise JournalError(
        f"the disk that holds {folder} is full; free some space, or set TMPDIR to a folder "
        f"with {needed // 10**6 + 1:,} MB free on another disk"
    )


def _is_away(folder: Path) -> bool:
    path = folder / FILE_NAME
    return path.is_symlink() and path.readlink().parent.name.startswith(_SPARE_PREFIX)


def _bring_back(folder: Path) -> None:
    path, arriving = folder / FILE_NAME, folder / "locks" / ".journal"
    copy = path.readlink()
    for suffix in ("-wal", "-shm"):  # the original's, which would damage the copy
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    with copy.open("rb") as source, arriving.open("wb") as target:
        os.fchmod(target.fileno(), 0o600)
        shutil.copyfileobj(source, target)
        target.flush()
        os.fsync(target.fileno())
    arriving.replace(path)
    with _opened(folder) as descriptor:
        os.fsync(descriptor)
    copy.unlink()
    copy.parent.rmdir()


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    if not os.access(folder / "locks", os.R_OK):  # nothing has run here
        yield
        return
    with _opened(folder / "locks") as descriptor:
        try:
            fcntl.flock(descriptor, mode)
        except OSError:  # some network file systems cannot lock a folder, which rules out only `rebuilt`
            if mode == fcntl.LOCK_EX:
                raise
        yield


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
