"""What an eval needs to know of a template's shape: the two sides of a comparison, and which keys may be absent."""

import re
from contextlib import suppress

from jinja2 import TemplateSyntaxError, nodes

from ditto.templates.environment import ENVIRONMENT
from ditto.workflow.references import Reference

_ALLOW_ABSENCE = ("default", "d", "defined", "undefined")


def sides_of_equality(template: str) -> tuple[str, str] | None:
    """For a template that is one {{ A == B }}, the templates {{ A }} and {{ B }}."""
    match _expression(template):
        case nodes.Compare(expr=left, ops=[nodes.Operand(op="eq", expr=right)]):
            for sign in re.finditer("==", template):
                sides = template[: sign.start()] + " }}", "{{ " + template[sign.end() :]
                if [_expression(side) for side in sides] == [left, right]:
                    return sides
    return None


def optional_keys(template: str) -> set[Reference]:
    """Such as ("item", "note"), if the template gives item.note a default or asks whether it is defined."""
    found: set[Reference] = set()
    for node in ENVIRONMENT.parse(template).find_all((nodes.Filter, nodes.Test)):
        if isinstance(node, nodes.Filter | nodes.Test) and node.name in _ALLOW_ABSENCE:
            match node.node:
                case nodes.Getattr(node=nodes.Name(name=name), attr=key):
                    found.add((name, key))
                case nodes.Getitem(node=nodes.Name(name=name), arg=nodes.Const(value=key)):
                    found.add((name, str(key)))
    return found


def _expression(template: str) -> nodes.Node | None:
    with suppress(TemplateSyntaxError):
        match ENVIRONMENT.parse(template).body:
            case [nodes.Output(nodes=[expression])]:
                return expression
    return None
