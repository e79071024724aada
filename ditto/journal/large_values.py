"""Large values are kept out of their events. Each is known by the hash of its JSON, and stored in chunks.

A long list or text is stored in slices, each a value of its own, so that its whole JSON is never in memory.
"""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, pairwise
from typing import TypeAlias

from ditto.data import Json
from ditto.journal import chunks
from ditto.journal.sizes import LARGE, LAZY_FIELDS, SLICE_LENGTHS, needs_slicing

Hashes: TypeAlias = str | list[str]  # of a value, or of each of its slices
# Where a large value belongs in an event's data: the field, the key within that field if any, and the value.
ValueReference: TypeAlias = tuple[str, str | None, Hashes]
Load: TypeAlias = Callable[[str], Json]  # gives the value that has this hash


class Writer:
    """Stores the large values of one owner: a run, a written file or the cache. Use it inside a transaction."""

    def __init__(self, db: sqlite3.Connection, owner: int) -> None:
        self._db = db
        self._owner = owner

    def take_from(self, data: Mapping[str, Json]) -> tuple[dict[str, Json], list[ValueReference]]:
        """Stores the large values. Returns the data with None in their place, which keeps the order of keys."""
        references: list[ValueReference] = []

        def keep_if_small(value: Json, field: str, key: str | None) -> Json:
            if needs_slicing(value):
                references.append((field, key, [self.store(json.dumps(each)) for each in _slices(value)]))
            elif len(text := json.dumps(value)) > LARGE:
                references.append((field, key, self.store(text)))
            else:
                return value
            return None

        small = {}
        for field, value in data.items():
            if field in LAZY_FIELDS:
                small[field] = {key: keep_if_small(inner, field, key) for key, inner in value.items()}
            else:
                small[field] = keep_if_small(value, field, None)
        return small, references

    def store(self, json_text: str) -> str:
        """Returns the hash to load the value by."""
        content = json_text.encode()
        key = self._owner, chunks.hash_of(content).hex()
        if not self._db.execute("SELECT 1 FROM large_values WHERE owner = ? AND hash = ?", key).fetchone():
            ids = chunks.store(self._db, content)
            self._db.execute("INSERT INTO large_values VALUES (?, ?, ?)", (*key, _pack_ids(ids)))
        return key[1]


def read(db: sqlite3.Connection, owner: int, value_hash: str) -> Json:
    """Raises ValueError if any of the value is missing or has changed."""
    row = db.execute("SELECT chunks FROM large_values WHERE owner = ? AND hash = ?", (owner, value_hash)).fetchone()
    if not row:
        raise ValueError(f"the value {value_hash} is missing")
    content = chunks.read(db, _unpack_ids(row[0]))
    if chunks.hash_of(content).hex() != value_hash:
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
    waiting: dict[str, dict[str, Hashes]] = {}
    for field, key, hashes in references:
        if key is None:
            data[field] = _whole(hashes, load)
        elif load_later:
            waiting.setdefault(field, {})[key] = hashes
        else:
            data[field][key] = _whole(hashes, load)
    if load_later:
        for field, unloaded in waiting.items():
            data[field] = LazyMapping(data[field], unloaded, load_later)


class LazyMapping(Mapping[str, Json]):
    """Loads each of its large values on first access."""

    __slots__ = ("_load", "_unloaded", "_values")

    def __init__(self, values: dict[str, Json], unloaded: dict[str, Hashes], load: Load) -> None:
        self._values = values
        self._unloaded = unloaded
        self._load = load

    def __getitem__(self, key: str) -> Json:
        if hashes := self._unloaded.get(key):
            self._values[key] = _whole(hashes, self._load)
            self._unloaded.pop(key, None)  # another thread may have loaded it too
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def element(self, key: str, index: int) -> Json:
        """`self[key][index]`, loading no more of a long list than one slice."""
        if not isinstance(hashes := self._unloaded.get(key), list):
            return self[key][index]
        number, offset = divmod(index, SLICE_LENGTHS[list])
        return self._load(hashes[number])[offset]


def _whole(hashes: Hashes, load: Load) -> Json:
    if isinstance(hashes, str):
        return load(hashes)
    slices = list(map(load, hashes))
    return "".join(slices) if isinstance(slices[0], str) else list(chain.from_iterable(slices))


def _slices(value: str | list[Json]) -> Iterator[Json]:
    length = SLICE_LENGTHS[type(value)]
    return (value[start : start + length] for start in range(0, len(value), length))


def _pack_ids(ids: Sequence[int]) -> bytes:
    """Chunks that were stored together have consecutive ids, so the differences compress to a few bytes."""
    return zlib.compress(json.dumps([after - before for before, after in pairwise([0, *ids])]).encode())


def _unpack_ids(packed: bytes) -> list[int]:
    try:
        return list(accumulate(json.loads(zlib.decompress(packed))))
    except zlib.error:
        raise ValueError("a list of chunks is unreadable") from None
