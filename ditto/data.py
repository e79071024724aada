"""Everything that tasks hand to each other is JSON data."""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from types import MappingProxyType
from typing import Any, TypeAlias

from ditto import limits

Json: TypeAlias = Any  # a user's data, or a body on the wire. ditto's own data has real types
ABSENT: Json = object()  # no value at all, where None would be a value
EMPTY: Mapping[str, Any] = MappingProxyType({})  # a default that cannot be changed

_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode
_SLICE = 256  # elements of a list that are hashed at once


class File(dict[str, Json]):
    """A file's `path`, `name`, `stem` and `size`. Templates read its `text` and `sha256` on demand."""


def to_json(value: Json, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def json_in_pieces(value: Json, *, ensure_ascii: bool = False) -> Iterator[str]:
    """Indented JSON, without the whole text in memory. No string is split between pieces."""
    tokens = json.JSONEncoder(ensure_ascii=ensure_ascii, indent=2).iterencode(value)
    while text := "".join(islice(tokens, 100)):
        yield text


def from_json(text: str) -> Json:
    """Parses strictly: raises ValueError for what could not be stored and read back."""
    if limit := limit_passed_by(text):
        raise ValueError(f"it has more than {limit}")
    try:
        value = _decode_strictly(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level = [value]
    for _ in range(limits.NESTING + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return value
        level = [inner for each in containers for inner in (each.values() if isinstance(each, dict) else each)]
    raise ValueError(_TOO_DEEP)


def limit_passed_by(text: str) -> str | None:
    """For JSON or JSON Lines. Counts without parsing, which could take thirty times the text's size in memory."""
    if len(text) <= limits.ROWS:
        return None
    marks = re.sub(r'"(?:[^"\\]++|\\.)*+"?', "0", text)
    if (containers := marks.count("[") + marks.count("{")) > limits.ROWS:
        return f"the limit of {limits.ROWS:,} lists and mappings"
    return f"the limit of {limits.VALUES:,} values" if containers + marks.count(",") > limits.VALUES else None


_TOO_DEEP = f"nested more than the limit of {limits.NESTING} levels"


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a number that JSON can hold")
    return number


_decode_strictly = json.JSONDecoder(parse_constant=_finite, parse_float=_finite).decode


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else to_json(value)


def digest(*parts: Json) -> str:
    """Journals store these, so the recipe is part of their format."""
    hashed = hashlib.sha256()
    for text in _canonical_in_slices(parts):
        hashed.update(text.encode())
    return hashed.hexdigest()[:32]


def _canonical_in_slices(parts: tuple[Json, ...]) -> Iterator[str]:
    """The JSON of the parts, without the whole text of a long list in memory."""
    if not any(isinstance(part, list) and len(part) > _SLICE for part in parts):
        yield _canonical(parts)
        return
    for position, part in enumerate(parts):
        yield ", " if position else "["
        if isinstance(part, list) and part:
            for start in range(0, len(part), _SLICE):
                yield (", " if start else "[") + _canonical(part[start : start + _SLICE])[1:-1]
            yield "]"
        else:
            yield _canonical(part)
    yield "]"


def decode_exact(content: bytes) -> str:
    """Text from which `encode_exact` gives back the same bytes, even if they are not UTF-8."""
    return content.decode("utf-8", "surrogateescape")


def encode_exact(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def well_formed(text: str) -> str:
    """The text with "?" for each character that UTF-8 cannot hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace").decode()
    return text  # and not a copy, which its caller may keep


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def pack(value: Json) -> Json:
    """Tags each File so that it survives the journal, in a way that other data cannot imitate."""
    if isinstance(value, File):
        return {"$file": dict(value)}
    if isinstance(value, dict):
        packed = {key: pack(inner) for key, inner in value.items()}
        return {"$data": packed} if "$file" in value or "$data" in value else packed
    return [pack(inner) for inner in value] if isinstance(value, list) else value


def without_sizes(value: Json) -> Json:
    """For comparing items: a file is the same item whatever its size is now."""
    if isinstance(value, dict):
        return {key: without_sizes(inner) for key, inner in value.items() if key != "size" or type(value) is not File}
    return [without_sizes(inner) for inner in value] if isinstance(value, list) else value


def unpack(value: Json) -> Json:
    if isinstance(value, dict):
        if "$file" in value:
            return File(value["$file"])
        return {key: unpack(inner) for key, inner in value.get("$data", value).items()}
    return [unpack(inner) for inner in value] if isinstance(value, list) else value
