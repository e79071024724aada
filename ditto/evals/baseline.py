"""The workflow as it was at the commit that --against names."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from ditto.errors import DittoError
from ditto.files import git
from ditto.frozen import replace
from ditto.loader.settings import load_settings
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import Project
from ditto.workflow.settings import Settings


def load_at(
    commit: str, ref: str, path: Path, project: Project, settings: Settings, load: Callable[..., Workflow]
) -> Workflow | None:
    """None if there was no such workflow. Its models are those of that commit, at today's providers."""
    path = Path(os.path.realpath(path))
    repository = git.top_of(path.parent)
    with tempfile.TemporaryDirectory(prefix="ditto-") as name:
        folder = Path(name)
        git.export_definitions(repository, commit, folder)
        files = {repository / each.relative_to(folder): each for each in folder.rglob("*") if each.is_file()}
        if path not in files:
            return None
        try:
            if project.config and (config := files.get(project.config.resolve())):
                earlier = load_settings(replace(project, config=config), settings.environment)
                settings = replace(settings, model=earlier.model, aliases=earlier.aliases)
            texts = {real: each.read_text("utf-8-sig", "replace") for real, each in files.items()}
            return load(texts[path], path, settings, included=texts, strict=False)
        except DittoError as error:
            message = str(error).replace(f"{folder}/", f"{ref}:")
            raise DittoError(f"the workflow does not load at {ref}:\n{message}") from None
