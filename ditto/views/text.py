"""Makes text from models, files and commands safe to show."""

import re
import textwrap

from ditto.data import Json, to_json
from ditto.errors import Code, ErrorInfo
from ditto.statuses import RunStatus, Status
from ditto.views.shown_status import Decided
from ditto.words import shorten

_ADVICE = re.compile(r"(, so it was left as it is; the new content is|\nIts changes are kept as) the artifact .*")
# Control characters, which can drive a terminal; overrides of text direction; and bytes that were not UTF-8.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

# A mark and a colour for each status, so that colour is never the only sign.
LOOKS: dict[str, tuple[str, str]] = {
    Status.PENDING: ("·", "bright_black"),
    Status.IN_PROGRESS: ("▸", "cyan"),
    Status.PAUSED: ("‖", "yellow"),
    Status.AWAITING_APPROVAL: ("?", "magenta"),
    Status.AWAITING_ANSWER: ("?", "magenta"),
    Status.REVISING: ("↻", "cyan"),
    Status.WAITING: ("◔", "cyan"),
    Status.BLOCKED: ("⊘", "yellow"),
    Status.COMPLETED: ("✓", "green"),
    Status.PARTIAL: ("◐", "yellow"),
    Status.FAILED: ("✗", "red"),
    Status.SKIPPED: ("−", "bright_black"),  # noqa: RUF001
    Decided.REJECTED: ("✗", "bright_black"),
    Decided.APPROVED: ("·", "green"),
    Decided.ANSWERED: ("·", "green"),
    RunStatus.RUNNING: ("▸", "cyan"),
    RunStatus.STOPPED: ("■", "red"),
    RunStatus.INTERRUPTED: ("■", "yellow"),
}


def harmless(text: str) -> str:
    """The text with each unsafe character written as an escape."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, most: int = 200) -> str:
    return shorten(harmless(" ".join(text[: most * 4].split())), most)


def readable(value: Json) -> str:
    return harmless(value if isinstance(value, str) else to_json(value, indent=2))


def error_line(error: ErrorInfo) -> str:
    return f"{error['code']}: {error_message(error)}"


def error_message(error: ErrorInfo) -> str:
    """The message to show beside the code. That of a rejection is stored with a prefix that repeats the code."""
    if error["code"] != Code.REJECTED:
        return error["message"]
    return "no reason was given" if error["message"] == "rejected" else error["message"].removeprefix("rejected: ")


def without_advice(message: str) -> str:
    """A failure's message without where its artifact is and what to do next, which a run's summary says."""
    return _ADVICE.sub("", message)


def indented(text: str, prefix: str = "    ") -> str:
    return "\n".join(prefix + line for line in harmless(text).rstrip("\n").split("\n"))


def wrapped(text: str, width: int) -> str:
    """Breaks long lines between words. The rest of a line keeps its indentation."""
    lines = []
    for line in text.split("\n"):
        indent = " " * min(len(line) - len(line.lstrip(" ")), width // 2)
        fits = len(line) <= width
        lines.append(line if fits else textwrap.fill(line, width, subsequent_indent=indent, break_on_hyphens=False))
    return "\n".join(lines)


def columns_within(rows: list[list[str]], width: int) -> list[str]:
    """As `columns`. Where a row is too wide, its last cells go on lines below it, so that nothing is left out."""
    lines = columns(rows)
    if all(len(line) <= width for line in lines):
        return lines
    kept = len(rows[0])
    while kept > 1 and any(len(line) > width for line in columns([row[:kept] for row in rows])):
        kept -= 1
    heads, lines = columns([row[:kept] for row in rows]), []
    widest = max(map(len, heads))
    for head, row in zip(heads, rows, strict=True):
        rest = "  ".join(filter(None, row[kept:]))
        if len(whole := f"{head:<{widest}}  {rest}".rstrip()) <= width:
            lines.append(whole)
        else:
            lines += wrapped(f"{head}\n    {rest}".rstrip(), width).split("\n")
    return lines


def columns(rows: list[list[str]]) -> list[str]:
    """Aligns the cells of each column, and leaves out columns that are empty."""
    widths = [max(len(row[index]) for row in rows) for index in range(len(rows[0]))] if rows else []
    return [
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width).rstrip() for row in rows
    ]
