"""Finds any of a great many strings in a text, in a time that does not grow with their number."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import TypeAlias

OPENING = 12  # a needle at least this long is looked up by its first characters
_BLOCK = 2048  # characters

Match: TypeAlias = tuple[int, int, str]  # start, end and the needle's label


class Needles:
    """Of any 12 characters in a text, 8 start at a multiple of 4.

    So a block is searched only if one of those runs, read as a 64-bit number, is also in some needle's opening.
    That test runs in C, and nearly every block fails it.
    """

    def __init__(self) -> None:
        self._short: set[tuple[str, str]] = set()
        self._by_opening: dict[str, tuple[tuple[str, str], ...]] = {}  # the rest of each needle, and its label
        self._samples: set[int] = set()

    def add(self, needles: Iterable[str], label: str) -> None:
        openings, no_rest = [], (("", label),)  # most needles can share it
        for needle in needles:
            if len(needle) < OPENING:
                self._short.add((needle, label))
                continue
            opening, rest = needle[:OPENING], needle[OPENING:]
            self._by_opening[opening] = self._by_opening.get(opening, ()) + (((rest, label),) if rest else no_rest)
            openings.append(opening.ljust(16))
        padded = memoryview(_a_byte_each("".join(openings)) + bytes(4))
        for offset in range(4):
            self._samples.update(padded[offset : offset + 16 * len(openings)].cast("Q")[::2])

    def find(self, text: str) -> Iterator[Match]:
        """In no order. Long needles with one label that overlap make one match."""
        for needle, label in self._short:
            start = text.find(needle)
            while start >= 0:
                yield start, start + len(needle), label
                start = text.find(needle, start + len(needle))
        latest: dict[str, Match] = {}  # by label
        reached = 0
        for position in self._likely_positions(text) if self._samples else ():
            if position + OPENING <= reached:  # it is inside a long needle
                continue
            for start, end, label in self._near(text, position):
                reached = max(reached, end)
                if (last := latest.get(label)) and start < last[1]:
                    start, end = last[0], max(last[1], end)
                elif last:
                    yield last
                latest[label] = start, end, label
        yield from latest.values()

    def _likely_positions(self, text: str) -> Iterator[int]:
        for block in range(0, len(text) - OPENING + 4, _BLOCK):
            raw = _a_byte_each(text[block : block + _BLOCK + 4])
            size = len(raw) // 8 * 8
            samples = memoryview(raw[:size] + (raw + bytes(4))[4 : size + 4]).cast("Q")
            if not self._samples.isdisjoint(samples):
                positions = (*range(block, block + size, 8), *range(block + 4, block + size, 8))
                yield from sorted(compress(positions, map(self._samples.__contains__, samples)))

    def _near(self, text: str, position: int) -> Iterator[Match]:
        for start in range(max(position - 3, 0), position + 1):
            for rest, label in self._by_opening.get(text[start : start + OPENING], ()):
                if text.startswith(rest, start + OPENING):
                    yield start, start + OPENING + len(rest), label


def _a_byte_each(text: str) -> bytes:
    """The low byte of each character, so that positions stay the same."""
    return text.encode() if text.isascii() else text.encode("utf-32-le", "surrogatepass")[::4]
