"""Follows a written file by its content, when it or its source has been given another name."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

from ditto.executors.writing.record import Former, SourceFiles, WrittenFiles
from ditto.files import merging

_LEAST_LIKENESS = 0.5  # the share of lines that a moved file has kept, as for git
_MOST_TO_COMPARE = 100

Key = TypeVar("Key")


class Moves:
    """Compares the record and the files as both were before this runner wrote anything, so order does not matter."""

    def __init__(
        self, record: WrittenFiles, read: Callable[[str], bytes | None], hash_of: Callable[[str], str | None]
    ) -> None:
        self._hash_of = hash_of
        self._record = record
        self._read = read
        self._replaced: dict[str, bytes | None] = {}

    def note_replacing(self, name: str, old: bytes | None) -> None:
        self._replaced.setdefault(name, old)

    def content_of(self, name: str) -> bytes | None:
        return self._replaced[name] if name in self._replaced else self._read(name)

    def moved_to(self, name: str, content: bytes, sources: SourceFiles) -> Former | None:
        """The written file that someone has moved to this name, and perhaps edited."""
        has_record = self._record.knows(name)
        if has_record and self._record.sources_hash(name) == sources.content_hash and not self._is_any_missing:
            return None  # the usual edit, which is not worth a search
        for other in self._most_like(name, content):
            if other == name:
                return None
            if not self._is_in_place(other):
                return self._formers[other]
        if has_record:
            return None
        # Too little is left of the text to tell, but the file may be for the same sources as one that is missing.
        related = [*self._by_sources.get(tuple(sources.names), ()), *self._by_hash.get(sources.content_hash, ())]
        return self._nearest(name, (each for each in related[:_MOST_TO_COMPARE] if self.content_of(each) is None))

    def left_behind(self, name: str, digest: str, sources: SourceFiles, *, is_missing: bool) -> Former | None:
        """The file that was given this very content for these sources, when they had other names."""
        if not sources.content_hash or (not is_missing and self._record.sources_hash(name) == sources.content_hash):
            return None
        same = self._by_origin.get((sources.content_hash, digest), [])[:_MOST_TO_COMPARE]
        return self._nearest(name, (each for each in same if each != name and self._has_lost(each, sources)))

    def _has_lost(self, name: str, sources: SourceFiles) -> bool:
        """Whether the file is still in place, though its sources no longer hold what these do."""
        theirs = self._formers[name].sources
        return [*map(self._hash_of, theirs)] != [*map(self._hash_of, sources.names)] and self._is_in_place(name)

    def _is_in_place(self, name: str) -> bool:
        content = self.content_of(name)
        return content is not None and self._most_like(name, content)[:1] in ([], [name])

    def _most_like(self, name: str, content: bytes) -> list[str]:
        """The written files that the content may have come from, likeliest first."""
        lines = _lines_in(content)
        holders = (self._by_line.get(line, ()) for line in lines)
        shared = Counter(each for names in holders if len(names) <= _MOST_TO_COMPARE for each in names)
        names = {name, *(each for each, _ in shared.most_common(_MOST_TO_COMPARE))} & self._lines.keys()
        likeness = {each: len(lines & self._lines[each]) / max(len(lines), len(self._lines[each]), 1) for each in names}
        alike = (each for each in names if likeness[each] >= _LEAST_LIKENESS)
        return sorted(alike, key=lambda each: (-likeness[each], -_likeness_of_names(name, each), each))

    def _nearest(self, name: str, others: Iterable[str]) -> Former | None:
        nearest = max(others, key=lambda each: _likeness_of_names(name, each), default=None)
        return self._formers[nearest] if nearest else None

    @cached_property
    def _formers(self) -> dict[str, Former]:
        return self._record.at_start()

    @cached_property
    def _is_any_missing(self) -> bool:
        return any(self.content_of(name) is None for name in self._formers)

    @cached_property
    def _lines(self) -> dict[str, set[str]]:
        return {name: _lines_in(each.entry.get("text", "").encode()) for name, each in self._formers.items()}

    @cached_property
    def _by_line(self) -> dict[str, list[str]]:
        return _grouped((line, name) for name, lines in self._lines.items() for line in lines)

    @cached_property
    def _by_sources(self) -> dict[tuple[str, ...], list[str]]:
        return _grouped((tuple(each.sources), name) for name, each in self._formers.items() if each.sources)

    @cached_property
    def _by_hash(self) -> dict[str | None, list[str]]:
        entries = ((each.entry, name) for name, each in self._formers.items())
        return _grouped((entry["sources_hash"], name) for entry, name in entries if "sources_hash" in entry)

    @cached_property
    def _by_origin(self) -> dict[tuple[str | None, str], list[str]]:
        entries = ((each.entry, name) for name, each in self._formers.items())
        return _grouped(((entry.get("sources_hash"), entry["sha256"]), name) for entry, name in entries)


def _grouped(pairs: Iterable[tuple[Key, str]]) -> dict[Key, list[str]]:
    groups = defaultdict(list)
    for key, name in pairs:
        groups[key].append(name)
    return groups


def _lines_in(content: bytes) -> set[str]:
    return set(filter(None, (merging.lines_of(content) or "").split("\n")))


def _likeness_of_names(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one, other).ratio()
