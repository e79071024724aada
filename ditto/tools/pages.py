"""A web page as text, so that markup does not fill the result of `fetch`."""

import re
from html.parser import HTMLParser

_HIDDEN = ("script", "style", "svg", "template")
_INLINE = ("a", "b", "i", "em", "strong", "code", "span", "sub", "sup", "td", "th")


def text_of(html: str) -> str:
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
