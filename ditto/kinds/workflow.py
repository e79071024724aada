"""`workflow`: another file, which sees only its own inputs and tasks, and works in its own folder."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ditto.data import File, Json, as_text, pack, unpack
from ditto.errors import Code, Failure
from ditto.formats.json_schema import mismatches
from ditto.kinds import nested_list as group
from ditto.specs.inputs import wants_text
from ditto.state.task import TaskState
from ditto.tasks.attempt import Attempt, InnerTask, Result
from ditto.tasks.conformance import conforming
from ditto.tasks.namespace import Namespace
from ditto.workflow.definitions import Subworkflow


def render(kind: Subworkflow, attempt: Attempt) -> dict[str, Json]:
    ours = attempt.sources.workspace.at(attempt.scope.folder)
    values = {name: each.schema["default"] for name, each in kind.inputs.items() if "default" in each.schema}
    paths = {
        name: ours.mirrored(kind.path.parent / value)
        for name, value in values.items()
        if kind.inputs[name].is_path and value
    }
    for name, value in attempt.masking_renderer().data(dict(kind.given)).items():
        declared = kind.inputs[name]
        if declared.is_path and isinstance(value, File):
            value = value["path"]
        elif isinstance(value, int | float) and declared.schema.get("type") and wants_text(declared):
            value = as_text(value)
        if faults := mismatches(value, dict(declared.schema)):
            raise Failure(Code.INVALID_INPUT, f"input '{name}' of {kind.path.name}: {'; '.join(faults)}", final=True)
        values[name] = value
        paths.pop(name, None)
        if declared.is_path and value:
            paths[name] = ours.locate(value)
    absolute = attempt.scope.apart(values | {name: str(path) for name, path in paths.items()}, attempt.scope.folder)
    folder = ours.locate(str(kind.path.parent / attempt.renderer(absolute).text(kind.workdir)))
    if not os.path.isdir(folder):
        raise Failure(
            Code.SOURCE_NOT_FOUND, f"the workdir of {kind.path.name}, {ours.name_of(folder)}, is not a folder"
        )
    inputs = _moved(values, ours.base, folder) | {name: _relative(path, folder) for name, path in paths.items()}
    return {"workflow": kind.path.name, "folder": os.path.relpath(folder, ours.root), "inputs": pack(inputs)}


async def perform(kind: Subworkflow, rendered: dict[str, Json], attempt: Attempt) -> Result:
    result = await group.run_list(
        kind.group, attempt.scope.apart(unpack(rendered["inputs"]), rendered["folder"]), attempt
    )
    theirs, ours = (attempt.sources.workspace.at(folder).base for folder in (rendered["folder"], attempt.scope.folder))
    return replace(result, output=await conforming(_moved(result.output, theirs, ours), rendered.get("schema")))


def started_inside(
    kind: Subworkflow, record: TaskState, scope: Namespace, records: Mapping[str, TaskState]
) -> Iterator[InnerTask]:
    rendered = record.opened_with["rendered"]
    return group.started_inside(
        kind.group, record, scope.apart(unpack(rendered["inputs"]), rendered["folder"]), records
    )


def _moved(value: Json, source: Path, target: Path) -> Json:
    """A file's `path` is relative to the folder of whoever holds it."""
    if isinstance(value, File):
        return File(value, path=_relative(source / value["path"], target))
    if isinstance(value, dict):
        return {key: _moved(inner, source, target) for key, inner in value.items()}
    return [_moved(inner, source, target) for inner in value] if isinstance(value, list) else value


def _relative(path: Path, folder: Path) -> str:
    name = os.path.relpath(path, folder)
    return f"./{name}" if name.startswith("-") else name
