"""Reading within a limit, and writing all or nothing."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ditto.core import limits
from ditto.core.errors import Code, Failure


def read_bytes(path: Path, name: str, limit: int = limits.PAYLOAD_BYTES) -> bytes:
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


def decode(content: bytes, name: str) -> str:
    """The same text whatever the locale, with or without a BOM, with LF or CRLF."""
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Failure(Code.INVALID_SOURCE, f"{name} is not UTF-8 text (line {line}); save it as UTF-8") from None


def read_text(path: Path, name: str, limit: int = limits.PAYLOAD_BYTES) -> str:
    return decode(read_bytes(path, name, limit), name)


def encode(text: str) -> bytes:
    """Gives back the very bytes of command output that was not UTF-8."""
    return text.encode("utf-8", "surrogateescape")


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def create(path: Path, content: bytes) -> bool:
    """Never overwrites. False if something else is there."""
    if not os.path.lexists(path):
        with _staged(path, content) as staged, suppress(FileExistsError):
            os.link(staged, path)
            return True
    return holds(path, content)


def replace(path: Path, content: bytes) -> None:
    if not holds(path, content):
        with _staged(path, content) as staged:
            if path.exists():
                shutil.copymode(path, staged)
            staged.replace(path)


@contextmanager
def _staged(path: Path, content: bytes) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".ditto-{os.urandom(8).hex()}.tmp")
    try:
        with staged.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield staged
    finally:
        staged.unlink(missing_ok=True)
        sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
