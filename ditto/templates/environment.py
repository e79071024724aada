"""The Jinja environment: a sandbox in which data behaves as JSON does, with ditto's filters.

Jinja passes any value to hooks and filters, hence `Any`.
"""

import json
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import wraps
from itertools import chain
from types import GeneratorType
from typing import TYPE_CHECKING, Any, NoReturn

from jinja2 import StrictUndefined, filters, pass_context, pass_environment
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ditto import limits
from ditto.data import File, Json, encode_exact, from_json, sha256, to_json
from ditto.errors import Code, Failure
from ditto.templates import numerals, rewriting, sizes, truth
from ditto.templates.chunks import chunks
from ditto.templates.deadline import check_deadline, leave_event_loop
from ditto.templates.numerals import Literal
from ditto.templates.values import plain, text
from ditto.words import shorten, suggest

if TYPE_CHECKING:
    from ditto.templates.patterns import Pattern

# Reads a File's `text`, `pages`, `sha256` or `size` for whichever task is rendering.
file_reader: ContextVar[Callable[[File, str], Json]] = ContextVar("file_reader")

_MAX_PRECISION = 1000
_MAX_INDENT = 100
_LONG_TEXT = 2000
_QUADRATIC_FILTERS = {"striptags", "urlize", "wordwrap"}
# Filters that only pick from their value, or that measure it themselves.
_UNMEASURED_FILTERS = {
    *("attr", "count", "d", "default", "first", "items", "last", "length", "map", "reverse"),
    *("join", "string", "tojson"),
}
_SEARCHING_FILTERS = {"reject", "rejectattr", "select", "selectattr"}


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**", "%"})
    concat = staticmethod(sizes.joined)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """On data a dot means a key, so that `order.items` is not a method."""
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        """A name that the author wrote also finds the one key that differs in letter case, as a table's header may."""
        if obj is None:
            return self.undefined(f"cannot take '{argument}' of null")
        if not isinstance(obj, Mapping):
            return super().getitem(obj, argument)
        if isinstance(obj, File) and argument in ("text", "pages", "sha256", "size"):
            return file_reader.get()(obj, argument)
        key = text(argument)
        if key in obj:
            return obj[key]
        if type(obj) is dict and isinstance(argument, str) and not isinstance(argument, rewriting.Computed):
            alike = [each for each in obj if isinstance(each, str) and each.casefold() == key.casefold()]
            if len(alike) == 1:
                return obj[alike[0]]
        return self.undefined(obj=obj, name=key)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        check_deadline()
        numerals.check_arithmetic(operator, left, right)
        sizes.check_operation(operator, left, right)
        result = super().call_binop(context, operator, left, right)
        return rewriting.as_literal(result) if isinstance(left, Literal) or isinstance(right, Literal) else result

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        check_deadline()
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps str.format
        owner = getattr(method, "__self__", None)
        if isinstance(owner, str | bytes | int):
            arguments = tuple(map(_listed, arguments))
            sizes.measure(owner, *arguments)
            given = {name: value for name, value in options.items() if name not in ("_loop_vars", "_block_vars")}
            sizes.check_growth(method.__name__, owner, arguments, given, method=True)
            return sizes.checked(super().call(context, function, *arguments, **options))
        if isinstance(owner, list | tuple | dict) and method.__name__ in ("count", "index", "get") and arguments:
            sizes.measure(arguments[0])
            numerals.check_membership(arguments[0], owner)
        return super().call(context, function, *arguments, **options)


class _Undefined(StrictUndefined):
    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        name, owner = str(self._undefined_name), self._undefined_obj
        if self._undefined_hint:
            return self._undefined_hint
        if isinstance(owner, Mapping):
            if isinstance(owner, dict) and name in owner:
                return f"'{name}' is a key, which `attr` does not read; write ['{name}']"
            explain = getattr(owner, "explain_missing", None)
            return explain(name) if explain else f"there is no key '{name}'{suggest(name, owner)}"
        if isinstance(owner, str):
            return f"cannot take '{name}' of the text {shorten(owner, 40)!r}; `fields` or `fromjson` gives data"
        if isinstance(owner, list):
            return f"a list of {len(owner)} has no '{name}'"
        return super()._undefined_message


def _method(owner: Any, name: str) -> Any:
    """Looks up a name that is called, so that `order.items()` is the method though `order.items` is a key."""
    return ImmutableSandboxedEnvironment.getattr(ENVIRONMENT, owner, name)


@pass_environment
def _join(environment: Any, values: Iterable[Any], d: str = "", attribute: str | None = None) -> str:
    return sizes.joined(map(text, map(filters.make_attrgetter(environment, attribute), values)), d)


