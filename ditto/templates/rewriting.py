"""Rewrites a parsed template where Jinja has no hook, by wrapping nodes in internal filters."""

import re
from collections.abc import Callable
from urllib.parse import quote

from jinja2 import nodes

from ditto.data import encode_exact
from ditto.templates.deadline import check_deadline
from ditto.templates.numerals import Compared, Literal
from ditto.templates.values import text
from ditto.words import shorten


class Computed(str):
    """A key that comes from data, as in prices[item.code]. It must match exactly."""

    __slots__ = ()


def apply_data_rules(tree: nodes.Template) -> None:
    """Makes `~` write JSON, comparisons and arithmetic strict, loops interruptible, and `else` optional."""
    kinds = (nodes.Concat, nodes.CondExpr, nodes.Call, nodes.Compare, nodes.Operand, nodes.BinExpr, nodes.For)
    for node in tree.find_all((*kinds, nodes.Getitem)):
        if isinstance(node, nodes.Concat):
            node.nodes = [filtered(nodes.List(node.nodes), "join")]
        elif isinstance(node, nodes.Compare | nodes.Operand):
            node.expr = filtered(node.expr, "_compared")
        elif isinstance(node, nodes.Add | nodes.Mul):
            node.left, node.right = _marked_if_literal(node.left), _marked_if_literal(node.right)
        elif isinstance(node, nodes.Getitem) and not isinstance(node.arg, nodes.Const | nodes.Slice):
            node.arg = filtered(node.arg, "_computed")
        elif isinstance(node, nodes.For):
            node.body.insert(0, nodes.ExprStmt(filtered(nodes.Const(None), "_check_deadline")))
        elif isinstance(node, nodes.CondExpr):
            node.expr2 = node.expr2 or nodes.Const("")
        elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
            node.node = filtered(node.node.node, "_method", nodes.Const(node.node.attr))


def _marked_if_literal(node: nodes.Expr) -> nodes.Expr:
    is_text = isinstance(node, nodes.Const) and isinstance(node.value, str)
    made_text = isinstance(node, nodes.Concat) or (isinstance(node, nodes.Filter) and node.name == "string")
    return filtered(node, "_literal") if is_text or made_text else node


def as_literal(value: object) -> object:
    return Literal(value) if type(value) is str else value


def encode_url_parts(tree: nodes.Template) -> None:
    """Percent-encodes each value after the host, unless the author has marked it `urlencode` or `safe`."""
    before = ""
    for output in tree.find_all(nodes.Output):
        for position, part in enumerate(output.nodes):
            past_host = re.search(r"[/?#]", before.replace("://", "", 1))
            if (
                past_host
                and not isinstance(part, nodes.TemplateData)
                and getattr(part, "name", "") not in ("urlencode", "safe")
            ):
                output.nodes[position] = filtered(part, "_url_part", nodes.Const("?" not in before))
            before += part.data if isinstance(part, nodes.TemplateData) else "x"


def _url_part(value: object, in_path: bool) -> str:
    if in_path and {".", ".."} & set(text(value).split("/")):
        raise ValueError(f"{shorten(text(value), 40)!r} would lead to another path")
    return quote(encode_exact(text(value)), safe="/:@" if in_path else "")


def filtered(node: nodes.Node, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None)


FILTERS: dict[str, Callable[..., object]] = {
    "_check_deadline": lambda _: check_deadline(),
    "_compared": Compared,
    "_computed": lambda key: Computed(key) if isinstance(key, str) else key,
    "_literal": as_literal,
    "_url_part": _url_part,
}
