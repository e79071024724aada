"""What files held before the run wrote them, so that a task that is done again reads what it first read.

Without this, a task that adds to a file would add to its own withdrawn result.
"""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass
class Versions:
    _texts: dict[str | None, str | None] = field(default_factory=lambda: {None: None})  # by SHA-256
    _read: set[str | None] = field(default_factory=set)
    _readers: dict[tuple[str, str], tuple[int, str | None]] = field(default_factory=dict)  # when first, and what last
    _first_writes: dict[tuple[str, str], int] = field(default_factory=dict)
    _last_writes: dict[str, tuple[int, str]] = field(default_factory=dict)  # when that task first wrote it, and what

    def note_reads(self, address: str, reads: Mapping[str, str | None], seq: int) -> None:
        for name, digest in reads.items():
            key = address, posixpath.normpath(name)
            self._readers[key] = self._readers.get(key, (seq,))[0], digest
            self._read.add(digest)

    def note_write(self, address: str, name: str, digest: str, seq: int, before: str | None, text: str | None) -> None:
        path = posixpath.normpath(name)
        self._last_writes[path] = self._first_writes.setdefault((address, path), seq), digest
        if text is not None:
            self._texts[before] = text

    def is_worth_keeping(self, digest: str | None) -> bool:
        return digest in self._read and digest not in self._texts

    def seen_by(self, address: str, name: str, on_disk: str) -> tuple[str | None] | None:
        """The text that the task saw, or None within it if there was no file; if later work has replaced that."""
        path = posixpath.normpath(name)
        read, written = self._readers.get((address, path)), self._last_writes.get(path)
        if read and written and written[0] > read[0] and written[1] == on_disk and read[1] in self._texts:
            return (self._texts[read[1]],)
        return None
