"""The template functions that read files and variables, and the record of what one attempt has read."""

import os
import posixpath
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, SupportsIndex

from ditto import limits
from ditto.data import ABSENT, File, Json, encode_exact, sha256
from ditto.effects.results import Reads, Version
from ditto.errors import Code, Failure
from ditto.executors.sources import SourceReader
from ditto.files.artifacts import fault_in_name
from ditto.files.disk import read_bytes
from ditto.files.workspace import Workspace
from ditto.formats import data_files, documents, ledgers
from ditto.formats.tables import Skip
from ditto.frozen import frozen
from ditto.masking.masker import Masker
from ditto.state.sources import SourceHistory, SourceKind
from ditto.tasks.file_lookups import Content, Matches, content_of, matches_of
from ditto.tasks.memo import Lookups
from ditto.tasks.namespace import Lookup, Namespace
from ditto.tasks.results import ResultView
from ditto.templates.deadline import leave_event_loop
from ditto.templates.rendering import Renderer, is_template
from ditto.workflow.references import Template


class Sources:
    def __init__(
        self,
        workspace: Workspace,
        artifacts: Path,
        history: SourceHistory | None = None,
        address: str = "",
        masker: Masker | None = None,
    ) -> None:
        """`history`, `address` and `masker` are left out for templates that belong to no task."""
        self.workspace = workspace
        self.artifacts = artifacts
        self.history = history or SourceHistory()
        self.address = address
        self.reads: dict[str, Version] = {}
        self.masked: set[str] = set()  # the secrets that have been masked in this attempt's data
        self._masker = masker or Masker()

    def unrecorded(self) -> "Sources":
        """A copy whose reads are not recorded, for templates that do not affect the task's result."""
        return Sources(self.workspace, self.artifacts)

    def take_reads(self, *, may_name_secrets: bool = False) -> Reads:
        """Each source read since the last call, less any whose name holds a secret."""
        reads, self.reads = self.reads, {}
        if may_name_secrets:
            return {key: version for key, version in reads.items() if not self._masker.names_in(key)}
        return reads

    def mask(self, data: Json) -> Json:
        """Masks data that later steps will use. Notes which secrets `***` now stands for."""
        return self._masker.mask(data, self.masked)

    def quotable(self, text: str) -> str:
        """Masks text that is only shown to a model or a person, such as a command in a message."""
        return str(self._masker.mask(text))

    def renderer(self, namespace: Namespace) -> Renderer:
        folder = self.at(namespace)
        return Renderer(self._names(namespace, folder), folder.part_of)

    def masking_renderer(self, namespace: Namespace) -> Renderer:
        """A renderer that masks secrets in its values, for data that will be journaled."""
        folder = self.at(namespace)
        return _MaskingRenderer(self._names(namespace, folder), folder.part_of, self.mask)

    def at(self, namespace: Namespace) -> "_Folder":
        item = self.address.rpartition("]")[0], namespace.values.get("index")  # `key` is rendered before an item exists
        return _Folder(self.workspace.at(namespace.folder), self, namespace.artifacts, Lookups(namespace.memo, item))

    def _names(self, namespace: Namespace, folder: "_Folder") -> dict[str, Any]:
        return {
            **namespace.values,
            "tasks": Lookup(lambda name: ResultView(namespace.find(name), folder.lookups)),
            "env": Lookup(partial(self._variable, namespace.values["env"]), "the variable {} is not set"),
            "read": folder.read,
            "load": folder.load,
            "file": folder.file,
            "files": folder.files,
            "artifact": folder.artifact,
        }

    def _variable(self, variables: dict[str, str], name: str) -> str:
        value = variables.get(name)
        if not self._masker.names_in(value):  # a new credential is no reason to repeat work
            self.reads[SourceKind.VARIABLE.key(name)] = None if value is None else sha256(encode_exact(value))
        return variables[name]


@frozen
class _MaskingRenderer(Renderer):
    """Masks what templates bring in. What the author wrote as plain data stays as it is."""

    mask: Callable[[Json], Json]

    def data(self, template: Template) -> Json:
        value = super().data(template)
        return self.mask(value) if is_template(template) else value

    def text(self, template: Template) -> str:
        text = super().text(template)
        return str(self.mask(text)) if is_template(template) else text


def _template_function(method: Callable[..., Json]) -> Callable[..., Json]:
    """Lets a template pass a file in place of a path, and a `default` for a file that is missing or empty."""

    def call(folder: "_Folder", path: object, default: Json = ABSENT, **options: object) -> Json:
        if isinstance(path, File):
            path = path["path"]
        if not isinstance(path, str):
            raise TypeError(f"expected a path, not {path}")
        try:
            return method(folder, path, **options)
        except Failure as failure:
            if default is ABSENT or failure.code not in (Code.SOURCE_NOT_FOUND, Code.EMPTY_SOURCE):
                raise
            return default

    # So that a TypeError about the arguments names the template function.
    call.__qualname__ = method.__qualname__ = method.__name__
    return call


