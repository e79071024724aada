"""Text that says what its encoding is: an HTTP reply, an XML document or a web page."""

import re

import webencodings

from ditto.data import decode_exact, encode_exact, well_formed
from ditto.errors import Code, Failure

RAW_BYTE = re.compile("[\udc80-\udcff]")  # how `decode_exact` keeps a byte that is not UTF-8

_TEXT_TYPE = re.compile(r"(?i)text/|[^;]*[/+](json|xml|csv|javascript|x-www-form-urlencoded)\s*(;|$)")
_CHARSET = re.compile(r"""(?i)charset\s*=\s*["']?([\w:.-]+)""")
_XML_DECLARATION = re.compile(r"""<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf))([\w:.-]+)""")
_META_TAG = re.compile(r"""(?i)<meta[^>]*charset\s*=\s*["']?(?!utf)([\w:.-]+)""")


def is_text_type(content_type: str) -> bool:
    return bool(_TEXT_TYPE.match(content_type))


def decode_reply(content: bytes, content_type: str) -> str:
    """Bytes that are not text in a declared encoding are kept exactly, so that `write` can save them."""
    if is_text_type(content_type):
        start = content[:1024].decode("latin-1")
        declared = _CHARSET.search(content_type) or _XML_DECLARATION.match(start)
        declared = declared or (_META_TAG.search(start) if "html" in content_type else None)
        label = declared[1] if declared and webencodings.lookup(declared[1]) else "utf-8"
        text, encoding = webencodings.decode(content, label, "surrogateescape")
        if encoding.name != "utf-8":
            return text
    return decode_exact(content)


def encode_text(text: str) -> bytes:
    """UTF-8, unless the text is XML that declares another encoding."""
    if (declared := _XML_DECLARATION.match(text[:1024])) and (encoding := webencodings.lookup(declared[1])):
        return encoding.codec_info.encode(text, "surrogateescape" if RAW_BYTE.search(text) else "xmlcharrefreplace")[0]
    return encode_exact(text)


def refuse_raw_bytes(text: str, what: str) -> None:
    """A command's output, or a download, keeps bytes that are not UTF-8. A model could only be sent noise for them."""
    if not text.isascii() and (found := RAW_BYTE.search(text)):
        near = well_formed(text[max(found.start() - 20, 0) : found.end() + 20])
        advice = "convert the command's output with `iconv -f windows-1252 -t utf-8`, or `write` it and use read()"
        raise Failure(
            Code.INVALID_SOURCE, f"{what} holds bytes that are not UTF-8, near {near!r}; {advice}", final=True
        )
