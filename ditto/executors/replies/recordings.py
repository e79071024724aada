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
from ditto.executors.replies.branches import joined_files, joined_replies
from ditto.executors.replies.ordering import by_task
from ditto.files import conflicts, disk
from ditto.formats.yaml_blocks import list_of_mappings
from ditto.memory import building
from ditto.specs.keywords import Checker
from ditto.specs.validation import schema_text, validated
from ditto.state.shapes import FileEntry, ReplyEntry
from ditto.workflow.project import shown

FORMAT = 2
_HEADER = "# Written by ditto. Commit it with the workflow. After a merge conflict, leave it and run with --record.\n"
_FILES_HEADER = (
    "# What ditto last wrote, to tell your edits from its own. Correct a reply above or the file, not this.\n"
)


class Recording(NamedTuple):
    replies: Mapping[str, ReplyEntry] = EMPTY  # by key
    files: Mapping[str, FileEntry] = EMPTY  # by path, from the recording's folder
    version: tuple[int, ...] | None = None  # of the file that this was read from
    is_joined: bool = False  # whether it holds both sides of a merge, which the file does not yet


def recording_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}.recording.yaml")


def load(path: Path, *, resolve: bool = False) -> Recording:
    """A file that is not there holds nothing. One with a merge conflict is refused, unless told to `resolve` it."""
    if not (version := _version_of(path)):
        return Recording()
    name = shown(path)
    try:
        text = disk.decode(path.read_bytes(), name)  # with no limit, since ditto must read whatever it has recorded
    except OSError as error:
        raise DittoError(f"cannot read {name}: {error.strerror}") from None
    except Failure as failure:
        raise DittoError(failure.message) from None
    if resolve and (marked := conflicts.between_markers(text)):
        # Git's own copies are better, since outside the markers it has mixed the lines of both branches.
        return _joined(conflicts.in_index(path) or marked, name)._replace(version=version)
    found = _parsed(text, name)._replace(version=version)
    # If a person has settled a conflict by taking one side, the written files may still hold the other's text.
    if found.files and (sides := conflicts.in_index(path)) and text in (sides.ours, sides.theirs):
        with suppress(DittoError):
            both = _joined(sides, name)
            return both._replace(version=version) if resolve else found._replace(files=both.files)
    return found


def update(path: Path, change: Callable[[Recording], Recording], known: Recording | None = None) -> None:
    """Applies a change to the file as it is now, with no other writer between. `known` saves reading it again."""
    try:
        with disk.folder_lock(Path(os.path.realpath(path)).parent):
            now = known if known and known.version == _version_of(path) else load(path, resolve=True)
            if (lists := _sorted(change(now))) != _sorted(now) or now.is_joined:
                disk.replace(Path(os.path.realpath(path)), "".join(_as_yaml(*lists)).encode())
    except OSError as error:
        raise DittoError(f"cannot write {shown(path)}: {error.strerror}; `resume` will try again") from None


def _parsed(text: str, name: str) -> Recording:
    data = _if_valid(text) or _checked(text, name)
    replies = {entry["key"]: entry for entry in data["replies"]}
    return Recording(replies, {entry["path"]: entry for entry in data.get("files", ())})


def _joined(sides: conflicts.Sides, name: str) -> Recording:
    ours, theirs = _parsed(sides.ours, f"{name} (our side)"), _parsed(sides.theirs, f"{name} (their side)")
    ancestor = Recording()
    with suppress(DittoError):  # it only helps to choose between the sides
        ancestor = _parsed(sides.ancestor, name) if sides.ancestor else ancestor
    replies = joined_replies(ours.replies, theirs.replies, ancestor.replies)
    return Recording(replies, joined_files(ours.files, theirs.files, ancestor.files), is_joined=True)


def _sorted(recording: Recording) -> tuple[list[ReplyEntry], list[FileEntry]]:
    return by_task(recording.replies.values()), sorted(recording.files.values(), key=lambda entry: entry["path"])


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
        advice = "leave it as it is, and run with --record, which keeps the replies of both sides"
        if not conflicts.between_markers(text):
            advice = "some of its markers are missing, so restore them with `git checkout --merge` on this file"
        message = f"this recording has a merge conflict; {advice}"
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
