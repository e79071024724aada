"""Gives a working copy the files that git ignores, such as installed dependencies, at the least cost that it can."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path

from ditto import limits
from ditto.files.copies.original import Original
from ditto.files.copying import copy_file, make_folder
from ditto.files.dependencies import moved, rewrite_paths
from ditto.files.ignoring import CACHES, holds_dependencies, looks_like_credentials
from ditto.files.listing import readable_entries
from ditto.workflow.write_scopes import is_private

# A folder within both limits is copied, since a mount slows every command and cannot be removed by `rm -r`.
_FEW_ENTRIES = 1000
_FEW_BYTES = 16 * limits.MIB
_LARGE_FILE = 32 * limits.MIB  # such a file is shared, read-only, rather than copied


class Placement(Enum):
    """How commands are shown a working copy."""

    OVERLAID = "at the original's path, with large ignored folders as overlays"
    MOUNTED = "at the original's path"
    ELSEWHERE = "at its own path, so paths to the original are rewritten"


@dataclass
class IgnoredFiles:
    """Each dictionary maps a name in the copy to the user's own file or folder."""

    original: Original
    root: Path
    placement: Placement
    overlays: dict[str, Path] = field(default_factory=dict)
    shared: dict[str, Path] = field(default_factory=dict)  # large files
    masked: list[str] = field(default_factory=list)  # credentials in an overlay, which a mount must cover
    environments: list[Path] = field(default_factory=list)  # the user's folders of dependencies

    def add_all(self) -> None:
        for name, path in self.original.ignored.items():
            if os.path.lexists(make_folder(self.root, Path(name).parent) / Path(name).name):
                continue  # a change has taken its place, and may be a link
            if holds_dependencies(path):
                self.environments.append(Path(path))
            may_overlay = self.placement is Placement.OVERLAID and not self._names_worktree(path)
            if may_overlay and name.endswith("/") and _is_large(path):
                self.overlays[name] = Path(path)
                self.masked += [each for each, _, is_hidden in self._inside(name, path, whole=False) if is_hidden]
            else:
                self.copy(name, path)

    def copy(self, name: str, path: str) -> None:
        self._copy_entry(name, path)
        if name.endswith("/"):
            for each, source, is_hidden in self._inside(name, path, whole=True):
                if not is_hidden:
                    self._copy_entry(each, source)

    def link_target(self, path: str) -> str:
        """A link that leads into the original by its full path must lead into the copy."""
        target = os.readlink(path)
        new = moved(Path(target), self._moves)
        return target if new == Path(target) else str(new)

    @cached_property
    def _moves(self) -> dict[Path, Path]:
        """Where commands find what was in the run's worktree, if it has one, and in the user's own folder."""
        seen_at = self.root if self.placement is Placement.ELSEWHERE else self.original.path
        return {top: seen_at for top in (self.original.rules.top, self.original.path) if top != seen_at}

    def _names_worktree(self, path: str) -> bool:
        """A Python environment in a worktree holds the worktree's path, so it must be copied and rewritten."""
        top = self.original.rules.top
        return top != self.original.path and Path(path).is_relative_to(top) and os.path.exists(f"{path}/pyvenv.cfg")

    def _inside(self, name: str, path: str, *, whole: bool) -> Iterator[tuple[str, str, bool]]:
        """The name and path of each thing in a folder, and whether it is hidden. Dependencies hold no credentials."""
        pending = [(name, path, False)]
        while pending:
            folder, source, is_installed = pending.pop()
            is_installed = is_installed or holds_dependencies(source)
            if is_installed and not whole:
                continue
            for entry in readable_entries(source):
                is_folder = entry.is_dir(follow_symlinks=False)
                inner = f"{folder}{entry.name}/" if is_folder else folder + entry.name
                is_hidden = entry.path in self.original.private or (
                    not is_installed and (is_private(entry.name) or looks_like_credentials(entry.name, is_ignored=True))
                )
                if is_hidden and not is_private(entry.name):
                    self.original.hidden[inner] = entry.path
                if is_installed or entry.name not in CACHES:
                    yield inner, entry.path, is_hidden
                    if is_folder and not is_hidden:
                        pending.append((inner, entry.path, is_installed))

    def _copy_entry(self, name: str, path: str) -> None:
        target = f"{self.root}/{name}"
        with suppress(FileNotFoundError, PermissionError, FileExistsError):  # just removed, unreadable, or there
            if name.endswith("/"):
                os.mkdir(target)
            elif os.path.islink(path):
                os.symlink(self.link_target(path), target)
            elif not os.path.isfile(path):
                return
            elif self._is_to_be_shared(path):
                self.shared[name] = Path(path)
                if self.placement is Placement.ELSEWHERE:
                    os.symlink(path, target)
            else:
                copy_file(path, target)
                if self._moves:
                    rewrite_paths(target, self._moves)

    def _is_to_be_shared(self, path: str) -> bool:
        """A program finds its own files by its real path, so a link will not do for one."""
        is_large = os.path.getsize(path) > _LARGE_FILE
        return is_large and not (self.placement is Placement.ELSEWHERE and os.access(path, os.X_OK))


def _is_large(folder: str) -> bool:
    entries = size = 0
    pending = [folder]
    while pending and entries <= _FEW_ENTRIES and size <= _FEW_BYTES:
        found = readable_entries(pending.pop())
        entries += len(found)
        for entry in found[:_FEW_ENTRIES]:
            with suppress(FileNotFoundError, PermissionError):
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    size += entry.stat(follow_symlinks=False).st_size
    return entries > _FEW_ENTRIES or size > _FEW_BYTES
