"""The only files of a project that the page hands out."""

import os
from collections.abc import Iterable
from pathlib import Path

from ditto.data import Json
from ditto.web.watch import Scene


def locate(folder: Path, name: str) -> Path | None:
    """A plain file inside the run's folder, wherever links lead."""
    try:
        path = Path(os.path.realpath(folder / name))
        return path if path.is_relative_to(os.path.realpath(folder)) and path.is_file() else None
    except (OSError, ValueError):
        return None


def described(scene: Scene, names: Iterable[str]) -> list[Json]:
    """Those that are still there."""
    return [{"name": name, "size": path.stat().st_size} for name in names if (path := locate(scene.folder, name))]
