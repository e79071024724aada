"""A private copy of the user's repository, and what has been changed in it.

Changes are named from the workdir. All other names are from the top of the repository, as in `ignoring.py`.
"""

import os
import stat
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ditto import limits
from ditto.effects.changes import Changes, FileChange
from ditto.effects.results import EffectResult
from ditto.files import changes
from ditto.files.copies.ignored_files import IgnoredFiles, Placement
from ditto.files.copies.original import Fingerprints, Original
from ditto.files.copying import copy_file, make_folder, make_way
from ditto.files.ignoring import CACHES, folders_above, holds_dependencies
from ditto.files.listing import FileStat, Listing, is_link, list_tree
from ditto.workflow.write_scopes import covers


class CopyFolder:
    """All of the copy is writable. The write scope is enforced afterwards, by undoing what lies outside it."""

    def __init__(
        self, original: Original, holder: Path, scope: Sequence[str], placement: Placement, known: Fingerprints
    ) -> None:
        self.original = original
        self.holder = holder  # has the copy, and all else that its commands write
        self.top = holder / "files" / (original.path.name or "work")
        self.root = self.top / original.rules.workdir  # stands for the workdir
        self.ignored = IgnoredFiles(original, self.top, placement)
        self.borrowed: dict[Path, Path] = {}  # where the copy's git looks for objects → where they are
        self.holds: Changes = {}
        self.is_settled = True  # False while there may be changes that `holds` does not have
        self._workdir = original.rules.workdir
        self._scope = scope
        self._known = known
        self._fingerprints: dict[str, str] = {}  # of each original file, when it was copied
        self._stats: dict[str, FileStat] = {}
        self._is_ignored: dict[str, bool] = {}  # of names that the original does not have
        self._own_names = {*original.files, *original.folders}
        self._protected: list[str] = []
        self._is_complete = False
        self._reported: set[str] = set()  # ignored names that the agent has been told of

    @property
    def seen_at(self) -> Path:
        """The path at which commands find the top of the copy."""
        return self.top if self.ignored.placement is Placement.ELSEWHERE else self.original.path

    def overlay_folder(self, name: str) -> Path:
        """Holds what commands have written to an ignored folder, in `upper`, and the kernel's `work` folder."""
        return self.holder / f"overlay-{list(self.ignored.overlays).index(name)}"

    def make(self) -> None:
        """Copies what file tools need: the workdir, and the `.gitignore` files above it."""
        self.root.mkdir(parents=True)
        self._copy_all(lambda name: name.startswith(self._workdir))
        for name in (f"{folder}.gitignore" for folder in ("", *folders_above(self._workdir)) if self._workdir):
            if name in self.original.files:
                self._copy(name)
        self._protected = [name.rstrip("/") for name in (*self.original.hidden, *self.original.borrowed_submodules)]
        self._protected += self._names_of(map(Path, self.original.private))
        for repository in self.original.repositories.values():
            self._protected += [name for name in self._names_of(repository.hook_paths()) if not self._is_named(name)]

    def complete(self) -> None:
        """Adds what only commands need: the rest of the repository, its `.git` and the ignored files."""
        if self._is_complete:
            return
        self._is_complete = True
        self._copy_all(lambda name: not name.startswith(self._workdir) and name not in self._stats)
        self.ignored.add_all()
        for name in self.ignored.overlays:
            make_folder(self.top, name)
            for part in ("upper", "work"):
                (self.overlay_folder(name) / part).mkdir(parents=True)
        for number, (folder, repository) in enumerate(self.original.repositories.items()):
            own, *others = repository.object_folders()
            (link := self.holder / f"objects-{number}").symlink_to(own)
            self.borrowed |= {link: own} | {each: each for each in others}
            repository.copy_to(make_folder(self.top, folder) / ".git", link)

    def complete_if_ignored(self, name: str) -> None:
        """For a file tool that is given a path, or a pattern, from the workdir."""
        name = os.path.normpath(self._workdir + name)
        if not self.original.ignored.keys().isdisjoint((name, f"{name}/", *folders_above(name))):
            self.complete()

    def hold(self, wanted: Changes) -> None:
        """Brings the change set to `wanted`. Ignored files, and the copy's own git, stay as they are."""
        if self.is_settled and self.holds == wanted:
            return
        stale = {self._workdir + name for name, change in self.holds.items() if wanted.get(name) != change}
        touched = set() if self.is_settled else set(self._touched(self._scan()))
        self._restore(stale | touched)
        missing = {
            name: change
            for name, change in wanted.items()
            if self.holds.get(name) != change or self._workdir + name in touched
        }
        for name, change in missing.items():  # deletions first, since a folder may have become a file
            if not change["after"] and self._workdir + name in self._stats:
                make_way(self.top, self._workdir + name)
        for name, change in missing.items():
            if change["after"]:
                make_folder(self.top, Path(self._workdir + name).parent)
        changes.put(self.root, {name: change for name, change in missing.items() if change["after"]}, durably=False)
        self._is_ignored.clear()
        self._stats = self._scan().files if missing or stale or touched else self._stats
        self.holds, self.is_settled = dict(wanted), True

    def new_changes(self, written: Path | None = None) -> EffectResult:
        """What has changed since the last call, after undoing what may not be kept.

        `written` is a file known to have changed, whose times may not show it if the last write was just before.
        """
        if written:
            self._stats.pop(str(written.relative_to(self.top)), None)
        result: EffectResult = {}
        listing = self._scan()
        if listing.files == self._stats:  # as after most commands
            self.is_settled = True
            return self._with_newly_ignored({"changes": {}})
        if any(os.path.basename(name) == ".gitignore" for name in self._touched(listing)):
            listing = self._undo([name for name in self._outside(listing) if name.endswith(".gitignore")], result)
        if outside := self._outside(listing):
            listing = self._undo(outside, result)
        if too_large := self._too_large(listing):
            self._restore(too_large)
            result["too_large"] = [name.removeprefix(self._workdir) for name in too_large]
            listing = self._scan()
        touched = {*self._touched(listing), *too_large}
        found = {name.removeprefix(self._workdir): self._change(name, listing.files.get(name)) for name in touched}
        result["changes"] = dict(sorted(found.items()))
        self._stats, self.holds, self.is_settled = listing.files, changes.merged(self.holds, found), True
        return self._with_newly_ignored(result)

    def is_ignored(self, names: list[str]) -> set[str]:
        new = [name for name in names if name not in self._own_names]
        if unknown := [name for name in new if name not in self._is_ignored and name not in self.original.ignored]:
            ignored = self.original.ignored_among(unknown, self.top)
            self._is_ignored |= {name: name in ignored for name in unknown}
        return {name for name in new if self._is_ignored.get(name, True)}

    def may_change(self, name: str) -> bool:
        is_in_scope = name.startswith(self._workdir) and covers(self._scope, name.removeprefix(self._workdir))
        return is_in_scope and not covers(self._protected, name)

    def mentions_own_path(self) -> bool:
        """Whether a file that git does not ignore holds the path at which commands see the copy."""
        if self.seen_at == self.top:
            return False
        path = os.fsencode(self.seen_at)
        for name in self._stats:
            with suppress(OSError):
                if stat.S_ISREG((file := self.top / name).lstat().st_mode) and path in file.read_bytes():
                    return True
        return False

    def reveal(self, path: Path) -> None:
        """Copies in the hidden files at or below a path of the original, which the author has granted."""
        for granted in self._names_of([path]):
            for name, source in list(self.original.hidden.items()):
                is_state = name.endswith("/") and source in self.original.private
                if covers([granted], name.rstrip("/")) and not is_state:
                    del self.original.hidden[name]
                    if name in self.ignored.masked:
                        self.ignored.masked.remove(name)
                    else:
                        make_way(self.top, name)
                        self.ignored.copy(name, source)
                        self.original.ignored[name] = source

    def _names_of(self, paths: Iterable[Path]) -> list[str]:
        """The names of those paths that are in the repository, and are not the workdir or above it."""
        tops = {self.original.path, self.original.rules.top}
        names = (str(path.relative_to(top)) for path in paths for top in tops if path.is_relative_to(top))
        return [name for name in names if not covers([name], self._workdir or ".")]

    def _is_named(self, name: str) -> bool:
        """Whether the write scope has this very path, or one inside it."""
        return any(covers([name], os.path.normpath(self._workdir + each)) for each in self._scope)

    def _copy_all(self, is_wanted: Callable[[str], bool]) -> None:
        for name in filter(is_wanted, self.original.folders):
            os.makedirs(f"{self.top}/{name}", exist_ok=True)
        for name in filter(is_wanted, self.original.files):
            self._copy(name)

    def _copy(self, name: str) -> None:
        source, target = self.original.files[name], f"{self.top}/{name}"
        with suppress(FileNotFoundError, PermissionError):  # the file was just deleted, or is unreadable
            if is_link(source.stat):
                os.symlink(self.ignored.link_target(source.path), target)
                self._known[source] = changes.fingerprint_of_link(os.readlink(source.path))
                self._fingerprints.setdefault(name, self._known[source])
            else:
                fingerprint = copy_file(source.path, target)
                if self._fingerprints.setdefault(name, fingerprint) == fingerprint:
                    self._known[source] = fingerprint
            self._stats[name] = FileStat.of(os.lstat(target))

    def _restore(self, names: Collection[str]) -> None:
        """Puts back the original of each file, or removes the file if it is new."""
        for name in sorted(names, key=lambda name: name in self.original.files):
            self._stats.pop(name, None)
            if name in self.original.files:
                make_way(self.top, name)
                self._copy(name)
            elif not any(os.path.islink(f"{self.top}/{folder[:-1]}") for folder in folders_above(name)):
                with suppress(IsADirectoryError):
                    (make_folder(self.top, Path(name).parent) / Path(name).name).unlink(missing_ok=True)

    def _undo(self, names: list[str], result: EffectResult) -> Listing:
        self._restore(names)
        if names:
            told = [os.path.relpath(name, self._workdir or ".") for name in names]
            result["undone"] = sorted({*result.get("undone", ()), *told})
        self._is_ignored.clear()  # a `.gitignore` may have changed
        return self._scan()

    def _scan(self) -> Listing:
        def entries_of(folder: str) -> list[os.DirEntry[str]]:
            path = f"{self.top}/{folder}"
            if os.stat(path).st_mode & 0o500 != 0o500:  # or else its files would seem to have been deleted
                os.chmod(path, 0o755)
            # Each entry keeps its `stat`, which is quicker to get through the open folder than by its full path.
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
            try:
                with os.scandir(descriptor) as found:
                    entries = list(found)
                for entry in entries:
                    if stat.S_ISFIFO(entry.stat(follow_symlinks=False).st_mode) and entry.name == ".gitignore":
                        os.unlink(entry.name, dir_fd=descriptor)  # git would wait for ever to read a pipe
            finally:
                os.close(descriptor)
            return entries

        return list_tree(entries_of, self.is_ignored)

    def _touched(self, listing: Listing) -> list[str]:
        if listing.files == self._stats:
            return []
        return sorted({name for name, _ in listing.files.items() ^ self._stats.items()})

    def _outside(self, listing: Listing) -> list[str]:
        """The changed files that may not be changed. One that was only rewritten with the same content is not."""
        outside = [name for name in self._touched(listing) if not self.may_change(name)]
        for name in outside:
            before, now = self._stats.get(name), listing.files.get(name)
            is_alike = before and now and (before.mode, before.size) == (now.mode, now.size)
            if now and is_alike and changes.fingerprint(self.top / name) == self._fingerprints.get(name):
                self._stats[name] = now
        return [name for name in outside if self._stats.get(name) != listing.files.get(name)]

    def _with_newly_ignored(self, result: EffectResult) -> EffectResult:
        """Adds what has been made in the scope that git ignores, once, apart from caches and dependencies."""
        names = {name for name, is_ignored in self._is_ignored.items() if is_ignored} - self._reported
        self._reported |= names
        ignored = sorted(
            name.removeprefix(self._workdir)
            for name in names
            if self.may_change(name.rstrip("/")) and os.path.lexists(path := self.top / name)
            if path.name not in CACHES and not holds_dependencies(path)
        )
        return result | {"ignored": ignored} if ignored else result

    def _too_large(self, listing: Listing) -> list[str]:
        """The largest of the changed files, as many as must go for the rest to be within the limit."""
        sizes = {name: listing.files[name].size for name in self._touched(listing) if name in listing.files}
        total, dropped = sum(sizes.values()), []
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if total <= limits.PAYLOAD_BYTES:
                break
            total -= sizes[name]
            dropped.append(name)
        return sorted(dropped)

    def _change(self, name: str, now: FileStat | None) -> FileChange | None:
        own, source = name.removeprefix(self._workdir), self.original.files.get(name)
        before = self.holds[own]["before"] if own in self.holds else self._fingerprints.get(name)
        if now and stat.S_ISREG(now.mode) and not now.mode & stat.S_IRUSR:
            os.chmod(self.top / name, now.mode | stat.S_IRUSR)
        original = Path(source.path) if source else None
        return changes.between(own, before, original, self.top / name if now else None)
