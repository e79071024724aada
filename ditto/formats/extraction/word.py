"""The text of a Word file."""

import io
import re
from collections.abc import Iterator
from typing import Any

from ditto.formats.extraction.refusals import open_archive

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_NOT_SHOWN = (
    f"{_WORD}moveFrom",
    f"{_WORD}del",
    f"{_WORD}pPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
)
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def text(content: bytes) -> str:
    """The text as Markdown, so that `chunks` can cut at headings. Tracked changes count as accepted."""
    import docx
    from docx.oxml.parser import parse_xml

    archive = open_archive(content, ".docx")
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: style.name or "" for style in document.styles}
    blocks = list(_blocks(document.element.body, styles))
    for kind in ("footnote", "endnote"):
        if (part := f"word/{kind}s.xml") in archive.namelist():
            notes = {note.get(f"{_WORD}id"): _inline(note).strip() for note in parse_xml(archive.read(part))}
            blocks += [f"[^{kind[0]}{number}]: {note}" for number, note in notes.items() if note]
    return "".join(f"{block}\n\n" for block in blocks).removesuffix("\n")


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
    inner = "".join(_inline(each) for each in element if each.tag not in _NOT_SHOWN)
    return f"\n{inner}\n" if tag == "p" else _CHARACTERS.get(tag, inner)
