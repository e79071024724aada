"""The record of what `write` has put in files, which tells a person's edit from ditto's own work.

The state folder keeps one entry for each file, whichever workflow wrote it. A recording keeps a copy of its workflow's
entries, so that they reach a fresh clone.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from ditto.data import sha256
from ditto.journal.log import RunLog
from ditto.journal.store import Journal
from ditto.state.shapes import FileEntry, Written

_MOST_EARLIER_VERSIONS = 20


class WrittenFiles:
    """Its methods take names from the root of the workdir.

    Entries hold paths from the folder above the state folder, or from the recording's, so that a project can move.
    """

    def __init__(
        self, journal: Journal, log: RunLog, root: Path, workflow: Path, recorded: Mapping[str, FileEntry]
    ) -> None:
        self._journal = journal
        self._log = log
        self._root = root
        self._home = Path(os.path.realpath(journal.folder.parent))
        self._folder = Path(os.path.realpath(workflow.parent))
        self._workflow = os.path.relpath(self._folder / workflow.name, self._home)
        self._recorded = {os.path.relpath(self._folder / path, root): entry for path, entry in recorded.items()}
        self._changed: dict[str, FileEntry | None] = {}  # by this runner; None if forgotten

    def is_latest(self, name: str, on_disk: str) -> bool:
        """Whether the file is just what ditto last wrote."""
        return any(on_disk == entry["sha256"] for entry in self._entries(name))

    def is_unedited(self, name: str, on_disk: str) -> bool:
        """Whether the file is as some run left it. It may be an older version, as after `git checkout`."""
        return any(
            on_disk in (entry["sha256"], entry.get("left"), *entry.get("earlier", ())) for entry in self._entries(name)
        )

    def base_of(self, name: str, on_disk: str) -> Written | None:
        """What ditto wrote, before a person made the file what it is now. None if there is no record of the file."""
        stored = self._stored(name)
        if stored and "last_edit" in stored and stored["last_edit"]["on_disk"] == on_disk:
            return stored["last_edit"]["base"]
        # The recording is checked out along with the file, so it knows best. Its text may have been changed by hand.
        if not (entries := self._entries(name)):
            return None
        wanted = entries[0]["sha256"]
        texts = (entry["text"] for entry in entries if "text" in entry and sha256(entry["text"].encode()) == wanted)
        return Written(sha256=wanted) if (text := next(texts, None)) is None else Written(sha256=wanted, text=text)

    def expect(self, name: str, digest: str) -> None:
        """Notes content that is about to be written, so that after a kill it is not taken for an edit."""
        if entry := self._stored(name) or self._from_recording(name):
            self._store(name, entry | {"earlier": _latest(*entry.get("earlier", ()), digest)})

    def remember(self, name: str, written: Written, sources: list[str], edit: tuple[str, Written] | None) -> None:
        """`edit` is the hash of an edited file that has been merged or replaced, and what that file came from."""
        stored, recorded = self._stored(name), self._recorded.pop(name, None)
        entry = FileEntry(path=self._path_of(name), sha256=written["sha256"])
        if sources:
            entry["sources"] = [self._path_of(each) for each in sources]
        if "text" in written:
            entry["text"] = written["text"]
        known = [
            *(stored.get("earlier", ()) if stored else ()),
            *(each["sha256"] for each in (recorded, stored) if each),
        ]
        if earlier := _latest(*(each for each in known if each != written["sha256"])):
            entry["earlier"] = earlier
        if edit:
            entry["last_edit"] = {"on_disk": edit[0], "base": edit[1]}
        elif stored and "last_edit" in stored and stored["sha256"] == written["sha256"]:
            entry["last_edit"] = stored["last_edit"]
        if (entry := entry | {"workflow": self._workflow}) != stored:
            self._store(name, entry)
        self._changed[name] = entry

    def note_left(self, name: str, on_disk: str) -> None:
        """A command of the run has changed the file since, as a formatter does."""
        if entry := self._stored(name):
            self._store(name, entry | {"left": on_disk})

    def drop_lost_sources(self) -> None:
        """A source that the run itself has moved away, as out of an inbox, makes no orphan."""
        for name, entry in self._changed.items():
            if entry and not all(os.path.lexists(self._home / each) for each in entry.get("sources", ())):
                self._store(name, entry | {"sources": []})

    def forget(self, name: str) -> None:
        self._recorded.pop(name, None)
        self._changed[name] = None
        self._log.remember_file(self._path_of(name), None)

    def orphans(self) -> list[str]:
        """The files in this workdir that this workflow wrote for a source which is gone."""
        sources = {
            os.path.relpath(self._home / path, self._root): [self._home / each for each in paths]
            for path, paths in self._journal.sources_of_files(self._workflow)
        }
        sources |= {
            name: [self._folder / each for each in entry.get("sources", ())] for name, entry in self._recorded.items()
        }
        return sorted(
            name
            for name, paths in sources.items()
            if name not in self._changed and not name.startswith("../") and not all(map(os.path.lexists, paths))
        )

    def for_recording(self, names: Collection[str]) -> Iterator[tuple[str, FileEntry | None]]:
        """The recording's entry for each of these files by its path there, and None for each that is forgotten."""

        def moved(path: str) -> str:
            return os.path.relpath(self._home / path, self._folder)

        if not any(self._root.is_relative_to(each) for each in (self._home, self._folder)):
            return  # the workdir is outside the project, so its paths mean nothing in a clone
        for name in {*names, *self._changed}:
            path = moved(self._path_of(name))
            if stored := self._stored(name):
                entry = FileEntry(path=path, sha256=stored["sha256"])
                if "left" in stored:
                    entry["left"] = stored["left"]
                if stored.get("sources"):
                    entry["sources"] = [moved(each) for each in stored["sources"]]
                yield path, entry | {"text": stored["text"]} if "text" in stored else entry
            elif name in self._changed:
                yield path, None

    def _entries(self, name: str) -> list[FileEntry]:
        return [entry for entry in (self._recorded.get(name), self._stored(name)) if entry]

    def _stored(self, name: str) -> FileEntry | None:
        return self._changed[name] if name in self._changed else self._journal.written_file(self._path_of(name))

    def _from_recording(self, name: str) -> FileEntry | None:
        """The recording's entry, as the state folder would keep it."""
        if not (entry := self._recorded.get(name)):
            return None
        return entry | {"path": self._path_of(name), "sources": [], "workflow": self._workflow}

    def _store(self, name: str, entry: FileEntry) -> None:
        self._changed[name] = entry
        self._log.remember_file(entry["path"], entry)

    def _path_of(self, name: str) -> str:
        return os.path.relpath(os.path.join(self._root, name), self._home)


def _latest(*hashes: str) -> list[str]:
    return list(dict.fromkeys(hashes))[-_MOST_EARLIER_VERSIONS:]
