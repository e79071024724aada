"""Jinja, adjusted so that data behaves as JSON does."""

import math
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any, NoReturn
from urllib.parse import quote

from jinja2 import StrictUndefined, Undefined, filters, nodes, pass_environment
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ditto.core import limits
from ditto.core.data import File, Json, as_text, from_json, sha256, to_json
from ditto.core.errors import Code, Failure
from ditto.core.words import shorten, suggest

# Reads a File's `text` or `sha256` for whichever task is rendering.
file_reader: ContextVar[Callable[[File, str], str]] = ContextVar("file_reader")


def plain(value: Any, depth: int = 0) -> Json:
    """What an expression gave, as JSON data."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{value} is not a number that JSON can hold")
    if isinstance(value, int) and value.bit_length() > 10_000:
        raise ValueError("the number is too large")
    if value is None or isinstance(value, int | float | File):
        return value
    if depth > limits.NESTING:
        raise ValueError(f"nested more than the limit of {limits.NESTING} levels")
    if isinstance(value, Mapping):
        return {text(key): plain(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, Iterable):
        return [plain(inner, depth + 1) for inner in value]
    raise TypeError("a function must be called, as in name()" if callable(value) else "not JSON data")


def text(value: Any) -> str:
    return as_text(plain(value))


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        """On data a dot means a key, so that `order.items` is not a method."""
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if obj is None:
            return self.undefined(f"cannot take '{argument}' of null")
        if not isinstance(obj, Mapping):
            return super().getitem(obj, argument)
        if isinstance(obj, File) and argument in ("text", "sha256"):
            return file_reader.get()(obj, argument)
        key = text(argument)
        if key in obj:
            return obj[key]
        return self.undefined(obj=obj, name=key)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        whole = [each for each in (left, right) if isinstance(each, int)]
        sized = [each for each in (left, right) if isinstance(each, str | list | tuple)]
        if operator == "**" and len(whole) == 2 and abs(left) > 1 and left.bit_length() * right > 10_000:
            raise ValueError("the power is too large")
        if sized and whole:
            most = limits.PAYLOAD_BYTES if isinstance(sized[0], str) else limits.VALUES
            if len(sized[0]) * whole[0] > most:
                raise ValueError(f"the repetition is longer than the limit of {most:,}")
        return super().call_binop(context, operator, left, right)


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
    for node in tree.find_all((nodes.Concat, nodes.CondExpr, nodes.Call)):
        if isinstance(node, nodes.Concat):
            node.nodes = [_filtered(part, "string") for part in node.nodes]
        elif isinstance(node, nodes.CondExpr):
            node.expr2 = node.expr2 or nodes.Const("")
        elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
            node.node = _filtered(node.node.node, "_method", nodes.Const(node.node.attr))
    tree.set_lineno(1).set_environment(ENVIRONMENT)
    return tree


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
    return d.join(map(text, map(filters.make_attrgetter(environment, attribute), values)))


def _regex_search(value: Any, pattern: str) -> Json:
    """The first group if there is one, else the match, else null."""
    match = re.search(pattern, text(value))
    return match and match.group(1 if match.re.groups else 0)


def _number(convert: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja would turn text that is no number into 0 without a word."""

    def strictly(value: Any, default: Any = NotImplemented, **options: Any) -> Any:
        if (number := convert(value, default, **options)) is NotImplemented:
            raise ValueError(f"{shorten(text(value), 40)!r} is not a number")
        return number

    return strictly


def _fail(message: Any) -> NoReturn:
    raise Failure(Code.TASK_EXECUTION_FAILED, text(message))


ENVIRONMENT = _Environment(
    undefined=_Undefined,
    finalize=text,
    keep_trailing_newline=True,
    comment_start_string="\0{#",  # no comments: {#anchor} and ${#name} are ordinary text
    optimized=False,
)
del ENVIRONMENT.globals["lipsum"], ENVIRONMENT.filters["random"]
ENVIRONMENT.globals["fail"] = _fail
ENVIRONMENT.filters |= {
    "_method": _method,
    "_url_part": _url_part,
    "string": text,
    "join": _join,
    "int": _number(filters.do_int),
    "float": _number(filters.do_float),
    "tojson": lambda value, indent=None: to_json(plain(value), indent),
    "fromjson": lambda value: from_json(text(value)),
    "dirname": lambda path: posixpath.dirname(text(path)) or ".",
    "basename": lambda path: posixpath.basename(text(path)),
    "sha256": lambda value: sha256(text(value).encode("utf-8", "surrogateescape")),
    "regex_search": _regex_search,
    "regex_findall": lambda value, pattern: re.findall(pattern, text(value)),
    "regex_replace": lambda value, pattern, replacement: re.sub(pattern, replacement, text(value)),
}
