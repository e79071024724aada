"""Copies files into a folder that confined code may have written to, and so must not trust the links in."""

import hashlib
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from ditto.files import changes


def copy_file(source: str, target: str) -> str:
    """Returns the file's fingerprint. Keeps its mode and times, so that incremental builds work in the copy."""
    hashed = hashlib.sha256()
    with open(source, "rb", buffering=0) as original:
        found = os.fstat(original.fileno())
        copy = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            while chunk := original.read(65536):
                hashed.update(chunk)
                while chunk:
                    written = os.write(copy, chunk)
                    chunk = chunk[written:]
            os.fchmod(copy, found.st_mode & 0o777)
            os.utime(copy, ns=(found.st_atime_ns, found.st_mtime_ns))
        finally:
            os.close(copy)
    return changes.fingerprint_of_file(hashed.hexdigest(), bool(found.st_mode & 0o100))


def make_folder(root: Path, name: str | Path) -> Path:
    """Makes a real folder under `root`, in place of any link or file on the way to it."""
    folder = root
    for part in Path(name).parts:
        _open_to_owner(folder)
        folder /= part
        if folder.is_symlink() or not folder.is_dir():
            folder.unlink(missing_ok=True)
            folder.mkdir()
    _open_to_owner(folder)
    return folder


def make_way(root: Path, name: str | Path) -> Path:
    """Returns the path under `root`, with nothing at it and only real folders above it."""
    path = make_folder(root, Path(name).parent) / Path(name).name
    remove(path)
    return path


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    pending = [path] if path.exists() else []  # some tools make what they write read-only
    while pending:
        with suppress(OSError):
            _open_to_owner(folder := pending.pop())
            pending += [each for each in folder.iterdir() if each.is_dir() and not each.is_symlink()]
    shutil.rmtree(path, ignore_errors=True)


def _open_to_owner(folder: Path) -> None:
    if (mode := folder.stat().st_mode) & stat.S_IRWXU != stat.S_IRWXU:
        folder.chmod(mode | stat.S_IRWXU)
