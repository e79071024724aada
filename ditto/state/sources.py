"""What tasks have read from outside the run, and which changes to it were the run's own.

A source is named by a key: a file's path, or a `SourceKind` and a subject, such as "env:TARGET".
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from ditto.effects.results import Reads, Version


class SourceKind(StrEnum):
    FILE = ""
    VARIABLE = "env:"
    GLOB = "glob:"
    SIZE = "size:"
    LISTING = "list:"  # by the `list_files` tool
    SEARCH = "search:"  # by the `search_files` tool

    def key(self, subject: str) -> str:
        looks_like_another_kind = self is SourceKind.FILE and subject.startswith(_PREFIXES)
        return f"./{subject}" if looks_like_another_kind else f"{self}{subject}"


OF_TOOLS = (SourceKind.LISTING, SourceKind.SEARCH)  # what an agent saw of a whole folder
_PREFIXES = tuple(kind for kind in SourceKind if kind)


def parse_key(key: str) -> tuple[SourceKind, str]:
    kind = next((kind for kind in _PREFIXES if key.startswith(kind)), SourceKind.FILE)
    return kind, key.removeprefix(kind)


def describe_source(key: str) -> str:
    kind, subject = parse_key(key)
    return {
        SourceKind.FILE: subject,
        SourceKind.VARIABLE: f"env.{subject}",
        SourceKind.GLOB: f"the list of files that match {subject}",
        SourceKind.SIZE: f"the size of {subject}",
        SourceKind.LISTING: f"the list of files that match {subject}",
        SourceKind.SEARCH: f"the result of the search {subject}",
    }[kind]


class Cause(Enum):
    WRITE = auto()  # by `write`, or by applying an agent's changes
    COMMAND = auto()  # by a command that names the file
    ACCEPTED = auto()  # by someone else, and accepted with --keep-completed


class Change(NamedTuple):
    before: Version
    after: Version
    cause: Cause


class _Read(NamedTuple):
    first_seq: int
    version: Version  # at the latest read


class SourceHistory:
    def __init__(self) -> None:
        self.created: dict[str, str] = {}  # path → the address of the task that created the file
        self.deleted: set[str] = set()  # files that were there before the run, and that it removed
        self.latest: dict[str, Version] = {}  # path → version, as the run last left each file that it changed
        self.has_files = self.has_globs = False  # whether any source that has been read is of that sort
        self._reads: defaultdict[str, dict[str, _Read]] = defaultdict(dict)  # by key, then by address
        # Lists, which may have repeats: a set for each of many files would take twice the memory.
        self._changes: defaultdict[str, list[Change]] = defaultdict(list)
        self._versions: defaultdict[str, list[Version]] = defaultdict(list)  # by key: every version that was read
        self._versions_read: set[Version] = set()
        self._texts: dict[Version, str | None] = {None: None}  # of files that were read and then replaced
        self._first_writes: dict[tuple[str, str], int] = {}  # address and path → seq
        self._last_writes: dict[str, tuple[int, str]] = {}  # path → its last writer's first seq, and its hash now

    def note_reads(self, address: str, reads: Reads, seq: int) -> None:
        for key, version in reads.items():
            name = _normal(key)
            readers, versions = self._reads[name], self._versions[name]
            readers[address] = _Read(readers[address].first_seq if address in readers else seq, version)
            if versions[-1:] != [version]:
                versions.append(version)
            self._versions_read.add(version)
            self.has_files |= not key.startswith(SourceKind.VARIABLE)
            self.has_globs |= key.startswith((SourceKind.GLOB, SourceKind.LISTING))

    def note_change(self, address: str, name: str, change: Change) -> None:
        path = _normal(name)
        if change.before is None and path not in self.latest:
            self.created[path] = address
        elif change.after is None and path not in self.created:
            self.deleted.add(path)
        self.latest[path] = change.after
        self._changes[path].append(change)

    def note_write(self, address: str, name: str, sha256: str, seq: int, before: Version, text: str | None) -> None:
        """`text` is what the file held before, if a task may need it again."""
        path = _normal(name)
        self._last_writes[path] = self._first_writes.setdefault((address, path), seq), sha256
        if text is not None:
            self._texts[before] = text
        self.note_change(address, path, Change(before, sha256, Cause.WRITE))

    def rename(self, addresses: Mapping[str, str]) -> None:
        """Gives tasks their new addresses. What is known of a task that had one of those before is dropped."""
        taken = set(addresses.values()) - addresses.keys()
        for key, readers in self._reads.items():
            self._reads[key] = {addresses.get(old, old): read for old, read in readers.items() if old not in taken}
        writes = self._first_writes.items()
        self._first_writes = {(addresses.get(old, old), path): seq for (old, path), seq in writes if old not in taken}
        self.created = {path: addresses.get(old, old) for path, old in self.created.items()}

    def accept(self, key: str, version: Version) -> None:
        """Treats every version of the source that has been read so far as equal to this one."""
        self._changes[_normal(key)].extend(Change(each, version, Cause.ACCEPTED) for each in self.versions_read(key))

    def keys_read(self) -> list[str]:
        return list(self._reads)

    def versions_after(self, key: str, version: Version) -> set[Version]:
        """The version itself, and each version that one known change has turned it into."""
        return {version, *(each.after for each in self._changes.get(key, ()) if each.before == version)}

    def was_read(self, key: str) -> bool:
        return _normal(key) in self._reads

    def versions_read(self, key: str) -> set[Version]:
        return set(self._versions.get(_normal(key), ()))

    def readers_of(self, key: str, version: Version) -> set[str]:
        return {address for address, each in self._reads.get(_normal(key), {}).items() if each.version == version}

    def readers_before(self, writer: str, name: str) -> dict[str, Version]:
        """The tasks that read the file before the writer first wrote it, each with the version that it last read."""
        path = _normal(name)
        written = self._first_writes.get((writer, path), float("inf"))
        readers = self._reads.get(path, {})
        return {address: each.version for address, each in readers.items() if each.first_seq < written}

    def leads_to(self, keys: Iterable[str], old: Version, new: Version, causes: Iterable[Cause] = Cause) -> bool:
        """Whether known changes, with these causes, turned one version into the other. The keys name one source."""
        allowed = set(causes)
        changes = [each for key in keys for each in self._changes.get(_normal(key), ()) if each.cause in allowed]
        reached = {old}
        while new not in reached:
            if not (more := {each.after for each in changes if each.before in reached} - reached):
                return False
            reached |= more
        return True

    def needs_text_of(self, version: Version) -> bool:
        """Whether a write that replaces this version must journal the old text, for `first_seen_by`."""
        return version in self._versions_read and version not in self._texts

    def first_seen_by(self, address: str, name: str, on_disk: str) -> tuple[Version, str | None] | None:
        """The version and text that a task read, if that task or a later one has since replaced the file.

        Without this, a task that adds to a file, and runs again, would add to its own withdrawn result.
        """
        path = _normal(name)
        read, written = self._reads.get(path, {}).get(address), self._last_writes.get(path)
        if not read or not written:
            return None
        written_at, written_version = written
        if written_at > read.first_seq and written_version == on_disk and read.version in self._texts:
            return read.version, self._texts[read.version]
        return None


def _normal(key: str) -> str:
    """Gives back the same object if it can, so that the history does not hold copies of every path."""
    return key if key.startswith(_PREFIXES) or (path := posixpath.normpath(key)) == key else path
