"""Parses and serializes data files, in the format that the file's extension names."""

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from typing import Literal, NamedTuple, TypeAlias

from ditto.data import Json, from_json, json_in_pieces, limit_passed_by, to_json
from ditto.errors import Code, Failure, InvalidFile
from ditto.formats.csv_reader import USUAL_SEPARATORS, read_csv
from ditto.formats.declared_encodings import encode_text
from ditto.formats.documents import decoded, missing_extra
from ditto.formats.table_writer import grid_of, to_csv, to_workbook
from ditto.formats.tables import Skip, TableError, TooLarge
from ditto.formats.yaml_reader import Document
from ditto.words import listing, shorten

_STRING_OR_BRACE = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*+")(\s*:)?|[{}]')

_TABLES = (*USUAL_SEPARATORS, ".xlsx")
# Formats that ditto cannot make. A command or a request may still give the bytes of one.
_BINARY = (
    *(".parquet", ".feather", ".arrow", ".orc", ".avro", ".sqlite", ".pkl", ".pickle", ".h5"),
    *(".xls", ".xlsm", ".xlsb", ".ods", ".docx", ".pdf"),
)
_TEXT_ONLY = (".toml", ".xml")

Output: TypeAlias = Literal["bytes", "text", "data", "unknown"]  # "bytes" may be a file of any format


class Options(NamedTuple):
    """What an author may say to `load` about a file that could be read in two ways."""

    separator: str | None = None
    skip: Skip = Skip()
    encoding: str | None = None
    sheet: str | None = None


_NO_OPTIONS = Options()


def load(content: bytes, name: str, options: Options = _NO_OPTIONS, otherwise: str = "") -> Json:
    """`otherwise` is the extension to go by if the name has none that is known."""
    suffix = _suffix(name) if is_data(name) or not otherwise else otherwise
    if options.separator and not is_data(name):
        suffix = ".csv"
    _check_options(options, suffix, name)
    if suffix == ".xlsx":
        from ditto.formats.workbooks import read_workbook

        with _reading_table(name):
            return read_workbook(content, name, options.sheet, options.skip)
    if suffix in _BINARY:
        advice = "read() gives its text" if suffix in (".pdf", ".docx") else "save it as .xlsx or .csv"
        raise Failure(Code.INVALID_SOURCE, f"cannot load {name} as data; {advice}")
    text = decoded(content, name, options.encoding or "utf-8")
    if not text.strip():
        raise Failure(Code.EMPTY_SOURCE, f"{name} is empty")
    return _parse(text, name, suffix, options)


def parse(text: str, name: str) -> Json:
    return _parse(text, name, _suffix(name), _NO_OPTIONS)


def _parse(text: str, name: str, suffix: str, options: Options) -> Json:
    if suffix not in _PARSERS and suffix not in USUAL_SEPARATORS:
        raise Failure(
            Code.INVALID_SOURCE, f"cannot tell the format of {name}; use one of {listing([*_PARSERS, *_TABLES], 10)}"
        )
    if text.startswith("```"):
        raise Failure(Code.INVALID_SOURCE, f"{name}:1: remove the Markdown code fence around the data")
    if _PARSERS.get(suffix) in (_parse_json, _parse_json_lines) and (limit := limit_passed_by(text)):
        raise Failure(Code.LIMIT_EXCEEDED, f"{name} has more than {limit}; split it into several files")
    if suffix in _PARSERS:
        return _PARSERS[suffix](text, name)
    with _reading_table(name):
        return read_csv(text, USUAL_SEPARATORS[suffix], options.separator, options.skip)


def _check_options(options: Options, suffix: str, name: str) -> None:
    for option, is_misplaced in (
        ("separator", options.separator and suffix not in USUAL_SEPARATORS),
        ("skip", options.skip != Skip() and suffix not in _TABLES),
        ("encoding", options.encoding and suffix == ".xlsx"),
        ("sheet", options.sheet and suffix != ".xlsx"),
    ):
        if is_misplaced:
            raise Failure(Code.TEMPLATE_ERROR, f"`{option}` means nothing for {name}")


@contextmanager
def _reading_table(name: str) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        code = Code.LIMIT_EXCEEDED if isinstance(error, TooLarge) else Code.INVALID_SOURCE
        raise Failure(code, f"{name}:{error.line}: {error.cause}") from None


def is_data(name: str) -> bool:
    return _suffix(name) in (*_PARSERS, *_TABLES)


def serialize(value: Json, name: str) -> bytes:
    suffix = _suffix(name)
    if isinstance(value, str) and (suffix != ".xlsx" or value.startswith("PK")):  # a workbook is a ZIP file
        return encode_text(value)
    if suffix in (*_BINARY, *_TEXT_ONLY):
        raise Failure(Code.WRITE_FAILED, _cannot_write(name), final=True)
    if suffix == ".xlsx":
        return to_workbook(grid_of(value, name), name)
    content = io.BytesIO()  # filled piece by piece, so that a large table is not also held as text
    content.writelines(in_pieces(value, name))
    return content.getvalue()


def in_pieces(value: Json, name: str) -> Iterator[bytes]:
    """As `serialize`, for data in a format that is text."""
    return (
        piece.encode("utf-8", "backslashreplace") for piece in _WRITERS.get(_suffix(name), _write_json)(value, name)
    )


def fault_in_saving(name: str, output: Output) -> str | None:
    """Why an output of this sort cannot be saved under this name, if that can be told before the run."""
    suffix = _suffix(name)
    if output == "bytes":
        return None
    if suffix in _BINARY or (suffix in _TEXT_ONLY and output == "data"):
        return _cannot_write(name)
    if suffix == ".xlsx" and output == "text":
        return f"a model's text cannot be saved as a workbook; give the task `fields` or a `schema` to write {name}"
    return missing_extra(suffix, name)


def _cannot_write(name: str) -> str:
    known = listing([".json", ".jsonl", ".yaml", *_TABLES], 10)
    return f"ditto cannot make a {_suffix(name)} file; it saves data as {known}, which a command could convert"


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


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


def _write_json(value: Json, name: str) -> Iterator[str]:
    yield from json_in_pieces(value)
    yield "\n"


def _write_json_lines(value: Json, name: str) -> Iterator[str]:
    return (to_json(row) + "\n" for row in (value if isinstance(value, list) else [value]))


def _write_yaml(value: Json, name: str) -> Iterator[str]:
    from ditto.formats.yaml_writer import to_yaml

    yield to_yaml(value)


_PARSERS: dict[str, Callable[[str, str], Json]] = {
    ".json": _parse_json,
    ".jsonl": _parse_json_lines,
    ".ndjson": _parse_json_lines,
    ".yaml": _parse_yaml,
    ".yml": _parse_yaml,
}
_WRITERS: dict[str, Callable[[Json, str], Iterator[str]]] = {
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".yaml": _write_yaml,
    ".yml": _write_yaml,
    ".csv": partial(to_csv, separator=","),
    ".tsv": partial(to_csv, separator="\t"),
}
