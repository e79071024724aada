"""Diffs and patches, in the format that `git apply` takes."""

import base64
import hashlib
import io
import shutil
import string
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ditto.data import decode_exact, encode_exact
from ditto.effects.changes import Changes, FileChange
from ditto.errors import DittoError
from ditto.files.git import git

_MOST_LINES_FOR_DIFFLIB = 1000  # it takes quadratic time, but recorded prompts hold diffs as it words them
_LINE_LENGTHS = string.ascii_uppercase + string.ascii_lowercase  # how a line of a binary patch gives its length
_NO_BLOB = "0" * 40


def hunks(old: str, new: str, old_name: str, new_name: str) -> str:
    import difflib

    before, after = (io.StringIO(text, newline="\n").readlines() for text in (old, new))
    if min(len(before), len(after)) > _MOST_LINES_FOR_DIFFLIB and shutil.which("git") and old != new:
        return f"--- {old_name}\n+++ {new_name}\n{_hunks_by_git(old, new)}"
    lines = difflib.unified_diff(before, after, old_name, new_name)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _hunks_by_git(old: str, new: str) -> str:
    with tempfile.TemporaryDirectory(prefix="ditto-") as folder:
        for name, text in (("old", old), ("new", new)):
            Path(folder, name).write_bytes(encode_exact(text))
        options = ("--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=3")
        diff = git(Path(folder), "-c", "core.autocrlf=false", "diff", *options, "old", "new", may_exit=1)
    return decode_exact(diff[diff.index(b"\n@@") + 1 :])


def blob_id(text: str) -> str:
    """Git's name for a file's content, which a binary patch must give."""
    content = encode_exact(text)
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def as_patch(changes: Changes, workdir: Path) -> str:
    """Unlike the diffs that people and judges are shown, this has binary files, and names from the repository's top."""
    prefix = ""
    with suppress(DittoError):
        prefix = decode_exact(git(workdir, "rev-parse", "--show-prefix")).removesuffix("\n")
    return "".join(_with_prefix(_patch_of(change), name, prefix) for name, change in changes.items())


def _with_prefix(patch: str, name: str, prefix: str) -> str:
    head, separator, hunks = patch.partition("\n@@")
    for side in "ab":
        head = head.replace(f" {side}/{name}", f" {side}/{prefix}{name}")
    return head + separator + hunks


def _patch_of(change: FileChange) -> str:
    if "blob" not in change:
        return change["diff"]
    head = change["diff"].rpartition("Binary files ")[0]
    after = blob_id(change["text"]) if "text" in change else _NO_BLOB
    content = encode_exact(change.get("text", ""))
    lines = "".join(_base85_lines(zlib.compress(content)))
    return f"{head}index {change['blob'] or _NO_BLOB}..{after}\nGIT binary patch\nliteral {len(content)}\n{lines}\n"


def _base85_lines(content: bytes) -> Iterator[str]:
    for start in range(0, len(content), len(_LINE_LENGTHS)):
        piece = content[start : start + len(_LINE_LENGTHS)]
        yield f"{_LINE_LENGTHS[len(piece) - 1]}{base64.b85encode(piece, pad=True).decode()}\n"
