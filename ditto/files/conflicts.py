"""The versions of a file that git could not merge."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ditto.files.git import run_git

_MARKER = re.compile(r"(<{7}|\|{7}|={7}|>{7})( .*)?\r?")


class Sides(NamedTuple):
    ours: str
    theirs: str
    ancestor: str | None = None


def between_markers(text: str) -> Sides | None:
    """The text with each conflict settled for one side, and for the other. None if it has no complete conflict."""
    if "<<<<<<<" not in text:
        return None
    ours: list[str] = []
    theirs: list[str] = []
    following = {"": "<", "<": "|=", "|": "=", "=": ">"}
    section, has_conflict = "", False
    for line in text.split("\n"):
        if _MARKER.fullmatch(line) and line[0] in following[section]:
            section = line[0].strip(">")
            has_conflict |= not section
            continue
        if section in ("", "<"):
            ours.append(line)
        if section in ("", "="):
            theirs.append(line)
    return Sides("\n".join(ours), "\n".join(theirs)) if has_conflict and not section else None


def left_by_git(content: bytes, new: bytes, former: str | None = None) -> bool:
    """Whether a written file has conflict markers, when neither its new content nor its former text has any."""
    found, wanted = (between_markers(each.decode("utf-8-sig", "replace")) for each in (content, new))
    return bool(found) and not wanted and not between_markers(former or "")


def in_index(path: Path) -> Sides | None:
    """Each branch's own version, which git remembers even after `git add`, until the next checkout or merge."""
    with suppress(OSError, UnicodeError):
        listed = run_git(path.parent, "ls-files", "--unmerged", "--resolve-undo", "--", f":(literal){path.name}")
        blobs = {stage: blob for blob, stage in re.findall(r"(?m)^\d+ (\w+) ([123])\t", listed.stdout.decode())}
        texts = {stage: run_git(path.parent, "cat-file", "blob", blob).stdout for stage, blob in blobs.items()}
        if texts.get("2") and texts.get("3"):
            ours, theirs, ancestor = (texts.get(stage, b"").decode("utf-8-sig") for stage in "231")
            return Sides(ours, theirs, ancestor or None)
    return None
