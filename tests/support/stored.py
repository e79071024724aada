"""What the state folder holds, for tests that search it. The journal compresses its large values."""

import sqlite3
from contextlib import closing

from ditto.journal import chunks


def text_of_chunks(journal):
    with closing(sqlite3.connect(journal)) as db:
        return chunks.read(db, [chunk_id for (chunk_id,) in db.execute("SELECT id FROM chunks ORDER BY id")])


def searchable(path):
    """The file's bytes and, for a journal, the text of its large values."""
    large_values = text_of_chunks(path) if path.name == "journal.db" else b""  # first, since this may checkpoint
    return large_values + path.read_bytes()
