"""One template string: what it refers to, and its value."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import TypeAlias

from jinja2 import TemplateSyntaxError, meta, nodes

from ditto.data import File, Json
from ditto.errors import Code, Failure
from ditto.templates.deadline import check_deadline
from ditto.templates.environment import ENVIRONMENT, file_reader
from ditto.templates.numerals import CONVERT
from ditto.templates.rewriting import apply_data_rules, encode_url_parts
from ditto.templates.sizes import joined
from ditto.templates.truth import read_text_as_condition, refuse_false_text
from ditto.templates.values import plain, text
from ditto.words import shorten, suggest
from ditto.workflow.references import Reference

_Names: TypeAlias = Mapping[str, object]

_TESTS_TRUTH = re.compile("if|not")  # without either word, there is no need to walk the tree
# Python's messages for text where a number is needed.
_ARITHMETIC_ON_TEXT = re.compile(
    r"(operand type|not supported between).*'str'|type str doesn't|not all arguments converted"
)


class Compiled:
    def __init__(self, source: str, as_url: bool = False, as_condition: bool = False) -> None:
        self.source = source
        try:
            tree = ENVIRONMENT.parse(source)
            if as_condition:
                read_text_as_condition(tree)
            elif _TESTS_TRUTH.search(source):
                refuse_false_text(tree)
            if as_url:
                encode_url_parts(tree)
            apply_data_rules(tree)
            tree.set_lineno(1).set_environment(ENVIRONMENT)
            self._tree = tree
            self._nodes = list(self._tree.find_all(nodes.Node))
            self._check_names()
            self.references = frozenset(self._references())
        except TemplateSyntaxError as error:
            hint = "for literal braces, wrap the text in {% raw %} and {% endraw %}"
            if error.message == "unexpected '.'" and (number := re.search(r"(?<!\w)\.\d+", source)):
                hint = f"write 0{number[0]}"
            raise Failure(Code.TEMPLATE_ERROR, f"bad template: {str(error.message).rstrip('.')}; {hint}") from None
        except (RecursionError, SyntaxError):
            raise Failure(Code.TEMPLATE_ERROR, "bad template: it is nested too deeply") from None

    @property
    def literal_text(self) -> str:
        return " ".join(node.data for node in self._tree.find_all(nodes.TemplateData))

    @property
    def is_expression(self) -> bool:
        return self._lone_expression is not None

    def computes_with(self, name: str) -> bool:
        """Whether the template does more with a value under `name` than insert it."""
        return _computes_with(ENVIRONMENT.parse(self.source), name)

    def render(self, names: _Names, read_file: Callable[[File, str], Json], *, typed: bool) -> Json:
        """With `typed`, a template that is one {{ … }} gives its value, and not that value as text."""
        check_deadline()
        token = file_reader.set(read_file)
        try:
            if typed and self._lone_expression:
                before, evaluate, after = self._lone_expression
                value = plain(evaluate(names))
                return before + value + after if isinstance(value, str) else value
            return joined(self._pieces(names))
        except Failure:
            raise
        except MemoryError:
            message = f"ditto ran out of memory (in {self._excerpt}); give it more memory, or less data at once"
            raise Failure(Code.LIMIT_EXCEEDED, message, final=True) from None
        except Exception as error:  # an author's expression can raise anything
            raise Failure(Code.TEMPLATE_ERROR, f"{_explain(error)} (in {self._excerpt})") from None
        finally:
            file_reader.reset(token)

    @property
    def _excerpt(self) -> str:
        return shorten(" ".join(re.findall(r"\{[{%].*?[%}]\}", " ".join(self.source.split()))), 120)

    @cached_property
    def _parts(self) -> list[nodes.Expr]:
        """The template's literal texts and expressions, in order. Empty if the template has statements."""
        match self._tree.body:
            case [nodes.Output() as output]:
                return output.nodes
        return []

    @cached_property
    def _pieces(self) -> Callable[[_Names], Iterator[str]]:
        if self._parts and all(map(_is_lookup, self._parts)):
            return lambda names: (text(_look_up(part, names)) for part in self._parts)
        return ENVIRONMENT.from_string(self._tree).generate

    @cached_property
    def _lone_expression(self) -> tuple[str, Callable[[_Names], object], str] | None:
        """For a template that is one {{ … }}: the white space before, an evaluator, and the white space after."""
        blanks = [part.data if isinstance(part, nodes.TemplateData) else None for part in self._parts]
        if blanks.count(None) != 1 or any(blank and blank.strip() for blank in blanks):
            return None
        at = blanks.index(None)
        return "".join(map(text, blanks[:at])), _evaluator(self._parts[at]), "".join(map(text, blanks[at + 1 :]))

    def _has(self, *kinds: type[nodes.Node]) -> bool:
        return any(isinstance(node, kinds) for node in self._nodes)

    def _check_names(self) -> None:
        if self._has(nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends):
            raise Failure(Code.TEMPLATE_ERROR, "a template cannot include another; use read()")
        for kind, noun, known in (
            (nodes.Filter, "filter", ENVIRONMENT.filters),
            (nodes.Test, "test", ENVIRONMENT.tests),
        ):
            for node in self._nodes:
                if isinstance(node, kind) and node.name not in known:
                    raise Failure(Code.TEMPLATE_ERROR, f"unknown {noun} '{node.name}'{suggest(node.name, known)}")

    def _references(self) -> Iterator[Reference]:
        """Each free variable with the constant keys after it, as in ("tasks", "draft", "output")."""
        binds = self._has(nodes.For, nodes.Assign, nodes.AssignBlock, nodes.With, nodes.Macro, nodes.CallBlock)
        if binds:
            free = meta.find_undeclared_variables(self._tree)
        else:  # the same answer, without compiling
            free = {node.name for node in self._nodes if isinstance(node, nodes.Name)} - ENVIRONMENT.globals.keys()
        stack: list[nodes.Node] = [self._tree]
        while stack:
            node = stack.pop()
            keys: list[str] = []
            while (key := _fixed_key(node)) is not None:
                keys.insert(0, key)
                node = node.node  # type: ignore[attr-defined]
            if not isinstance(node, nodes.Name):
                stack.extend(node.iter_child_nodes())
            elif node.name in free:
                yield node.name, *keys


