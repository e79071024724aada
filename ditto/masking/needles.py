"""Finds any of a great many strings in a text, in a time that does not grow with their number."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import NamedTuple

_PREFIX = 12  # a needle at least this long is looked up by its first characters
_BLOCK = 2048  # characters


class Match(NamedTuple):
    start: int
    end: int
    label: str


class Needles:
    """A set of labelled strings to search for.

    Any 12 characters of a text include a run of 8 that starts at a multiple of 4. So each block of text is sampled at
    those positions, as 64-bit numbers, and is searched only if a sample also occurs in the first 12 characters of some
    needle. That test runs in C, and rules out nearly every block.
    """

    def __init__(self) -> None:
        self._short: set[tuple[str, str]] = set()
        self._by_prefix: dict[str, tuple[tuple[str, str], ...]] = {}  # the rest of each needle, and its label
        self._samples: set[int] = set()
        self._sorted_starts: list[str] = []  # made when first needed
        self.longest = 0

    def add(self, needles: Iterable[str], label: str) -> None:
        prefixes = []
        no_rest = (("", label),)  # shared by most needles, to save memory
        self._sorted_starts = []
        for needle in needles:
            self.longest = max(self.longest, len(needle))
            if len(needle) < _PREFIX:
                self._short.add((needle, label))
                continue
            prefix, rest = needle[:_PREFIX], needle[_PREFIX:]
            self._by_prefix[prefix] = self._by_prefix.get(prefix, ()) + (((rest, label),) if rest else no_rest)
            prefixes.append(prefix.ljust(16))
        padded = memoryview(_a_byte_each("".join(prefixes)) + bytes(4))
        for offset in range(4):
            self._samples.update(padded[offset : offset + 16 * len(prefixes)].cast("Q")[::2])

    def find(self, text: str) -> Iterator[Match]:
        """The matches, in no order. Overlapping matches of long needles with the same label are merged."""
        for needle, label in self._short:
            start = text.find(needle)
            while start >= 0:
                yield Match(start, start + len(needle), label)
                start = text.find(needle, start + len(needle))
        if not self._samples:
            return
        latest: dict[str, Match] = {}  # by label
        reached = 0
        for position in self._likely_positions(text):
            if position + _PREFIX <= reached:  # this position is inside a match already found
                continue
            for start, end, label in self._near(text, position):
                reached = max(reached, end)
                if (last := latest.get(label)) and start < last.end:
                    start, end = last.start, max(last.end, end)
                elif last:
                    yield last
                latest[label] = Match(start, end, label)
        yield from latest.values()

    def unfinished(self, text: str) -> int:
        """How many characters at the end of the text may be the start of a needle."""
        starts = self._sorted_starts = self._sorted_starts or sorted([*self._by_prefix, *dict(self._short)])
        for length in range(min(len(text), self.longest), 0, -1):
            start = len(text) - length
            head = text[start : start + _PREFIX]
            if length >= _PREFIX:
                if any(rest.startswith(text[start + _PREFIX :]) for rest, _ in self._by_prefix.get(head, ())):
                    return length
            elif (index := bisect_left(starts, head)) < len(starts) and starts[index].startswith(head):
                return length
        return 0

    def _likely_positions(self, text: str) -> Iterator[int]:
        for block in range(0, len(text) - _PREFIX + 4, _BLOCK):
            raw = _a_byte_each(text[block : block + _BLOCK + 4])
            size = len(raw) // 8 * 8
            samples = memoryview(raw[:size] + (raw + bytes(4))[4 : size + 4]).cast("Q")
            if not self._samples.isdisjoint(samples):
                positions = (*range(block, block + size, 8), *range(block + 4, block + size, 8))
                yield from sorted(compress(positions, map(self._samples.__contains__, samples)))

    def _near(self, text: str, position: int) -> Iterator[Match]:
        for start in range(max(position - 3, 0), position + 1):
            for rest, label in self._by_prefix.get(text[start : start + _PREFIX], ()):
                if text.startswith(rest, start + _PREFIX):
                    yield Match(start, start + _PREFIX + len(rest), label)


def _a_byte_each(text: str) -> bytes:
    """The low byte of each character, so that positions stay the same."""
    return text.encode() if text.isascii() else text.encode("utf-32-le", "surrogatepass")[::4]
