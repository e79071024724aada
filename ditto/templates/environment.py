"""Jinja, adjusted so that data behaves as JSON does."""

import json
import math
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from functools import wraps
from itertools import chain
from types import GeneratorType
from typing import TYPE_CHECKING, Any, NoReturn
from urllib.parse import quote

from jinja2 import StrictUndefined, Undefined, filters, nodes, pass_context, pass_environment
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ditto import limits
from ditto.data import File, Json, as_text, from_json, sha256, to_json
from ditto.errors import Code, Failure
from ditto.templates import numerals, sizes, truth
from ditto.templates.deadline import check_deadline, leave_event_loop
from ditto.templates.numerals import Literal
from ditto.words import shorten, suggest

if TYPE_CHECKING:
    from ditto.templates.patterns import Pattern

# Reads a File's `text`, `sha256` or `size` for whichever task is rendering.
file_reader: ContextVar[Callable[[File, str], str | int]] = ContextVar("file_reader")

_MOST_PLACES = 1000
_MOST_INDENT = 100
_LONG_TEXT = 2000
_QUADRATIC = {"striptags", "urlize", "wordwrap"}
# Filters that only pick from their value, or that measure it themselves.
_UNMEASURED = {
    *("attr", "count", "d", "default", "first", "items", "last", "length", "map", "reverse"),
    *("reject", "rejectattr", "select", "selectattr", "join", "string", "tojson"),
}


def plain(value: Any) -> Json:
    """What an expression gave, as JSON data."""
    return _plain(value, 0, sizes.Tally())


def _plain(value: Any, depth: int, tally: sizes.Tally) -> Json:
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


def text(value: Any) -> str:
    return value if type(value) is str else as_text(plain(value))


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "*", "**", "%"})
    concat = staticmethod(sizes.joined)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """On data a dot means a key, so that `order.items` is not a method."""
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if obj is None:
            return self.undefined(f"cannot take '{argument}' of null")
        if not isinstance(obj, Mapping):
            return super().getitem(obj, argument)
        if isinstance(obj, File) and argument in ("text", "sha256", "size"):
            return file_reader.get()(obj, argument)
        key = text(argument)
        if key in obj:
            return obj[key]
        return self.undefined(obj=obj, name=key)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        check_deadline()
        numerals.check_arithmetic(operator, left, right)
        sizes.check_operation(operator, left, right)
        result = super().call_binop(context, operator, left, right)
        return _literal(result) if isinstance(left, Literal) or isinstance(right, Literal) else result

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        check_deadline()
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps str.format
        owner = getattr(method, "__self__", None)
        if isinstance(owner, str | bytes | int):
            arguments = tuple(map(_gathered, arguments))
            sizes.measure(owner, *arguments)
            given = {name: value for name, value in options.items() if name not in ("_loop_vars", "_block_vars")}
            sizes.check_growth(method.__name__, owner, arguments, given, method=True)
            return sizes.checked(super().call(context, function, *arguments, **options))
        if isinstance(owner, list | tuple | dict) and method.__name__ in ("count", "index", "get") and arguments:
            sizes.measure(arguments[0])
            numerals.check_sought(arguments[0], owner)
        return super().call(context, function, *arguments, **options)


class _Undefined(StrictUndefined):
    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        name, owner = str(self._undefined_name), self._undefined_obj
        if self._undefined_hint:
            return self._undefined_hint
        if isinstance(owner, Mapping):
            explain = getattr(owner, "explain_missing", None)
            return explain(name) if explain else f"there is no key '{name}'{suggest(name, owner)}"
        if isinstance(owner, str):
            return f"cannot take '{name}' of the text {shorten(owner, 40)!r}; `fields` or `fromjson` gives data"
        if isinstance(owner, list):
            return f"a list of {len(owner)} has no '{name}'"
        return super()._undefined_message


def adjust(tree: nodes.Template) -> nodes.Template:
    kinds = (nodes.Concat, nodes.CondExpr, nodes.Call, nodes.Compare, nodes.Operand, nodes.BinExpr, nodes.For)
    for node in tree.find_all(kinds):
        if isinstance(node, nodes.Concat):
            node.nodes = [_filtered(nodes.List(node.nodes), "join")]
        elif isinstance(node, nodes.Compare | nodes.Operand):
            node.expr = _filtered(node.expr, "_compared")
        elif isinstance(node, nodes.Add | nodes.Mul):
            node.left, node.right = _marked_if_literal(node.left), _marked_if_literal(node.right)
        elif isinstance(node, nodes.For):
            node.body.insert(0, nodes.ExprStmt(_filtered(nodes.Const(None), "_check_deadline")))
        elif isinstance(node, nodes.CondExpr):
            node.expr2 = node.expr2 or nodes.Const("")
        elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
            node.node = _filtered(node.node.node, "_method", nodes.Const(node.node.attr))
    tree.set_lineno(1).set_environment(ENVIRONMENT)
    return tree


