"""Which files a thread may read and write."""

import os
import stat
import struct
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ditto.sandbox.kernel import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR, _REFER, _TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 13, 1 << 14
_REMOVE_AND_MAKE = 0b1_1111_1111 << 4
_MAKE_DEVICE = 1 << 6 | 1 << 11
_READ = _READ_FILE | _READ_DIR
_SCOPE_SIGNALS = 1 << 1
_GET_VERSION = 1
_RULE_PATH_BENEATH = 1


@cache
def version() -> int:
    """0 if the kernel has no Landlock."""
    try:
        return call("syscall", _CREATE_RULESET, None, 0, _GET_VERSION)
    except OSError:
        return 0


def restrict(abi: int, writable: Iterable[Path], readable: Iterable[Path], hidden: Collection[Path]) -> None:
    """Confines the calling thread. `writable` and `readable` paths are allowed even inside a `hidden` folder."""
    write = _WRITE_FILE | _REMOVE_AND_MAKE
    if abi >= 2:
        write |= _REFER
    if abi >= 3:
        write |= _TRUNCATE
    scoped = _SCOPE_SIGNALS if abi >= 6 and hidden else 0
    attributes = struct.pack("QQQ", write | _READ, 0, scoped)
    ruleset = call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for name in _all_but(readable, hidden):
            _allow(ruleset, name, _READ)
        for path in writable:
            _allow(ruleset, path, write & ~_MAKE_DEVICE | _READ)
        call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _all_but(paths: Iterable[Path], hidden: Collection[Path]) -> Iterator[str]:
    """Landlock can only allow, so hiding a file means allowing everything beside it and beside each parent."""
    names = {str(each) for each in hidden}
    parents = {str(parent) for each in hidden for parent in each.parents}
    stack = list(map(str, paths))
    names.difference_update(stack)
    while stack:
        if (path := stack.pop()) in names:
            continue
        if path not in parents:
            yield path
            continue
        with suppress(OSError), os.scandir(path) as entries:
            stack += [entry.path for entry in entries if not entry.is_symlink()]


def _allow(ruleset: int, path: str | Path, rights: int) -> None:
    try:
        opened = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return  # the path does not exist, or cannot be reached
    try:
        if not stat.S_ISDIR(os.fstat(opened).st_mode):
            rights &= _READ_FILE | _WRITE_FILE | _TRUNCATE
        call("syscall", _ADD_RULE, ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", rights, opened), 0)
    finally:
        os.close(opened)
