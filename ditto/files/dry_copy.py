"""The copy of the workdir in which a dry run works. It links to `.git` and to folders of dependencies."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ditto.files.copying import copy_file
from ditto.files.ignoring import CACHES, holds_dependencies
from ditto.files.listing import readable_entries


def copy_workdir(original: Path, root: Path, left_out: Collection[Path]) -> list[Path]:
    """Returns the folders that the copy links to."""
    linked, pending, skipped = [], [""], set(map(str, left_out))
    while pending:
        folder = pending.pop()
        os.mkdir(f"{root}/{folder}")
        for entry in readable_entries(os.path.join(original, folder)):
            if entry.path in skipped or entry.name in CACHES or entry.name == ".ditto":
                continue
            name = folder + entry.name
            with suppress(FileNotFoundError, PermissionError):  # the entry was just deleted, or is unreadable
                if entry.is_symlink():
                    os.symlink(_link_within(original, name, os.readlink(entry)), root / name)
                elif entry.is_file():
                    copy_file(entry.path, f"{root}/{name}")
                elif entry.is_dir() and (entry.name == ".git" or holds_dependencies(entry)):
                    if entry.name == "node_modules" and _links_to_project(original, name):
                        _link_each_package(original, root, name)
                    else:
                        os.symlink(entry.path, root / name)
                    linked.append(Path(entry))
                elif entry.is_dir():
                    pending.append(f"{name}/")
    return linked


def _links_to_project(original: Path, name: str) -> bool:
    """Whether a package in `node_modules` is a link to the project's own code, as in an npm workspace."""
    for entry in readable_entries(os.path.join(original, name)):
        if entry.is_symlink():
            path = Path(os.path.realpath(entry))
            if path.is_relative_to(original) and "node_modules" not in path.relative_to(original).parts:
                return True
        elif _is_group(entry) and _links_to_project(original, f"{name}/{entry.name}"):
            return True
    return False


def _link_each_package(original: Path, root: Path, name: str) -> None:
    os.mkdir(root / name)
    for entry in readable_entries(os.path.join(original, name)):
        inner = f"{name}/{entry.name}"
        if entry.is_symlink():
            os.symlink(_link_within(original, inner, os.readlink(entry)), root / inner)
        elif _is_group(entry):
            _link_each_package(original, root, inner)
        else:
            os.symlink(entry.path, root / inner)


def _is_group(entry: os.DirEntry[str]) -> bool:
    """Whether a folder in `node_modules` holds a scope's packages, or the links to programs."""
    return (entry.name.startswith("@") or entry.name == ".bin") and entry.is_dir()


def _link_within(original: Path, name: str, leads_to: str) -> str:
    """The target for a copied link. A target inside the original moves to the copy; any other stays."""
    path = Path(os.path.normpath(original / name / ".." / leads_to))
    return os.path.relpath(path, (original / name).parent) if path.is_relative_to(original) else str(path)
