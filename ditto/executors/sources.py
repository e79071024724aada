"""Looks at sources as they are now: for a task that reads them, around a command, and at a resume."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ditto.data import digest, encode_exact, sha256
from ditto.effects.actions import Checks, Command, Effect, FileRead, FunctionCall, McpCall
from ditto.effects.results import Reads, Version
from ditto.errors import Failure
from ditto.files.disk import decode
from ditto.files.workspace import Workspace
from ditto.state.sources import SourceHistory, SourceKind, parse_key
from ditto.templates.rendering import strings_in
from ditto.tools import files as file_tools

_WORD = re.compile(r""""([^"\n]+)"|'([^'\n]+)'|([^\s"';|&<>()=`]+)""")
_MOST_WORDS = 1000
_LONGEST_TEXT = 20_000  # characters of an argument that are searched for file names
_MOST_MATCHING_FILES = 200
_EXISTS = "exists"  # the version of a file whose content nothing has read


class _Snapshot(NamedTuple):
    version: Version
    known: set[Version]  # those that any task has read so far, and the one that the run last left


class SourceReader:
    def __init__(self, workspace: Workspace, history: SourceHistory, variables: Mapping[str, str]) -> None:
        self._workspace = workspace
        self._history = history
        self._variables = variables

    def version(self, key: str) -> Version:
        kind, subject = parse_key(key)
        try:
            match kind:
                case SourceKind.FILE:
                    return sha256(self._workspace.read_bytes(subject))
                case SourceKind.VARIABLE:
                    return sha256(encode_exact(self._variables[subject])) if subject in self._variables else None
                case SourceKind.SIZE:
                    return str(self._workspace.existing(subject).stat().st_size)
                case SourceKind.GLOB:
                    return self.glob_version(subject, self._workspace.glob(subject))
                case SourceKind.LISTING:
                    return self.glob_version(subject, self._listed(subject))
                case SourceKind.SEARCH:
                    return json.dumps(self._found(*json.loads(subject)))
        except Failure:
            return None

    def glob_version(self, pattern: str, matches: list[str]) -> str:
        """A hash of a glob's matches, as they would be if the run itself had created and deleted nothing."""
        names = {name for name in matches if name not in self._history.created}
        if self._history.deleted:
            names.update(self._workspace.matching(self._history.deleted, posixpath.normpath(pattern)))
        return digest(sorted(names))

    def reads_of(self, read: FileRead) -> Reads:
        """The sources behind a listing, a search or a failed `read_file`. A successful one reports its own."""
        key_for = self._workspace.at(read.folder).key_for
        if read.tool == "read_file":
            keys = [SourceKind.FILE.key(key_for(read.arguments["path"]))]
        else:
            pattern = key_for(read.arguments.get("glob", ""))
            pattern = posixpath.join(pattern, "**") if os.path.isdir(self._workspace.root / pattern) else pattern
            if read.tool == "list_files":
                keys = [SourceKind.LISTING.key(pattern)]
            else:
                keys = [SourceKind.SEARCH.key(json.dumps([read.arguments["text"], pattern], ensure_ascii=False))]
        reads = {key: self.version(key) for key in keys}
        if read.tool == "search_files":
            found = map(SourceKind.FILE.key, json.loads(reads[keys[0]] or "[]"))
            reads |= {key: self.version(key) for key in found}
        return reads

    def files_named_by(self, effect: Effect) -> dict[str, _Snapshot]:
        """The sources that an effect mentions, as they are now. A change while it runs is credited to the effect."""
        if not self._history.has_files:
            return {}
        snapshots = {}
        for path in dict.fromkeys(islice(self._paths_in(effect), _MOST_WORDS)):
            key = SourceKind.FILE.key(path)
            if self._history.was_read(key) or self._history.was_read(SourceKind.SIZE.key(path)):
                snapshots[path] = _Snapshot(self.version(key), self._known_versions(path))
            elif self._history.has_globs:
                exists = os.path.isfile(os.path.join(self._workspace.root, path))
                snapshots[path] = _Snapshot(_EXISTS if exists else None, set())
        return snapshots

    def changes_since(self, earlier: dict[str, _Snapshot], effect: Effect) -> list[tuple[str, Version, Version]]:
        """Each path with a version before and after. `earlier` is what `files_named_by` gave before the effect."""
        changes = []
        for path, now in self.files_named_by(effect).items():
            then = earlier.get(path, _Snapshot(now.version, set()))
            befores = [then.version, *now.known - then.known]  # another task may have read or changed it meanwhile
            changes += [(path, before, now.version) for before in dict.fromkeys(befores) if before != now.version]
        return changes

    def _known_versions(self, path: str) -> set[Version]:
        known = self._history.versions_read(SourceKind.FILE.key(path))
        return known | {self._history.latest[path]} if path in self._history.latest else known

    def _paths_in(self, effect: Effect) -> Iterator[str]:
        """Each argument of the effect, and each word in one, taken as a path. Most will not be files."""
        match effect:
            case Command(working_copy=None):
                folder, texts = effect.folder, [*effect.argv, *effect.env.values()]
            case Checks(working_copy=None):
                for command, _, _ in effect.steps:
                    yield from self._paths_in(command)
                return
            case FunctionCall() | McpCall():
                folder, texts = ".", [text for _, text in strings_in(effect.arguments)]
            case _:
                return
        for text in texts:
            for word in filter(None, (text, *("".join(parts) for parts in _WORD.findall(text[:_LONGEST_TEXT])))):
                if len(word) < 1000 and word.isprintable():
                    yield posixpath.normpath(posixpath.join(folder, word)).removeprefix(f"{self._workspace.root}/")

    def _listed(self, pattern: str) -> list[str]:
        """The matching files, except recordings, which come and go as a run works."""
        matching = file_tools.matching_files(self._workspace, pattern)
        return [name for name in matching if not name.endswith(".recording.yaml")]

    def _found(self, text: str, pattern: str) -> list[str]:
        def holds_text(name: str) -> bool:
            with suppress(Failure):
                return text.casefold() in decode(self._workspace.read_bytes(name), name).casefold()
            return False

        return list(islice(filter(holds_text, self._listed(pattern)), _MOST_MATCHING_FILES))
