"""Values that are given on the command line, or in files that it names."""

import re
from collections.abc import Sequence
from pathlib import Path

from ditto.data import Json
from ditto.errors import DittoError, Failure
from ditto.files import disk
from ditto.formats import data_files, documents
from ditto.specs import inputs
from ditto.workflow.definitions import Workflow


def gather_inputs(
    workflow: Workflow, literals: Sequence[str], from_files: Sequence[str], mapping_file: str | None
) -> dict[str, Json]:
    values = inputs.from_file(workflow, mapping_file) if mapping_file else {}
    for name, path in map(_pair, from_files):
        wants_data = name in workflow.inputs and not inputs.wants_text(workflow.inputs[name])
        values[name] = (
            read_value(path, as_data=True)
            if wants_data and data_files.is_data(path)
            else inputs.from_text(workflow, name, read_value(path))
        )
    for name, text in map(_pair, literals):
        values[name] = inputs.from_text(workflow, name, text)
    return values


def gather_answers(pairs: Sequence[str]) -> dict[str, str]:
    """An item's key may hold an equals sign, so the address ends at the first one outside brackets."""
    answers = {}
    for pair in pairs:
        if not (match := re.fullmatch(r"((?:\[.*?\]|[^=\[])+)=(.*)", pair, re.DOTALL)):
            raise DittoError(f"--answer expects TASK=VALUE, not {pair!r}")
        answers[match[1].strip()] = match[2]
    return answers


def read_value(path: str, *, as_data: bool = False) -> Json:
    """`-` is stdin."""
    try:
        content = disk.read_bytes(Path("/dev/stdin" if path == "-" else path), path)
        return data_files.load(content, path, otherwise=".json") if as_data else documents.text_of(content, path)
    except Failure as failure:
        raise DittoError(failure.message) from None


def _pair(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not equals:
        raise DittoError(f"expected NAME=VALUE, not {argument!r}")
    return name.strip(), value
