"""The text of PDF and Word files, and the cells of workbooks.

These formats need large parsers, and a small file can make one crash or take all the memory. So each file is
parsed by `extraction/`, in a process of its own that has limits.
"""

import json
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import PurePath
from tempfile import TemporaryFile

from ditto import limits
from ditto.data import Json, sha256
from ditto.errors import Code, Failure
from ditto.files import disk
from ditto.templates.deadline import check_deadline, leave_event_loop
from ditto.words import needs_extra

_LIBRARIES = {".pdf": ("pypdfium2",), ".docx": ("docx",), ".xlsx": ("python_calamine", "xlsxwriter", "lxml")}
_OTHER_OFFICE_FILES = {".doc": ".docx", ".odt": ".docx", ".xls": ".xlsx", ".ods": ".xlsx", ".pptx": ".pdf"}
_PDF_SIGNATURE = b"%PDF-"
_POLL_SECONDS = 0.05

_parsers = threading.Semaphore(2)  # each may take `limits.DOCUMENT_MEMORY`
_recent: dict[tuple[str, str], bytes] = {}  # what `extraction/` printed, since every item may read the same file
_recent_lock = threading.Lock()


def text_of(content: bytes, name: str, encoding: str = "utf-8") -> str:
    """The text of any file."""
    suffix = PurePath(name).suffix.lower()
    if suffix == ".pdf" or is_pdf(content):
        return "\n\n".join(filter(None, pages_of(content, name))) + "\n"
    if suffix == ".docx":
        return str(extracted(content, name, suffix))
    if suffix == ".xlsx":
        raise Failure(Code.INVALID_SOURCE, f"{name} is a workbook, not text; load() gives its rows")
    if suffix in _OTHER_OFFICE_FILES:
        raise Failure(Code.INVALID_SOURCE, f"cannot read {name}; open it, and save it as {_OTHER_OFFICE_FILES[suffix]}")
    return decoded(content, name, encoding)


def decoded(content: bytes, name: str, encoding: str = "utf-8") -> str:
    if len(content) > limits.TEXT_BYTES:
        limit = f"the limit of {limits.TEXT_BYTES // limits.MIB} MiB for a file of text or data"
        raise Failure(Code.LIMIT_EXCEEDED, f"{name} is larger than {limit}; split it into several files")
    return disk.decode(content, name, encoding)


def is_pdf(content: bytes) -> bool:
    return content.startswith(_PDF_SIGNATURE)


def pages_of(content: bytes, name: str) -> list[str]:
    if PurePath(name).suffix.lower() != ".pdf" and not is_pdf(content):
        raise Failure(Code.INVALID_SOURCE, f"only a PDF has `pages`; for {name}, use `text | chunks(2000)`")
    pages: list[str] = extracted(content, name, ".pdf")
    if not any(pages):
        message = f"{name} has no text, so it may be a scan; give it to a model that sees images, with `attachments`"
        raise Failure(Code.INVALID_SOURCE, message)
    return pages


def missing_extra(suffix: str, name: str) -> str | None:
    """What to say if files of this type need libraries that are not installed."""
    if all(map(find_spec, _LIBRARIES.get(suffix, ()))):
        return None
    return needs_extra(name, "documents")


def require(suffix: str, name: str) -> None:
    if missing_extra(suffix, name):
        # A tool gives this message to the model, so recordings and cached replies depend on its wording.
        message = f"{name} needs the `documents` extra; in ditto's source, run pip install '.[documents]'"
        raise Failure(Code.INVALID_SOURCE, message, final=True)


def extracted(content: bytes, name: str, suffix: str) -> Json:
    """What `extraction/` finds in a file of this type."""
    if not content:
        raise Failure(Code.EMPTY_SOURCE, f"{name} is empty")
    key = suffix, sha256(content)
    if (printed := _recent.get(key)) is None:
        require(suffix, name)
        leave_event_loop()
        with _parsers:
            printed = _recent.get(key) or _run_parser(content, name, suffix)
            _remember(key, printed)
    answer = json.loads(printed)
    if "refusal" in answer:
        raise Failure(Code(answer["code"]), f"{name} {answer['refusal']}")
    return answer["found"]


def _remember(key: tuple[str, str], printed: bytes) -> None:
    with _recent_lock:
        _recent[key] = printed
        while len(_recent) > 100 or sum(map(len, _recent.values())) > limits.PAYLOAD_BYTES:
            del _recent[next(iter(_recent))]


def _run_parser(content: bytes, name: str, suffix: str) -> bytes:
    check_deadline()
    seconds = limits.DOCUMENT_SECONDS + 10 * len(content) // limits.MIB
    command = [sys.executable, "-P", "-m", "ditto.formats.extraction", suffix, str(seconds)]
    with TemporaryFile() as given:
        given.write(content)
        given.seek(0)
        # A session of its own, so that Ctrl-C is not taken for a crash of the parser.
        with subprocess.Popen(
            command, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
        ) as parser:
            try:
                printed = _output_of(parser)
            finally:
                parser.kill()
    if parser.returncode == -signal.SIGXCPU:
        raise Failure(Code.LIMIT_EXCEEDED, f"{name} takes more than the limit of {seconds} seconds to read")
    if parser.returncode:
        memory = f"the limit of {limits.DOCUMENT_MEMORY // limits.MIB:,} MiB of memory"
        raise Failure(Code.LIMIT_EXCEEDED, f"{name} needs more than {memory} to read, or is damaged")
    return printed


def _output_of(parser: subprocess.Popen[bytes]) -> bytes:
    while True:
        check_deadline()
        with suppress(subprocess.TimeoutExpired):
            return parser.communicate(timeout=_POLL_SECONDS)[0]
