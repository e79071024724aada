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
                    os.symlink(entry.path, root / name)
                    linked.append(Path(entry))
                elif entry.is_dir():
                    pending.append(f"{name}/")
    return linked


def _link_within(original: Path, name: str, leads_to: str) -> str:
    """The target for a copied link. A target inside the original moves to the copy; any other stays."""
    path = Path(os.path.normpath(original / name / ".." / leads_to))
    return os.path.relpath(path, (original / name).parent) if path.is_relative_to(original) else str(path)
