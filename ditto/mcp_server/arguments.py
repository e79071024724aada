"""Checks what a caller gives to a workflow. The caller is usually a model, so it is trusted less than a person."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ditto.data import Json
from ditto.errors import DittoError, Failure
from ditto.files.workspace import Workspace
from ditto.specs import inputs
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import Project


class Folders(NamedTuple):
    open_to_callers: Path  # the server's --workdir, or else the project's folder
    project: Project


def checked_inputs(workflow: Workflow, arguments: Mapping[str, Json], folders: Folders) -> dict[str, Json]:
    for name, declared in workflow.inputs.items():
        if declared.is_path and "\0" in str(arguments.get(name)):
            raise DittoError(f"input '{name}' must be a path, which cannot hold a null character")
    values = inputs.anchored(workflow, arguments, folders.open_to_callers)
    problems = []
    for name, declared in workflow.inputs.items():
        if name in values:
            problems += [f"input '{name}': {fault}" for fault in inputs.faults_in(values[name], declared.schema)]
        elif "default" not in declared.schema:
            problems.append(f"input '{name}' is required")
    if problems:
        raise DittoError("\n".join(problems))
    check_paths(workflow, values, folders)
    return values


def check_paths(workflow: Workflow, values: Mapping[str, Json], folders: Folders) -> None:
    """A relative path is taken from the workflow's folder, as the journal stores it."""
    for name, declared in workflow.inputs.items():
        path = values.get(name)
        if declared.is_path and isinstance(path, str) and not _is_allowed(workflow.path.parent / path, folders):
            raise DittoError(
                f"input '{name}' must be a path inside the project, {folders.open_to_callers}. It cannot be in "
                ".git or ditto's state folder, or be a file of credentials such as .env"
            )


def _is_allowed(path: Path, folders: Folders) -> bool:
    root, project = folders
    home, *private = (Path(os.path.realpath(each)) for each in (root, project.home / ".env", project.state))
    workspace = Workspace(home, (), tuple(private))
    try:
        return not workspace.hides(workspace.locate(str(path), writing=True))  # a workflow may write to its input
    except Failure:
        return False
