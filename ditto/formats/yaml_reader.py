"""YAML 1.2 as people write it, with positions.

PyYAML only composes nodes here. Turning them into values is guided by a JSON Schema, which is how
`1.10` stays as typed where text is wanted and `yes` is true only where a boolean is.
"""

import math
import re
from functools import cached_property
from typing import TypeAlias

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ditto import limits
from ditto.data import Json
from ditto.errors import InvalidFile, Problem
from ditto.memory import building

Where: TypeAlias = tuple[str | int, ...]  # keys and positions from the top of a document

_KEYWORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_BOOLEAN_WORDS = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}|0o[0-7]{1,300}|0x[0-9a-fA-F]{1,200}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
# Digits that are not a quantity, such as a postcode or a phone number.
_DIGIT_CODE = re.compile(r"[-+]?0[0-9]+(\.[0-9]*)?|0[0-9]+[eE][0-9]+|\+[0-9]{7,}")
_IDENTIFIER_KEY = re.compile(r"(^|[_-])(?i:id|version)s?$|[a-z](Id|ID|Version)s?$")
# 3.10 may be a version, unless its key says that it is an amount.
_LIKE_VERSION = re.compile(r"[1-9][0-9]*\.[1-9][0-9]*0")
_AMOUNT_KEY = re.compile(r"(?i)price|cost|amount|total|fee|rate|tax|balance|budget|salary|weight|score|temperature")
_STANDARD_TAG = re.compile(r"!!(str|int|float|bool|null|map|seq)\b")
_QUOTE_TEMPLATE = 'a value that starts with {{ must be in quotes: "{{ … }}"'
_READ_FILE = "ditto has no !file tag; to use a file's text, write \"{{ read('notes.md') }}\""
_NO_BREAK_SPACE = "this is a no-break space, as in text copied from a web page; type an ordinary one"


def scalar(text: str, schema: Json) -> Json:
    """What unquoted text means where `schema` applies."""
    if schema.get("x-as-typed") and text not in ("", "~"):
        return text
    wanted = _types(schema)
    value: Json = _KEYWORDS.get(text, text)
    if _INTEGER.fullmatch(text):
        value = int(text, 0 if text[:2] in ("0o", "0x") else 10)
    elif _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        value = float(text)
    if value is None:
        return text if text and wanted == {"string"} and text != "~" else None
    if isinstance(value, str):
        return _BOOLEAN_WORDS.get(text.lower(), text) if "boolean" in wanted else text
    fits = {"boolean"} if isinstance(value, bool) else {"integer", "number"}
    return text if "string" in wanted and not wanted & fits else value


def _types(schema: Json) -> set[str]:
    declared = schema.get("type", ())
    return {declared} if isinstance(declared, str) else set(declared)


class _TooManyNodes(Exception):
    pass


class _Composer(yaml.CBaseLoader):
    _nodes = 0

    def descend_resolver(self, parent: object, index: object) -> None:
        """PyYAML calls this before it makes each node, so a file is refused before it can take all the memory."""
        self._nodes += 1
        if self._nodes > limits.YAML_NODES:
            raise _TooManyNodes

    def resolve(self, kind: object, value: object, implicit: object) -> str:
        """The schema decides types, so no time is spent on tags."""
        return ""


