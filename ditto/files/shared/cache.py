"""Keeps each fetched commit in the user's cache folder.

An entry has `objects`, which is written in one step and checked against the commit's hash whenever it is read, and
`files/`, which is made to match it. Git never runs on an entry, so nothing that is put there can act through git.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ditto.data import digest, encode_exact, sha256
from ditto.effects.origins import Revision
from ditto.errors import DittoError
from ditto.files import disk
from ditto.files.git import Blob
from ditto.files.shared.objects import files_in
from ditto.files.shared.remotes import fetch_objects


class Checkout(NamedTuple):
    revision: Revision
    top: Path
    files: Mapping[str, Blob]

    def hash_without(self, file: Path) -> str:
        """Stands for the scripts beside a workflow. A script may import or read any other file of the commit."""
        others = self.files.keys() - {str(file.relative_to(self.top))}
        return digest([(name, sha256(self.files[name].content)) for name in sorted(others)])


def checked_out(revision: Revision, environment: Mapping[str, str]) -> Checkout:
    """Fetches the commit unless it is in the cache, and undoes any change to its files there."""
    try:
        entry = _entry_for(revision.commit, environment)
        with disk.folder_lock(entry):
            files = _stored(entry, revision.commit)
            if files is None:
                files = _fetch(revision, entry)
            write_files(entry / "files", files)
    except OSError as error:
        problem = f"cannot keep {revision.url} in the cache ({error})"
        raise DittoError(f"{problem}; set XDG_CACHE_HOME to a folder that you can write to") from None
    return Checkout(revision, entry / "files", files)


def _entry_for(commit: str, environment: Mapping[str, str]) -> Path:
    home = environment.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    entry = Path(os.path.realpath(Path(home, "ditto", "workflows"))) / commit
    try:
        entry.mkdir(0o700, parents=True, exist_ok=True)
    except OSError:  # a container often has no home folder, or one that is read-only
        entry = _own_temporary_folder() / commit
        entry.mkdir(exist_ok=True)
    return entry


def _own_temporary_folder() -> Path:
    folder = Path(os.path.realpath(tempfile.gettempdir()), f"ditto-workflows-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    return folder


def _stored(entry: Path, commit: str) -> dict[str, Blob] | None:
    objects = entry / "objects"
    return files_in(objects.read_bytes(), commit) if objects.is_file() else None


def _fetch(revision: Revision, entry: Path) -> dict[str, Blob]:
    for abandoned in entry.glob("fetch-*"):  # by a process that was killed
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix="fetch-", dir=entry) as folder:
        objects = fetch_objects(revision, Path(folder))
    files = files_in(objects, revision.commit)
    if files is None:
        raise DittoError(f"the commit {revision.commit} of {revision.url} is damaged")
    disk.replace(entry / "objects", objects)
    return files


def write_files(top: Path, files: Mapping[str, Blob]) -> None:
    """Makes the folder hold just these files. It leaves alone each that is right, since another run may be using it."""
    if top.is_symlink():
        top.unlink()
    top.mkdir(exist_ok=True)
    folders = {str(parent) for name in files for parent in Path(name).parents}
    for name in files.keys() - set(_keep_matching(top, "", files, folders)):
        path, blob = top / name, files[name]
        if os.path.realpath(path) != str(path):
            raise DittoError(f"the commit holds {name!r} as well as a link in its place")
        path.parent.mkdir(parents=True, exist_ok=True)
        if blob.is_link:
            os.symlink(blob.content.partition(b"\0")[0], path)
        else:
            path.write_bytes(blob.content)
            path.chmod(0o555 if blob.is_executable else 0o444)


def _keep_matching(top: Path, prefix: str, files: Mapping[str, Blob], folders: set[str]) -> list[str]:
    """Deletes whatever is not as the commit has it, and returns the names of the files that are."""
    kept = []
    for path in list((top / prefix).iterdir()):
        name, mode = prefix + path.name, path.lstat().st_mode
        if stat.S_ISDIR(mode) and name in folders:
            kept += _keep_matching(top, f"{name}/", files, folders)
        elif stat.S_ISDIR(mode):
            shutil.rmtree(path, ignore_errors=True)  # Python may be writing a __pycache__ just now
        elif name in files and _matches(path, mode, files[name]):
            kept.append(name)
        else:
            path.unlink()
    return kept


def _matches(path: Path, mode: int, blob: Blob) -> bool:
    if blob.is_link:
        return stat.S_ISLNK(mode) and encode_exact(os.readlink(path)) == blob.content
    can_run = bool(mode & stat.S_IXUSR) or not blob.is_executable
    return stat.S_ISREG(mode) and can_run and disk.holds(path, blob.content)