@frozen
class _Folder:
    workspace: Workspace
    sources: Sources
    artifacts: str
    lookups: Lookups

    @property
    def _reader(self) -> SourceReader:
        return SourceReader(self.sources.workspace, self.sources.history, {})

    def bytes_of(self, name: str) -> bytes:
        return self._content(name).data

    def _content(self, name: str) -> Content:
        if self.workspace.holds_labels(name):
            raise Failure(Code.NOT_SAFE, f"{name} holds the eval's labels, so no task may read it", final=True)
        reads, key = self.sources.reads, SourceKind.FILE.key(self.workspace.key_for(name))
        reads[key] = None  # if the read fails, the task has seen that the file is absent
        content = content_of(self.workspace, name, self.lookups)
        reads[key] = content.sha256
        if earlier := self.sources.history.first_seen_by(self.sources.address, key, content.sha256):
            reads[key], text = earlier
            if text is None:
                raise Failure(Code.SOURCE_NOT_FOUND, f"{name} did not exist before this run wrote it")
            content = Content(data := encode_exact(text), sha256(data))
            if content.sha256 != reads[key]:
                message = f"{name} held a secret before this run replaced it, so that text was not kept"
                raise Failure(Code.MASKED_SECRET, message, final=True)
        if (target := self.workspace.link_target(name)) is not None:  # `write` knows the file by that name
            reads[SourceKind.FILE.key(target)] = reads[key]
        return content

    def _parsed(self, name: str, parse: Callable[..., Json], **options: Hashable) -> Json:
        content = self._content(name)

        def make() -> Json:
            if len(content.data) > limits.MIB:
                leave_event_loop()
            return parse(content.data, name=name, **options)

        key = (self.workspace.base, name, parse, *options.values())
        return self.lookups.at_version(key, content.sha256, make, len(content.data))

    def part_of(self, file: File, part: str) -> Json:
        name = file["path"]
        if part == "size":
            key = SourceKind.SIZE.key(self.workspace.key_for(name))
            size = self.sources.reads[key] = self._reader.version(key)
            return file["size"] if size is None else int(size)  # the file may have moved since it was listed
        if part == "sha256":
            return self._content(name).sha256
        return self._parsed(name, documents.pages_of if part == "pages" else documents.text_of)

    @_template_function
    def read(self, name: str, encoding: object = "utf-8") -> str:
        text: str = self._parsed(name, documents.text_of, encoding=str(encoding))
        if not text or text.isspace():
            raise Failure(Code.EMPTY_SOURCE, f"{name} is empty")
        return text

    @_template_function
    def load(
        self,
        name: str,
        separator: object = None,
        skip: object = None,
        encoding: object = None,
        sheet: object = None,
        key: object = None,
    ) -> Json:
        options = data_files.Options(_separator(separator), _skip(skip), _text(encoding), _text(sheet))
        if not (column := _text(key)):
            return self._parsed(name, data_files.load, options=options)
        if options != data_files.Options():
            raise ValueError("`key` reads a file as `merge` does, which takes no other option")
        return self._parsed(name, ledgers.rows_in, key=column)

    @_template_function
    def file(self, name: str) -> File:
        try:
            size = self.workspace.existing(name).stat().st_size
        except Failure:
            self.sources.reads[SourceKind.SIZE.key(self.workspace.key_for(name))] = None
            raise
        base = posixpath.basename(name)
        return File(path=name, name=base, stem=posixpath.splitext(base)[0], size=size)

    @_template_function
    def files(self, pattern: str) -> list[File]:
        sources, history = self.sources, self.sources.history
        subject = self.workspace.key_for(pattern)
        matches = matches_of(self.workspace, pattern, self.lookups)
        version, makers = self.lookups.at_version(
            ("version", self.workspace.base, pattern),
            (matches, len(history.created), len(history.deleted)),
            lambda: (self._reader.glob_version(subject, matches.paths), self._fan_outs_that_made(matches)),
        )
        sources.reads[SourceKind.GLOB.key(subject)] = version
        names = matches.names
        # A fan-out that lists its files again must not take what its own items wrote for new ones.
        if sources.address in makers:
            own = f"{sources.address}["
            names = [n for n, path in zip(*matches, strict=True) if not history.created.get(path, "").startswith(own)]
        if not names:
            raise Failure(Code.SOURCE_NOT_FOUND, f"no file matches {pattern}")
        key = "files", self.workspace.base, pattern
        return self.lookups.at_version(key, (matches, names), lambda: _Files(map(self.file, names), self.workspace))

    def _fan_outs_that_made(self, matches: Matches) -> set[str]:
        created = self.sources.history.created
        makers = (created[path] for path in matches.paths if path in created)
        return {address[: bracket.start()] for address in makers for bracket in re.finditer(r"\[", address)}

    @_template_function
    def artifact(self, name: str) -> Json:
        if fault := fault_in_name(name):
            raise Failure(Code.OUTSIDE_WORKDIR, fault)
        content = read_bytes(self.sources.artifacts / self.artifacts / name, f"the artifact {name}")
        return data_files.load(content, name) if data_files.is_data(name) else documents.text_of(content, name)


class _Files(list[File]):
    """A list that items may share. A file can grow without changing its folder, so its size is looked up on use."""

    def __init__(self, files: Iterable[File], workspace: Workspace) -> None:
        super().__init__(files)
        self._base = workspace.base

    def __iter__(self) -> Iterator[File]:
        return map(self._as_it_is_now, super().__iter__())

    def __getitem__(self, at: SupportsIndex | slice) -> Any:
        found = super().__getitem__(at)
        return list(map(self._as_it_is_now, found)) if isinstance(found, list) else self._as_it_is_now(found)

    def _as_it_is_now(self, file: File) -> File:
        with suppress(OSError):
            return File(file, size=os.path.getsize(os.path.join(self._base, file["path"])))
        return file


def _text(given: object) -> str | None:
    return None if given is None else str(given)


def _separator(given: object) -> str | None:
    if given is not None and (not isinstance(given, str) or len(given) != 1 or given in '"\r\n'):
        raise ValueError(f"`separator` is one character, such as ';' or '\\t', not {given!r}")
    return _text(given)


def _skip(given: object) -> Skip:
    match given:
        case None:
            return Skip()
        case int(above) if above >= 0:
            return Skip(above)
        case [int(above), int(below)] if above >= 0 and below >= 0:
            return Skip(above, below)
    raise ValueError(f"`skip` is the number of lines above the header, or [above, below], not {given!r}")
