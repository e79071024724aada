"""Changes to files, as data."""

from collections.abc import Mapping
from typing import NotRequired, TypeAlias, TypedDict


class FileChange(TypedDict):
    """`before` and `after` identify the file's content and mode. Each is None if there is no file."""

    before: str | None
    after: str | None
    diff: str
    text: NotRequired[str]
    executable: NotRequired[bool]
    mode: NotRequired[int]  # if the file is new, or its permissions have changed
    blob: NotRequired[str | None]  # only for a binary file: git's id of what it held before, if anything
    link: NotRequired[str]  # in place of `text`, for a symbolic link
    secrets: NotRequired[list[str]]  # names of secrets masked in the change; if set, it cannot be applied


Changes: TypeAlias = Mapping[str, FileChange]  # by path from the root of the workdir
ChangeUpdates: TypeAlias = Mapping[str, FileChange | None]  # None takes back an earlier change
