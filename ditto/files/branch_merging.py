"""Updates a written file that two branches have both changed, keeping only what people did to it."""

import difflib
from collections import Counter
from collections.abc import Iterator

from ditto.files.conflicts import Sides, between_markers
from ditto.files.merging import lines_of, merge

_MOST_LINES_TO_MATCH_EXACTLY = 3000  # beyond this, matching lines that often repeat takes too long

Lines = list[str]


def with_corrections(new: str, on_disk: str, written: Sides, *, edits_win: bool) -> str | None:
    """`new`, with whatever in the file ditto wrote on neither branch. None if those corrections clash.

    Git may have merged the file, or left markers in it, or a person may have chosen between the branches.
    Raises OSError if git cannot be run.
    """

    def updated(text: str, own: str, other: str, other_text: str) -> str | None:
        merged = merge(_uncorrected(text, own, other, new, other_text), text, new, edits_win=edits_win)
        # If the texts were lined up wrongly, the result repeats a line, or has one that ditto no longer writes.
        lines, wanted = _counts(merged or ""), _counts(new)
        repeated = lines - (wanted | _counts(text))
        outdated = (lines.keys() - wanted.keys()) & (_counts(own) | _counts(other)).keys()
        return None if (repeated or outdated) and not edits_win else merged

    ours, theirs = (lines_of(each.encode()) or "" for each in (written.ours, written.theirs))
    if any(map(between_markers, (new, ours, theirs))) or not (marked := between_markers(on_disk)):
        return updated(on_disk, ours, theirs, on_disk)
    one, other = updated(marked.ours, ours, theirs, marked.theirs), updated(marked.theirs, theirs, ours, marked.ours)
    return None if one is None or other is None else merge(new, one, other)


def _uncorrected(text: str, own: str, other: str, new: str, other_text: str) -> str:
    """The mixture of ditto's two versions that the text was made from.

    `other_text` is the other side of the text's conflict markers. A line that it lacks comes from the `own` branch.
    """
    by_ditto = {*own.split("\n"), *other.split("\n")}
    from_own_branch = set(text.split("\n")) - set(other_text.split("\n"))
    lines: Lines = []
    for found, ours, theirs, wanted in _aligned([each.split("\n") for each in (text, own, other, new)]):
        # New content that has only known lines is what git makes of the two versions.
        versions = [ours, theirs, wanted] if by_ditto.issuperset(wanted) and ours != theirs else [ours, theirs]
        has_deletion = any(set(found) < set(each) for each in versions)
        if found in versions or (ours != theirs and by_ditto.issuperset(found) and not has_deletion):
            lines += found
            continue
        present, is_own = set(filter(None, found)), bool(from_own_branch.intersection(found))
        fits = [(len(present.intersection(each)), is_own and each is ours, each == wanted) for each in versions]
        lines += versions[fits.index(max(fits))]
    return "\n".join(lines)


def _aligned(texts: list[Lines]) -> Iterator[list[Lines]]:
    """Cuts the texts into corresponding passages, at each line that they all share."""
    matches = [_matches(texts[0], each) for each in texts]
    starts = [0] * len(texts)
    for shared in matches[0]:
        if all(shared in each for each in matches):
            ends = [each[shared] for each in matches]
            yield [text[start:end] for text, start, end in zip(texts, starts, ends, strict=True)]
            yield [[texts[0][shared]]] * len(texts)
            starts = [end + 1 for end in ends]
    yield [text[start:] for text, start in zip(texts, starts, strict=True)]


def _matches(one: Lines, other: Lines) -> dict[int, int]:
    """Where each line of one text is in the other. Blank lines are left out, since they would match anywhere."""
    here, there = ([index for index, line in enumerate(text) if line] for text in (one, other))
    is_long = len(there) > _MOST_LINES_TO_MATCH_EXACTLY
    matcher = difflib.SequenceMatcher(None, list(filter(None, one)), list(filter(None, other)), autojunk=is_long)
    return {here[a + step]: there[b + step] for a, b, size in matcher.get_matching_blocks() for step in range(size)}


def _counts(text: str) -> Counter[str]:
    return Counter(filter(None, text.split("\n")))
