"""`workflow`: another file, which sees only its own inputs and tasks.

It works in its own folder. If it is from another repository, or the run has `--workdir`, it works in its caller's.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NotRequired, cast

from ditto.data import File, Json, as_text, pack, unpack
from ditto.effects.origins import Origin, Revision
from ditto.errors import Code, Failure
from ditto.formats.json_schema import mismatches
from ditto.frozen import frozen, replace
from ditto.specs.inputs import wants_text
from ditto.state.run import RunState
from ditto.state.shapes import Rendered
from ditto.state.task import TaskState
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.tasks.kind import InnerTask, TaskKind
from ditto.tasks.lists import run_list, started_in_list
from ditto.tasks.namespace import Namespace
from ditto.tasks.saving import gap_in_data
from ditto.templates.rendering import is_template
from ditto.traits import Children
from ditto.workflow.definitions import Input, TaskList
from ditto.workflow.references import Template


class RenderedWorkflow(Rendered):
    workflow: str
    folder: str  # the included file's workdir, relative to the run's
    inputs: Json  # packed
    file_folder: NotRequired[str]  # an `Origin`'s folder; absent from a run that an older version began
    git: NotRequired[str]
    commit: NotRequired[str]


@frozen
class Shared:
    """The place of a file in another repository."""

    revision: Revision
    folder: str  # from the top of the repository
    scripts_hash: str


@frozen
class WorkflowKind(TaskKind[RenderedWorkflow]):
    keyword = "workflow"
    children = Children.LISTED

    listed: TaskList
    path: Path
    inputs: Mapping[str, Input]
    given: Mapping[str, Template]
    workdir: Template
    shared: Shared | None = None

    @property
    def task_list(self) -> TaskList:
        return self.listed

    @property
    def own_folder(self) -> Path | None:
        return None if self.shared else self.path.parent

    def render(self, attempt: Attempt) -> RenderedWorkflow:
        ours = attempt.workspace
        in_callers_workdir = self.shared or attempt.run.setup.request.workdir
        base = ours.base if in_callers_workdir else self.path.parent
        values, paths = self._inputs(attempt, base)
        absolute = values | {name: str(path) for name, path in paths.items()}
        renderer = attempt.renderer(attempt.namespace.for_file(absolute, attempt.namespace.folder))
        # A fixed `workdir` is a place in the file's own project, whereas a template lets the caller choose.
        workdir = "." if in_callers_workdir and not is_template(self.workdir) else renderer.text(self.workdir)
        folder = ours.locate(str(base / workdir))
        if not os.path.isdir(folder):
            message = f"the workdir of {self.path.name}, {ours.name_of(folder)}, is not a folder"
            raise Failure(Code.SOURCE_NOT_FOUND, message)
        inputs = _moved(values, ours.base, folder) | {name: _relative(path, folder) for name, path in paths.items()}
        rendered = RenderedWorkflow(
            workflow=self.path.name, folder=os.path.relpath(folder, ours.root), inputs=pack(inputs)
        )
        if not self.shared:
            return rendered | {"file_folder": os.path.relpath(ours.mirrored(self.path.parent), ours.root)}
        revision = self.shared.revision
        return rendered | {"file_folder": self.shared.folder, "git": revision.url, "commit": revision.commit}

    async def perform(self, rendered: RenderedWorkflow, attempt: Attempt) -> Result:
        namespace = replace(_namespace(attempt.namespace, rendered), gap_in_inputs=gap_in_data(attempt))
        result = await run_list(self.listed, namespace, attempt)
        output = _moved(result.output, attempt.workspace.at(rendered["folder"]).base, attempt.workspace.base)
        return result._replace(output=await conforming(output, rendered.get("schema")))

    def started_inside(self, state: TaskState, namespace: Namespace, run: RunState) -> Iterator[InnerTask]:
        rendered = cast(RenderedWorkflow, state.inner.rendered_at_opening)
        return started_in_list(self.listed, state, _namespace(namespace, rendered), run)

    def _inputs(self, attempt: Attempt, base: Path) -> tuple[dict[str, Json], dict[str, Path]]:
        """The value of every input, and where each input that is a path leads. Defaults start from `base`."""
        values = {name: each.schema["default"] for name, each in self.inputs.items() if "default" in each.schema}
        paths = {
            name: attempt.workspace.mirrored(base / value)
            for name, value in values.items()
            if self.inputs[name].is_path and value
        }
        for name, given in attempt.masking_renderer().data(dict(self.given)).items():
            value = values[name] = self.checked(name, given)
            paths.pop(name, None)
            if self.inputs[name].is_path and value:
                paths[name] = attempt.workspace.locate(value)
        return values, paths

    def checked(self, name: str, value: Json) -> Json:
        declared = self.inputs[name]
        if declared.is_path and isinstance(value, File):
            value = value["path"]
        elif isinstance(value, int | float) and declared.schema.get("type") and wants_text(declared):
            value = as_text(value)
        if faults := mismatches(value, dict(declared.schema)):
            raise Failure(Code.INVALID_INPUT, f"input '{name}' of {self.path.name}: {'; '.join(faults)}", final=True)
        return value


def _namespace(outer: Namespace, rendered: RenderedWorkflow) -> Namespace:
    revision = Revision(rendered["git"], rendered["commit"]) if "git" in rendered else None
    origin = Origin(rendered.get("file_folder", rendered["folder"]), revision)
    return replace(outer.for_file(unpack(rendered["inputs"]), rendered["folder"]), origin=origin)


def _moved(value: Json, source: Path, target: Path) -> Json:
    """Rebases each File in the value, since a File's `path` is relative to the workdir of the workflow that uses it."""
    if isinstance(value, File):
        return File(value, path=_relative(source / value["path"], target))
    if isinstance(value, dict):
        return {key: _moved(inner, source, target) for key, inner in value.items()}
    return [_moved(inner, source, target) for inner in value] if isinstance(value, list) else value


def _relative(path: Path, folder: Path) -> str:
    """Never starts with "-", which a command would take for an option."""
    name = os.path.relpath(path, folder)
    return f"./{name}" if name.startswith("-") else name
