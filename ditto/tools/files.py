"""`read_file`, `list_files` and `search_files`."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePath

from ditto.data import Json, sha256
from ditto.effects.results import ToolResult
from ditto.errors import Code, Failure
from ditto.files import disk
from ditto.files.workspace import Workspace
from ditto.words import shorten
from ditto.workflow.write_scopes import is_private

_MAX_FILES = 1000
_MAX_MATCHES = 200


def look(workspace: Workspace, tool: str, arguments: Json) -> ToolResult:
    return _TOOLS[tool](workspace, **arguments)


def check_in_bounds(workspace: Workspace, name: str, *, writing: bool = False) -> None:
    """Refuses private files. Checks both the name and its target, since the name may be a symbolic link."""
    target = workspace.name_of(workspace.locate(name, writing=writing))
    # A target outside the workdir has an absolute name, and only its last part is checked.
    parts = PurePath(target).parts[-1:] if os.path.isabs(target) else PurePath(target).parts
    if any(map(is_private, (*parts, PurePath(name).name))):
        raise Failure(Code.OUTSIDE_WORKDIR, f"{name} is off limits to tools")


def _read_file(workspace: Workspace, path: str, first_line: int = 1) -> ToolResult:
    check_in_bounds(workspace, path)
    content = workspace.read_bytes(path)
    lines = disk.decode(content, path).split("\n")
    return {
        "text": "\n".join(lines[max(0, int(first_line) - 1) :]),
        "reads": {workspace.key_for(path): sha256(content)},
    }


def _list_files(workspace: Workspace, glob: str = "") -> ToolResult:
    return {"text": _first_lines(matching_files(workspace, glob), _MAX_FILES) or "No file matches."}


def _search_files(workspace: Workspace, text: str, glob: str = "") -> ToolResult:
    def matches(wanted: str) -> Iterator[str]:
        for name in matching_files(workspace, glob):
            with suppress(Failure):  # not text, or too large
                for number, line in enumerate(disk.decode(workspace.read_bytes(name), name).split("\n"), start=1):
                    if wanted in line.casefold():
                        yield f"{name}:{number}: {shorten(line.strip(), 300)}"

    return {"text": _first_lines(matches(text.casefold()), _MAX_MATCHES) or "No line matches."}


def matching_files(workspace: Workspace, pattern: str) -> Iterator[str]:
    if os.path.isabs(pattern) or ".." in PurePath(pattern).parts:
        raise Failure(Code.OUTSIDE_WORKDIR, f"{pattern} leads outside the working folder")
    if os.path.isdir(workspace.base / pattern):
        pattern = os.path.join(pattern, "**")
    for name in workspace.glob(pattern):
        with suppress(Failure):
            check_in_bounds(workspace, name)
            yield name


def _first_lines(lines: Iterator[str], limit: int) -> str:
    kept = list(islice(lines, limit))
    if next(lines, None):
        kept.append("[There are more. Narrow the search.]")
    return "\n".join(kept)


_TOOLS: dict[str, Callable[..., ToolResult]] = {
    "read_file": _read_file,
    "list_files": _list_files,
    "search_files": _search_files,
}
