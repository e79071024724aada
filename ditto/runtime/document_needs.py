"""Finds, before a run, the documents that it would read without having the libraries for them."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from ditto.data import Json
from ditto.errors import Problem
from ditto.formats.documents import missing_extra
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import shown

# A call whose path is an input, or ends in text that is written out.
_CALL = re.compile(
    r"""\b(read|load|files?)\(\s*(?:inputs\.(\w+)\s*[,)]|[^()\n]*?([^'"\s()]*\.(?i:pdf|docx|xlsx))\\?['"])"""
)
_USES_TEXT = re.compile(r"\.(text|pages)\b|\b(read|load)\(\s*[^'\"\s]")


def lacking_libraries(workflow: Workflow, inputs: Mapping[str, Json]) -> Iterator[Problem]:
    """A path that only the run can work out is reported when it is read."""
    for path, source in {workflow.path: workflow.source, **workflow.included}.items():
        for call in _CALL.finditer(source):
            name = call[3] or str(inputs.get(call[2]) if path == workflow.path else "")
            if not (message := missing_extra(PurePath(name).suffix.lower(), name)):
                continue
            start = source.rfind("\n", 0, call.start()) + 1
            line = source[start:].partition("\n")[0]
            # A file that is only listed, or attached to a prompt, needs no library.
            is_read = call[1] in ("read", "load") or (_USES_TEXT.search(source) and "attachments" not in source)
            if is_read and not line.lstrip().startswith("#"):
                yield Problem(shown(path), source.count("\n", 0, start) + 1, call.start() - start + 1, message, line)
