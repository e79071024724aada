"""Keeps what many items look up alike, such as a parsed file, so that each item does not work it out again."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar, cast

from ditto import limits
from ditto.templates.deadline import check_deadline, leave_event_loop

T = TypeVar("T")

_MOST_ENTRIES = 32
_MOST_BYTES = 2 * limits.PAYLOAD_BYTES  # the largest file, and what was parsed from it
_POLL_SECONDS = 0.05


@dataclass
class _Entry:
    first_asker: object
    is_shared: bool = False
    size: int = 0
    kept: object = None
    making: threading.Lock = field(default_factory=threading.Lock)


class Memo:
    """One run's entries. A value is kept only once a second item asks for it, so one that is used once is freed."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}  # the least recently used is first
        self._lock = threading.Lock()  # slow templates are rendered on threads

    def entry(self, asker: object, key: Hashable, size: int) -> _Entry:
        with self._lock:
            entries = self._entries
            entry = entries[key] = entries.pop(key) if key in entries else _Entry(asker)
            if asker != entry.first_asker:
                entry.is_shared, entry.size = True, min(size, _MOST_BYTES)
            while len(entries) > _MOST_ENTRIES or sum(each.size for each in entries.values()) > _MOST_BYTES:
                del entries[next(iter(entries))]
            return entry


class Lookups(NamedTuple):
    """A memo as one item uses it. A `size` is that of the file which the value comes from."""

    memo: Memo
    asker: object

    def checked(self, key: Hashable, make: Callable[[], T], is_current: Callable[[T], bool], size: int = 0) -> T:
        entry = self.memo.entry(self.asker, key, size)
        if (kept := entry.kept) is not None and is_current(cast(T, kept)):
            return cast(T, kept)
        with _taking(entry.making):
            if entry.kept is not kept and is_current(made_meanwhile := cast(T, entry.kept)):
                return made_meanwhile
            value = make()
            if entry.is_shared:
                entry.kept = value
            return value

    def at_version(self, key: Hashable, version: object, make: Callable[[], T], size: int = 0) -> T:
        return self.checked(key, lambda: (version, make()), lambda kept: kept[0] == version, size)[1]


@contextmanager
def _taking(lock: threading.Lock) -> Iterator[None]:
    if lock.locked():
        leave_event_loop()
    while not lock.acquire(timeout=_POLL_SECONDS):
        check_deadline()
    try:
        yield
    finally:
        lock.release()