@pass_environment
def _sum(environment: Any, iterable: Iterable[Any], attribute: str | None = None, start: Any = 0) -> Any:
    values = list(map(filters.make_attrgetter(environment, attribute), iterable))
    if any(all(isinstance(each, kind) for each in (start, *values)) for kind in (list, tuple)):
        chained = chain(start, *values)  # `sum` would copy the list at every step
        return list(chained) if isinstance(start, list) else tuple(chained)
    return sum(values, start)


@pass_environment
def _unique(
    environment: Any, value: Iterable[Any], case_sensitive: bool = False, attribute: str | int | None = None
) -> Iterator[Any]:
    """Jinja's own cannot compare rows or lists. Those are compared exactly, whatever the order of their keys."""
    key_of = filters.make_attrgetter(environment, attribute, None if case_sensitive else filters.ignore_case)
    seen = set()
    for element in value:
        key = key_of(element)
        if isinstance(key, dict | list):
            key = (json.dumps(plain(key), sort_keys=True),)
        if key not in seen:
            seen.add(key)
            yield element


def _round(value: float, precision: int = 0, method: Any = "common") -> float:
    if abs(precision) > _MAX_PRECISION:
        raise ValueError(f"the precision is more than the limit of {_MAX_PRECISION}")
    return filters.do_round(value, precision, method)


def _to_json(value: Any, indent: int | str | None = None) -> str:
    if indent and (len(indent) if isinstance(indent, str) else indent) > _MAX_INDENT:
        raise ValueError(f"the indent is more than the limit of {_MAX_INDENT}")
    if indent is None:
        return to_json(plain(value))
    return sizes.joined(json.JSONEncoder(ensure_ascii=False, indent=indent).iterencode(plain(value)))


def _pattern(source: str) -> "Pattern":
    from ditto.templates.patterns import python_pattern

    return python_pattern(source)


def _regex_search(value: Any, pattern: str) -> Json:
    """The first group if there is one, else the match, else null."""
    match = _pattern(pattern).search(text(value))
    return match and match.group(1 if match.re.groups else 0)


def _regex_replace(value: Any, pattern: str, replacement: str) -> str:
    source = text(value)
    if len(source) * len(replacement) > limits.TEXT_BYTES:
        rest, matches = _pattern(pattern).replace(source, "")
        sizes.check_data(matches * len(replacement) + replacement.count("\\") * (len(source) - len(rest)))
    return _pattern(pattern).replace(source, replacement)[0]


def _listed(value: Any) -> Any:
    return sizes.gathered(value) if isinstance(value, GeneratorType) else value


def _limited(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a filter so that it checks the deadline and the limits on size."""
    at = 1 if hasattr(function, "jinja_pass_arg") else 0  # Jinja passes its context before the value

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        check_deadline()
        if name in _SEARCHING_FILTERS:
            return function(*arguments[: at + 1], *map(numerals.indexed, arguments[at + 1 :]), **options)
        if name in _UNMEASURED_FILTERS:
            return function(*arguments, **options)
        value, *rest = map(_listed, arguments[at:])
        if sizes.measure(*arguments[at:], *options.values()) > _LONG_TEXT and name in _QUADRATIC_FILTERS:
            leave_event_loop()
        sizes.check_growth(name, value, rest, options, method=False)
        return sizes.checked(function(*arguments[:at], value, *rest, **options))

    return call


def _fail(message: Any) -> NoReturn:
    raise Failure(Code.TASK_EXECUTION_FAILED, text(message))


ENVIRONMENT = _Environment(
    undefined=_Undefined,
    finalize=pass_context(lambda context, value: text(value)),  # with a context, nothing is run while compiling
    keep_trailing_newline=True,
    comment_start_string="\0{#",  # no comments: {#anchor} and ${#name} are ordinary text
    optimized=False,
)
del ENVIRONMENT.globals["lipsum"], ENVIRONMENT.filters["random"]
ENVIRONMENT.globals["fail"] = _fail
ENVIRONMENT.tests |= numerals.TESTS
ENVIRONMENT.filters |= numerals.FILTERS | {
    "string": text,
    "chunks": chunks,
    "join": _join,
    "sum": _sum,
    "unique": _unique,
    "round": _round,
    "tojson": _to_json,
    "fromjson": lambda value: from_json(text(value)),
    "dirname": lambda path: posixpath.dirname(text(path)) or ".",
    "basename": lambda path: posixpath.basename(text(path)),
    "sha256": lambda value: sha256(encode_exact(text(value))),
    "regex_search": _regex_search,
    "regex_findall": lambda value, pattern: _pattern(pattern).findall(text(value)),
    "regex_replace": _regex_replace,
}
ENVIRONMENT.filters = {name: _limited(name, function) for name, function in ENVIRONMENT.filters.items()} | {
    **truth.FILTERS,
    **rewriting.FILTERS,
    "_method": _method,
}
