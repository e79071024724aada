"""The keys that say what a task's output must be, and where it is saved."""

from typing import NotRequired, TypedDict

from ditto.data import Json
from ditto.errors import Failure
from ditto.files import disk
from ditto.files.artifacts import fault_in_name
from ditto.formats import data_files
from ditto.formats.json_schema import validator_for
from ditto.specs.loading import LoadContext
from ditto.specs.references import ReferenceChecker
from ditto.specs.shapes import checked, schema_of_fields
from ditto.specs.spec import Spec
from ditto.templates.rendering import is_template
from ditto.workflow.keys import STORES_OUTPUT
from ditto.workflow.references import Reference, Template, Verbatim


class ResultKeys(TypedDict):
    """Fields of `Task`. The keys go into definition hashes."""

    schema: Template
    artifact: Template
    write: Template
    merge: NotRequired[Template]  # absent unless it is used, so that other tasks keep their hashes


def result_keys(spec: Spec, context: LoadContext, references: ReferenceChecker) -> tuple[ResultKeys, set[Reference]]:
    uses = set()
    for key in ("fields", "schema", "artifact", "write"):
        if key in spec:
            uses |= references.of(spec.data[key], spec.at(key))
    if spec.get("secret"):
        for key in spec.data.keys() & STORES_OUTPUT:
            references.document.report(spec.at(key), f"`{key}` would store the output, which is a secret", at_key=True)
    artifact = spec.get("artifact")
    if artifact is not None and not is_template(artifact) and (fault := fault_in_name(artifact)):
        references.document.report(spec.at("artifact"), fault)
    target = spec.get("write")
    write, merge = (target.get("path"), target.get("merge")) if isinstance(target, dict) else (target, None)
    for key, name in (("artifact", artifact), ("write", write)):
        if isinstance(name, str) and (fault := data_files.fault_in_saving(name, _sort_of_output(spec))):
            references.document.report(spec.at(key), fault)
    if merge is not None:
        if isinstance(write, str) and (fault := _fault_in_merge(write, spec)):
            references.document.report(spec.at("write"), fault)
    elif "for_each" in spec and "write" in spec and not is_template(write):
        message = "every item would write this one file; put `item` in the path, or write from a later task"
        references.document.report(spec.at("write"), message)
    keys = ResultKeys(schema=_schema(spec, context, references), artifact=artifact, write=write)
    return keys if merge is None else keys | {"merge": merge}, uses


def _fault_in_merge(path: str, spec: Spec) -> str | None:
    from ditto.formats import ledgers

    if _sort_of_output(spec) == "text":
        return "`merge` takes rows, not a model's text; give the task `fields` or a `schema`"
    return None if path.endswith("}") else ledgers.fault_in_name(path)


def _sort_of_output(spec: Spec) -> data_files.Output:
    if "fields" in spec or "schema" in spec or isinstance(spec.get("value", spec.get("end")), dict | list):
        return "data"
    if "prompt" in spec:
        return "text" if "repeat" not in spec and "best_of" not in spec else "unknown"  # a layer is not shown `fields`
    return "bytes" if "run" in spec or "http" in spec else "unknown"


def _schema(spec: Spec, context: LoadContext, references: ReferenceChecker) -> Json:
    document, schema = references.document, spec.get("schema")
    if "fields" in spec:
        if schema is not None:
            document.report(spec.at("schema"), "`fields` and `schema` cannot go together; keep one", at_key=True)
        return schema_of_fields(spec.data["fields"], spec.at("fields"), document)
    if schema is None or is_template(schema):
        return schema
    if isinstance(schema, dict):
        return checked(schema, spec.at("schema"), document)
    try:
        path = context.locate(schema)
        if path not in context.included:
            context.included[path] = disk.read_text(path, schema)
        content = data_files.parse(context.included[path], schema)
        validator_for(content)
    except Failure as failure:
        document.report(spec.at("schema"), failure.message)
        return None
    return Verbatim(content)
