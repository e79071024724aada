"""Commands, models and CSV files give numbers as text. These rules keep such text from being silently misread."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any

from jinja2 import Environment, filters, pass_environment

from ditto.data import as_text
from ditto.templates.deadline import check_deadline
from ditto.words import shorten

CONVERT = "convert the text with `| int` or `| float`"

_NUMERAL = re.compile(r"\s*+[-+]?(?:[0-9]++(?:\.[0-9]++)?|\.[0-9]++)\s*+")
_NO_DEFAULT: Any = object()


class Literal(str):
    """Text that the author wrote in quotes or made with `string`. Arithmetic accepts it, so `'0' * 3` is allowed."""


def _is_numeral(value: object) -> bool:
    return isinstance(value, str) and _NUMERAL.fullmatch(value) is not None


def _shown(value: object) -> str:
    return repr(shorten(value, 40)) if isinstance(value, str) else shorten(as_text(value), 40)


def check_arithmetic(symbol: str, left: object, right: object) -> None:
    numerals = [each for each in (left, right) if _is_numeral(each) and not isinstance(each, Literal)]
    if numerals and symbol == "*":
        raise ValueError(f"{_shown(numerals[0])} is text, not a number; {CONVERT}")
    for text, other in ((left, right), (right, left)):
        if symbol == "+" and isinstance(text, str) and isinstance(other, int | float):
            raise ValueError(f"{_shown(text)} is text; to add {_shown(other)}, {CONVERT}; to join them, use `~`")
    if len(numerals) == 2 and symbol == "+":
        raise ValueError(f"{_shown(left)} and {_shown(right)} are text; to add them, {CONVERT}; to join them, use `~`")


def _refuse_text_with_number(left: object, right: object) -> None:
    for text, other in ((left, right), (right, left)):
        if isinstance(text, str) and isinstance(other, int | float):
            hint = f"compare it with '{as_text(other)}', or use `| fromjson`" if isinstance(other, bool) else CONVERT
            noun = "" if isinstance(other, bool) else "the number "
            raise ValueError(f"cannot compare the text {_shown(text)} with {noun}{_shown(other)}; {hint}")


def _first_difference(left: Any, right: Any) -> Iterator[tuple[Any, Any]]:
    """Walks two values in step, and yields the first pair of leaves that differ, if any."""
    waiting = [(left, right)]
    while waiting:
        check_deadline()
        left, right = waiting.pop()
        if isinstance(left, list | tuple) and isinstance(right, list | tuple):
            waiting += reversed(list(zip(left, right, strict=False)))
        elif isinstance(left, dict) and isinstance(right, dict):
            waiting += [(left[key], right[key]) for key in reversed(left) if key in right]
        elif left != right:
            yield left, right
            return


def _comparison(compare: Callable[[Any, Any], bool], *, orders: bool) -> Callable[[Any, Any], bool]:
    def strictly(left: object, right: object) -> bool:
        for one, other in _first_difference(left, right):
            _refuse_text_with_number(one, other)
            numerals = orders and _is_numeral(one) and _is_numeral(other)
            if numerals and compare(one, other) != compare(Decimal(one), Decimal(other)):
                raise ValueError(
                    f"{_shown(one)} and {_shown(other)} are text, whose order is not that of numbers; {CONVERT}"
                )
        return compare(left, right)

    return strictly


class Texts(list[str]):
    """A list that is searched once for each row of a table, as by rejectattr('id', 'in', known)."""

    def __init__(self, texts: list[str]) -> None:
        super().__init__(texts)
        self.members = frozenset(texts)


def indexed(value: Any) -> Any:
    return Texts(value) if type(value) is list and all(isinstance(each, str) for each in value) else value


def check_membership(value: Any, among: Any) -> None:
    """Refuses a search that finds nothing only because one side is text. A list may hold both kinds."""
    if isinstance(among, str):
        _refuse_text_with_number(value, among)
    if not isinstance(value, str | int | float) or isinstance(among, str) or value in among:
        return
    is_text = isinstance(value, str)
    if isinstance(among, Mapping):
        among = list(islice(among, 1))  # one key stands for all, so that a look-up stays quick
        if not is_text and among and isinstance(among[0], str):
            raise ValueError(f"cannot look for {_shown(value)} among keys, which are text; convert it with `| string`")
    kinds = set(map(type, among))
    if not any(issubclass(kind, int | float if is_text else str) for kind in kinds):
        return
    is_mixed = any(issubclass(kind, str if is_text else int | float) for kind in kinds)
    for each in among:
        check_deadline()
        if isinstance(each, str | int | float) and (not is_mixed or as_text(each).strip() == as_text(value).strip()):
            _refuse_text_with_number(value, each)


def is_in(value: Any, seq: Any) -> bool:
    check_deadline()
    if isinstance(seq, Texts) and isinstance(value, str):
        return value in seq.members
    among = list(seq) if isinstance(seq, Iterator) else seq
    if isinstance(value, list | tuple | dict) and isinstance(among, list | tuple):
        return any(_equal(value, each) for each in among)
    check_membership(value, among)
    return value in among


def _is_same(value: Any, other: Any) -> bool:
    if isinstance(value, str) and isinstance(other, int) and value.strip().lower() == as_text(other):
        _refuse_text_with_number(value, other)
    return value is other


_equal, _unequal = (_comparison(compare, orders=False) for compare in (operator.eq, operator.ne))
_less, _at_most, _greater, _at_least = (
    _comparison(compare, orders=True) for compare in (operator.lt, operator.le, operator.gt, operator.ge)
)


class Compared:
    """Wraps each side of a comparison, so that Python still does the chaining in `a < b < c`."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: Any) -> bool:
        return _equal(self.value, other.value)

    def __ne__(self, other: Any) -> bool:
        return _unequal(self.value, other.value)

    def __lt__(self, other: "Compared") -> bool:
        return _less(self.value, other.value)

    def __le__(self, other: "Compared") -> bool:
        return _at_most(self.value, other.value)

    def __gt__(self, other: "Compared") -> bool:
        return _greater(self.value, other.value)

    def __ge__(self, other: "Compared") -> bool:
        return _at_least(self.value, other.value)

    def __contains__(self, other: "Compared") -> bool:
        return is_in(other.value, self.value)


