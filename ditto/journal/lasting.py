"""What the journal keeps from one run for the next: cached replies, written files, and unsaved recordings."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar, cast

from ditto.data import Json, digest
from ditto.journal.database import Database
from ditto.journal.migrations import task_column as escaped
from ditto.journal.sizes import LARGE
from ditto.state.events import ReplyUsed
from ditto.state.shapes import FileEntry, ReplyEntry

_CACHE = 0  # owns the cache's large values, as a run's number owns the run's
_MOST_VERSIONS = 20  # of one written file

_Entry = TypeVar("_Entry")


@dataclass
class Kept:
    """What is to be committed along with a runner's next events."""

    replies: list[ReplyUsed] = field(default_factory=list)
    files: dict[str, FileEntry | None] = field(default_factory=dict)  # by path; None forgets the file
    versions: dict[tuple[str, str], bool] = field(default_factory=dict)  # by path and hash; False forgets it


class Lasting(Database):
    _last_large_file: tuple[str, FileEntry] | None = None  # its row and entry, which one `write` asks for many times

    # The cache. A row's key starts with its request and server, so that the replies to one request are adjacent.

    def cached_reply(self, request_key: str, server: str, key: str) -> ReplyEntry | None:
        """A row from before format 3 has the bare key, and serves any server until a run takes it over."""
        found = self._replies("key IN (?, ?) ORDER BY length(key) DESC LIMIT 1", f"{request_key}/{server}/{key}", key)
        return found[0] if found else None

    def cached_replies(self, request_key: str, server: str) -> list[ReplyEntry]:
        """Every task's reply to the request."""
        return self._replies("key > ? AND key < ?", f"{request_key}/{server}/", f"{request_key}/{server}/~")

    def clear_cache(self) -> None:
        with self.explained(), self._transaction():
            if self._has_chunks():
                self._db.execute("DELETE FROM large_values WHERE owner = ?", (_CACHE,))
            self._db.execute("DELETE FROM replies")

    def _replies(self, condition: str, *keys: str) -> list[ReplyEntry]:
        return self._entries(f"SELECT entry FROM replies WHERE {condition}", keys, self._large_reply)

    def _large_reply(self, row: str) -> ReplyEntry:
        return cast(ReplyEntry, self._load(_CACHE, json.loads(row)))

    def _cache(self, used: ReplyUsed) -> None:
        entry = used.entry | {"request": ""}
        if used.revised:
            entry["revised"] = True
        if used.stand_in:
            entry["stand_in"] = True
        text, key = json.dumps(entry), entry["key"]
        if len(text) > LARGE:
            from ditto.journal import large_values

            text = json.dumps(large_values.Writer(self._db, _CACHE).store(text))
        prefix = f"{entry['request_key']}/{used.server}/" if "request_key" in entry else ""
        self._db.execute("DELETE FROM replies WHERE key IN (?, ?)", (key, prefix + (used.moved_from or key)))
        self._db.execute("REPLACE INTO replies VALUES (?, ?)", (prefix + key, text))

    # Written files

    def written_file(self, path: str) -> FileEntry | None:
        return next(iter(self._files("path", path)), None)

    def versions_of(self, path: str) -> dict[str, float]:
        """The hash of each, and when it was noted."""
        rows = self._rows_of_format_3("SELECT sha256, time FROM written_versions WHERE path = ?", escaped(path))
        return {sha256: float(when) for sha256, when in rows}

    def files_of(self, workflow: str) -> list[FileEntry]:
        """Each file that the workflow was the last to write."""
        return self._files("workflow", workflow)

    def sources_of_files(self, workflow: str) -> Iterator[tuple[str, list[str]]]:
        """Each file that the workflow was the last to write, with the sources that it was written for."""
        query = "SELECT path, sources FROM written_files WHERE workflow = ? AND sources != '[]'"
        rows = self._rows_of_format_3(query, escaped(workflow))
        with self.explained():
            yield from ((json.loads(f'"{path}"'), json.loads(sources)) for path, sources in rows)

    def _files(self, column: str, value: str) -> list[FileEntry]:
        query = f"SELECT entry FROM written_files WHERE {column} = ?"
        return self._entries(query, [escaped(value)], self._large_file) if self.format >= 3 else []

    def _large_file(self, row: str) -> FileEntry:
        from ditto.journal import large_values

        if not self._last_large_file or self._last_large_file[0] != row:
            owner, entry, references = json.loads(row)
            large_values.put_back(entry, references, partial(self._load, owner), None)
            self._last_large_file = row, entry
        return self._last_large_file[1]

    def _remember(self, path: str, entry: FileEntry | None) -> None:
        owner = -1 - int(digest(path)[:15], 16)  # below the cache's number and any run's
        self._db.execute("DELETE FROM large_values WHERE owner = ?", (owner,))
        if not entry:
            self._db.execute("DELETE FROM written_files WHERE path = ?", (escaped(path),))
            self._db.execute("DELETE FROM written_versions WHERE path = ?", (escaped(path),))
            return
        stored: Json = entry
        if len(entry.get("text", "")) > LARGE:
            from ditto.journal import large_values

            stored = [owner, *large_values.Writer(self._db, owner).take_from(entry)]
        row = escaped(path), escaped(entry["workflow"]), json.dumps(entry.get("sources", [])), json.dumps(stored)
        self._db.execute("REPLACE INTO written_files VALUES (?, ?, ?, ?)", row)

    def _note_version(self, path: str, sha256: str, is_unedited: bool) -> None:
        if not is_unedited:
            self._db.execute("DELETE FROM written_versions WHERE path = ? AND sha256 = ?", (escaped(path), sha256))
            return
        self._db.execute("REPLACE INTO written_versions VALUES (?, ?, ?)", (escaped(path), sha256, time.time()))
        older = "SELECT rowid FROM written_versions WHERE path = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        self._db.execute(f"DELETE FROM written_versions WHERE rowid IN ({older})", (escaped(path), _MOST_VERSIONS))

    # Unsaved recordings

    def unsaved_runs(self, recording: str) -> list[str]:
        query = "SELECT id FROM unsaved_runs JOIN runs ON run = id WHERE recording = ? ORDER BY number"
        return [run_id for (run_id,) in self._rows_of_format_3(query, escaped(recording))]

    def mark_unsaved(self, run_id: str, recording: str) -> None:
        with self.explained(), self._transaction():
            self._db.execute("REPLACE INTO unsaved_runs VALUES (?, ?)", (run_id, escaped(recording)))

    def mark_saved(self, run_id: str) -> None:
        with self.explained(), self._transaction():
            self._db.execute("DELETE FROM unsaved_runs WHERE run = ?", (run_id,))

    # Rows

    def _keep(self, kept: Kept) -> None:
        for used in kept.replies:
            self._cache(used)
        for path, entry in kept.files.items():
            self._remember(path, entry)
        for (path, sha256), is_unedited in kept.versions.items():
            self._note_version(path, sha256, is_unedited)

    def _entries(self, query: str, values: Sequence[str], load_large: Callable[[str], _Entry]) -> list[_Entry]:
        """A row holds the entry itself, as a JSON object, or else says where a large one is."""
        with self.explained():
            rows = self._db.execute(query, values).fetchall()
            if all(row.startswith("{") for (row,) in rows):
                return [json.loads(row) for (row,) in rows]
            with self.snapshot():  # or `clean` could come between a row and its chunks
                rows = self._db.execute(query, values).fetchall()
                return [json.loads(row) if row.startswith("{") else load_large(row) for (row,) in rows]

    def _rows_of_format_3(self, query: str, value: str) -> list[tuple[str, ...]]:
        """Only a runner migrates the journal, so `plan` and `--check` may meet one that lacks the table."""
        with self.explained():
            return self._db.execute(query, (value,)).fetchall() if self.format >= 3 else []

    def _load(self, owner: int, value_hash: str) -> Json:
        from ditto.journal import large_values

        with self.explained():
            return large_values.read(self._db, owner, value_hash)
