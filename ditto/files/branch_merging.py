"""Updates a written file that two branches have both changed, keeping only what people did to it."""

import difflib
from collections.abc import Iterator

from ditto.files.conflicts import Sides, between_markers
from ditto.files.merging import lines_of, merge

_MOST_LINES_TO_MATCH_EXACTLY = 3000  # beyond this, matching lines that repeat, such as blank ones, takes too long


def with_corrections(new: str, on_disk: str, written: Sides, *, edits_win: bool) -> str | None:
    """`new`, with whatever in the file ditto wrote on neither branch. None if those corrections clash.

    Git may have merged the file, or left markers in it, or a person may have chosen between the branches.
    Raises OSError if git cannot be run.
    """
    written = Sides(lines_of(written.ours.encode()) or "", lines_of(written.theirs.encode()) or "")
    has_own_markers = any(map(between_markers, (new, written.ours, written.theirs)))
    if has_own_markers or not (marked := between_markers(on_disk)):
        return merge(_uncorrected(on_disk, written.ours, written.theirs, new), on_disk, new, edits_win=edits_win)
    ours, theirs = (
        merge(_uncorrected(text, own, other, new, unlike), text, new, edits_win=edits_win)
        for text, unlike, own, other in (
            (marked.ours, marked.theirs, written.ours, written.theirs),
            (marked.theirs, marked.ours, written.theirs, written.ours),
        )
    )
    return None if ours is None or theirs is None else merge(new, ours, theirs)


def _uncorrected(text: str, own: str, other: str, new: str, other_text: str | None = None) -> str:
    """The mixture of ditto's two versions that the text was made from.

    `other_text` is the other side of the text's conflict markers. A line that it lacks comes from the `own` branch.
    """
    by_ditto, wanted = {*own.split("\n"), *other.split("\n")}, set(new.split("\n"))
    from_own_branch = set(text.split("\n")) - set((other_text or text).split("\n")) - by_ditto
    lines: list[str] = []
    for one, another, found in _aligned(own.split("\n"), other.split("\n"), text.split("\n")):
        if one != another and by_ditto.issuperset(found) and len(found) >= min(len(one), len(another)):
            lines += found
        elif from_own_branch.intersection(found):
            lines += one
        else:
            present = set(found)
            lines += max(one, another, key=lambda side: [len(each.intersection(side)) for each in (present, wanted)])
    return "\n".join(lines)


def _aligned(first: list[str], second: list[str], third: list[str]) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """Cuts three texts into corresponding passages, at each line that they all share."""
    in_second, in_third = _matches(first, second), _matches(first, third)
    i = j = k = 0
    for shared in sorted(in_second.keys() & in_third.keys()):
        yield first[i:shared], second[j : in_second[shared]], third[k : in_third[shared]]
        yield [first[shared]], [first[shared]], [first[shared]]
        i, j, k = shared + 1, in_second[shared] + 1, in_third[shared] + 1
    yield first[i:], second[j:], third[k:]


def _matches(one: list[str], other: list[str]) -> dict[int, int]:
    matcher = difflib.SequenceMatcher(None, one, other, autojunk=len(other) > _MOST_LINES_TO_MATCH_EXACTLY)
    return {a + offset: b + offset for a, b, size in matcher.get_matching_blocks() for offset in range(size)}
