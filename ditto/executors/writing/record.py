"""The record of what `write` has put in files, which tells a person's edit from ditto's own work.

The state folder keeps one entry for each file, whichever workflow wrote it. A recording keeps a copy of its workflow's
entries, so that they reach a fresh clone.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ditto.data import sha256
from ditto.files.conflicts import Sides
from ditto.journal.log import RunLog
from ditto.journal.store import Journal
from ditto.state.shapes import FileEntry, Written


class SourceFiles(NamedTuple):
    """The files that a file is written for. If there are none and its path uses `index`, the hash is of its item."""

    names: list[str]
    content_hash: str | None  # None unless the run has read them all
    chosen_by: str | None = None  # what chose the file's path; see `PathChoices`


class Former(NamedTuple):
    """A written file, as it was on record when the runner began."""

    name: str
    entry: FileEntry
    sources: list[str]


class WrittenFiles:
    """Its methods take names from the root of the workdir.

    Entries hold paths from the folder above the state folder, or from the recording's, so that a project can move.
    """

    def __init__(
        self,
        journal: Journal,
        log: RunLog,
        root: Path,
        workflow: Path,
        where_now: Callable[[Path], Path],
        recorded: Mapping[str, FileEntry],
    ) -> None:
        """A run on a branch names its files as in the user's checkout, and `where_now` finds them in its worktree."""
        self._where_now = where_now
        self._journal = journal
        self._log = log
        self._root = root
        self._home = Path(os.path.realpath(journal.folder.parent))
        self._folder = Path(os.path.realpath(workflow.parent))
        self._workflow = os.path.relpath(self._folder / workflow.name, self._home)
        self._recorded = {self._name_of(self._folder / path): entry for path, entry in recorded.items()}
        self._touched: set[str] = set()  # the files that this runner has written, moved or forgotten
        self._earlier: dict[str, FileEntry | None] = {}  # what the state folder had, for each entry that has changed
        self._rewritten: dict[str, FileEntry] = {}  # for files that are written again and again, as by `merge`
        self._recorded_at_start = dict(self._recorded)

    def knows(self, name: str) -> bool:
        return bool(self._entries(name))

    def sources_hash(self, name: str) -> str | None:
        return next((entry.get("sources_hash") for entry in self._entries(name)), None)

    def at_start(self) -> dict[str, Former]:
        """This workflow's files, as they were on record before the runner changed anything."""
        stored = {self._name_of(self._home / each["path"]): each for each in self._journal.files_of(self._workflow)}
        return {
            name: Former(name, entry, [self._name_of(folder / each) for each in entry.get("sources", ())])
            for folder, entries in ((self._home, stored | self._earlier), (self._folder, self._recorded_at_start))
            for name, entry in entries.items()
            if entry and entry.get("workflow", self._workflow) == self._workflow
        }

    def adopt(self, name: str, former: Former, sources: SourceFiles) -> None:
        """Gives a moved file the record that it had under its former name."""
        self._recorded.pop(name, None)
        paths = [self._path_of(each) for each in sources.names]
        self._store(name, former.entry | {"path": self._path_of(name), "sources": paths, "workflow": self._workflow})

    def retire(self, former: Former) -> None:
        """Keeps a file whose edits have been carried to another from passing them on again."""
        entry = former.entry.copy()
        entry.pop("sources_hash", None)
        self.adopt(former.name, former._replace(entry=entry), SourceFiles(former.sources, None))

    def is_latest(self, name: str, on_disk: str) -> bool:
        """Whether the file is just what ditto last wrote."""
        return any(on_disk == entry["sha256"] for entry in self._entries(name))

    def is_unedited(self, name: str, on_disk: str) -> bool:
        """Whether the file is as some run left it. It may be an older version, as after `git checkout`."""
        is_in_an_entry = any(on_disk in (entry["sha256"], *_other_hashes(entry)) for entry in self._entries(name))
        return is_in_an_entry or on_disk in self._journal.versions_of(self._path_of(name))

    def is_put_back(self, name: str, on_disk: str, new: str, read: Iterable[str]) -> bool:
        """Whether a person has returned the file to an older version, when ditto has nothing new for it.

        A checkout does that too, but also touches the workflow or a file that the task has `read`, and a recording.
        """
        entries = self._entries(name)
        if not entries or entries[0]["sha256"] != new or any(on_disk in _other_hashes(each) for each in entries):
            return False
        if on_disk not in (versions := self._journal.versions_of(self._path_of(name))):
            return False
        paths = [self._home / self._workflow, *(self._where_now(self._root / each) for each in read)]
        touched = max((path.stat().st_ctime for path in paths if os.path.isfile(path)), default=0)
        return name in self._recorded or touched < max(versions.values())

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

    def on_both_branches(self, name: str) -> Sides | None:
        """What ditto wrote on each of two branches that have just been merged, if both changed the file."""
        entry = self._recorded.get(name)
        return Sides(entry["text"], entry["other_text"]) if entry and {"text", "other_text"} <= entry.keys() else None

    def note_version(self, name: str, digest: str, *, is_unedited: bool) -> None:
        self._log.remember_version(self._path_of(name), digest, is_unedited=is_unedited)

    def remember(self, name: str, written: Written, sources: SourceFiles, edit: tuple[str, Written] | None) -> None:
        """`edit` is the hash of an edited file that has been merged or replaced, and what that file came from."""
        stored, is_rewritten = self._stored(name), name in self._touched
        self._recorded.pop(name, None)
        entry = FileEntry(path=self._path_of(name), sha256=written["sha256"])
        if sources.names:
            entry["sources"] = [self._path_of(each) for each in sources.names]
        if sources.content_hash:
            entry["sources_hash"] = sources.content_hash
        if sources.names and sources.chosen_by:
            entry["chosen_by"] = sources.chosen_by
        if "text" in written:
            entry["text"] = written["text"]
        if edit:
            entry["last_edit"] = {"on_disk": edit[0], "base": edit[1]}
        elif stored and "last_edit" in stored and stored["sha256"] == written["sha256"]:
            entry["last_edit"] = stored["last_edit"]
        if (entry := entry | {"workflow": self._workflow}) != stored:
            self._earlier.setdefault(name, stored)
            self._store(name, entry)
        self._touched.add(name)
        if is_rewritten:
            self._rewritten[name] = entry

    def note_left(self, name: str, on_disk: str) -> None:
        """A command of the run has changed the file since, as a formatter does."""
        if entry := self._stored(name):
            self._store(name, entry | {"left": on_disk})

    def drop_lost_sources(self) -> None:
        """A source that the run itself has moved away, as out of an inbox, makes no orphan."""
        for name in self._touched:
            entry = self._stored(name)
            if entry and not all(self._exists(self._home / each) for each in entry.get("sources", ())):
                self._store(name, entry | {"sources": []})

    def forget(self, name: str) -> None:
        self._recorded.pop(name, None)
        self._store(name, None)

    def forget_missing(self) -> None:
        """Drops the recording's entries for files that are neither written any more nor there."""
        for name in list(self._recorded):
            if not self._exists(self._root / name) and not name.startswith("../"):
                self.forget(name)

    def orphans(self) -> list[str]:
        """The files in this workdir that this workflow wrote for a source which is gone."""
        sources = {
            name: [self._home / each for each in paths]
            for path, paths in self._journal.sources_of_files(self._workflow)
            if (name := self._name_of(self._home / path)) not in self._touched
        }
        sources |= {
            name: [self._folder / each for each in entry.get("sources", ())]
            for name, entry in self._recorded.items()
            if name not in self._touched
        }
        return sorted(
            name for name, paths in sources.items() if not name.startswith("../") and not all(map(self._exists, paths))
        )

    def dropped(self, written: Collection[str]) -> list[str]:
        """The files that a run has left out, though it has `written` others for their sources, chosen the same way."""
        paths = (path for path, _ in self._journal.sources_of_files(self._workflow))
        known = chain((self._name_of(self._home / path) for path in paths), self._recorded)
        left_out = {name: self._choice_of(name) for name in known if name not in written}
        choices = set(map(self._choice_of, written)) if any(left_out.values()) else set()
        return [name for name, choice in left_out.items() if choice and choice in choices]

    def _choice_of(self, name: str) -> tuple[str, ...] | None:
        """What chose the file's path, and then its sources."""
        if not (entries := self._entries(name)) or "chosen_by" not in entries[0]:
            return None
        folder = self._folder if name in self._recorded else self._home
        sources = [self._name_of(folder / each) for each in entries[0].get("sources", ())]
        return (entries[0]["chosen_by"], *sources) if sources else None

    def for_recording(self, names: Collection[str]) -> Iterator[tuple[str, FileEntry | None]]:
        """The recording's entry for each of these files by its path there, and None for each that is forgotten."""

        def moved(path: str) -> str:
            return os.path.relpath(self._home / path, self._folder)

        if not any(self._root.is_relative_to(each) for each in (self._home, self._folder)):
            return  # the workdir is outside the project, so its paths mean nothing in a clone
        for name in {*names, *self._touched}:
            path = moved(self._path_of(name))
            if stored := self._stored(name):
                entry = FileEntry(path=path, sha256=stored["sha256"])
                if "left" in stored:
                    entry["left"] = stored["left"]
                if stored.get("sources"):
                    entry["sources"] = [moved(each) for each in stored["sources"]]
                if "sources_hash" in stored:
                    entry["sources_hash"] = stored["sources_hash"]
                if "chosen_by" in stored:
                    entry["chosen_by"] = stored["chosen_by"]
                yield path, entry | {"text": stored["text"]} if "text" in stored else entry
            elif name in self._touched:
                yield path, None

    def _exists(self, path: Path) -> bool:
        return os.path.lexists(self._where_now(path))

    def _entries(self, name: str) -> list[FileEntry]:
        return [entry for entry in (self._recorded.get(name), self._stored(name)) if entry]

    def _stored(self, name: str) -> FileEntry | None:
        """An entry holds its file's text, so few are kept in memory. A dry run's log has a journal of its own."""
        if name in self._rewritten:
            return self._rewritten[name]
        path = self._path_of(name)
        return self._log.remembered_file(path) if name in self._earlier else self._journal.written_file(path)

    def _store(self, name: str, entry: FileEntry | None) -> None:
        if name not in self._earlier:
            self._earlier[name] = self._stored(name)
        self._touched.add(name)
        self._rewritten.pop(name, None)
        self._log.remember_file(self._path_of(name), entry)

    def _name_of(self, path: Path) -> str:
        name = os.path.relpath(path, self._root)
        return f"./{name}" if name.startswith("-") else name  # as `Workspace.name_of` gives it

    def _path_of(self, name: str) -> str:
        if self._root == self._home and not name.startswith("."):  # the usual case, for which `relpath` is slow
            return name
        return os.path.relpath(os.path.join(self._root, name), self._home)


def _other_hashes(entry: FileEntry) -> tuple[str | None, ...]:
    return entry.get("left"), entry.get("other_sha256")
