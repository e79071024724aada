"""The journal's format. To change it, add a step; never edit one that has been released."""

import json
import sqlite3

from ditto.errors import JournalError

FILE_NAME = "journal.db"
APPLICATION_ID = 0x6469746F  # "dito"

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        # A summary of each run's events, so that listing runs reads none of them.
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            workflow TEXT NOT NULL,
            started REAL NOT NULL,
            status TEXT NOT NULL,
            summary TEXT NOT NULL,
            history TEXT
        )""",
        """CREATE TABLE events (
            run INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            time REAL NOT NULL,
            type TEXT NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (run, seq)
        )""",
        # Any process may add a decision. The run's owner takes it up as an event.
        """CREATE TABLE decisions (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL,
            time REAL NOT NULL,
            type TEXT NOT NULL,
            body TEXT NOT NULL
        )""",
        "CREATE INDEX decisions_by_run ON decisions (run, number)",
        # The cache. Each entry is as in a recording.
        "CREATE TABLE replies (key TEXT PRIMARY KEY, entry TEXT NOT NULL)",
    ),
    # Every body and cache entry of format 1 is also valid in format 2, so none is rewritten.
    (
        "ALTER TABLE events ADD COLUMN task TEXT",
        "UPDATE events SET task = task_in(body)",
        "CREATE INDEX events_by_task ON events (run, task)",
        """CREATE INDEX events_that_reopen ON events (run, type, task)
            WHERE type = 'feedback_given' OR type = 'task_withdrawn' OR type = 'task_undone'""",
        # `owner` is a run's number, 0 for the cache, or negative for a written file. `chunks` lists ids, compressed.
        """CREATE TABLE large_values (
            owner INTEGER NOT NULL,
            hash TEXT NOT NULL,
            chunks BLOB NOT NULL,
            PRIMARY KEY (owner, hash)
        )""",
        "CREATE TABLE chunks (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, content BLOB NOT NULL)",
    ),
    (
        # What `write` last put in each file. Paths are from the folder above the state folder, with JSON's escapes.
        "CREATE TABLE written_files (path TEXT PRIMARY KEY, workflow TEXT, sources TEXT NOT NULL, entry TEXT NOT NULL)",
        "CREATE INDEX written_files_by_workflow ON written_files (workflow, path, sources)",
        # What each file has held with no person's edit in it. Rows are added, so that runs at once lose none.
        """CREATE TABLE written_versions (
            path TEXT NOT NULL,
            sha256 TEXT NOT NULL,
            time REAL NOT NULL,
            UNIQUE (path, sha256)
        )""",
        # The runs that have yet to save to a recording, so that another run can if they are killed.
        "CREATE TABLE unsaved_runs (run TEXT NOT NULL, recording TEXT NOT NULL, PRIMARY KEY (recording, run))",
    ),
)
VERSION = len(MIGRATIONS)


def task_column(address: str) -> str:
    """The address with JSON's escapes, since SQLite's text cannot hold NUL or a lone surrogate."""
    return json.encoder.encode_basestring_ascii(address)[1:-1]


def task_in(body: str) -> str:
    """The SQL function that gives an event's task column from its body."""
    try:
        return task_column(json.JSONDecoder().raw_decode(body, 1)[0])
    except (ValueError, TypeError):
        return ""  # file a damaged event under the root, so that readers of its run find it and other runs migrate


def version_of(db: sqlite3.Connection, name: str) -> int:
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    version, application, tables = db.execute(query).fetchone()
    if tables and application != APPLICATION_ID:
        raise JournalError(f"{name} is not a ditto journal")
    if version > VERSION:
        raise JournalError(
            f"{name} has journal format {version}, and this ditto reads up to format {VERSION}; upgrade ditto"
        )
    return int(version)


def migrate(db: sqlite3.Connection, name: str) -> None:
    """Must be called inside a transaction, so that a kill leaves the old format whole."""
    for step in MIGRATIONS[version_of(db, name) :]:
        for statement in step:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {VERSION}")
