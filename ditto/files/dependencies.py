"""Gives a run's worktree its own copy of the checkout's installed dependencies, pointed at the worktree's code.

A link would not do: a command that installs something would change the user's own environment.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ditto.data import decode_exact, digest
from ditto.files import copying, disk
from ditto.files.git import git
from ditto.files.ignoring import CACHES, holds_dependencies
from ditto.files.listing import readable_entries

_MAY_HOLD_PATHS = re.compile(r".*/(\.?bin/[^/]+|[^/]+\.(pth|egg-link)|__editable__[^/]+\.py)")


def copy_to_worktree(checkout: Path, worktree: Path) -> None:
    """Copies each folder that the worktree lacks. A kill leaves a folder either whole or missing."""
    with disk.folder_lock(worktree.parent):
        copied, unfinished = _copied(worktree), worktree.parent / "copying"
        for name in installed_in(checkout):
            source, target = (checkout / name).resolve(), worktree / name
            if os.path.lexists(target) or not target.parent.is_dir() or not source.is_dir():
                continue
            copying.remove(unfinished)
            _copy(source, unfinished, target, {source: target, checkout: worktree})
            copying.make_way(unfinished, ".gitignore").write_text("*\n")  # whatever the branch ignores
            copied[name] = _version(unfinished)
            disk.replace(_record(worktree), json.dumps(copied).encode())
            unfinished.rename(target)


def installed_in(checkout: Path) -> list[str]:
    """The names of the repository's untracked folders of dependencies."""
    untracked = decode_exact(git(checkout, "ls-files", "--others", "--directory", "-z")).split("\0")[:-1]
    return [name.rstrip("/") for name in untracked if holds_dependencies(checkout / name)]


def unchanged_copies(worktree: Path) -> list[str]:
    """The names of the copies that no command has changed, for which the checkout's folders would do as well."""
    copied = _copied(worktree).items()
    return [name for name, version in copied if (worktree / name).is_dir() and _version(worktree / name) == version]


def rewrite_paths(name: str, moves: Mapping[Path, Path]) -> None:
    """Points a script or an editable install at new folders. Of two that match a path, the first in `moves` wins."""
    if not _MAY_HOLD_PATHS.fullmatch(name):
        return
    file = Path(name)
    new = {os.fsencode(old): os.fsencode(path) for old, path in moves.items()}
    mention = re.compile(rb"(?:%b)(?![\w.-])" % b"|".join(map(re.escape, new)))
    if b"\0" not in (content := file.read_bytes()) and mention.search(content):
        file.write_bytes(mention.sub(lambda found: new[found[0]], content))


def moved(path: Path, moves: Mapping[Path, Path]) -> Path:
    return next((new / path.relative_to(old) for old, new in moves.items() if path.is_relative_to(old)), path)


def _copy(source: Path, into: Path, final: Path, moves: Mapping[Path, Path]) -> None:
    """`final` is where the folder `into` will be once it is whole."""
    into.mkdir()
    for entry in readable_entries(str(source)):
        path, target = Path(entry), into / entry.name
        if entry.is_symlink():
            leads_to = Path(os.path.normpath(source / os.readlink(entry)))
            new = moved(leads_to, moves)
            target.symlink_to(leads_to if new == leads_to else os.path.relpath(new, final))
        elif entry.is_dir():
            _copy(path, target, final / entry.name, moves)
        elif entry.is_file():
            with suppress(FileNotFoundError, PermissionError):  # the file was just deleted, or is unreadable
                shutil.copy2(path, target)
                rewrite_paths(str(target), moves)


def _version(folder: Path) -> str:
    return digest(sorted(_file_stats(str(folder), "")))


def _file_stats(folder: str, name: str) -> Iterator[tuple[str, int, int]]:
    for entry in readable_entries(folder):
        with suppress(FileNotFoundError):  # a command is installing something
            if not entry.is_dir(follow_symlinks=False):
                found = entry.stat(follow_symlinks=False)
                yield ascii(name + entry.name), found.st_size, found.st_mtime_ns
            elif entry.name not in CACHES:
                yield from _file_stats(entry.path, f"{name}{entry.name}/")


def _record(worktree: Path) -> Path:
    return worktree.parent / "dependencies.json"


def _copied(worktree: Path) -> dict[str, str]:
    """The version of each folder, as it was when it was copied."""
    return json.loads(_record(worktree).read_bytes()) if _record(worktree).exists() else {}