def _computes_with(node: nodes.Node, name: str) -> bool:
    if isinstance(node, nodes.Getattr | nodes.Getitem) and isinstance(node.node, nodes.Name) and node.node.name == name:
        return False
    placing = nodes.Template | nodes.Output | nodes.Concat | nodes.Add | nodes.List | nodes.Dict | nodes.Pair
    if isinstance(node, nodes.If | nodes.CondExpr | nodes.For):
        used = list(node.iter_child_nodes(only=("test", "iter")))
    else:
        used = [] if isinstance(node, placing) else [node]
    return any(each.name == name for part in used for each in part.find_all(nodes.Name)) or any(
        _computes_with(child, name) for child in node.iter_child_nodes()
    )


def _fixed_key(node: nodes.Node) -> str | None:
    if isinstance(node, nodes.Getattr):
        return node.attr
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        return str(node.arg.value)
    return None


def _evaluator(expression: nodes.Expr) -> Callable[[_Names], object]:
    if _is_lookup(expression):
        return partial(_look_up, expression)
    assignment = nodes.Assign(nodes.Name("value", "store"), expression, lineno=1)
    template = ENVIRONMENT.from_string(nodes.Template([assignment], lineno=1))
    return lambda names: template.make_module(dict(names)).value  # type: ignore[attr-defined]


def _is_lookup(node: nodes.Expr) -> bool:
    """Whether the node is text or a dotted name. Those are evaluated directly, as compiling costs ten parses."""
    if isinstance(node, nodes.Getattr):
        return _is_lookup(node.node)
    return isinstance(node, nodes.TemplateData) or (
        isinstance(node, nodes.Name) and node.name not in ENVIRONMENT.globals
    )


def _look_up(node: nodes.Expr, names: _Names) -> object:
    if isinstance(node, nodes.Getattr):
        return ENVIRONMENT.getattr(_look_up(node.node, names), node.attr)
    if isinstance(node, nodes.Name):
        return names[node.name] if node.name in names else ENVIRONMENT.undefined(name=node.name)
    assert isinstance(node, nodes.TemplateData)
    return node.data


def _explain(error: Exception) -> str:
    message = shorten(str(error), 400)
    if isinstance(error, TypeError) and _ARITHMETIC_ON_TEXT.search(message):
        return f"{message}; {CONVERT}"
    return message
