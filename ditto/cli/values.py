"""Values that are given on the command line, or in files that it names."""

from collections.abc import Sequence
from pathlib import Path

from ditto.core.data import Json
from ditto.core.errors import DittoError, Failure
from ditto.core.workflow import Workflow
from ditto.loader import inputs
from ditto.system import files, formats


def gather_inputs(
    workflow: Workflow, literals: Sequence[str], from_files: Sequence[str], mapping_file: str | None
) -> dict[str, Json]:
    values = inputs.from_file(workflow, mapping_file) if mapping_file else {}
    for name, path in map(_pair, from_files):
        wants_data = name in workflow.inputs and not inputs.wants_text(workflow.inputs[name])
        values[name] = (
            read_value(path, as_data=True)
            if wants_data and formats.is_data(path)
            else inputs.from_text(workflow, name, read_value(path))
        )
    for name, text in map(_pair, literals):
        values[name] = inputs.from_text(workflow, name, text)
    return values


def read_value(path: str, *, as_data: bool = False) -> Json:
    """`-` is stdin."""
    try:
        text = files.read_text(Path("/dev/stdin" if path == "-" else path), path)
        return formats.parse(text, path, otherwise=".json") if as_data else text
    except Failure as failure:
        raise DittoError(failure.message) from None


def _pair(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not equals:
        raise DittoError(f"expected NAME=VALUE, not {argument!r}")
    return name.strip(), value