def _to_float(value: Any, default: Any = _NO_DEFAULT) -> Any:
    number = filters.do_float(value, math.nan)
    return _not_a_number(value, default) if math.isnan(number) else number


def _to_int(value: Any, default: Any = _NO_DEFAULT, base: int = 10) -> Any:
    """`default` replaces a value that is not a number. A fraction is refused even if there is a default."""
    if isinstance(value, int):
        return int(value)
    if isinstance(value, str):
        try:
            return int(value, base)
        except ValueError:
            pass
    if not math.isfinite(filters.do_float(value, math.nan)):
        return _not_a_number(value, default)
    if (exact := Decimal(value)) != exact.to_integral_value():
        raise ValueError(f"{_shown(value)} is not a whole number; use `| float`, or `| float | round | int`")
    return int(exact)


def _not_a_number(value: Any, default: Any) -> Any:
    """Raises if there is no default, where Jinja would silently give 0."""
    if default is _NO_DEFAULT:
        raise ValueError(f"{_shown(value)} is not a number")
    return default


def _keyed(
    environment: Environment, values: Iterable[Any], case_sensitive: bool, attribute: str | int | None
) -> list[tuple[Any, Any]]:
    """Pairs of sort key and value. A column of numerals sorts as numbers, with any blanks first."""
    items = list(values)
    key_of = filters.make_multi_attrgetter(environment, attribute, None if case_sensitive else filters.ignore_case)
    columns: list[Any] = list(zip(*map(key_of, items), strict=True))
    for at, column in enumerate(columns):
        if all(cell == "" or _is_numeral(cell) for cell in column):
            columns[at] = [Decimal(cell or "-inf") for cell in column]
    return list(zip(zip(*columns, strict=True), items, strict=True))


_KEY = operator.itemgetter(0)


@pass_environment
def _sort(
    environment: Environment,
    value: Iterable[Any],
    reverse: bool = False,
    case_sensitive: bool = False,
    attribute: str | int | None = None,
) -> list[Any]:
    return [
        item for _, item in sorted(_keyed(environment, value, case_sensitive, attribute), key=_KEY, reverse=reverse)
    ]


@pass_environment
def _dictsort(
    environment: Environment,
    value: Mapping[Any, Any],
    case_sensitive: bool = False,
    by: str = "key",
    reverse: bool = False,
) -> list[Any]:
    if by == "value":
        return _sort(environment, value.items(), reverse, case_sensitive, attribute=1)
    return filters.do_dictsort(value, case_sensitive, by, reverse)  # type: ignore[arg-type]


def _extreme(choose: Callable[..., Any]) -> Callable[..., Any]:
    @pass_environment
    def pick(
        environment: Environment, value: Iterable[Any], case_sensitive: bool = False, attribute: str | int | None = None
    ) -> Any:
        keyed = _keyed(environment, value, case_sensitive, attribute)
        return choose(keyed, key=_KEY)[1] if keyed else environment.undefined(f"an empty list has no {choose.__name__}")

    return pick


FILTERS: dict[str, Callable[..., Any]] = {
    "int": _to_int,
    "float": _to_float,
    "sort": _sort,
    "dictsort": _dictsort,
    "min": _extreme(min),
    "max": _extreme(max),
}
TESTS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("==", "eq", "equalto"), _equal),
    **dict.fromkeys(("!=", "ne"), _unequal),
    **dict.fromkeys(("<", "lt", "lessthan"), _less),
    **dict.fromkeys(("<=", "le"), _at_most),
    **dict.fromkeys((">", "gt", "greaterthan"), _greater),
    **dict.fromkeys((">=", "ge"), _at_least),
    "in": is_in,
    "sameas": _is_same,
    "true": lambda value: _is_same(value, True),
    "false": lambda value: _is_same(value, False),
}
