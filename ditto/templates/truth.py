"""What `not`, `and`, `or` and `if` make of text such as `false`, which Jinja takes for true.

In a condition, such text is false. In any other template it may be data, such as the country code `no`, so it stays
true, and testing it is an error where false was surely meant.
"""

from collections.abc import Callable

from jinja2 import nodes

from ditto.templates.rewriting import filtered
from ditto.words import is_false_text


class _FalseText(str):
    """Tests false, but is still the same text when `and` gives it as its result."""

    def __bool__(self) -> bool:
        return False


def read_text_as_condition(tree: nodes.Template) -> None:
    """Rewrites the tree so that every test for truth follows the rule for a whole condition."""
    defaults: set[int] = set()  # each `or` in `a or b or 'default'`, which picks a value and decides nothing
    for node in list(tree.find_all((nodes.Not, nodes.And, nodes.Or, nodes.If, nodes.CondExpr, nodes.For))):
        match node:
            case nodes.Or() if id(node) in defaults or _is_default(node.right):
                defaults.add(id(node.left))
            case nodes.And() | nodes.Or():
                node.left = filtered(node.left, "_as_condition")
            case nodes.Not():
                node.node = filtered(node.node, "_as_condition")
            case nodes.If() | nodes.CondExpr() | nodes.For() if node.test:
                node.test = filtered(node.test, "_as_condition")


def refuse_false_text(tree: nodes.Template) -> None:
    """Rewrites the tree so that `if` and `not` fail on text that was meant as false."""
    env_is_shadowed = any(name.name == "env" and name.ctx != "load" for name in tree.find_all(nodes.Name))

    def guarded(test: nodes.Node) -> nodes.Expr:
        if isinstance(test, nodes.And | nodes.Or):
            test.left, test.right = guarded(test.left), guarded(test.right)
            return test
        return filtered(test, "_unambiguous", nodes.Const(_is_from_env(test) and not env_is_shadowed))

    for node in list(tree.find_all((nodes.Not, nodes.If, nodes.CondExpr, nodes.For))):
        match node:
            case nodes.Not():
                node.node = guarded(node.node)
            case nodes.If() | nodes.CondExpr() | nodes.For() if node.test:
                node.test = guarded(node.test)


def _is_default(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const) and not isinstance(node.value, bool)


def _is_from_env(node: nodes.Node | None) -> bool:
    match node:
        case nodes.Filter(name="default" | "d"):
            return _is_from_env(node.node)
        case nodes.Getattr(node=nodes.Name(name="env")) | nodes.Getitem(node=nodes.Name(name="env")):
            return True
    return False


def _as_condition(value: object) -> object:
    return _FalseText(value) if isinstance(value, str) and is_false_text(value) else value


def _unambiguous(value: object, from_env: bool) -> object:
    word = value.strip() if isinstance(value, str) else ""
    if word.lower() == "false" or (from_env and word and is_false_text(word)):
        raise ValueError(f"the text {word!r} would count as true; compare it, as in `== {word!r}`")
    return value


FILTERS: dict[str, Callable[..., object]] = {"_as_condition": _as_condition, "_unambiguous": _unambiguous}
