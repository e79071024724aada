"""The workflows that a server offers, their tool names, and the runs that belong to them."""

import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from ditto.api.team import Team
from ditto.api.workflow_location import workflow_file
from ditto.data import Json, to_json
from ditto.errors import DittoError
from ditto.journal.store import Journal, RunSummary
from ditto.workflow.definitions import Input, Workflow
from ditto.workflow.project import AnyPath, Project, absolute, find_project, is_eval, shown

_NAME_LENGTH = 64  # MCP allows 128 characters and dots, but models' APIs do not


class Catalog:
    def __init__(self, files: Sequence[Path], project: Project, model: str | None, reserved: Collection[str]) -> None:
        """Raises DittoError if a file is invalid. `reserved` are the names of the server's own tools."""
        self.project = project
        self._model = model
        self.workflows: dict[str, Workflow] = {}  # by tool name, which is fixed while the server runs
        for file in files:
            if is_eval(file):
                raise DittoError(f"{shown(file)} is an eval, and only workflows can be served")
            if self._serves(file):
                continue
            workflow = self._load(file)
            name = _tool_name(workflow.name) or _tool_name(file.stem) or "workflow"
            if name in reserved:
                raise DittoError(f"the tool name '{name}' is ditto's own; give {shown(file)} another `name`")
            if other := self.workflows.get(name):
                both = f"{shown(other.path)} and {shown(file)}"
                raise DittoError(f"{both} would both be the tool '{name}'; give one of them another `name`")
            self.workflows[name] = workflow

    def reload(self) -> None:
        """A file that is now invalid keeps its last description. A call to it reports the mistake."""
        for name, workflow in self.workflows.items():
            with suppress(DittoError):
                self.workflows[name] = self._load(workflow.path)

    def file_of_run(self, run_id: str) -> Path:
        """Raises the same error for a run of another workflow as for one that does not exist."""
        with Journal(self.project.state) as journal:
            if journal.has(run_id) and (file := self._served_file(journal, run_id)):
                return file
        raise DittoError(f"the workflows of this server have no run {run_id!r}")

    def newest_runs(self, most: int) -> list[RunSummary]:
        found: list[RunSummary] = []
        with Journal(self.project.state) as journal:
            for run in journal.runs():
                if len(found) < most and self._served_file(journal, run.id):
                    found.append(run)
        return found

    def _served_file(self, journal: Journal, run_id: str) -> Path | None:
        setup = journal.setup(run_id)
        if os.path.exists(setup.file) and not self._serves(Path(setup.file)):  # projects may share a state folder
            return None
        file = workflow_file(setup, self.project)
        return file if self._serves(file) else None

    def _serves(self, file: Path) -> bool:
        return os.path.realpath(file) in (os.path.realpath(each.path) for each in self.workflows.values())

    def _load(self, file: Path) -> Workflow:
        return Team.from_file(file, config=self.project.config, state=self.project.state, model=self._model).workflow


def project_of(files: Sequence[Path], config: AnyPath | None, state: AnyPath | None) -> Project:
    project = find_project(config, state, files[0])
    for file in files:
        if find_project(config, state, file) != project:
            raise DittoError(f"{shown(files[0])} and {shown(file)} are in different projects; start a server for each")
    # Hosts often start a server in / or the home folder, which would open all of it to path inputs.
    if project.config or (files[0].is_relative_to(project.home) and not Path.home().is_relative_to(project.home)):
        return project
    home = files[0].parent
    return Project(None, home, absolute(state) if state else home / ".ditto")


def input_schema(workflow: Workflow) -> dict[str, Json]:
    return {
        "type": "object",
        "properties": {name: _property(name, each) for name, each in workflow.inputs.items()},
        "required": [name for name, each in workflow.inputs.items() if "default" not in each.schema],
        "additionalProperties": False,
    }


def _property(name: str, declared: Input) -> dict[str, Json]:
    schema = dict(declared.schema)
    if declared.is_path:
        schema.pop("default", None)  # it is relative to the workflow, and a caller's path is not
        note = "A path inside the project, relative to the project's folder."
        schema["description"] = f"{schema.get('description', '')}\n{note}".strip()
    if '"$ref"' in to_json(schema):
        schema.setdefault("$id", f"urn:ditto:input:{name}")  # so that `#` still means this input's own schema
    return schema


def _tool_name(name: str) -> str:
    unaccented = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    return "_".join(re.findall(r"[A-Za-z0-9_-]+", unaccented))[:_NAME_LENGTH]
