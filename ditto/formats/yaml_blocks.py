"""YAML for recordings, in which each line of a text is a line of the file.

PyYAML puts a whole text on one line if it holds a tab or a trailing space, which no one can review, and takes minutes
over a large recording.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from ditto.data import Json

_INDENT = "    "
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
# A name or a hash that neither YAML 1.1 nor 1.2 takes for anything but text.
_PLAIN = re.compile(
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)[A-Za-z][\w ./,\[\]-]*(?<! )|(?=[0-9be]*[acdf])[0-9a-f]{32,}"
)


def list_of_mappings(name: str, entries: Sequence[Mapping[str, Json]]) -> Iterator[str]:
    """A top-level key and its list. A value is text, or else a list, which goes on one line for each element."""
    yield f"{name}:\n" if entries else f"{name}: []\n"
    for entry in entries:
        for index, (key, value) in enumerate(entry.items()):
            start = f"{'  ' if index else '- '}{key}:"
            if isinstance(value, str):
                yield f"{start} {_text(value)}\n"
            else:
                yield start + ("".join(f"\n  - {_escaped(each)}" for each in value) or " []") + "\n"


def _text(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.isprintable():
        return text
    if "\n" not in text and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    if _fits_a_block(text):
        header = "|" + ("2" if text[0].isspace() else "") + ("\n" if text.endswith("\n") else "-\n")
        return header + "\n".join([line and _INDENT + line for line in text.removesuffix("\n").split("\n")])
    lines = [_escaped(line)[1:-1] for line in text.split("\n")]
    return '"' + f"\\n\\\n{_INDENT}".join(f"\\{line}" if line.startswith(" ") else line for line in lines) + '"'


def _fits_a_block(text: str) -> bool:
    """White space at the end of a line or of the text is quoted, since editors and commit hooks strip it."""
    if text.endswith((" ", "\t", "\n\n")) or " \n" in text or "\t\n" in text or text == "\n":
        return False
    return not _UNPRINTABLE.search(text)


def _escaped(value: Json) -> str:
    """As JSON, which is also YAML once what YAML forbids is escaped."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))
