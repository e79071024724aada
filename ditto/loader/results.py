"""The keys that say what a task's output must be, and where it is saved."""

import os
from pathlib import Path
from typing import TypedDict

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
    if "for_each" in spec and "write" in spec and not is_template(spec.data["write"]):
        message = "every item would write this one file; put `item` in the path, or write from a later task"
        references.document.report(spec.at("write"), message)
    return {"schema": _schema(spec, context, references), "artifact": artifact, "write": spec.get("write")}, uses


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
        path = Path(os.path.realpath(context.folder / schema))
        if path not in context.included:
            context.included[path] = disk.read_text(path, schema)
        content = data_files.parse(context.included[path], schema)
        validator_for(content)
    except Failure as failure:
        document.report(spec.at("schema"), failure.message)
        return None
    return Verbatim(content)