def _marked_if_literal(node: nodes.Expr) -> nodes.Expr:
    is_text = isinstance(node, nodes.Const) and isinstance(node.value, str)
    made_text = isinstance(node, nodes.Concat) or (isinstance(node, nodes.Filter) and node.name == "string")
    return _filtered(node, "_literal") if is_text or made_text else node


def _literal(value: Any) -> Any:
    return Literal(value) if type(value) is str else value


def encode_url_parts(tree: nodes.Template) -> nodes.Template:
    """Leaves alone the scheme and host, and whatever the author has marked `urlencode` or `safe`."""
    before = ""
    for output in tree.find_all(nodes.Output):
        for position, part in enumerate(output.nodes):
            past_host = re.search(r"[/?#]", before.replace("://", "", 1))
            if (
                past_host
                and not isinstance(part, nodes.TemplateData)
                and getattr(part, "name", "") not in ("urlencode", "safe")
            ):
                output.nodes[position] = _filtered(part, "_url_part", nodes.Const("?" not in before))
            before += part.data if isinstance(part, nodes.TemplateData) else "x"
    return tree


def _url_part(value: Any, in_path: bool) -> str:
    if in_path and {".", ".."} & set(text(value).split("/")):
        raise ValueError(f"{shorten(text(value), 40)!r} would lead to another path")
    return quote(text(value), safe="/:@" if in_path else "", errors="surrogateescape")


def _filtered(node: nodes.Expr, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None)


def _method(owner: Any, name: str) -> Any:
    """With brackets after it, `order.items()` is the method after all."""
    return ImmutableSandboxedEnvironment.getattr(ENVIRONMENT, owner, name)


@pass_environment
def _join(environment: Any, values: Iterable[Any], d: str = "", attribute: str | None = None) -> str:
    return sizes.joined(map(text, map(filters.make_attrgetter(environment, attribute), values)), d)


@pass_environment
def _sum(environment: Any, iterable: Iterable[Any], attribute: str | None = None, start: Any = 0) -> Any:
    values = list(map(filters.make_attrgetter(environment, attribute), iterable))
    if isinstance(start, list | tuple) and all(isinstance(value, type(start)) for value in values):
        return type(start)(chain(start, *values))  # `sum` would copy the list at every step
    return sum(values, start)


def _round(value: float, precision: int = 0, method: Any = "common") -> float:
    if abs(precision) > _MOST_PLACES:
        raise ValueError(f"the precision is more than the limit of {_MOST_PLACES}")
    return filters.do_round(value, precision, method)


def _to_json(value: Any, indent: int | str | None = None) -> str:
    if indent and (len(indent) if isinstance(indent, str) else indent) > _MOST_INDENT:
        raise ValueError(f"the indent is more than the limit of {_MOST_INDENT}")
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
    if len(source) * len(replacement) > limits.PAYLOAD_BYTES:
        rest, matches = _pattern(pattern).replace(source, "")
        sizes.check_data(matches * len(replacement) + replacement.count("\\") * (len(source) - len(rest)))
    return _pattern(pattern).replace(source, replacement)[0]


def _gathered(value: Any) -> Any:
    return sizes.gathered(value) if isinstance(value, GeneratorType) else value


def _watched(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a filter look at the deadline, and keep to the limits on size."""
    at = 1 if hasattr(function, "jinja_pass_arg") else 0  # Jinja passes its context before the value

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        check_deadline()
        if name in _UNMEASURED:
            return function(*arguments, **options)
        value, *rest = map(_gathered, arguments[at:])
        if sizes.measure(*arguments[at:], *options.values()) > _LONG_TEXT and name in _QUADRATIC:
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
    "join": _join,
    "sum": _sum,
    "round": _round,
    "tojson": _to_json,
    "fromjson": lambda value: from_json(text(value)),
    "dirname": lambda path: posixpath.dirname(text(path)) or ".",
    "basename": lambda path: posixpath.basename(text(path)),
    "sha256": lambda value: sha256(text(value).encode("utf-8", "surrogateescape")),
    "regex_search": _regex_search,
    "regex_findall": lambda value, pattern: _pattern(pattern).findall(text(value)),
    "regex_replace": _regex_replace,
}
ENVIRONMENT.filters = {name: _watched(name, function) for name, function in ENVIRONMENT.filters.items()} | {
    **truth.FILTERS,
    "_check_deadline": lambda _: check_deadline(),
    "_compared": numerals.Compared,
    "_literal": _literal,
    "_method": _method,
    "_url_part": _url_part,
}
