"""Three-way merges of text, by `git merge-file`. What an editor does to line endings and the BOM is no edit."""

import tempfile
from codecs import BOM_UTF8
from pathlib import Path

from ditto.errors import Failure
from ditto.files import disk
from ditto.files.git import run_git

_SPACER = "\x1f\n"


def lines_of(content: bytes) -> str | None:
    """The text with no BOM, with LF, and with one newline at its end. None if the content is not text."""
    try:
        text = disk.decode(content, "")
    except Failure:
        return None
    return None if "\0" in text else text.rstrip("\n") + "\n"


def saved_like(text: str, model: bytes) -> bytes:
    """The text with the BOM, line endings and final newline of `model`."""
    content = (text if model.endswith(b"\n") else text.removesuffix("\n")).encode()
    if 2 * model.count(b"\r\n") > model.count(b"\n"):
        content = content.replace(b"\n", b"\r\n")
    return BOM_UTF8 + content if model.startswith(BOM_UTF8) else content


def merge(base: str, edited: str, new: str, *, edits_win: bool = False) -> str | None:
    """`edited` and `new` both come from `base`. None if they clash. Raises OSError if git cannot be run."""
    if new in (base, edited):
        return edited
    if edited == base:
        return new
    if (merged := _merge_file(edited, base, new)) is not None:
        return merged
    # To git, changes to neighbouring lines clash, such as a corrected row and a new one below it. Spacers part them.
    spaced = [text.replace("\n", f"\n{_SPACER}") for text in (edited, base, new)]
    merged = _merge_file(*spaced, options=("--ours",) if edits_win else ())
    return None if merged is None else merged.replace(f"\n{_SPACER}", "\n")


def _merge_file(*versions: str, options: tuple[str, ...] = ()) -> str | None:
    with tempfile.TemporaryDirectory(prefix="ditto-") as folder:
        names = ("edited", "base", "new")
        for name, text in zip(names, versions, strict=True):
            Path(folder, name).write_bytes(text.encode())
        done = run_git(Path(folder), "merge-file", "--stdout", *options, *names)
    return None if done.returncode else done.stdout.decode()
