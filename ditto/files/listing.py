"""Lists a checkout, or a copy of one, without going into what git ignores. Names are as in `ignoring.py`."""

import os
import stat
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from ditto.workflow.write_scopes import is_private


class FileStat(NamedTuple):
    """Enough to tell that a file has been written to, without reading it."""

    mode: int
    size: int
    modified_ns: int
    changed_ns: int
    inode: int

    @classmethod
    def of(cls, found: os.stat_result) -> "FileStat":
        return cls._make((found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino))


@dataclass
class Listing:
    files: dict[str, FileStat] = field(default_factory=dict)  # and symbolic links
    folders: list[str] = field(default_factory=list)  # each comes after the one that holds it


def list_tree(
    entries_of: Callable[[str], list[os.DirEntry[str]]],
    pass_over: Callable[[list[str]], Collection[str]],
    start: str = "",
) -> Listing:
    """`pass_over` is asked about one level of the tree at a time, since each question may cost a call to git."""
    listing, level = Listing(), [start]
    while level:
        entries = {}
        for folder in level:
            for entry in entries_of(folder):
                if entry.name[0] == "." and is_private(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    entries[f"{folder}{entry.name}/"] = entry
                elif entry.is_symlink() or entry.is_file():
                    entries[folder + entry.name] = entry
        passed_over, level = pass_over(list(entries)), []
        for name, entry in entries.items():
            if name in passed_over:
                continue
            if name[-1] == "/":
                level.append(name)
            else:
                try:
                    listing.files[name] = FileStat.of(entry.stat(follow_symlinks=False))
                except FileNotFoundError:  # it has just been removed
                    continue
        listing.folders += level
    return listing


def readable_entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def is_link(found: FileStat) -> bool:
    return stat.S_ISLNK(found.mode)
