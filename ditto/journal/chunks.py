"""Cuts JSON into chunks, and stores each chunk once.

The JSON is cut where its content says, and not at fixed offsets, so two prompts that quote one document share the
document's chunks wherever the quotation starts.
"""

import hashlib
import json
import re
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise

# Reading does not depend on how values were cut, so these can change without a new format.
_SHORTEST_CHUNK = 200
_LONGEST_CHUNK = 1000  # four fit in one of SQLite's pages
_LONG_STRING = re.compile(rb'"[^"]{1000,}"')
_BOUNDARY = re.compile(rb"\x00")  # matches one position in 256 of a rolling hash
_WINDOW = 32  # bytes
_MULTIPLIER = int.from_bytes(hashlib.sha256(b"ditto").digest())  # any random-looking number as long as the window
_BLOCK = 1 << 18  # bytes hashed in one step, during which no other thread can run
_MOST_IN_A_QUERY = 500

_COMPRESSED = b"\xff"  # starts a compressed chunk. Any other chunk is plain, and JSON is stored as ASCII
_DEFLATE = -10  # no header, and a window of 1 KB


def store(db: sqlite3.Connection, content: bytes) -> list[int]:
    """Returns the ids of the content's chunks. Must be called inside a transaction."""
    chunks = list(_split(content))
    ids: list[int] = []
    for start in range(0, len(chunks), _MOST_IN_A_QUERY):
        ids += _store_each(db, chunks[start : start + _MOST_IN_A_QUERY])
    return ids


def read(db: sqlite3.Connection, ids: Sequence[int]) -> bytes:
    """Leaves out any chunk that is missing, so the caller must check the content's hash."""
    query = "SELECT id, content FROM chunks WHERE id IN (SELECT value FROM json_each(?))"
    found = {chunk_id: _expanded(stored) for chunk_id, stored in db.execute(query, (json.dumps(ids),))}
    return b"".join(found.get(chunk_id, b"") for chunk_id in ids)


def hash_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def _store_each(db: sqlite3.Connection, chunks: list[bytes]) -> list[int]:
    hashes = list(map(hash_of, chunks))
    ids = dict(db.execute(f"SELECT hash, id FROM chunks WHERE hash IN ({', '.join('?' * len(hashes))})", hashes))
    for chunk_hash, chunk in zip(hashes, chunks, strict=True):
        if chunk_hash not in ids:
            stored = min(chunk, _COMPRESSED + zlib.compress(chunk, wbits=_DEFLATE), key=len)
            ids[chunk_hash] = db.execute("INSERT INTO chunks VALUES (NULL, ?, ?)", (chunk_hash, stored)).lastrowid
    return [ids[chunk_hash] for chunk_hash in hashes]


def _expanded(stored: bytes) -> bytes:
    try:
        return zlib.decompress(stored[1:], _DEFLATE) if stored.startswith(_COMPRESSED) else stored
    except zlib.error:
        raise ValueError("a chunk is unreadable") from None


def _split(content: bytes) -> Iterator[bytes]:
    """A long string is cut apart from what is around it, so that it has the same chunks in an item as in a table."""
    strings = _LONG_STRING.finditer(content.replace(b'\\"', b"__"))
    hashes = _rolling_hash(content)
    for start, stop in pairwise([0, *(edge for string in strings for edge in string.span()), len(content)]):
        while start < stop:
            latest = min(start + _LONGEST_CHUNK, stop)
            boundary = _BOUNDARY.search(hashes, start + _SHORTEST_CHUNK, latest)
            end = boundary.end() if boundary else latest
            yield content[start:end]
            start = end


def _rolling_hash(content: bytes) -> bytearray:
    """For each byte, one byte that is a hash of the window that ends there.

    In long multiplication each digit of the product mixes as many neighbouring digits as the multiplier has. So one
    multiplication of big integers hashes every window, with no loop over bytes in Python.
    """
    hashes = bytearray()
    for start in range(0, len(content), _BLOCK):
        overlap = min(start, 2 * _WINDOW)  # the window, and room for carries
        block = content[start - overlap : start + _BLOCK]
        product = int.from_bytes(block, "little") * _MULTIPLIER
        hashes += product.to_bytes(len(block) + _WINDOW, "little")[overlap : len(block)]
    return hashes
