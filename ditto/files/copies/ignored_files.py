"""Gives a working copy the files that git ignores, such as installed dependencies, at the least cost that it can."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from ditto import limits
from ditto.files.copies.original import Original
from ditto.files.copying import copy_file, make_folder
from ditto.files.ignoring import CACHES, holds_dependencies, looks_like_credentials
from ditto.files.listing import readable_entries
from ditto.workflow.write_scopes import is_private

# A folder within both limits is copied, since a mount slows every command and cannot be removed by `rm -r`.
_FEW_ENTRIES = 1000
_FEW_BYTES = 16 * limits.MIB
_LARGE_FILE = 32 * limits.MIB  # such a file is shared, read-only, rather than copied
_MAY_HOLD_PATHS = re.compile(r".*/(\.?bin/[^/]+|[^/]+\.(pth|egg-link)|__editable__[^/]+\.py)")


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
            if self.placement is Placement.OVERLAID and name.endswith("/") and _is_large(path):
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
        target, top = os.readlink(path), str(self.original.path)
        if self.placement is Placement.ELSEWHERE and f"{target}/".startswith(f"{top}/"):
            return f"{self.root}{target[len(top) :]}"
        return target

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
                if self.placement is Placement.ELSEWHERE and _MAY_HOLD_PATHS.fullmatch(target):
                    self._rewrite_paths(Path(target))

    def _is_to_be_shared(self, path: str) -> bool:
        """A program finds its own files by its real path, so a link will not do for one."""
        is_large = os.path.getsize(path) > _LARGE_FILE
        return is_large and not (self.placement is Placement.ELSEWHERE and os.access(path, os.X_OK))

    def _rewrite_paths(self, file: Path) -> None:
        """Points a script or an editable install at the copy, so that it does not load the original's code."""
        content = file.read_bytes()
        top = re.escape(os.fsencode(self.original.path)) + rb"(?![\w.-])"
        if b"\0" not in content and re.search(top, content):
            file.write_bytes(re.sub(top, lambda _: os.fsencode(self.root), content))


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
