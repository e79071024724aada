"""Limits on what a template builds. A built-in call cannot be interrupted, so its result is estimated first."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ditto import limits
from ditto.errors import Code, Failure
from ditto.templates.deadline import check_deadline, leave_event_loop

NUMBER_BITS = 10_000

_LARGE = 1_000_000
_VALUE_BYTES = 32  # the overhead counted for each value
_SEQUENCE = (str, bytes, list, tuple)
_PERCENT_FIELD = re.compile(r"%(?:\([^()]*\))?([-#+ 0-9.*]*)")
_BRACE_FIELD = re.compile(r"\{[^{}:]*([^}]*)")


def check_text(length: int) -> None:
    _check(length, limits.TEXT_BYTES)


def checked(result: Any) -> Any:
    if isinstance(result, str | bytes):
        check_text(len(result))
    return result


def check_data(size: int) -> None:
    _check(size, limits.DATA_BYTES)


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise Failure(Code.LIMIT_EXCEEDED, f"a template gave more than the limit of {limit // limits.MIB} MiB")


class Tally:
    """The size of data that is built one value at a time."""

    size = 0

    def add(self, length: int) -> None:
        check_deadline()
        self.size += _VALUE_BYTES + length
        check_data(self.size)


def joined(pieces: Iterable[str], separator: str = "") -> str:
    kept = []
    length = -len(separator)
    for piece in pieces:
        check_deadline()
        kept.append(piece)
        length += len(separator) + len(piece)
        check_text(length)
    return separator.join(kept)


def measure(*values: Any) -> int:
    """The values' size when written out, which far exceeds their memory if a list repeats one value."""
    size, waiting = 0, list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, str | bytes):
            size += len(value)
        elif isinstance(value, list | tuple | dict):
            check_deadline()
            size += _VALUE_BYTES * len(value)
            check_data(size)
            waiting += [*value, *value.values()] if isinstance(value, dict) else value
    check_data(size)
    if size > _LARGE:
        leave_event_loop()
    return size


def gathered(values: Iterable[Any]) -> list[Any]:
    kept, tally = [], Tally()
    for value in values:
        tally.add(measure(value))
        kept.append(value)
    return kept


def check_operation(operator: str, left: Any, right: Any) -> None:
    if isinstance(left, int) and isinstance(right, int):
        if operator == "**" and abs(left) > 1 and left.bit_length() * right > NUMBER_BITS:
            raise ValueError("the power is too large")
        if operator == "*" and left.bit_length() + right.bit_length() > 2 * NUMBER_BITS:
            raise ValueError("the product is too large")
    elif operator == "%" and isinstance(left, str | bytes):
        check_data(_formatted(_PERCENT_FIELD, left, [right]))
    elif operator == "+" and isinstance(left, _SEQUENCE) and isinstance(right, _SEQUENCE):
        _check_length("sum", left, len(left) + len(right))
    elif operator == "*":
        for sequence, times in ((left, right), (right, left)):
            if isinstance(sequence, _SEQUENCE) and isinstance(times, int):
                _check_length("repetition", sequence, len(sequence) * times)


def _check_length(noun: str, sequence: object, length: int) -> None:
    limit = limits.TEXT_BYTES if isinstance(sequence, str | bytes) else limits.VALUES
    if length > limit:
        raise ValueError(f"the {noun} is longer than the limit of {limit:,}")


def check_growth(name: str, owner: Any, arguments: Iterable[Any], options: Mapping[str, Any], *, method: bool) -> None:
    """Refuses a call of a filter or method whose result would be too large, such as `center(10**12)`."""
    if estimate := (_METHODS if method else _FILTERS).get(name):
        try:
            size = estimate(owner, *arguments, **options)
        except (TypeError, ValueError, AttributeError):
            return  # the call itself will say what is wrong with its arguments
        check_data(size)


def _formatted(fields: re.Pattern[str], form: str | bytes, values: Iterable[Any]) -> int:
    """An upper bound on the formatted length, as if every field held all the values."""
    flat = list(values)
    size = measure(*flat)
    for value in list(flat):
        if isinstance(value, dict):
            flat += value.values()
        elif isinstance(value, tuple | list):
            flat += value
    total = len(form)
    for field in fields.finditer(form if isinstance(form, str) else form.decode("latin-1")):
        check_deadline()
        widths = re.findall("[0-9]+", field[1])
        if "*" in field[1] or "{" in field[1]:  # one of the values is the width
            widths += [
                each for value in flat if isinstance(value, int | str) for each in re.findall("[0-9]+", str(value))
            ]
        total += size + sum(int(width[:20]) for width in widths)
    return total


def _replaced(text: Any, old: Any, new: Any, count: int | None = None) -> int:
    found: int = text.count(old)
    return len(new) * (found if count is None or count < 0 else min(found, count))


def _indented(text: Any, width: int | str = 4, *_: Any, **__: Any) -> int:
    return (len(width) if isinstance(width, str) else width) * (len(str(text).splitlines()) + 1)


def _wrapped(
    text: str, width: int = 79, break_long_words: bool = True, wrapstring: str | None = None, *_: Any, **__: Any
) -> int:
    return len(wrapstring or "") * (text.count("\n") + 2 * len(text) // max(width, 1))


def _padded(text: Any, width: int = 0, *_: Any, **__: Any) -> int:
    return int(width)


_LIST_BYTES = 4 * _VALUE_BYTES
_FILTERS: dict[str, Callable[..., int]] = {
    "batch": lambda value, linecount, fill_with=None: 0 if fill_with is None else _VALUE_BYTES * int(linecount),
    "center": _padded,
    "format": lambda form, *values, **named: _formatted(_PERCENT_FIELD, str(form), [*values, named]),
    "indent": _indented,
    "replace": lambda text, old, new, count=None: _replaced(str(text), str(old), str(new), count),
    "slice": lambda value, slices, fill_with=None: _LIST_BYTES * int(slices),
    "wordwrap": _wrapped,
}
_METHODS: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill"), _padded),
    "expandtabs": lambda text, tabsize=8: text.count("\t" if isinstance(text, str) else b"\t") * int(tabsize),
    "format": lambda form, *values, **named: _formatted(_BRACE_FIELD, form, [*values, named]),
    "format_map": lambda form, named: _formatted(_BRACE_FIELD, form, [named]),
    "join": lambda separator, pieces: len(separator) * len(pieces),
    "replace": _replaced,
    "to_bytes": lambda number, length=1, *_, **__: int(length),
    "translate": lambda text, table: (
        len(text) * max(map(measure, table.values() if isinstance(table, dict) else table), default=0)
    ),
}
