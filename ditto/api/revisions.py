"""A workflow as it was at an earlier commit."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from ditto.api.definition import Definition
from ditto.errors import DittoError
from ditto.files import git
from ditto.views.comparison import Loaded


def loaded_at(ref: str, definition: Definition, model: str | None, on_failure: str | None) -> Loaded | None:
    """With the settings and included files of that commit too. None if the workflow did not exist."""
    path, config = definition.path, definition.project.config
    repository = git.top_of(path.parent)
    with tempfile.TemporaryDirectory(prefix="ditto-") as folder:
        git.export_definitions(repository, ref, Path(folder))

        def then(file: Path) -> Path:
            real = Path(os.path.realpath(file))
            return folder / real.relative_to(repository) if real.is_relative_to(repository) else real

        if not then(path).exists():
            return None
        project = replace(definition.project, config=then(config) if config and then(config).exists() else None)
        try:
            return replace(definition, path=then(path), project=project, source=None, strict=False).load(
                model, on_failure
            )
        except DittoError as error:
            raise DittoError(
                f"the workflow does not load at {ref}:\n{str(error).replace(f'{folder}/', f'{ref}:')}"
            ) from None
