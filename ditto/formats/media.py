"""The kinds of file that a model can be shown."""

import re

_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF.{4}WEBP",
    "application/pdf": rb".{0,1024}?%PDF-",
}


def media_type_of(content: bytes) -> str | None:
    """Goes by the content and not the label, since providers refuse a JPEG that is labelled as a PNG."""
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, content, re.DOTALL)), None)
