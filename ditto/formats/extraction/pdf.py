"""The text of each page of a PDF."""

import re

from ditto import limits
from ditto.errors import Code, Failure
from ditto.formats.extraction.refusals import check_size, encrypted


def pages(content: bytes) -> list[str]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        raise encrypted() if re.search("password|security", str(error)) else error from None
    if len(document) > limits.PAGES:
        raise Failure(Code.LIMIT_EXCEEDED, f"has {len(document):,} pages, more than the limit of {limits.PAGES:,}")
    texts, size = [], 0
    for page in document:
        text = page.get_textpage().get_text_range()
        page.close()
        texts.append(
            text.replace("\r\n", "\n").replace("\ufffe", "-\n").strip()
        )  # PDFium's mark for a line's last hyphen
        check_size(size := size + len(text))
    return texts
