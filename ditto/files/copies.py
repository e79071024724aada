"""A private copy of the workdir, and what has been changed in it."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ditto import limits
from ditto.effects.changes import Changes, FileChange
from ditto.errors import Code, Failure
from ditto.files import changes
from ditto.workflow.write_scopes import covers, is_private

_CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})


class _FileStat(NamedTuple):
    """Enough to tell that a file has been written to, without reading it."""

    size: int
    modified_ns: int
    changed_ns: int
    inode: int


class CopyFolder:
    """A copy of `original` at `root`. Only changes within the write scope `scope` are tracked."""

    def __init__(
        self, original: Path, root: Path, left_out: Sequence[Path], scope: Sequence[str], *, for_a_model: bool = True
    ) -> None:
        self._for_a_model = for_a_model
        self.root = root
        self.linked: list[Path] = []  # folders of dependencies, which are shared and not copied
        self.holds: Changes | None = None  # the changes in the copy; None if the copy must be made again
        self._original = original
        self._left_out = {str(path) for path in left_out}
        self._scope = scope
        self._original_fingerprints: dict[str, str] = {}  # of each file in scope, when first copied
        self._stats: dict[str, _FileStat] = {}

    def make(self, wanted: Changes) -> None:
        """Copies the original afresh, and applies the `wanted` changes to the copy."""
        self.remove()
        self.linked = []
        self._copy_folder("")
        changes.put(self.root, wanted, durably=False)
        self._stats, self.holds = dict(self._scan()), dict(wanted)

    def remove(self) -> None:
        self.holds = None
        shutil.rmtree(self.root, ignore_errors=True)
        if self.root.exists():  # some tools make what they write read-only
            for folder, _, _ in os.walk(self.root):
                os.chmod(folder, 0o700)
            shutil.rmtree(self.root, ignore_errors=True)

    def new_changes(self) -> dict[str, FileChange | None]:
        """The changes in scope since the last call. A file that is back to its original content maps to None."""
        assert self.holds is not None
        before, self._stats = self._stats, dict(self._scan())
        touched = sorted(
            name for name in before.keys() | self._stats.keys() if before.get(name) != self._stats.get(name)
        )
        if sum(self._stats[name].size for name in touched if name in self._stats) > limits.PAYLOAD_BYTES:
            self.holds = None
            raise Failure(
                Code.LIMIT_EXCEEDED, f"it wrote more than the limit of {limits.PAYLOAD_BYTES // limits.MIB} MiB"
            )
        found = {}
        for name in touched:
            first = self.holds[name]["before"] if name in self.holds else self._original_fingerprints.get(name)
            found[name] = changes.between(
                name, first, self._original / name, self.root / name if name in self._stats else None
            )
        self.holds = changes.merged(self.holds, found)
        return found

    def _copy_folder(self, folder: str) -> None:
        os.mkdir(f"{self.root}/{folder}")
        all_in_scope = covers(self._scope, folder.rstrip("/") or ".")
        with os.scandir(os.path.join(self._original, folder)) as entries:
            for entry in entries:
                if self._is_left_out(entry):
                    continue
                name = folder + entry.name
                with suppress(FileNotFoundError, PermissionError):  # the entry was just deleted, or is unreadable
                    if (known := self._copy_entry(entry, name)) and (all_in_scope or name in self._scope):
                        self._original_fingerprints.setdefault(name, known)

    def _is_left_out(self, entry: os.DirEntry[str]) -> bool:
        if entry.path in self._left_out:
            return True
        if self._for_a_model:
            return is_passed_over(entry.name)
        return entry.name in _CACHES or entry.name == ".ditto"

    def _copy_entry(self, entry: os.DirEntry[str], name: str) -> str | None:
        """Returns the fingerprint of a file or a link, and None for a folder."""
        target = f"{self.root}/{name}"
        if entry.is_symlink():
            os.symlink(self._link_within(name, os.readlink(entry)), target)
            return changes.fingerprint(Path(entry))
        if entry.is_file():
            return _copy_file(entry.path, target)
        if entry.is_dir() and (entry.name == ".git" or holds_dependencies(entry)):
            os.symlink(entry.path, target)
            self.linked.append(Path(entry))
        elif entry.is_dir():
            self._copy_folder(f"{name}/")
        return None

    def _link_within(self, name: str, leads_to: str) -> str:
        """The target for a copied link. A target inside the original moves to the copy; any other stays."""
        path = Path(os.path.normpath(self._original / name / ".." / leads_to))
        return (
            os.path.relpath(path, (self._original / name).parent) if path.is_relative_to(self._original) else str(path)
        )

    def _scan(self) -> Iterator[tuple[str, _FileStat]]:
        stack = [os.path.normpath(name) for name in self._scope]
        root = str(self.root)
        while stack:
            name = stack.pop()
            path = f"{root}/{name}"
            try:
                found = os.lstat(path)
            except OSError:
                continue
            if stat.S_ISDIR(found.st_mode) and not holds_dependencies(Path(path)):
                prefix = "" if name == "." else f"{name}/"
                stack += [prefix + each for each in os.listdir(path) if not is_passed_over(each)]
            elif stat.S_ISREG(found.st_mode) or (
                stat.S_ISLNK(found.st_mode) and self._original / name not in self.linked
            ):
                yield name, _FileStat(found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)


def is_passed_over(name: str) -> bool:
    """Whether a file or folder of this name is a cache or is private, so that models do not see it."""
    return name in _CACHES or (name[0] == "." and is_private(name))


def holds_dependencies(folder: os.PathLike[str]) -> bool:
    markers = ("pyvenv.cfg", "conda-meta")
    return os.path.basename(folder) == "node_modules" or any(
        os.path.exists(os.path.join(folder, each)) for each in markers
    )


def _copy_file(source: str, target: str) -> str:
    """Returns the file's fingerprint. Keeps its mode and times, so that incremental builds work in the copy."""
    hashed = hashlib.sha256()
    with open(source, "rb", buffering=0) as original:
        found = os.fstat(original.fileno())
        copy = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, stat.S_IMODE(found.st_mode))
        try:
            while chunk := original.read(65536):
                hashed.update(chunk)
                while chunk:
                    written = os.write(copy, chunk)
                    chunk = chunk[written:]
            os.utime(copy, ns=(found.st_atime_ns, found.st_mtime_ns))
        finally:
            os.close(copy)
    return changes.fingerprint_of_file(hashed.hexdigest(), bool(found.st_mode & 0o100))
