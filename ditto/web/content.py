"""An answer or an input, laid out for reading: Markdown and data become a tree of elements, never markup."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NotRequired, TypeAlias, TypedDict

from ditto.data import Json, to_json
from ditto.views.text import harmless

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

LONGEST_TEXT = 100_000
_TERMINAL_CODE = re.compile(r"(\x1b\[[0-9;]*[mK])")  # a style, or the erasure that some programs print with each
_WEB_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
_OPEN_LEVELS = 2
_OPEN_ENTRIES = 20

Node: TypeAlias = "str | Element"


class Element(TypedDict):
    tag: str
    children: list[Node]
    attributes: NotRequired[dict[str, str]]


class Content(TypedDict):
    text: str  # safe to show
    extension: str  # for a download
    exact: NotRequired[str]  # to copy, if `text` has had characters escaped
    nodes: NotRequired[list[Node]]
    note: NotRequired[str]  # why it is not laid out
    left_out: NotRequired[int]  # the number of characters cut from the end


def content(value: Json, *, is_markdown: bool = False, whole: bool = False) -> Content | None:
    if value is None:
        return None
    is_text = isinstance(value, str)
    exact = value if is_text else to_json(value, indent=2)
    kept = exact if whole else exact[:LONGEST_TEXT]
    extension = ("md" if is_markdown else "txt") if is_text else "json"
    found: Content = {"text": with_colours(kept), "extension": extension}
    if found["text"] != kept:
        found["exact"] = kept
    if len(kept) < len(exact):
        found["left_out"] = len(exact) - len(kept)
    if is_text and is_markdown and len(kept) <= LONGEST_TEXT and (nodes := _markdown(harmless(kept))):
        found["nodes"] = nodes
    elif value and isinstance(value, dict | list) and len(exact) <= LONGEST_TEXT:
        found["nodes"] = [_entries(value, 0)]
    elif len(exact) > LONGEST_TEXT and (is_markdown or not is_text):
        found["note"] = f"Shown as plain text, because it has more than {LONGEST_TEXT:,} characters."
    return found


def with_colours(text: str) -> str:
    """Like `harmless`, but keeps a terminal's colour codes, which the page draws."""
    return "".join(part if index % 2 else harmless(part) for index, part in enumerate(_TERMINAL_CODE.split(text)))


def _element(tag: str, *children: Node, **attributes: str) -> Element:
    element: Element = {"tag": tag, "children": list(children)}
    if attributes:
        element["attributes"] = attributes
    return element


def _entries(value: dict[str, Json] | list[Json], depth: int) -> Element:
    if isinstance(value, list):
        return _element("ol.data", *(_element("li", _data(each, depth)) for each in value))
    pairs = ((_element("dt", harmless(name)), _element("dd", _data(each, depth))) for name, each in value.items())
    return _element("dl.data", *(_element("div", *pair) for pair in pairs))


def _data(value: Json, depth: int) -> Node:
    if not value or not isinstance(value, str | dict | list):
        return _element("code", to_json(value))
    if isinstance(value, str):
        return harmless(value)
    summary = f"[{len(value):,}]" if isinstance(value, list) else f"{{{len(value):,}}}"
    state = {"open": ""} if depth < _OPEN_LEVELS and len(value) <= _OPEN_ENTRIES else {}
    return _element("details", _element("summary", summary), _entries(value, depth + 1), **state)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Raw HTML stays text, and so do link definitions.
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")


@lru_cache(32)  # the open task is asked for again at each change to the run
def _markdown(text: str) -> list[Node]:
    """Empty if Markdown would hide any words, as it does a link's title or a table's surplus cells."""
    from markdown_it.tree import SyntaxTreeNode

    try:
        nodes = _converted(SyntaxTreeNode(_parser().parse(text)))
        return nodes if set(_WORD.findall(text)) <= set(_words(nodes)) else []
    except RecursionError:  # emphasis can be nested without limit
        return []


def _words(nodes: list[Node]) -> Iterator[str]:
    for node in nodes:
        yield from _WORD.findall(node) if isinstance(node, str) else _words(node["children"])


def _converted(node: "SyntaxTreeNode") -> list[Node]:
    inner = [each for child in node.children for each in _converted(child)]
    match node.type:
        case "root" | "inline":
            return inner
        case "text":
            return [harmless(node.content)]  # an entity can spell any character
        case "softbreak" | "hardbreak":
            return [_element("br")]
        case "code_inline":
            return [_element("code", node.content)]
        case "fence" | "code_block":
            language = [_element("span.language", node.info)] if node.info else []
            return [_element("pre", *language, node.content)]
        case "heading":  # below the page's own headings
            return [_element(f"h4.level{node.tag[1]}", *inner)]
        case "ordered_list":
            return [_element("ol", *inner, start=str(node.attrs.get("start", 1)))]
        case "image":
            return [_element("span.tag", "image"), " ", *inner, _element("span.faint", f" ({node.attrs['src']})")]
        case "link":
            return _link(str(node.attrs["href"]), inner)
    return inner if node.hidden else [_element(node.tag, *inner)]


def _link(address: str, label: list[Node]) -> list[Node]:
    """The address is shown too, since a reviewer approves it with the rest."""
    shown = [] if label == [address] else [_element("span.faint", f" ({address})")]
    if not _WEB_ADDRESS.match(address):
        return [*label, *shown]
    return [_element("a", *label, href=address, target="_blank", rel="noreferrer"), *shown]
