"""The recording: model replies, and what was written, in a file that is made to be committed and reviewed."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import yaml

from ditto.data import EMPTY, Json, from_json
from ditto.errors import DittoError, Failure, InvalidFile, Problem
from ditto.files import disk
from ditto.formats.yaml_blocks import list_of_mappings
from ditto.memory import building
from ditto.specs.keywords import Checker
from ditto.specs.validation import schema_text, validated
from ditto.state.shapes import FileEntry, ReplyEntry
from ditto.workflow.project import shown

FORMAT = 2
_HEADER = (
    "# Written by ditto. Commit it with the workflow; after a merge conflict, take either side and record again.\n"
)
_FILES_HEADER = (
    "# What ditto last wrote, to tell your edits from its own. Correct a reply above or the file, not this.\n"
)


class Recording(NamedTuple):
    replies: Mapping[str, ReplyEntry] = EMPTY  # by key
    files: Mapping[str, FileEntry] = EMPTY  # by path, from the recording's folder
    version: tuple[int, ...] | None = None  # of the file that this was read from


def recording_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}.recording.yaml")


def load(path: Path) -> Recording:
    """A file that is not there holds nothing."""
    if not (version := _version_of(path)):
        return Recording()
    name = shown(path)
    try:
        text = disk.decode(path.read_bytes(), name)  # with no limit, since ditto must read whatever it has recorded
    except OSError as error:
        raise DittoError(f"cannot read {name}: {error.strerror}") from None
    except Failure as failure:
        raise DittoError(failure.message) from None
    data = _if_valid(text) or _checked(text, name)
    replies = {entry["key"]: entry for entry in data["replies"]}
    return Recording(replies, {entry["path"]: entry for entry in data.get("files", ())}, version)


def update(path: Path, change: Callable[[Recording], Recording], known: Recording | None = None) -> None:
    """Applies a change to the file as it is now, with no other writer between. `known` saves reading it again."""
    try:
        with disk.folder_lock(Path(os.path.realpath(path)).parent):
            now = known if known and known.version == _version_of(path) else load(path)
            if (lists := _sorted(change(now))) != _sorted(now):
                disk.replace(Path(os.path.realpath(path)), "".join(_as_yaml(*lists)).encode())
    except OSError as error:
        raise DittoError(f"cannot write {shown(path)}: {error.strerror}; `resume` will try again") from None


def _sorted(recording: Recording) -> tuple[list[ReplyEntry], list[FileEntry]]:
    """Each task's own replies stay in order."""
    replies = sorted(recording.replies.values(), key=lambda entry: entry["task"])
    return replies, sorted(recording.files.values(), key=lambda entry: entry["path"])


def _as_yaml(replies: list[ReplyEntry], files: list[FileEntry]) -> Iterator[str]:
    yield f"{_HEADER}format: {FORMAT}\n"
    yield from list_of_mappings("replies", replies)
    if files:
        yield _FILES_HEADER
        yield from list_of_mappings("files", files)


def _if_valid(text: str) -> Json:
    """The data, or None if anything is amiss. Much quicker than `_checked`, which keeps positions and has limits."""
    with suppress(yaml.YAMLError, ValueError, LookupError, TypeError, RecursionError), building():
        data = yaml.load(text, yaml.CBaseLoader)
        data["format"] = int(data["format"])
        if data["format"] <= FORMAT and not any(Checker(schema_text("recording")).errors(data)):
            for entry in data["replies"]:
                from_json(entry.get("native", "null"))
            return data
    return None


def _checked(text: str, name: str) -> Json:
    if marker := re.search(r"^(<{7}|={7}|>{7}).*", text, re.MULTILINE):
        message = "this recording has a merge conflict; take either side, and record again"
        raise InvalidFile([Problem(name, text.count("\n", 0, marker.start()) + 1, 1, message, marker[0])])
    if (version := re.search(r"^format: *([0-9]{1,9})$", text, re.MULTILINE)) and int(version[1]) > FORMAT:
        raise DittoError(
            f"{name} has recording format {version[1]}, and this ditto reads up to format {FORMAT}; upgrade ditto"
        )
    document = validated(text, name, "recording")
    document.check()
    for index, entry in enumerate(document.data["replies"]):
        try:
            from_json(entry.get("native", "null"))
        except ValueError as error:
            document.report(("replies", index, "native"), f"not valid JSON: {error}")
    document.check()
    return document.data


def _version_of(path: Path) -> tuple[int, ...] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_ctime_ns
