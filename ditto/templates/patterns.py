"""Authors' regular expressions. They use the `regex` package, since `re` has no timeout and holds the GIL."""

import re
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeVar

import regex

from ditto.errors import Code, Failure
from ditto.templates.deadline import check_deadline, leave_event_loop
from ditto.words import shorten

T = TypeVar("T")

_FIRST_TRY_SECONDS = 0.05
_MAX_SECONDS = 30
_LONG_TEXT = 100_000  # past this, `regex` checks its timeout too seldom
_MAX_REPEATS = 100_000

_TOKEN = re.compile(
    r"""\\[pPNu]\{[^{}]*\} | \\k<\w+> | \\c[A-Za-z] | \\.    # an escape
      | \[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*+\] | \[\^\]       # a class
      | \[.*                                                 # one that is not closed
      | \{[0-9]{1,20}(?:,[0-9]*)?\}                          # a count
      | \{[deis] | .""",
    re.VERBOSE | re.DOTALL,
)
_IN_CLASS = re.compile(r"\\[dDwWsS](?:-(?!\]))?|\\u\{[^{}]*\}|\\c[A-Za-z]|\\.", re.DOTALL)
_MULTILINE = re.compile(r"\(\?[a-z]*m[a-z]*[:)]")
_ECMA_CLASSES = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\w": "0-9A-Z_a-z",
    r"\W": r"\x00-/:-@\[-\^`{-\U0010ffff",
    r"\s": r"\t-\r\p{Z}\ufeff-\ufeff",
}
_ECMA_TOKENS = {r"\b": r"(?a:\b)", r"\B": r"(?a:\B)", r"\S": r"[^\t-\r\p{Z}\ufeff]", "[^]": "(?s:.)"}


class Pattern:
    """Raises ValueError if the source is no regular expression."""

    def __init__(self, source: str, tokens: list[str]) -> None:
        self._source = source
        if _repeats(tokens) > _MAX_REPEATS:
            raise ValueError(f"the pattern repeats more than the limit of {_MAX_REPEATS:,} times")
        # To `regex`, {e} asks for fuzzy matching.
        escaped = "".join(f"\\{token}" if token in ("{d", "{e", "{i", "{s") else token for token in tokens)
        try:
            self._compiled = regex.compile(escaped)
        except (regex.error, RecursionError) as error:
            raise ValueError(f"bad regular expression: {getattr(error, 'msg', error)}") from None

    def search(self, text: str) -> regex.Match[str] | None:
        return self._run(self._compiled.search, text)

    def findall(self, text: str) -> list[str | tuple[str, ...]]:
        return self._run(self._compiled.findall, text)

    def replace(self, text: str, replacement: str) -> tuple[str, int]:
        """The new text, and the number of matches."""
        return self._run(partial(self._compiled.subn, replacement), text)

    def _run(self, match: Callable[..., T], text: str) -> T:
        """Only a timeout can stop a match, so this retries with doubling timeouts and checks the deadline between."""
        check_deadline()
        if len(text) <= _LONG_TEXT:
            try:
                return match(text, concurrent=False, timeout=_FIRST_TRY_SECONDS)
            except TimeoutError:
                pass
        leave_event_loop()
        seconds, started = _FIRST_TRY_SECONDS, time.thread_time()
        while time.thread_time() - started < _MAX_SECONDS:
            seconds *= 2
            try:
                return match(text, concurrent=True, timeout=seconds)
            except TimeoutError:
                check_deadline()
        raise Failure(
            Code.LIMIT_EXCEEDED,
            f"the pattern '{shorten(self._source, 80)}' took more than the limit of {_MAX_SECONDS} seconds; "
            "avoid repeating a group that can match the same text in several ways",
        )


@lru_cache(maxsize=256)
def python_pattern(source: str) -> Pattern:
    return Pattern(source, _TOKEN.findall(source))


@lru_cache(maxsize=256)
def ecma_pattern(source: str) -> Pattern:
    r"""A pattern as JSON Schema reads it: `$` is the very end, and `\d`, `\w` and `\b` know only ASCII."""
    special = _ECMA_TOKENS if _MULTILINE.search(source) else _ECMA_TOKENS | {"$": r"\Z"}
    return Pattern(source, [special.get(token) or _from_ecma(token) for token in _TOKEN.findall(source)])


def _from_ecma(token: str) -> str:
    if token.startswith("["):
        return _IN_CLASS.sub(lambda escape: _escape_from_ecma(escape[0]), token)
    if token in _ECMA_CLASSES:
        return f"[{_ECMA_CLASSES[token]}]"
    return f"(?P={token[3:-1]})" if token.startswith(r"\k<") else _escape_from_ecma(token)


def _escape_from_ecma(escape: str) -> str:
    if escape[:2] in _ECMA_CLASSES:
        return _ECMA_CLASSES[escape[:2]] + escape[2:].replace("-", r"\-")
    if escape.startswith(r"\u{"):
        return rf"\U{escape[3:-1]:0>8}"
    if escape.startswith(r"\c") and len(escape) == 3:
        return rf"\x{ord(escape[2]) % 32:02x}"
    return escape


def _repeats(tokens: list[str]) -> int:
    """The pattern's length with each {n} written out, as `regex` does when it compiles."""
    groups, last = [0], 0
    for token in tokens:
        if token == "(":
            groups.append(0)
        elif token == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif count := re.match(r"\{([0-9]+)", token):
            groups[-1] += last * max(int(count[1]) - 1, 0)
        else:
            last = 1
            groups[-1] += 1
    return sum(groups)
