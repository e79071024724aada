"""Finds the values that an expression uses as they are, rather than comparing or searching them."""

from collections.abc import Iterator
from functools import lru_cache

from jinja2 import nodes

from ditto.templates.environment import ENVIRONMENT
from ditto.workflow.references import Reference

# Filters and methods that only tidy text. A value that passes through one still counts as used bare.
_TIDYING = {"trim", "strip", "lstrip", "rstrip", "lower", "upper", "casefold", "capitalize", "title", "string"}
_TIDYING |= {"replace", "default", "d"}


@lru_cache(maxsize=20_000)
def bare_references(template: str, *, as_condition: bool) -> tuple[Reference, ...]:
    """The references that can become the value of a lone {{ … }}. In a condition, also those tested for truth."""
    match ENVIRONMENT.parse(template.strip()).body:
        case [nodes.Output(nodes=[expression])]:
            return tuple(_bare(expression, as_condition))
    return ()


def _bare(expression: nodes.Node, as_condition: bool) -> Iterator[Reference]:
    pending: list[nodes.Node | None] = [expression]
    while pending:
        match node := pending.pop():
            case nodes.And() | nodes.Or():
                pending += [node.right, node.left]
            case nodes.Not() if as_condition:
                pending.append(node.node)
            case nodes.CondExpr():
                pending += [node.expr2, node.expr1, node.test if as_condition else None]
            case nodes.Filter(name=name, node=text) | nodes.Call(node=nodes.Getattr(attr=name, node=text)):
                pending.append(text if name in _TIDYING else None)
            case _ if reference := _reference(node):
                yield reference


def _reference(node: nodes.Node | None) -> Reference | None:
    keys: list[str] = []
    while True:
        match node:
            case nodes.Name(name=name):
                return name, *reversed(keys)
            case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=key)):
                keys.append(str(key))
            case nodes.Getitem(arg=nodes.Neg(node=nodes.Const(value=key))):
                keys.append(f"-{key}")
            case _:
                return None
        node = node.node
