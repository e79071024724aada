"""Checks a file with the loader that a run uses."""

from ditto.core.errors import DittoError, InvalidFile, Problem
from ditto.loader.project import AnyPath, absolute, find_project, shown
from ditto.loader.settings import load_settings
from ditto.loader.validation import read_source
from ditto.loader.workflow import load_workflow


def problems_in(file: AnyPath, config: AnyPath | None = None) -> list[Problem]:
    path = absolute(file)
    try:
        if path.name == "ditto.yaml":
            load_settings(find_project(path), {})
        else:
            load_workflow(read_source(path, shown(path)), path, load_settings(find_project(config, None, path), {}))
    except InvalidFile as invalid:
        return invalid.problems
    except DittoError as error:
        return [Problem(shown(path), 1, 1, str(error))]
    return []
