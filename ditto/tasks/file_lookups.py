"""Reads files and globs for templates, and does so again only if the disk shows a change."""

import os
import posixpath
import re
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from ditto.data import sha256
from ditto.files.disk import read_bytes
from ditto.files.listing import FileStat
from ditto.files.workspace import Workspace
from ditto.tasks.memo import Lookups

_SECOND = 10**9
_FINE_TICK = _SECOND // 20
_COARSE_TICK = 2 * _SECOND  # where a file system keeps only whole seconds
_FOLDER_IN_BRACES = re.compile(r"\{.*/.*\}")

_Stamps: TypeAlias = dict[str, FileStat] | None  # by path; None if they could not show a change


class Content(NamedTuple):
    data: bytes
    sha256: str


class Matches(NamedTuple):
    names: list[str]
    paths: list[str]  # the same files, from the root


def content_of(workspace: Workspace, name: str, lookups: Lookups) -> Content:
    path = workspace.existing(name)

    def read() -> tuple[_Stamps, Content]:
        stamps, data = _stamps([str(path)]), read_bytes(path, name)
        return stamps, Content(data, sha256(data))

    return lookups.checked(("content", path), read, _is_unchanged, os.path.getsize(path))[1]


def matches_of(workspace: Workspace, pattern: str, lookups: Lookups) -> Matches:
    def find() -> tuple[_Stamps, Matches]:
        stamps = None if _FOLDER_IN_BRACES.search(pattern) else _stamps(_folders_searched(workspace, pattern))
        names = workspace.glob(pattern)
        return stamps, Matches(names, [posixpath.normpath(workspace.key_for(name)) for name in names])

    if workspace.is_behind:  # only `glob` can tell whether that matters to this pattern
        return find()[1]
    return lookups.checked(("matches", workspace.base, pattern), find, _is_unchanged)[1]


def _folders_searched(workspace: Workspace, pattern: str) -> Iterator[str]:
    """Each folder in which a new or missing name could change what the pattern matches."""
    from wcmatch import glob

    start = workspace.literal_start(posixpath.dirname(pattern))
    yield (top := os.path.join(workspace.base, start or "/" * pattern.startswith("/")))
    parts = pattern[len(start) :].lstrip("/").split("/")
    for depth in range(1, len(parts) + ("**" in parts[-1])):
        found = glob.glob("/".join(parts[:depth]) + "/", root_dir=top, flags=glob.GLOBSTAR | glob.BRACE)
        yield from (os.path.join(top, name) for name in found)


def _stamps(paths: Iterable[str]) -> _Stamps:
    """File times move in ticks, so a second change within one tick would leave them as they are."""
    now = time.time_ns()
    try:
        stamps = {path: FileStat.of(os.stat(path)) for path in paths}
    except (OSError, ValueError):
        return None
    times = (each.changed_ns for each in stamps.values())
    return stamps if all(now - then > (_FINE_TICK if then % _SECOND else _COARSE_TICK) for then in times) else None


def _is_unchanged(kept: tuple[_Stamps, object]) -> bool:
    return kept[0] is not None and _stamps(kept[0]) == kept[0]