class Document:
    """A parsed file: its `data`, and the `problems` found in it so far. Bad syntax raises InvalidFile."""

    def __init__(self, text: str, name: str, schema: Json = None) -> None:
        self.name = name
        self.problems: list[Problem] = []
        self.discarded: set[Where] = set()  # invalid values that have been removed from `data`
        self._text = text
        self._schema = schema or {}
        self._defined = {f"#/$defs/{name}": rule for name, rule in self._schema.get("$defs", {}).items()}
        self._entries_by_node: dict[int, dict[str, tuple[Node, Node]]] = {}
        with building():
            self._root = self._compose()
            if self._root and not isinstance(self._root, ScalarNode):
                self._measure(self._root, 1, {})
            self.data: Json = self._value(self._root, self._schema) if self._root else None

    def report(self, where: Where, message: str, *, at_key: bool = False, near: str = "") -> None:
        self.problems.append(self.problem(where, message, at_key=at_key, near=near))

    def problem(self, where: Where, message: str, *, at_key: bool = False, near: str = "") -> Problem:
        """Points at the value at `where`, at its key, or at the text `near` within it."""
        key, node = self._nearest(where)
        if not node or not key:
            return self._problem_at(0, 0, message)
        word = re.compile(rf"(?<!\w){re.escape(near)}") if near else None
        if word and (match := word.search(self._text, node.start_mark.index, node.end_mark.index)):
            found = match.start()
            line = node.start_mark.line + self._text.count("\n", node.start_mark.index, found)
            return self._problem_at(line, found - self._text.rfind("\n", 0, found) - 1, message)
        mark = (key if at_key else node).start_mark
        return self._problem_at(mark.line, mark.column, message)

    def reread(self, where: Where, schema: Json) -> Json:
        """The value at `where`, under a schema that was not known at first."""
        node = self._nearest(where)[1]
        return node and self._value(node, schema)

    def _nearest(self, where: Where) -> tuple[Node | None, Node | None]:
        """The key and value nodes at `where`, or at its deepest ancestor that exists."""
        key = node = self._root
        for step in where:
            if isinstance(node, MappingNode) and step in self._entries(node):
                key, node = self._entries(node)[str(step)]
            elif isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
                key = node = node.value[step]
            else:
                break
        return key, node

    def check(self) -> None:
        if self.problems:
            raise InvalidFile(self.problems)

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    def _problem_at(self, line: int, column: int, message: str) -> Problem:
        source_line = self._lines[line] if line < len(self._lines) else ""
        return Problem(self.name, line + 1, column + 1, message, source_line)

    def _problem_with(self, node: Node, message: str) -> Problem:
        return self._problem_at(node.start_mark.line, node.start_mark.column, message)

    def _compose(self) -> Node | None:
        try:
            documents = yaml.compose_all(self._text, Loader=_Composer)
            found = [root for root in documents if root.value != ""]
        except _TooManyNodes:
            limit = f"the limit of {limits.YAML_NODES:,} keys and values"
            raise InvalidFile([Problem(self.name, 1, 1, f"this YAML has more than {limit}; split it")]) from None
        except yaml.MarkedYAMLError as error:
            raise InvalidFile([self._syntax_problem(error)]) from None
        except yaml.reader.ReaderError as error:
            line = self._text.encode().count(b"\n", 0, error.position)
            raise InvalidFile([self._problem_at(line, 0, f"{error.reason}; save the file as UTF-8")]) from None
        if len(found) > 1:
            raise InvalidFile([self._problem_with(found[1], "a second YAML document starts here; a file holds one")])
        return found[0] if found else None

    def _syntax_problem(self, error: yaml.MarkedYAMLError) -> Problem:
        mark = error.problem_mark or error.context_mark
        assert mark
        message = f"{error.problem} {error.context or ''}".strip()
        line = self._problem_at(mark.line, 0, "").source_line
        if error.context_mark and (mark.index >= len(self._text) or "simple key" in message):
            mark = error.context_mark
        if "duplicate anchor" in message and error.context_mark:
            message = f"this anchor is also on line {error.context_mark.line + 1}; give each anchor its own name"
        elif "undefined alias" in message:
            message = "no anchor above has this name; put text that starts with * in quotes"
        elif "nesting depth" in message:
            message = f"nested more than the limit of {limits.NESTING} levels"
        elif re.match(r"\s*(- )?([\w-]+:\s+)?\{[{%]", line):
            message = _QUOTE_TEMPLATE
        elif re.match(r" *\t", line):
            message = "indent with spaces; YAML does not allow tabs"
        elif re.match(r"<{7}|={7}|>{7}", self._problem_at(mark.line, 0, "").source_line):
            message = "this file has a merge conflict"
        elif line.startswith("```"):
            message = "remove the Markdown code fence around the YAML"
        elif pasted := [n for n in range(max(mark.line - 1, 0), mark.line + 1) if self._has_no_break_space(n)]:
            return self._problem_at(pasted[0], self._lines[pasted[0]].index("\xa0"), _NO_BREAK_SPACE)
        elif "mapping values are not allowed" in message:
            message += "; put text that contains ': ' in quotes, or check the indentation"
        elif "flow" in message and "{{" in line:
            message += "; inside { } or [ ], put text that contains {{ in quotes"
        elif "escape" in message:
            message += "; a backslash is literal only in 'single quotes'"
        return self._problem_at(mark.line, mark.column, message)

    def _has_no_break_space(self, line: int) -> bool:
        return bool(re.match(r" *(- +)?(-|[\w-]+:)?\xa0", self._problem_at(line, 0, "").source_line))

    def _measure(self, node: Node, depth: int, known: dict[int, tuple[int, int]]) -> tuple[int, int]:
        """The node's size and height with aliases expanded, without expanding them. Raises if either is too great."""
        if depth <= limits.NESTING and id(node) not in known:
            size = height = 1
            for each in node.value if isinstance(node, SequenceNode) else [value for _, value in node.value]:
                if isinstance(each, ScalarNode):
                    size += 1 + len(each.value) // 64
                else:
                    inner_size, inner_height = self._measure(each, depth + 1, known)
                    size, height = size + inner_size, max(height, 1 + inner_height)
            known[id(node)] = size, height
        size, height = known.get(id(node), (1, 1))
        if depth + height - 1 > limits.NESTING:
            raise InvalidFile([self._problem_with(node, f"nested more than the limit of {limits.NESTING} levels")])
        if size > limits.VALUES:
            message = f"more than the limit of {limits.VALUES:,} values once aliases are expanded"
            raise InvalidFile([self._problem_with(node, message)])
        return size, height

    def _value(self, node: Node, schema: Json, name: str = "") -> Json:
        """`name` is the key that the value, or the list that holds it, is under."""
        schema = self._resolve(schema)
        start = node.start_mark.index
        if self._text.startswith("!", start):
            if self._text.startswith("!file ", start):  # Conductor's way to include a file
                self.problems.append(self._problem_with(node, _READ_FILE))
            elif not _STANDARD_TAG.match(self._text, start):
                self.problems.append(self._problem_with(node, "a value that starts with ! must be in quotes"))
            elif self._text.startswith("!!str", start) and isinstance(node, ScalarNode):
                return node.value
        if isinstance(node, ScalarNode):
            return node.value if node.style else self._unquoted(node, schema, name)
        if isinstance(node, SequenceNode):
            return [self._value(each, schema.get("items"), name) for each in node.value]
        if self._text.startswith("{{", start):
            self.problems.append(self._problem_with(node, _QUOTE_TEMPLATE))
            return self._text[start : node.end_mark.index]
        entries = self._entries(node)
        named = schema.get("properties", {})
        if schema.get("x-json-schema") and "type" in entries:
            # In an author's schema, `type` decides how `default`, `const` and `enum` are read.
            declared = entries["type"][1].value
            own = {"type": declared.rstrip("?").replace("path", "string")} if isinstance(declared, str) else {}
            named = named | {"default": own, "const": own, "enum": {"items": own}}
            if "items" in entries and isinstance(inner := self._value(entries["items"][1], None), dict):
                named["default"] = {"items": {"type": str(inner.get("type"))}}
        other = schema.get("additionalProperties", {"x-may-be-version": True} if schema.get("x-exact") else None)
        return {
            key: self._value(value, named.get(key, other), name if key in ("default", "enum") else key)
            for key, (_, value) in entries.items()
        }

    def _unquoted(self, node: ScalarNode, schema: Json, name: str) -> Json:
        """Where no type is declared, reading text as a number must not lose digits that matter."""
        text, value = node.value, scalar(node.value, schema)
        if type(value) not in (int, float) or "type" in schema or repr(value) == text:
            return value
        if self._text.startswith(("!!int", "!!float"), node.start_mark.index):
            return value
        if _DIGIT_CODE.fullmatch(text) or _IDENTIFIER_KEY.search(name):
            return text
        is_doubtful = schema.get("x-may-be-version") and _LIKE_VERSION.fullmatch(text) and not _AMOUNT_KEY.search(name)
        if schema.get("x-exact") or is_doubtful:
            message = f'{text} would be read as {value}; write "{text}" for text, or {value} for the number'
            self.problems.append(self._problem_with(node, message))
        return value

    def _resolve(self, schema: Json) -> Json:
        while self._defined and isinstance(schema, dict) and "$ref" in schema:
            schema = self._defined.get(schema["$ref"])
        return schema if isinstance(schema, dict) else {}

    def _entries(self, mapping: Node) -> dict[str, tuple[Node, Node]]:
        """The key and value nodes by key, with `<<` merged in."""
        if id(mapping) in self._entries_by_node:
            return self._entries_by_node[id(mapping)]
        entries: dict[str, tuple[Node, Node]] = {}
        own: dict[str, Node] = {}
        for key, value in mapping.value:
            if not isinstance(key, ScalarNode):
                self.problems.append(self._problem_with(key, "a key must be text; put it in quotes"))
            elif not key.style and (key.value.startswith("\xa0") or ":\xa0" in key.value):
                self.problems.append(self._problem_with(key, _NO_BREAK_SPACE))
            elif key.value == "<<" and not key.style:
                for merged in value.value if isinstance(value, SequenceNode) else [value]:
                    if isinstance(merged, MappingNode):
                        entries |= {name: pair for name, pair in self._entries(merged).items() if name not in entries}
                    else:
                        self.problems.append(self._problem_with(merged, "<< takes a mapping, such as *defaults"))
            elif first := own.get(key.value):
                message = f"duplicate key '{key.value}'; it is also on line {first.start_mark.line + 1}"
                self.problems.append(self._problem_with(key, message))
            else:
                own[key.value], entries[key.value] = key, (key, value)
        self._entries_by_node[id(mapping)] = entries
        return entries
