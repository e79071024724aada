"""What the journal keeps from one run for the next: cached replies, written files, and unsaved recordings."""

import json
import time
from dataclasses import dataclass, field
from typing import cast

from ditto.data import Json
from ditto.journal.database import Database
from ditto.journal.migrations import task_column as escaped
from ditto.state.events import ReplyUsed
from ditto.state.shapes import FileEntry, ReplyEntry

LARGE = 2048  # characters of JSON; a longer value is stored in chunks
_CACHE = 0  # owns the cache's large values, as a run's number owns the run's
_MOST_VERSIONS = 20  # of one written file


@dataclass
class Kept:
    """What is to be committed along with a runner's next events."""

    replies: list[ReplyUsed] = field(default_factory=list)
    files: dict[str, FileEntry | None] = field(default_factory=dict)  # by path; None forgets the file
    versions: dict[tuple[str, str], bool] = field(default_factory=dict)  # by path and hash; False forgets it


class Lasting(Database):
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
        """A row holds the entry itself, or the hash of a large one."""
        with self.explained(), self.snapshot():  # or `clean --cache` could come between an entry and its chunks
            rows = self._db.execute(f"SELECT entry FROM replies WHERE {condition}", keys).fetchall()
            entries = [json.loads(entry) for (entry,) in rows]
            return [self._load(_CACHE, each) if isinstance(each, str) else each for each in entries]

    def _cache(self, used: ReplyUsed) -> None:
        entry = used.entry | {"request": ""}
        if used.revised:
            entry["revised"] = True
        text, key = json.dumps(entry), entry["key"]
        if len(text) > LARGE:
            from ditto.journal import large_values

            text = json.dumps(large_values.Writer(self._db, _CACHE, LARGE).store(text))
        prefix = f"{entry['request_key']}/{used.server}/" if "request_key" in entry else ""
        self._db.execute("DELETE FROM replies WHERE key IN (?, ?)", (key, prefix + (used.moved_from or key)))
        self._db.execute("REPLACE INTO replies VALUES (?, ?)", (prefix + key, text))

    # Written files

    def written_file(self, path: str) -> FileEntry | None:
        rows = self._rows_of_format_3("SELECT entry FROM written_files WHERE path = ?", escaped(path))
        with self.explained():
            return cast(FileEntry, json.loads(rows[0][0])) if rows else None

    def versions_of(self, path: str) -> dict[str, float]:
        """The hash of each, and when it was noted."""
        rows = self._rows_of_format_3("SELECT sha256, time FROM written_versions WHERE path = ?", escaped(path))
        return {sha256: float(when) for sha256, when in rows}

    def files_of(self, workflow: str) -> list[FileEntry]:
        """Each file that the workflow was the last to write."""
        rows = self._rows_of_format_3("SELECT entry FROM written_files WHERE workflow = ?", escaped(workflow))
        with self.explained():
            return [json.loads(entry) for (entry,) in rows]

    def sources_of_files(self, workflow: str) -> list[tuple[str, list[str]]]:
        """Each file that the workflow was the last to write, with the sources that it was written for."""
        query = "SELECT path, sources FROM written_files WHERE workflow = ? AND sources != '[]'"
        rows = self._rows_of_format_3(query, escaped(workflow))
        with self.explained():
            return [(json.loads(f'"{path}"'), json.loads(sources)) for path, sources in rows]

    def _remember(self, path: str, entry: FileEntry | None) -> None:
        if not entry:
            self._db.execute("DELETE FROM written_files WHERE path = ?", (escaped(path),))
            self._db.execute("DELETE FROM written_versions WHERE path = ?", (escaped(path),))
            return
        row = escaped(path), escaped(entry["workflow"]), json.dumps(entry.get("sources", [])), json.dumps(entry)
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

    def _rows_of_format_3(self, query: str, value: str) -> list[tuple[str, ...]]:
        """Only a runner migrates the journal, so `plan` and `--check` may meet one that lacks the table."""
        with self.explained():
            return self._db.execute(query, (value,)).fetchall() if self.format >= 3 else []

    def _load(self, owner: int, value_hash: str) -> Json:
        from ditto.journal import large_values

        with self.explained():
            return large_values.read(self._db, owner, value_hash)
