"""Reads a commit's files from its git objects. Each object is found by its own hash, so none can have been changed."""

import hashlib
import io
import re
from collections.abc import Iterator

from ditto import limits
from ditto.data import decode_exact
from ditto.errors import DittoError
from ditto.files.git import Blob

MOST_BYTES = 256 * limits.MIB
MOST_FILES = 100_000
_FOLDER, _LINK, _SUBMODULE = 0o40000, 0o120000, 0o160000


def check_size(size: int, count: int) -> None:
    if size > MOST_BYTES or count > MOST_FILES:
        limit = f"{MOST_BYTES // limits.MIB} MiB and {MOST_FILES:,} files"
        raise DittoError(f"the commit is larger than the limit of {limit}; keep shared workflows in a small repository")


def files_in(batch: bytes, commit: str) -> dict[str, Blob] | None:
    """`batch` is the output of `git cat-file --batch`. None if an object is missing or damaged."""
    try:
        objects = dict(_objects_in(batch, "sha1" if len(commit) == 40 else "sha256"))
        return dict(_files_of(objects, commit))
    except (KeyError, ValueError):
        return None


def _objects_in(batch: bytes, algorithm: str) -> Iterator[tuple[str, bytes]]:
    stream = io.BytesIO(batch)
    while header := stream.readline():
        _, kind, size = header.split()
        content = stream.read(min(int(size), len(batch)) + 1)[:-1]
        yield hashlib.new(algorithm, b"%s %s\0%s" % (kind, size, content)).hexdigest(), content


def _files_of(objects: dict[str, bytes], commit: str) -> Iterator[tuple[str, Blob]]:
    entry = re.compile(rb"(\d+) ([^\0]*)\0(.{%d})" % (len(commit) // 2), re.DOTALL)
    trees = [("", objects[commit].split(maxsplit=2)[1].decode())]  # a commit begins "tree HASH"
    size = count = 0
    while trees:
        prefix, tree = trees.pop()
        for digits, name, target in entry.findall(objects[tree]):
            path, mode = prefix + decode_exact(name), int(digits, 8)
            if name.lower() in (b"", b".", b"..", b".git") or b"/" in name:
                raise DittoError(f"the commit holds a path that git does not allow: {path!r}")
            if mode == _FOLDER:
                trees.append((f"{path}/", target.hex()))
            elif mode != _SUBMODULE:
                size += len(content := objects[target.hex()])
                yield path, Blob(content, mode == _LINK, bool(mode & 0o100))
            count += 1
            check_size(size, count)  # a few trees that name each other many times can unfold into billions of files
