"""A web page as text, so that `fetch` does not spend its result on markup."""

import re
from html.parser import HTMLParser

_UNSEEN = ("script", "style", "svg", "template")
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
        self._inside_unseen: str | None = None
        self._link: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._inside_unseen = self._inside_unseen or (tag if tag in _UNSEEN else None)
        self._link = dict(attrs).get("href") if tag == "a" else self._link
        self.parts.append(" | " if tag in ("td", "th") else "" if tag in _INLINE else "\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._inside_unseen:
            self._inside_unseen = None
        self.parts.append(f" ({self._link})" if tag == "a" and self._link else "" if tag in _INLINE else "\n")

    def handle_data(self, data: str) -> None:
        if not self._inside_unseen:
            self.parts.append(data)
