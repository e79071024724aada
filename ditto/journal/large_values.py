"""Large values are kept out of their events, in chunks that are each stored once.

A value is known by the hash of its JSON. The JSON is cut where its content says, and not at fixed offsets, so two
prompts that quote one document share the document's chunks wherever the quotation starts.
"""

import hashlib
import json
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import TypeAlias

from ditto.data import Json

# Where a large value belongs in an event's data: the field, the key within that field if any, and the value's hash.
ValueReference: TypeAlias = tuple[str, str | None, str]
Load: TypeAlias = Callable[[str], Json]  # gives the value that has this hash

# The fold keeps these fields but reads little of them. Each of their keys is stored apart, and can be loaded apart.
_LAZY_FIELDS = {"task_rendered": "rendered", "effect_finished": "result"}

# Reading does not depend on how values were cut, so these can change without a new format.
_SHORTEST_CHUNK = 200
_LONGEST_CHUNK = 1000  # four fit in one of SQLite's pages
_BOUNDARY = re.compile(rb"\x00[\x00-\x7f]")  # matches one position in 512 of a rolling hash
_WINDOW = 32  # bytes
_MULTIPLIER = int.from_bytes(hashlib.sha256(b"ditto").digest())  # any random-looking number as long as the window
_BLOCK = 1 << 18  # bytes hashed in one step, during which no other thread can run


class Writer:
    """Stores the large values of one owner, which is a run or the cache. Use it inside a transaction."""

    def __init__(self, db: sqlite3.Connection, owner: int, threshold: int) -> None:
        self._db = db
        self._owner = owner
        self._threshold = threshold
        self._chunk_ids: dict[bytes, int] = {}

    def take_from(self, event_type: str, data: Mapping[str, Json]) -> tuple[dict[str, Json], list[ValueReference]]:
        """Stores an event's large values. Returns its data with None in their place, which keeps the order of keys."""
        references: list[ValueReference] = []

        def keep_if_small(value: Json, field: str, key: str | None) -> Json:
            text = json.dumps(value)
            if len(text) <= self._threshold:
                return value
            references.append((field, key, self.store(text)))
            return None

        small = {}
        for field, value in data.items():
            if field == _LAZY_FIELDS.get(event_type):
                small[field] = {key: keep_if_small(inner, field, key) for key, inner in value.items()}
            else:
                small[field] = keep_if_small(value, field, None)
        return small, references

    def store(self, json_text: str) -> str:
        """Returns the hash to load the value by."""
        content = json_text.encode()
        key = self._owner, _hash(content).hex()
        if not self._db.execute("SELECT 1 FROM large_values WHERE owner = ? AND hash = ?", key).fetchone():
            ids = [self._store_chunk(chunk) for chunk in split(content)]
            self._db.execute("INSERT INTO large_values VALUES (?, ?, ?)", (*key, _pack_ids(ids)))
        return key[1]

    def _store_chunk(self, chunk: bytes) -> int:
        chunk_hash = _hash(chunk)
        if chunk_hash not in self._chunk_ids:
            row = self._db.execute("SELECT id FROM chunks WHERE hash = ?", (chunk_hash,)).fetchone()
            insert = "INSERT INTO chunks (hash, content) VALUES (?, ?)"
            chunk_id = row[0] if row else self._db.execute(insert, (chunk_hash, chunk)).lastrowid
            assert chunk_id is not None
            self._chunk_ids[chunk_hash] = chunk_id
        return self._chunk_ids[chunk_hash]


def read(db: sqlite3.Connection, owner: int, value_hash: str) -> Json:
    """Raises ValueError if any of the value is missing or has changed."""
    row = db.execute("SELECT chunks FROM large_values WHERE owner = ? AND hash = ?", (owner, value_hash)).fetchone()
    if not row:
        raise ValueError(f"the value {value_hash} is missing")
    ids = _unpack_ids(row[0])
    query = "SELECT id, content FROM chunks WHERE id IN (SELECT value FROM json_each(?))"
    chunks = dict(db.execute(query, (json.dumps(ids),)))
    content = b"".join(chunks.get(chunk_id, b"") for chunk_id in ids)
    if _hash(content).hex() != value_hash:
        raise ValueError(f"part of the value {value_hash} is missing or has changed")
    return json.loads(content)


def free_unused_chunks(db: sqlite3.Connection) -> None:
    """Deletes the chunks that no value uses. Must be called inside a transaction."""
    used: set[int] = set()
    for (packed,) in db.execute("SELECT chunks FROM large_values"):
        used.update(_unpack_ids(packed))
    db.execute("DELETE FROM chunks WHERE id NOT IN (SELECT value FROM json_each(?))", (json.dumps(list(used)),))


def put_back(data: dict[str, Json], references: Sequence[ValueReference], load: Load, load_later: Load | None) -> None:
    """Undoes `Writer.take_from`. With `load_later`, the fields that can wait are loaded when they are used."""
    waiting: dict[str, dict[str, str]] = {}
    for field, key, value_hash in references:
        if key is None:
            data[field] = load(value_hash)
        elif load_later:
            waiting.setdefault(field, {})[key] = value_hash
        else:
            data[field][key] = load(value_hash)
    if load_later:
        for field, hashes in waiting.items():
            data[field] = LazyMapping(data[field], hashes, load_later)


class LazyMapping(Mapping[str, Json]):
    """Loads each of its large values on first access."""

    def __init__(self, values: dict[str, Json], hashes: dict[str, str], load: Load) -> None:
        self._values = values
        self._unloaded = hashes
        self._load = load

    def __getitem__(self, key: str) -> Json:
        if value_hash := self._unloaded.get(key):
            self._values[key] = self._load(value_hash)
            self._unloaded.pop(key, None)  # another thread may have loaded it too
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def split(content: bytes) -> Iterator[bytes]:
    """Cuts at points that depend on the bytes just before them."""
    hashes = _rolling_hash(content)
    start = 0
    while start < len(content):
        boundary = _BOUNDARY.search(hashes, start + _SHORTEST_CHUNK, start + _LONGEST_CHUNK)
        end = boundary.end() if boundary else start + _LONGEST_CHUNK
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


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def _pack_ids(ids: Sequence[int]) -> bytes:
    """Chunks that were stored together have consecutive ids, so the differences compress to a few bytes."""
    return zlib.compress(json.dumps([after - before for before, after in pairwise([0, *ids])]).encode())


def _unpack_ids(packed: bytes) -> list[int]:
    try:
        return list(accumulate(json.loads(zlib.decompress(packed))))
    except zlib.error:
        raise ValueError("a list of chunks is unreadable") from None
