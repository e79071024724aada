"""Turns what a Jinja expression gives into JSON data, or into text."""

import math
from collections.abc import Iterable, Mapping

from jinja2 import Undefined

from ditto import limits
from ditto.data import File, Json, as_text
from ditto.templates import sizes


def plain(value: object) -> Json:
    """The value as JSON data. Raises if it is undefined, too large, or not data."""
    return _plain(value, 0, sizes.Tally())


def _plain(value: object, depth: int, tally: sizes.Tally) -> Json:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    tally.add(len(value) if isinstance(value, str) else 0)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} is not a number that JSON can hold")
    if isinstance(value, int) and value.bit_length() > sizes.NUMBER_BITS:
        raise ValueError("the number is too large")
    if value is None or isinstance(value, int | float | File):
        return value
    if depth > limits.NESTING:
        raise ValueError(f"nested more than the limit of {limits.NESTING} levels")
    if isinstance(value, Mapping):
        tally.add(sum(len(key) for key in value if isinstance(key, str)))
        return {text(key): _plain(inner, depth + 1, tally) for key, inner in value.items()}
    if isinstance(value, Iterable):
        return [_plain(inner, depth + 1, tally) for inner in value]
    raise TypeError("a function must be called, as in name()" if callable(value) else "not JSON data")


def text(value: object) -> str:
    return value if type(value) is str else as_text(plain(value))
