"""What a working copy is made from: the whole repository that the workdir is in, as it is on disk now."""

import hashlib
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ditto.data import digest
from ditto.files import changes, dependencies
from ditto.files.ignoring import CACHES, IgnoreRules, folders_above, holds_dependencies
from ditto.files.listing import FileStat, is_link, list_tree, readable_entries
from ditto.files.workspace import Workspace


class SourceFile(NamedTuple):
    path: str
    stat: FileStat


Fingerprints: TypeAlias = dict[SourceFile, str]  # kept for a whole run, so that an unchanged file is hashed once


class Original:
    """Names are as in `ignoring.py`. An ignored path that the write scope names is treated as any other."""

    def __init__(self, workspace: Workspace, scope: Sequence[str], private: Collection[Path]) -> None:
        self.rules = rules = IgnoreRules.around(workspace.original or workspace.root)
        self.path = rules.top  # where the user's tools expect the files to be
        self.repositories = rules.repositories
        self.files: dict[str, SourceFile] = {}
        self.folders: list[str] = []
        self.ignored: dict[str, str] = {}  # name → where it is on disk
        self.hidden: dict[str, str] = {}  # the same, for credentials
        self.borrowed_submodules: tuple[str, ...] = ()  # which a worktree lacks, and so cannot take changes to
        self.private = {str(path) for path in private}
        self._named = {os.path.normpath(rules.workdir + name) for name in scope} - {".", rules.workdir[:-1]}
        self._above_named = {folder for name in self._named for folder in folders_above(name)}
        self._named_and_ignored = self._ignored_folders_among(self._named)
        self._add(rules, str(rules.top))
        if workspace.original:
            self._use_dry_copy(workspace.root)
        if workspace.checkout:
            self._borrow_from(IgnoreRules.around(workspace.checkout))

    def ignored_among(self, names: list[str], root: Path | None = None, rules: IgnoreRules | None = None) -> set[str]:
        """The names that are no part of a change set."""
        return {
            name
            for name in (rules or self.rules).ignored(names, root)
            if name.rstrip("/") not in self._named and name not in self._above_named
            if not name.startswith(self._named_and_ignored) or not CACHES.isdisjoint(name.split("/"))
        }

    def digest(self, known: Fingerprints, apart_from: Collection[str]) -> str:
        """Identifies the content of the files that git does not ignore. It is the same in every checkout of them."""
        found = []
        for name in sorted(self.files.keys() - set(apart_from)):
            with suppress(FileNotFoundError, PermissionError):
                if (file := self.files[name]) not in known:
                    known[file] = _fingerprint(file)
                found.append((name, known[file]))
        return digest(found)

    def _ignored_folders_among(self, names: Collection[str]) -> tuple[str, ...]:
        """Asks about a file in each, since `out/*` ignores all that is in a folder but not the folder itself."""
        top = str(self.rules.top)
        folders = [name for name in names if os.path.realpath(f"{top}/{name}") == f"{top}/{name}"]
        return tuple(name.removesuffix("any") for name in self.rules.ignored(f"{name}/any" for name in folders))

    def _add(self, rules: IgnoreRules, root: str, start: str = "") -> None:
        """Takes in the folder `root`, whose name is `start`."""

        def path_of(name: str) -> str:
            return os.path.normpath(f"{root}/{name[len(start) :]}")

        def entries_of(folder: str) -> list[os.DirEntry[str]]:
            entries = readable_entries(path_of(folder))
            if any(entry.name == ".git" for entry in entries):
                rules.add_repository(folder)
            return entries

        def pass_over(names: list[str]) -> set[str]:
            untracked = [name for name in names if name not in rules.tracked]
            ignored = self.ignored_among(untracked, rules=rules)
            links = (name for name in untracked if name[-1] != "/" and os.path.islink(path_of(name)))
            ignored.update(name for name in links if holds_dependencies(path_of(name)))  # `.venv/` matches no link
            left_out = {name for name in untracked if os.path.basename(name.rstrip("/")) in CACHES}
            for name in set(untracked) - left_out:
                is_credential = rules.hides(name, is_ignored=name in ignored) and not self._is_named(name)
                if is_credential or path_of(name) in self.private:
                    self.hidden[name] = path_of(name)
                    left_out.add(name)
                elif name in ignored:
                    self.ignored[name] = path_of(name)
            return ignored | left_out

        listing = list_tree(entries_of, pass_over, start)
        self.folders += listing.folders
        self.files.update((name, SourceFile(path_of(name), found)) for name, found in listing.files.items())

    def _is_named(self, name: str) -> bool:
        return name in self._above_named or name.rstrip("/") in self._named

    def _use_dry_copy(self, root: Path) -> None:
        """A dry run works in a copy of the workdir, which only links to the folders of dependencies."""
        workdir, ignored = self.rules.workdir, dict(self.ignored)
        self.files = {name: file for name, file in self.files.items() if not name.startswith(workdir)}
        self._add(self.rules, str(root), workdir)
        for name, path in ignored.items():
            if os.path.basename(path) == "node_modules":  # the dry copy's may be a folder of links to this one
                self.ignored[name] = path
            if name.endswith("/") and os.path.islink(root / name[len(workdir) :]) and name.startswith(workdir):
                self.files.pop(name[:-1], None)
                self.ignored.pop(name[:-1], None)

    def _borrow_from(self, checkout: IgnoreRules) -> None:
        """A new worktree has no installed dependencies or submodules, so those of the user's checkout stand in."""
        files, folders, ignored = self.files, self.folders, self.ignored
        self.files, self.folders, self.ignored = {}, [], {}
        self._add(checkout, str(checkout.top))
        tracked = (folder for folder in checkout.repositories if folder[:-1] in self.rules.tracked)
        submodules = self.borrowed_submodules = tuple(folder for folder in tracked if folder not in self.repositories)
        self.repositories |= {name: each for name, each in checkout.repositories.items() if name.startswith(submodules)}
        self.files = {name: file for name, file in self.files.items() if name.startswith(submodules)} | files
        self.folders = folders + [name for name in self.folders if name.startswith(submodules)]
        own = {*files, *folders}
        for name in dependencies.unchanged_copies(self.rules.top):
            ignored.pop(f"{name}/", None)
        self.ignored = {name: path for name, path in self.ignored.items() if name not in own}
        self.ignored = {name: path for name, path in self.ignored.items() if f"{name}/" not in ignored} | ignored
        self.path = checkout.top


def _fingerprint(file: SourceFile) -> str:
    if is_link(file.stat):
        return changes.fingerprint_of_link(os.readlink(file.path))
    with open(file.path, "rb", buffering=0) as opened:
        content_hash = hashlib.file_digest(opened, "sha256").hexdigest()
    return changes.fingerprint_of_file(content_hash, bool(file.stat.mode & 0o100))
