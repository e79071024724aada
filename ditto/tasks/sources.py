"""The template functions that read files, and the note of what one attempt has read."""

import posixpath
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ditto.core.artifacts import fault_in_name
from ditto.core.data import File, Json, sha256
from ditto.core.errors import Code, Failure
from ditto.system import files, formats
from ditto.system.workspace import Workspace
from ditto.templates.rendering import Renderer

_NO_DEFAULT: Any = object()


class Sources:
    def __init__(self, workspace: Workspace, artifacts: Path) -> None:
        self._reads: dict[str, str | None] = {}
        self._workspace = workspace
        self._artifacts = artifacts

    def renderer(self, names: Mapping[str, Any]) -> Renderer:
        functions = {
            "read": _with_default(self._read),
            "load": _with_default(self._load),
            "file": _with_default(self._file),
            "files": _with_default(self._files),
            "artifact": _with_default(self._artifact),
        }
        return Renderer({**names, **functions}, self._part_of)

    def take_reads(self) -> dict[str, str | None]:
        """Each path read since the last call, with its SHA-256, or None if it was absent."""
        reads, self._reads = self._reads, {}
        return reads

    def bytes_of(self, name: str) -> bytes:
        self._reads[name] = None
        content = self._workspace.read_bytes(name)
        self._reads[name] = sha256(content)
        return content

    def _read(self, name: str) -> str:
        text = files.decode(self.bytes_of(name), name)
        if not text.strip():
            raise Failure(Code.EMPTY_SOURCE, f"{name} is empty")
        return text

    def _load(self, name: str) -> Json:
        return formats.parse(self._read(name), name)

    def _file(self, name: str) -> File:
        size = self._workspace.existing(name).stat().st_size
        base = posixpath.basename(name)
        return File(path=name, name=base, stem=posixpath.splitext(base)[0], size=size)

    def _files(self, pattern: str) -> list[File]:
        if not (names := self._workspace.glob(pattern)):
            raise Failure(Code.SOURCE_NOT_FOUND, f"no file matches {pattern}")
        return [self._file(name) for name in names]

    def _part_of(self, file: File, part: str) -> str:
        content = self.bytes_of(file["path"])
        return sha256(content) if part == "sha256" else files.decode(content, file["path"])

    def _artifact(self, name: str) -> Json:
        if fault := fault_in_name(name):
            raise Failure(Code.OUTSIDE_WORKDIR, fault)
        text = files.read_text(self._artifacts / name, f"the artifact {name}")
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

    call.__qualname__ = function.__name__.lstrip("_")  # as an error about its arguments should name it
    return call
