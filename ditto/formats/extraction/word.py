"""The text of a Word file."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import groupby
from typing import Any
from xml.etree import ElementTree

from ditto.formats.extraction.refusals import open_archive

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_NOT_SHOWN = (
    f"{_WORD}moveFrom",
    f"{_WORD}del",
    f"{_WORD}pPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_LINK_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
_MARKS = {"struck": "~~{}~~", "superscript": "<sup>{}</sup>", "subscript": "<sub>{}</sub>"}


def text(content: bytes) -> str:
    """The text as Markdown, so that `chunks` can cut at headings. Tracked changes count as accepted."""
    import docx
    from docx.oxml.parser import parse_xml

    archive = open_archive(content, ".docx")
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: style.name or "" for style in document.styles}
    body = _resolved(document.element.body, archive, document.part.partname.filename, document.styles.element)
    blocks = list(_blocks(body, styles))
    for kind in ("footnote", "endnote"):
        if (part := f"word/{kind}s.xml") in archive.namelist():
            root = _resolved(parse_xml(archive.read(part)), archive, f"{kind}s.xml", document.styles.element)
            notes = {note.get(f"{_WORD}id"): _inline(note).strip() for note in root}
            blocks += [f"[^{kind[0]}{number}]: {note}" for number, note in notes.items() if note]
    return "".join(f"{block}\n\n" for block in blocks).removesuffix("\n")


def _resolved(root: Any, archive: zipfile.ZipFile, part: str, styles: Any) -> Any:
    """Gives each link its `address`, and each run of text its `marks`, which other parts of the file may hold."""
    path = f"word/_rels/{part}.rels"
    links = ElementTree.fromstring(archive.read(path)) if path in archive.namelist() else ()
    addresses = {each.get("Id"): each.get("Target", "") for each in links}
    for link in root.iter(f"{_WORD}hyperlink"):
        if address := addresses.get(link.get(_LINK_ID)):
            link.set("address", "#".join(filter(None, (address, link.get(f"{_WORD}anchor")))))
    by_style = {style.get(f"{_WORD}styleId"): _settings(style) for style in styles}
    for run in root.iter(f"{_WORD}r"):
        own = _settings(run)
        settings = by_style.get(own.get("rStyle", ""), {}) | own
        is_struck = any(settings.get(each) in ("true", "1", "on") for each in ("strike", "dstrike"))
        is_note = any(str(each.tag).endswith(("noteReference", "noteRef")) for each in run)
        run.set("marks", f"{'' if is_note else settings.get('vertAlign', '')} {'struck' if is_struck else ''}")
    return root


def _settings(element: Any) -> dict[str, str]:
    found = element.iterfind(f"{_WORD}rPr/*")
    return {each.tag.removeprefix(_WORD): each.get(f"{_WORD}val", "true") for each in found}


def _blocks(parent: Any, styles: dict[str, str]) -> Iterator[str]:
    for element in parent:
        if element.tag == f"{_WORD}tbl":
            rows = [[" ".join(_inline(cell).split()) for cell in _within(row, "tc")] for row in _within(element, "tr")]
            rows[1:1] = [["---"] * len(row) for row in rows[:1]]
            yield "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)
        elif element.tag != f"{_WORD}p":  # such as a content control, which holds paragraphs of its own
            yield from _blocks(element, styles)
        elif words := _inline(element).strip():
            style = styles.get(element.style, "")
            if heading := re.fullmatch(r"(?i)heading ([1-6])|title", style):
                yield f"{'#' * int(heading[1] or 1)} {words}"
            else:
                is_listed = style.startswith(("List Bullet", "List Number")) or element.xpath("w:pPr/w:numPr")
                yield f"- {words}" if is_listed else words


def _within(parent: Any, tag: str) -> Iterator[Any]:
    """The outermost elements with this tag."""
    for element in parent:
        yield from [element] if element.tag == f"{_WORD}{tag}" else _within(element, tag)


def _inline(element: Any) -> str:
    """python-docx's own `text` leaves out tracked insertions, content controls and text boxes."""
    tag = str(element.tag).removeprefix(_WORD)
    if tag == "t":
        return element.text or ""
    if tag in ("footnoteReference", "endnoteReference"):
        return f"[^{tag[0]}{element.get(f'{_WORD}id')}]"
    if tag in ("instrText", "fldSimple") and (
        link := _LINK_FIELD.match(element.text or element.get(f"{_WORD}instr", ""))
    ):
        return f"<{link[1]}> " + "".join(map(_inline, element))
    # Word splits text into runs at will, so those that look alike are marked as one.
    runs = groupby((each for each in element if each.tag not in _NOT_SHOWN), lambda each: each.get("marks", ""))
    inner = "".join(_marked("".join(map(_inline, alike)), marks) for marks, alike in runs)
    if (address := element.get("address")) and address != inner:
        return f"[{inner}]({address})"
    return f"\n{inner}\n" if tag == "p" else _CHARACTERS.get(tag, inner)


def _marked(text: str, marks: str) -> str:
    for mark in marks.split():
        if mark in _MARKS and (words := text.strip()):
            text = text.replace(words, _MARKS[mark].format(words), 1)
    return text
