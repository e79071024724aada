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
from ditto.formats import documents
from ditto.words import shorten
from ditto.workflow.write_scopes import is_private

_MAX_FILES = 1000
_MAX_MATCHES = 200


def look(workspace: Workspace, tool: str, arguments: Json) -> ToolResult:
    return _TOOLS[tool](workspace, **arguments)


def check_in_bounds(workspace: Workspace, name: str, *, writing: bool = False) -> None:
    """Refuses credentials, and git's and ditto's own files, even through a symbolic link."""
    path = workspace.locate(name, writing=writing)
    # A target outside the workdir has an absolute name, and only its last part is checked.
    parts = path.relative_to(workspace.root).parts if path.is_relative_to(workspace.root) else path.parts[-1:]
    if any(map(is_private, parts)) or workspace.hides(path) or "/".join(parts) in workspace.labelled:
        raise Failure(Code.OUTSIDE_WORKDIR, f"{name} is off limits to tools")


def _read_file(workspace: Workspace, path: str, first_line: int = 1) -> ToolResult:
    check_in_bounds(workspace, path)
    content = workspace.read_bytes(path)
    lines = documents.text_of(content, path).split("\n")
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
    """Leaves out what git ignores, unless the pattern starts with a path that is itself ignored."""
    if os.path.isabs(pattern) or ".." in PurePath(pattern).parts:
        raise Failure(Code.OUTSIDE_WORKDIR, f"{pattern} leads outside the working folder")
    if os.path.isdir(workspace.base / pattern):
        pattern = os.path.join(pattern, "**")
    names = workspace.glob(pattern)
    start, base = workspace.literal_start(pattern), workspace.base
    probe = base / start / "any" if (base / start).is_dir() else base / start
    ignored = workspace.ignored([probe, *(base / name for name in names)])
    for name in names:
        if base / name not in ignored or (start.strip("./") and probe in ignored):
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
