"""The forms in which ordinary programs print a secret, or a piece of one."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from urllib.parse import quote, quote_plus

from ditto.data import encode_exact
from ditto.masking.credentials import LONG, is_ordinary

_LONG_WORD = re.compile(r"(?:^|[\W_]{1,3})(?:[A-Za-z][a-z]{8,15}|[A-Z]{9,16})(?:$|(?=[\W_]))")


def _bytes(text: str) -> bytes:
    try:
        return encode_exact(text)
    except UnicodeError:  # a lone surrogate, which JSON can hold
        return text.encode("utf-8", "surrogatepass")


def _in_either_case(encode: Callable[[bytes], str]) -> tuple[Callable[[str], str], ...]:
    """A percent-encoding with upper-case hex digits, and with lower-case ones."""
    return (lambda c: encode(_bytes(c)), lambda c: re.sub("%..", lambda code: code[0].lower(), encode(_bytes(c))))


# The ways in which one character may be escaped.
_ESCAPES: tuple[Callable[[str], str], ...] = (
    str,
    lambda c: json.dumps(c)[1:-1],
    lambda c: json.dumps(c, ensure_ascii=False)[1:-1],
    lambda c: json.dumps(c)[1:-1].replace("/", "\\/"),
    lambda c: json.dumps(c, ensure_ascii=False)[1:-1].replace("/", "\\/"),
    lambda c: json.dumps(json.dumps(c)[1:-1])[1:-1],
    lambda c: repr(c)[1:-1],
    lambda c: repr(c)[1:-1].replace("'", "\\'"),
    lambda c: repr(_bytes(c))[2:-1],
    lambda c: repr(_bytes(c))[2:-1].replace("'", "\\'"),
    lambda c: c.replace("'", "'\\''"),  # bash's `set -x`
    lambda c: c.replace("'", "'\"'\"'"),  # shlex
    lambda c: {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;"}.get(c, c),
    *_in_either_case(quote),
    *_in_either_case(lambda raw: quote(raw, safe="")),
    *_in_either_case(lambda raw: quote(raw, safe="/:@")),
    *_in_either_case(quote_plus),
)


def forms_of(text: str) -> Iterator[str]:
    yield " ".join(text.split())
    yield from (text.translate(table) for table in _tables_for(text))
    yield from _in_base64(text)


def pieces_of(text: str, name: str) -> Iterator[str]:
    """Every run of 12 characters in every form, except runs that are a word, padding or in the secret's name."""
    words = [text[word.start() : word.end() + 1] for word in _LONG_WORD.finditer(text)]
    common = "\0".join((f"-{name}", *words))
    runs = {run for run in _runs(text, LONG) if len(set(run)) > 3 and run not in common}
    if not runs:
        return
    yield from runs
    for table in _tables_for(text):
        if text.translate(table) != text:
            yield from (run.translate(table) for run in runs if not run.isalnum() or not run.isascii())
    length = LONG if text.isascii() and not is_ordinary(text) else LONG * 4 // 3  # nine bytes may be one word
    for encoded in _in_base64(text):
        yield from (run for run in _runs(encoded, length) if len(set(run)) > 4)


def _runs(text: str, length: int) -> Iterator[str]:
    return (text[start : start + length] for start in range(len(text) - length + 1))


def _tables_for(text: str) -> list[dict[int, str]]:
    """A table for `str.translate` for each distinct way to escape this text."""
    characters = list(set(text))
    return [
        dict(zip(map(ord, characters), row, strict=True)) for row in set(zip(*map(_escaped, characters), strict=True))
    ]


@cache
def _escaped(character: str) -> tuple[str, ...]:
    return tuple(escape(character) for escape in _ESCAPES)


def _in_base64(text: str) -> set[str]:
    raw, forms = _bytes(text), set()
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        forms.add(encode(raw).decode())
        # Inside longer text, as in `user:secret`, the secret may start at any of three offsets.
        for offset in range(3):
            # Keep only the characters that do not depend on the bytes around the secret.
            start, end = (0, 2, 3)[offset], (offset + len(raw)) * 4 // 3
            forms.add(encode(bytes(offset) + raw).decode()[start:end])
    return forms
