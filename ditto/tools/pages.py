"""What `fetch` gets, as text for a model: a page without its markup, or the words of a document."""

import re
from html.parser import HTMLParser

from ditto.data import encode_exact
from ditto.errors import Code, Failure
from ditto.formats import documents
from ditto.formats.declared_encodings import RAW_BYTE, is_text_type

_HIDDEN = ("script", "style", "svg", "template")
_INLINE = ("a", "b", "i", "em", "strong", "code", "span", "sub", "sup", "td", "th")


def readable(body: str, content_type: str) -> str:
    """Raises Failure if the body holds no text."""
    if body.startswith("%PDF-") or "wordprocessingml" in content_type:
        return documents.text_of(encode_exact(body), "the download" + (".pdf" if body[0] == "%" else ".docx"))
    if not is_text_type(content_type) and ("\0" in body or RAW_BYTE.search(body)):
        raise Failure(Code.INVALID_SOURCE, f"the download is {content_type or 'a binary file'}, which is not text")
    return _text_of(body) if "html" in content_type else body


def _text_of(html: str) -> str:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    return re.sub(r"\n\s*\n", "\n", "".join(reader.parts)).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden_by: str | None = None  # the open tag whose content is being skipped
        self._link: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN and not self._hidden_by:
            self._hidden_by = tag
        if tag == "a":
            self._link = dict(attrs).get("href")
        if tag in ("td", "th"):
            self.parts.append(" | ")
        elif tag not in _INLINE:
            self.parts.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_by:
            self._hidden_by = None
        if tag == "a" and self._link:
            self.parts.append(f" ({self._link})")
        elif tag not in _INLINE:
            self.parts.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            self.parts.append(data)
