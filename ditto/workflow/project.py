"""Where a project keeps its settings and its state."""

import os
from pathlib import Path
from typing import TypeAlias

from ditto.errors import DittoError
from ditto.frozen import frozen

AnyPath: TypeAlias = str | os.PathLike[str]


@frozen
class Project:
    config: Path | None
    home: Path  # where .env sits
    state: Path


def find_project(config: AnyPath | None = None, state: AnyPath | None = None, workflow: Path | None = None) -> Project:
    """Without `config`, looks for `ditto.yaml` upwards from the current folder, and then from the workflow's."""
    if config is None:
        starts = [Path.cwd(), *([workflow.parent] if workflow else [])]
        candidates = (folder / "ditto.yaml" for start in starts for folder in (start, *start.parents))
        found = next(filter(os.path.isfile, candidates), None)
    elif not os.path.exists(found := absolute(config)):
        raise DittoError(f"{config} does not exist")
    home = found.parent if found else Path.cwd()
    return Project(found, home, absolute(state) if state else home / ".ditto")


def artifacts_folder(run_id: str, chosen: str | None, workflow: Path, project: Project) -> Path:
    return (absolute(workflow.parent / chosen) if chosen else project.state / "runs") / run_id


def is_eval(path: Path) -> bool:
    return f".{path.name}".endswith((".eval.yaml", ".eval.yml"))


def absolute(path: AnyPath) -> Path:
    return Path(os.path.abspath(path))


def shown(path: Path) -> str:
    """The path as the user would type it here."""
    return min(os.path.relpath(path), str(path), key=lambda name: (name.startswith("../../"), len(name)))
