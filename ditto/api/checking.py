"""`ditto validate`: checks a file with the loader that a run uses."""

from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from ditto.api.team import Team
from ditto.errors import DittoError, InvalidFile, Problem
from ditto.executors.replies import recordings
from ditto.loader.cases import SUFFIXES, cases_in, open_test_file, subject_of
from ditto.loader.settings import load_settings
from ditto.loader.workflow import load_workflow
from ditto.runtime.advice import warnings_about
from ditto.specs.validation import read_source
from ditto.workflow.definitions import Workflow
from ditto.workflow.project import AnyPath, absolute, find_project, is_eval, shown


class ProblemJson(TypedDict):
    file: str
    line: int
    column: int
    message: str


class ValidationJson(TypedDict):
    valid: bool
    problems: list[ProblemJson]


def problems_as_json(problems: list[Problem]) -> ValidationJson:
    return {
        "valid": not problems,
        "problems": [
            {"file": each.file, "line": each.line, "column": each.column, "message": each.message} for each in problems
        ],
    }


def problems_in(
    file: AnyPath, config: AnyPath | None = None, warn: Callable[[str], None] = lambda text: None
) -> list[Problem]:
    path = absolute(file)
    try:
        if path.is_dir():
            raise DittoError("this is a folder, which may hold any YAML; name the files, as in workflows/*.yaml")
        if path.name == "ditto.yaml":
            load_settings(find_project(path), {})
        elif path.name.endswith(SUFFIXES):
            document = open_test_file(path)
            cases_in(document, _workflow(*subject_of(document, path, config)))
        elif is_eval(path):
            Team.from_eval(path, config=config)
        elif path.name.endswith(".recording.yaml"):
            if not path.exists():
                raise DittoError(f"{shown(path)} does not exist")
            recordings.load(path)
        else:
            for warning in warnings_about(_workflow(path, config)):
                warn(f"{shown(path)}: warning: {warning}")
    except InvalidFile as invalid:
        return invalid.problems
    except DittoError as error:
        return [Problem(shown(path), 1, 1, str(error))]
    return []


def _workflow(path: Path, config: AnyPath | None) -> Workflow:
    return load_workflow(read_source(path, shown(path)), path, load_settings(find_project(config, None, path), {}))
