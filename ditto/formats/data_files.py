"""Parses and serializes data files, in the format that the file's extension names."""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath

from ditto.data import Json, encode_exact, from_json, to_json
from ditto.errors import Code, Failure, InvalidFile
from ditto.formats.table_reader import parse_table
from ditto.formats.table_writer import to_table
from ditto.formats.yaml_reader import Document
from ditto.words import listing, shorten

_STRING_OR_BRACE = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*+")(\s*:)?|[{}]')


def parse(text: str, name: str, otherwise: str = "") -> Json:
    """`otherwise` is the extension to go by if the name has none that is known."""
    parser = _PARSERS.get(PurePath(name).suffix.lower()) or _PARSERS.get(otherwise)
    if not parser:
        raise Failure(Code.INVALID_SOURCE, f"cannot tell the format of {name}; use one of {listing(_PARSERS)}")
    if text.startswith("```"):
        raise Failure(Code.INVALID_SOURCE, f"{name}:1: remove the Markdown code fence around the data")
    return parser(text, name)


def is_data(name: str) -> bool:
    return PurePath(name).suffix.lower() in _PARSERS


def serialize(value: Json, name: str) -> bytes:
    if isinstance(value, str):
        return encode_exact(value)
    if PurePath(name).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise Failure(Code.WRITE_FAILED, f"cannot write {name}; a spreadsheet opens .csv", final=True)
    writer = _WRITERS.get(PurePath(name).suffix.lower(), _write_json)
    return writer(value, name).encode("utf-8", "backslashreplace")


def _parse_json(text: str, name: str, lines_above: int = 0) -> Json:
    try:
        value = from_json(text)
    except json.JSONDecodeError as error:
        place = f"{name}:{lines_above + error.lineno}:{error.colno}"
        if text.startswith(("//", "/*", "#"), error.pos):
            cause = "JSON does not allow comments"
        elif text[: error.pos + 1].rstrip("]} \n\t").endswith(",") and text[error.pos : error.pos + 1] in "]},":
            cause = "JSON does not allow a trailing comma"
        else:
            cause = f"not valid JSON: {error.msg}"
        raise Failure(Code.INVALID_SOURCE, f"{place}: {cause}") from None
    except ValueError as error:
        place = f"{name}:{lines_above + 1}" if "\n" not in text else name
        raise Failure(Code.INVALID_SOURCE, f"{place}: {error}") from None
    _refuse_duplicate_keys(text, name, lines_above)
    return value


def _refuse_duplicate_keys(text: str, name: str, lines_above: int) -> None:
    """`json` silently keeps the last duplicate, and its hooks give no position. `text` must be valid JSON."""
    enclosing: list[dict[str, int]] = []
    for token in _STRING_OR_BRACE.finditer(text):
        if token[0] == "{":
            enclosing.append({})
        elif token[0] == "}":
            enclosing.pop()
        elif token[2]:
            key = json.loads(token[1]) if "\\" in token[1] else token[1][1:-1]
            if (earlier := enclosing[-1].setdefault(key, token.start())) != token.start():
                line, first = (lines_above + 1 + text.count("\n", 0, at) for at in (token.start(), earlier))
                cause = f"duplicate key {shorten(key, 60)!r}; it is also on line {first}"
                raise Failure(Code.INVALID_SOURCE, f"{name}:{line}: {cause}")


def _parse_json_lines(text: str, name: str) -> Json:
    lines = text.replace("\r", "\n").split("\n")
    if lines[0].strip() in ("[", "{"):
        raise Failure(Code.INVALID_SOURCE, f"{name}:1: JSON Lines holds a whole value on each line; name this .json")
    return [_parse_json(line, name, above) for above, line in enumerate(lines) if line.strip()]


def _parse_yaml(text: str, name: str) -> Json:
    try:
        document = Document(text, name)
        document.check()
    except InvalidFile as error:
        first = error.problems[0]
        raise Failure(Code.INVALID_SOURCE, f"{name}:{first.line}:{first.column}: {first.message}") from None
    return document.data


def _write_json(value: Json, name: str) -> str:
    return to_json(value, indent=2) + "\n"


def _write_json_lines(value: Json, name: str) -> str:
    return "".join(to_json(row) + "\n" for row in (value if isinstance(value, list) else [value]))


def _write_yaml(value: Json, name: str) -> str:
    from ditto.formats.yaml_writer import to_yaml

    return to_yaml(value)


_PARSERS: dict[str, Callable[[str, str], Json]] = {
    ".json": _parse_json,
    ".jsonl": _parse_json_lines,
    ".ndjson": _parse_json_lines,
    ".yaml": _parse_yaml,
    ".yml": _parse_yaml,
    ".csv": partial(parse_table, usual_separator=","),
    ".tsv": partial(parse_table, usual_separator="\t"),
}
_WRITERS: dict[str, Callable[[Json, str], str]] = {
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".yaml": _write_yaml,
    ".yml": _write_yaml,
    ".csv": partial(to_table, separator=","),
    ".tsv": partial(to_table, separator="\t"),
}
