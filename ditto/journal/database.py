"""The journal's SQLite file: opening it, migrating it, transactions, and what its failures mean."""

import errno
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from ditto.errors import JournalError
from ditto.journal import full_disk, migrations, ownership
from ditto.words import listing


class JournalGone(JournalError):
    """The journal was deleted, moved or replaced under a runner, so there is nothing to resume."""


class DiskFull(JournalError):
    """There is no room to write to the journal."""


class Database:
    def __init__(self, folder: Path, *, create: bool = False) -> None:
        """`create` is for a runner. Only a runner migrates an older format; all else works on it as it is."""
        self.folder = folder
        self._path = folder / migrations.FILE_NAME
        self._is_private = create
        with self.explained(), full_disk.in_place(folder):
            if create:
                from ditto.journal import folder as state_folder

                state_folder.create(folder)
            # Where nothing has run yet, an empty journal answers, and nothing is left on disk.
            target = self._path.as_uri() + self._uri_options() if create or self._path.exists() else ":memory:"
            self._on_disk = target != ":memory:"
            try:
                self._db = _connect(target)
            except sqlite3.OperationalError as error:
                if create or not _is_for_lack_of_room(error):
                    raise
                self._db = _connect(self._path.as_uri() + full_disk.NEEDS_NO_ROOM)
            self._db.create_function("task_in", 1, migrations.task_in, deterministic=True)
            version = self._version()
            if version == 0 or (create and version < migrations.VERSION):
                self._migrate()
                version = migrations.VERSION
            self.format = version  # when it was opened
            self.has_task_index = version >= 2
            self._task = "task" if self.has_task_index else "task_in(body)"
            self._opened_files = self._file_ids() if create else []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def check_in_place(self, run_id: str) -> None:
        """For a runner: SQLite would go on writing to a file that has been deleted or replaced."""
        with self.explained():
            if not set(self._opened_files) <= set(self._file_ids()):
                raise JournalGone(
                    f"the record of run {run_id} is gone: {self._path} was deleted, moved or replaced during the run"
                )

    def _version(self) -> int:
        return migrations.version_of(self._db, str(self._path))

    def _has_chunks(self) -> bool:
        """Asked anew in each transaction, since a runner may have migrated the file after it was opened."""
        return self._version() >= 2

    def _migrate(self) -> None:
        self._use_write_ahead_log()
        with self._transaction():
            if (version := self._version()) == migrations.VERSION:  # another process has just migrated it
                return
            if version:
                self._refuse_older_runners()
            migrations.migrate(self._db, str(self._path))
            if version:  # an older runner may have started meanwhile, and be waiting to write
                self._refuse_older_runners()

    def _refuse_older_runners(self) -> None:
        """A runner of an older ditto could not write to a migrated journal."""
        if running := ownership.owned_runs(self.folder):
            raise JournalError(
                f"{self._path} must be upgraded to format {migrations.VERSION}, but an older ditto is using it to run "
                f"{listing(running)}; wait for that to end, or name another folder with --state"
            )

    def _file_ids(self) -> list[tuple[int, int]]:
        ids = []
        for path in (self._path, f"{self._path}-wal"):
            with suppress(FileNotFoundError, NotADirectoryError):
                found = os.stat(path)
                ids.append((found.st_dev, found.st_ino))
        return ids

    def _uri_options(self) -> str:
        """SQLite wants to make files beside a journal even to read it, unless told that the journal cannot change."""
        read_only = not os.access(self.folder, os.W_OK) and not self._path.with_suffix(".db-wal").exists()
        return "?immutable=1" if read_only and self._path.exists() else ""

    def _use_write_ahead_log(self) -> None:
        for tries_left in reversed(range(100)):
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:  # this statement does not wait for a lock
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                    raise
                time.sleep(0.02)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if self._on_disk and not self._is_private:
            from ditto.journal.folder import make_private

            make_private(self.folder)
            self._is_private = True
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """All reads in the block see the journal as it was at one moment."""
        self._db.execute("BEGIN")
        with self._db:
            yield

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns a failure to read or write, or to make sense of what was read, into a JournalError."""
        try:
            yield
        except (sqlite3.OperationalError, sqlite3.IntegrityError, OSError) as error:
            if _is_for_lack_of_room(error):
                advice = "free some space, or delete old runs with `ditto clean`"
                raise DiskFull(f"cannot use the journal {self._path}: the disk is full; {advice}") from None
            cause = error.strerror if isinstance(error, OSError) else error
            raise JournalError(f"cannot use the journal {self._path}: {cause}") from None
        except (sqlite3.DatabaseError, ValueError, TypeError, LookupError) as error:
            message = f"the journal {self._path} is damaged ({error}); restore it, or name another folder with --state"
            raise JournalError(message) from None


def _connect(target: str) -> sqlite3.Connection:
    db = sqlite3.connect(target, uri=True, timeout=30, isolation_level=None, check_same_thread=False)
    try:
        db.execute("PRAGMA synchronous = FULL")  # this also opens the files
    except sqlite3.Error:
        db.close()
        raise
    return db


def _is_for_lack_of_room(error: OSError | sqlite3.Error) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
