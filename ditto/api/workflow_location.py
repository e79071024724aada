"""Finds a run's workflow file, though folders may have moved and other projects may share the state folder."""

import os
from contextlib import suppress
from pathlib import Path

from ditto import limits
from ditto.errors import Failure
from ditto.files import disk
from ditto.state.events import RunStarted
from ditto.workflow.project import Project, absolute


def workflow_file(setup: RunStarted, project: Project) -> Path:
    recorded, local = Path(setup.file), absolute(project.home / setup.file_in_project)
    moved = _moved_with_state(setup, project.state)
    if moved and os.path.isfile(moved):
        return next((path for path in (recorded, local) if is_same_file(path, moved)), moved)
    # A file of the same name with other text may be another project's workflow.
    candidates = (local, recorded) if _holds(local, setup.source) else (recorded, local)
    if found := next(filter(os.path.isfile, candidates), None):
        return found
    places = (path for path in (recorded, moved, local) if path and os.path.isdir(path.parent))
    return next(places, project.home / recorded.name)


def is_same_file(one: Path, other: Path) -> bool:
    """Links to one file from two folders do not count, since a workflow works in its own folder."""
    return one.name == other.name and os.path.realpath(one.parent) == os.path.realpath(other.parent)


def _moved_with_state(setup: RunStarted, state: Path) -> Path | None:
    """Where the file would be if it had kept its place relative to the state folder."""
    now = Path(os.path.realpath(state))
    if setup.state_folder and (before := Path(setup.state_folder)).name == now.name:
        recorded = Path(setup.file)
        return absolute(now / os.path.relpath(os.path.realpath(recorded.parent), before) / recorded.name)
    return absolute(state.parent / setup.file_in_project) if state.name == ".ditto" else None


def _holds(path: Path, text: str) -> bool:
    with suppress(Failure):
        return disk.read_text(path, path.name, limits.WORKFLOW_BYTES) == text
    return False
