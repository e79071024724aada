"""The state folder, which only its owner may read."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from ditto.journal.migrations import FILE_NAME

_FILES = (FILE_NAME, f"{FILE_NAME}-wal", f"{FILE_NAME}-shm", f"{FILE_NAME}-journal")
_SUBFOLDERS = ("locks", "runs")
_IGNORE_ALL = b"*\n"


def create(folder: Path) -> None:
    _make(folder)
    if not any(folder.iterdir()):  # never hide the files of a folder that the user chose
        (folder / ".gitignore").write_bytes(_IGNORE_ALL)
    with suppress(FileExistsError, PermissionError):  # SQLite reports a folder that cannot be written to
        (folder / FILE_NAME).touch(0o600, exist_ok=False)  # SQLite gives the files beside it the same mode
        (folder / FILE_NAME).chmod(0o600)
    make_private(folder)


def make_private(folder: Path) -> None:
    """A folder that also holds the user's files keeps its mode; only ditto's own files in it are made private."""
    if not os.access(folder, os.W_OK):
        return
    if _is_dittos(folder):
        _exclude_others(folder.resolve())
    else:
        for name in _SUBFOLDERS:
            _make(folder / name)
    for name in (*_FILES, *_SUBFOLDERS):
        _exclude_others(folder / name)


def _is_dittos(folder: Path) -> bool:
    others = set(os.listdir(folder)) - {*_FILES, *_SUBFOLDERS}
    if folder.resolve().name == ".ditto" or not others:
        return True
    return others == {".gitignore"} and (folder / ".gitignore").read_bytes() == _IGNORE_ALL


def _make(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with suppress(PermissionError):  # some file systems have no modes
            folder.chmod(0o700)


def _exclude_others(path: Path) -> None:
    with suppress(FileNotFoundError, PermissionError):  # only its owner can change a mode
        mode = path.lstat().st_mode
        if mode & 0o077 and not stat.S_ISLNK(mode):
            path.chmod(mode & (0o700 if stat.S_ISDIR(mode) else 0o600))
