"""The `chunks` filter: pieces of a text or a list that fit a model's context, and that most edits leave unchanged.

Each place where a cut could go is ranked by its kind, such as a heading, and then by a hash of what follows it.
A stretch that is too long is cut at its best place. No rank depends on a position, so an edit moves only the cuts
that are near it.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeAlias
from zlib import crc32

from ditto.data import File, Json, as_text
from ditto.templates.deadline import check_deadline
from ditto.templates.values import plain

_BYTES_PER_TOKEN = 4

# Headings are of kinds 1 to 6.
_PARAGRAPH, _UNDER_HEADING = 7, 8

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_HEADING = re.compile(rb"(#{1,6})[ \t]")
_FENCE = re.compile(rb"[ \t>]*+(?:[-*+] +|[0-9]+[.)] +)?(`{3,}+(?!.*`)|~{3,})")
# Where to cut a paragraph, table or code block that is too long by itself. The best comes first.
_BREAKS = [
    re.compile(pattern.encode())
    for pattern in (
        r"[.!?|\n]\r?\n(?=[ \t]*\S)|\n(?= *([-*+]|[0-9]+[.)]) )",  # a line that starts a sentence, a row or a list item
        "[.!?][\"')*_]*+\\s++|(\u3002|\uff01|\uff1f)\\s*+",  # the end of a sentence, also in Chinese or Japanese
        r"\n(?=[ \t]*\S)",
        r"\s++",
    )
]


class _Place(NamedTuple):
    rank: tuple[int, int, int]  # the lowest is the best
    offset: int  # in bytes


_Finder: TypeAlias = Callable[[int, int], Iterable[_Place]]  # gives the places of one sort between two offsets


def chunks(value: object, tokens: int) -> list[str] | list[list[Json]]:
    if type(tokens) is not int or tokens < 1:
        raise ValueError(f"`chunks` takes a number of tokens, as in chunks(2000), not {tokens!r}")
    data = plain(value)
    if isinstance(data, str):
        return _pieces(data, tokens * _BYTES_PER_TOKEN)
    if isinstance(data, list):
        return _groups(data, tokens * _BYTES_PER_TOKEN)
    raise ValueError("`chunks` takes text or a list" + ("; use the file's `text`" if isinstance(data, File) else ""))


def _pieces(text: str, limit: int) -> list[str]:
    content = text.encode("utf-8", "surrogatepass")
    finders: list[_Finder] = [
        partial(_block_starts, content),
        *(partial(_breaks, content, pattern) for pattern in _BREAKS),
        partial(_character_starts, content, limit // 2),
    ]
    offsets = [0, *_cuts(0, len(content), limit, finders)]
    return [content[start:end].decode("utf-8", "surrogatepass") for start, end in pairwise(offsets) if end]


def _groups(elements: list[Json], limit: int) -> list[list[Json]]:
    """An element is never cut. A file counts for its size on disk, and ranks by its path."""
    contents = [as_text(each["path"] if isinstance(each, File) else each).encode(errors="replace") for each in elements]
    sizes = (
        each["size"] if isinstance(each, File) else len(text) for each, text in zip(elements, contents, strict=True)
    )
    starts = list(accumulate((size + len(", ") for size in sizes), initial=0))
    places = [_Place(_rank(content, 0), start) for content, start in zip(contents, starts, strict=False)]
    indexes = [bisect_left(starts, offset) for offset in _cuts(0, starts[-1], limit, [lambda start, end: places])]
    return [elements[start:end] for start, end in pairwise([0, *indexes]) if end]


def _cuts(start: int, end: int, limit: int, finders: list[_Finder]) -> Iterator[int]:
    """The offset at which each piece ends. A finder is asked only about what those before it left too long."""
    if end - start <= limit or not finders:
        yield end
        return
    places = [place for place in finders[0](start, end) if start < place.offset < end]
    cuts = [start, end]
    for _, offset in sorted(places):
        check_deadline()
        index = bisect_left(cuts, offset)
        before, after = offset - cuts[index - 1], cuts[index] - offset
        if before + after > limit and min(before, after) >= limit / 4:
            cuts.insert(index, offset)
    offsets = [place.offset for place in places]
    for left, right in pairwise(cuts):
        for inner_start, inner_end in _uneven_parts(left, right, limit, offsets):
            yield from _cuts(inner_start, inner_end, limit, finders[1:])


def _uneven_parts(start: int, end: int, limit: int, offsets: list[int]) -> list[tuple[int, int]]:
    """Where the only places are near the ends of a stretch, a short piece is better than a cut inside a block."""
    inside = offsets[bisect_right(offsets, start) : bisect_left(offsets, end)]
    if end - start <= limit or not inside:
        return [(start, end)]
    cut = min(inside, key=lambda offset: abs(start + end - 2 * offset))
    return _uneven_parts(start, cut, limit, inside) + _uneven_parts(cut, end, limit, inside)


def _rank(content: bytes, offset: int, kind: int = 0) -> tuple[int, int, int]:
    """An edit seldom touches the few bytes of the first hash. The second tells apart lines that start alike."""
    return kind, crc32(content[offset : offset + 32]), crc32(content[offset : offset + 512])


def _block_starts(content: bytes, start: int, end: int) -> Iterator[_Place]:
    """Where each heading, paragraph, table and fenced block of Markdown starts. Plain text has only paragraphs."""
    fence, in_table = b"", False
    next_kind: int | None = None  # of the next line that is not blank, if that must start a block
    for match in _LINE.finditer(content, start, end):
        check_deadline()
        line, stripped = match[0], match[0].strip(b"> \t\r\n\f")
        if fence:
            if stripped.startswith(fence) and not stripped.strip(fence):
                fence, next_kind = b"", _PARAGRAPH
        elif not stripped:
            next_kind = next_kind or _PARAGRAPH
        else:
            heading, opening, is_row = _HEADING.match(line), _FENCE.match(line), stripped.startswith(b"|")
            kind = next_kind or (_PARAGRAPH if opening or is_row != in_table else None)
            if heading and kind != _UNDER_HEADING:
                kind = len(heading[1])
            if kind:
                yield _Place(_rank(content, match.start(), kind), match.start())
            fence, in_table, next_kind = opening[1] if opening else b"", is_row, _UNDER_HEADING if heading else None


def _breaks(content: bytes, pattern: re.Pattern[bytes], start: int, end: int) -> Iterator[_Place]:
    for match in pattern.finditer(content, start, end):
        check_deadline()
        yield _Place(_rank(content, match.end()), match.end())


def _character_starts(content: bytes, step: int, start: int, end: int) -> Iterator[_Place]:
    for offset in range(start, end, step):
        while offset < end and content[offset] & 0xC0 == 0x80:  # inside a character of UTF-8
            offset += 1
        yield _Place(_rank(content, offset), offset)
