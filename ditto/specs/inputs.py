"""A workflow's `inputs`: their declarations, and the values that a run or a `workflow` task gives them."""

import os
from collections.abc import Mapping
from pathlib import Path

from ditto import limits
from ditto.data import Json, from_json, to_json
from ditto.errors import DittoError, Failure, InvalidFile, MissingInputs
from ditto.formats.json_schema import mismatches
from ditto.formats.yaml_reader import Document, Where, scalar
from ditto.specs.shapes import schema_of
from ditto.specs.spec import Spec
from ditto.specs.validation import as_list, read_source
from ditto.templates.rendering import has_templates
from ditto.words import suggest
from ditto.workflow.definitions import Input, Workflow


def declare(shape: Json, where: Where, document: Document) -> Input:
    long_form = shape if isinstance(shape, dict) else {"type": shape}
    if is_path := long_form.get("type") in ("path", "path?"):
        shape = long_form | {"type": long_form["type"].replace("path", "string"), "minLength": 1}
    schema = schema_of(shape, where, document)
    if not isinstance(schema, dict):
        document.report(where, "an input's type cannot be a template")
        return Input({})
    if "null" in as_list(schema.get("type")):
        schema = {"default": None} | schema
    if schema.get("default") is not None:
        for mismatch in faults_in(schema["default"], schema):
            document.report((*where, "default"), f"the default is not valid: {mismatch}")
    return Input(schema, is_path)


def check_passed(declared: Mapping[str, Input], task: Spec, document: Document) -> dict[str, Json]:
    """Checks a `workflow` task's `with`, except for templates. Returns it with each scalar read as its input's type."""
    hints = {"properties": {name: each.schema for name, each in declared.items()}}
    given = document.reread(task.at("with"), hints) if "with" in task else {}
    for name, value in given.items():
        where = (*task.at("with"), name)
        if name not in declared:
            document.report(
                where, f"{task.get('workflow')} has no input '{name}'{suggest(name, declared)}", at_key=True
            )
        elif not has_templates(value):
            for mismatch in faults_in(value, declared[name].schema):
                document.report(where, f"input '{name}': {mismatch}")
    for name, each in declared.items():
        if name not in given and "default" not in each.schema:
            document.report(
                task.at("workflow"), f"{task.get('workflow')} needs the input '{name}'; give it under `with`"
            )
    return given


def from_text(workflow: Workflow, name: str, text: str) -> Json:
    """The value of an input given on the command line: the text itself for a string input, else the text parsed."""
    if name not in workflow.inputs or wants_text(workflow.inputs[name]):
        return text
    try:
        return from_json(text)
    except ValueError:
        return scalar(text.strip(), {"type": "boolean"})


def wants_text(declared: Input) -> bool:
    schema = declared.schema
    if "type" in schema:
        return "string" in as_list(schema["type"])
    return any(each is None or isinstance(each, str) for each in schema.get("enum", [schema.get("default")]))


def from_file(workflow: Workflow, path: str) -> dict[str, Json]:
    hints = {"properties": {name: each.schema for name, each in workflow.inputs.items()}}
    document = Document(read_source(Path(path), path, limits.TEXT_BYTES), path, hints)
    if not isinstance(document.data, dict | None):
        document.report((), "expected a mapping of inputs to their values")
    document.check()
    return document.data or {}


def anchored(workflow: Workflow, given: Mapping[str, Json], folder: Path) -> dict[str, Json]:
    """Makes each path absolute, taking it as relative to `folder`."""
    values = {}
    for name, value in given.items():
        if name not in workflow.inputs:
            raise DittoError(f"{workflow.name} has no input '{name}'{suggest(name, workflow.inputs)}")
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if workflow.inputs[name].is_path and value and isinstance(value, str):
            value = os.path.abspath(folder / os.path.expanduser(value))
        try:
            values[name] = from_json(to_json(value))
        except (TypeError, ValueError) as error:
            raise DittoError(f"input '{name}' is not JSON data: {error}") from None
    return values


def complete(workflow: Workflow, given: Mapping[str, Json], workdir: str | None) -> dict[str, Json]:
    """Checks the values that `anchored` returned, and adds the defaults, whose paths start from any `--workdir`."""
    defaults = {name: each.schema["default"] for name, each in workflow.inputs.items() if "default" in each.schema}
    problems = []
    for name, declared in workflow.inputs.items():
        if name in given:
            faults = [f"input '{name}': {each}" for each in faults_in(given[name], declared.schema)]
        else:
            faults = [] if name in defaults else [f"input '{name}' is required; give it with -i {name}=VALUE"]
        problems += [workflow.problem(("inputs", name), fault) for fault in faults]
    if problems:
        if any(faults_in(given[name], workflow.inputs[name].schema) for name in given):
            raise InvalidFile(problems)
        raise MissingInputs(problems)
    return anchored(workflow, defaults, Path(workdir or workflow.path.parent)) | dict(given)


def faults_in(value: Json, schema: Json) -> list[str]:
    try:
        return mismatches(value, schema)
    except Failure as failure:
        return [failure.message]
