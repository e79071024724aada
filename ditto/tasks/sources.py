"""The template functions that read files, and the note of what one attempt has read."""

import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ditto.core.artifacts import fault_in_name
from ditto.core.data import File, Json, sha256
from ditto.core.errors import Code, Failure
from ditto.core.frozen import frozen
from ditto.system import formats
from ditto.system.files import decode, encode, read_text
from ditto.system.workspace import Workspace
from ditto.tasks.scope import Scope
from ditto.templates.rendering import Renderer

Earlier = Callable[[str, str], tuple[str | None] | None]  # as `Versions.seen_by`, for one task

_NO_DEFAULT: Any = object()


class Sources:
    def __init__(self, workspace: Workspace, artifacts: Path, earlier: Earlier = lambda name, digest: None) -> None:
        self._earlier = earlier
        self.workspace = workspace
        self._artifacts = artifacts
        self._reads: dict[str, str | None] = {}

    def take_reads(self) -> dict[str, str | None]:
        """Each path read since the last call, with its SHA-256, or None if it was absent."""
        reads, self._reads = self._reads, {}
        return reads

    def renderer(self, scope: Scope) -> Renderer:
        folder = self.at(scope)
        functions = {
            name: _with_default(getattr(folder, name)) for name in ("read", "load", "file", "files", "artifact")
        }
        return Renderer(scope.names | functions, folder.part_of)

    def at(self, scope: Scope) -> "_Folder":
        return _Folder(self.workspace.at(scope.folder), self._artifacts, self._reads, self._earlier)


@frozen
class _Folder:
    workspace: Workspace
    artifacts: Path
    reads: dict[str, str | None]
    earlier: Earlier

    def bytes_of(self, name: str) -> bytes:
        self.reads[key := self.workspace.key_for(name)] = None
        content = self.workspace.read_bytes(name)
        digest = sha256(content)
        if seen := self.earlier(key, digest):
            if seen[0] is None:
                raise Failure(Code.SOURCE_NOT_FOUND, f"{name} did not exist before this run wrote it")
            digest = sha256(content := encode(seen[0]))
        self.reads[key] = digest
        return content

    def part_of(self, file: File, part: str) -> str:
        content = self.bytes_of(file["path"])
        return sha256(content) if part == "sha256" else decode(content, file["path"])

    def read(self, name: str) -> str:
        text = decode(self.bytes_of(name), name)
        if not text.strip():
            raise Failure(Code.EMPTY_SOURCE, f"{name} is empty")
        return text

    def load(self, name: str) -> Json:
        return formats.parse(self.read(name), name)

    def file(self, name: str) -> File:
        size = self.workspace.existing(name).stat().st_size
        base = posixpath.basename(name)
        return File(path=name, name=base, stem=posixpath.splitext(base)[0], size=size)

    def files(self, pattern: str) -> list[File]:
        if not (names := self.workspace.glob(pattern)):
            raise Failure(Code.SOURCE_NOT_FOUND, f"no file matches {pattern}")
        return [self.file(name) for name in names]

    def artifact(self, name: str) -> Json:
        if fault := fault_in_name(name):
            raise Failure(Code.OUTSIDE_WORKDIR, fault)
        text = read_text(self.artifacts / name, f"the artifact {name}")
        return formats.parse(text, name) if formats.is_data(name) else text


def _with_default(function: Callable[[str], Json]) -> Callable[..., Json]:
    def call(path: Any, default: Json = _NO_DEFAULT) -> Json:
        if isinstance(path, File):
            path = path["path"]
        if not isinstance(path, str):
            raise TypeError(f"expected a path, not {path}")
        try:
            return function(path)
        except Failure as failure:
            if default is _NO_DEFAULT or failure.code not in (Code.SOURCE_NOT_FOUND, Code.EMPTY_SOURCE):
                raise
            return default

    call.__qualname__ = function.__name__  # as an error about its arguments should name it
    return call
