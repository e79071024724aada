"""Why a file is not read. Each message follows the file's name."""

import io
import zipfile

from ditto import limits
from ditto.errors import Code, Failure

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # of Office's old formats, and of its encrypted files


def check_size(size: int) -> None:
    if size > limits.TEXT_BYTES:
        raise Failure(
            Code.LIMIT_EXCEEDED, f"holds more than the limit of {limits.TEXT_BYTES // limits.MIB} MiB of text"
        )


def encrypted() -> Failure:
    return Failure(Code.INVALID_SOURCE, "is encrypted; save a copy that needs no password")


def open_archive(content: bytes, suffix: str) -> zipfile.ZipFile:
    if content.startswith(_OLE_SIGNATURE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise encrypted()
        raise Failure(Code.INVALID_SOURCE, f"is in an older Office format; open it, and save it as {suffix}")
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(each.file_size for each in archive.infolist()) > limits.UNPACKED_BYTES:
        raise Failure(
            Code.LIMIT_EXCEEDED, f"unpacks to more than the limit of {limits.UNPACKED_BYTES // limits.MIB} MiB"
        )
    return archive
