"""Reading within a limit, and writing all or nothing."""

import fcntl
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

import webencodings

from ditto import limits
from ditto.data import encode_exact, sha256
from ditto.errors import Code, Failure

# A file's bytes, or a function that gives them in pieces each time it is called, so that they are never all in memory.
Content: TypeAlias = bytes | Callable[[], Iterable[bytes]]


def read_bytes(path: Path, name: str, limit: int = limits.PAYLOAD_BYTES) -> bytes:
    """`name` is what error messages call the file."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            content = b"" if size > limit else file.read(size + 1)
            if len(content) > size:  # a pipe, or a file that is growing
                content += file.read(limit)
    except (FileNotFoundError, NotADirectoryError):
        raise Failure(Code.SOURCE_NOT_FOUND, f"{name} does not exist") from None
    except OSError as error:
        raise Failure(Code.INVALID_SOURCE, f"cannot read {name}: {error.strerror}") from None
    if max(size, len(content)) > limit:
        raise Failure(Code.LIMIT_EXCEEDED, f"{name} is larger than the limit of {limit // limits.MIB} MiB")
    return content


def decode(content: bytes, name: str, encoding: str = "utf-8") -> str:
    """The same text whatever the locale, with LF or CRLF. A BOM overrides `encoding`."""
    try:
        return webencodings.decode(content, encoding, "strict")[0].replace("\r\n", "\n")
    except LookupError:
        raise Failure(Code.INVALID_SOURCE, f"unknown encoding {encoding!r}; use one such as windows-1252") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        advice = "save it as UTF-8, or if ditto only reads it, pass encoding='windows-1252' to read() or load()"
        raise Failure(Code.INVALID_SOURCE, f"{name} is not {encoding.upper()} text (line {line}); {advice}") from None


def read_text(path: Path, name: str, limit: int = limits.PAYLOAD_BYTES) -> str:
    return decode(read_bytes(path, name, limit), name)


def pieces_of(content: Content) -> Iterable[bytes]:
    return content() if callable(content) else [content]


def holds(path: Path, content: Content) -> bool:
    if not path.is_file() or (isinstance(content, bytes) and path.stat().st_size != len(content)):
        return False
    with path.open("rb") as file:
        return all(file.read(len(piece)) == piece for piece in pieces_of(content)) and not file.read(1)


def create(path: Path, content: Content) -> bool:
    """Writes a new file atomically. Returns False, and changes nothing, if the path has other content."""
    if os.path.lexists(path):
        _remove_abandoned(_temporary_for(path))
    else:
        with _staged(path, content) as file, suppress(FileExistsError):
            _link(file, path)
            return True
    return holds(path, content)


def replace(path: Path, content: bytes) -> None:
    """Writes a file atomically, and keeps the mode of the file that it replaces."""
    temporary = _temporary_for(path)
    if holds(path, content):
        _remove_abandoned(temporary)
        return
    with _staged(path, content) as file:
        if path.exists():
            os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
        elif _is_unnamed(file):
            with suppress(FileExistsError):
                _link(file, path)
                return
        while not _is_at(file, temporary):  # only a rename can replace a file, and a rename needs a name
            try:
                _link(file, temporary)
            except FileExistsError:
                _remove_abandoned(temporary)
        temporary.replace(path)


def _temporary_for(path: Path) -> Path:
    """The name is fixed for each path, so that the next write can remove what a crash left."""
    return path.with_name(f".ditto-{sha256(encode_exact(path.name))[:16]}.tmp")


@contextmanager
def _staged(path: Path, content: Content) -> Iterator[BinaryIO]:
    """Yields a synced temporary file with the content. Its lock tells other writers that the file is in use."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary_for(path)
    _remove_abandoned(temporary)
    with _open_unnamed(path.parent) or _open_named(temporary) as file:
        try:
            file.writelines(pieces_of(content))
            file.flush()
            os.fsync(file.fileno())
            yield file
        finally:
            if _is_at(file, temporary):
                temporary.unlink()
    sync_folder(path.parent)


def _open_unnamed(folder: Path) -> BinaryIO | None:
    """A file that vanishes with the process. None where the system, or the file system, has no such thing."""
    if not hasattr(os, "O_TMPFILE") or not os.path.isdir("/proc/self/fd"):
        return None
    try:
        descriptor = os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except OSError:
        return None
    _lock(descriptor)
    return open(descriptor, "wb")


def _open_named(temporary: Path) -> BinaryIO:
    while True:
        try:
            file = temporary.open("xb")
        except FileExistsError:
            _remove_abandoned(temporary)
            continue
        _lock(file.fileno())
        if _is_at(file, temporary):  # otherwise another writer removed the file before we locked it
            return file
        file.close()


def _is_unnamed(file: BinaryIO) -> bool:
    return isinstance(file.name, int)


def _link(file: BinaryIO, path: Path) -> None:
    if _is_unnamed(file):  # given a folder's descriptor, Python uses linkat, which follows the link in /proc
        os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())
    else:
        os.link(file.name, path)


def _remove_abandoned(temporary: Path) -> None:
    """Removes a temporary file that a crash left. If a writer still has the file locked, waits for that writer."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(temporary.lstat().st_mode):
            temporary.unlink()
            return
        with temporary.open("r+b" if os.access(temporary, os.W_OK) else "rb") as file:  # NFS locks only for writers
            _lock(file.fileno())
            if _is_at(file, temporary):
                temporary.unlink()


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Keeps other processes out, without a lock file to litter the user's folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _lock(descriptor)
        yield
    finally:
        os.close(descriptor)


def _lock(descriptor: int) -> None:
    with suppress(OSError):  # a file system without locks can still be written to
        fcntl.flock(descriptor, fcntl.LOCK_EX)


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.lstat())
    except FileNotFoundError:
        return False


def sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
