"""What can be told of a template's value without rendering it."""

from jinja2 import nodes

from ditto.templates.environment import ENVIRONMENT


def quoted_in(template: str) -> list[str]:
    """The texts that the template quotes, and those that it has outside its tags."""
    tree = ENVIRONMENT.parse(template)
    written = [each.data.strip() for each in tree.find_all(nodes.TemplateData)]
    return written + [each.value for each in tree.find_all(nodes.Const) if isinstance(each.value, str)]


def gives_only_quoted(template: str) -> bool:
    """Whether data can only choose among those texts, as in `{{ 'a' if item.hard else 'b' }}`."""
    return all(
        _is_quoted(each) for output in ENVIRONMENT.parse(template).find_all(nodes.Output) for each in output.nodes
    )


def _is_quoted(node: nodes.Node | None) -> bool:
    if isinstance(node, nodes.CondExpr):
        return _is_quoted(node.expr1) and _is_quoted(node.expr2)
    return isinstance(node, nodes.Const | nodes.TemplateData | None)
