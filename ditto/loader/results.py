"""The keys that say what a task's output must be, and where it is saved."""

import os
from pathlib import Path

from ditto.core.artifacts import fault_in_name
from ditto.core.data import Json
from ditto.core.errors import Failure
from ditto.core.workflow import Reference, Verbatim
from ditto.loader.kinds import Surroundings
from ditto.loader.mentions import Mentions
from ditto.loader.shapes import checked, schema_of_fields
from ditto.loader.specs import Spec
from ditto.system import files, formats
from ditto.system.schemas import validator_for
from ditto.templates.rendering import is_template


def result_keys(spec: Spec, around: Surroundings, mentions: Mentions) -> tuple[dict[str, Json], set[Reference]]:
    uses = set()
    for key in ("fields", "schema", "artifact", "write"):
        if key in spec:
            uses |= mentions.of(spec.data[key], spec.at(key))
    for key in (
        spec.data.keys() & {"artifact", "write", "for_each", "repeat", "verify", "best_of"}
        if spec.get("secret")
        else ()
    ):
        mentions.document.report(spec.at(key), f"`{key}` would store the output, which is a secret", at_key=True)
    artifact = spec.get("artifact")
    if artifact is not None and not is_template(artifact) and (fault := fault_in_name(artifact)):
        mentions.document.report(spec.at("artifact"), fault)
    if "for_each" in spec and "write" in spec and not is_template(spec.data["write"]):
        message = "every item would write this one file; put `item` in the path, or write from a later task"
        mentions.document.report(spec.at("write"), message)
    return {"schema": _schema(spec, around, mentions), "artifact": artifact, "write": spec.get("write")}, uses


def _schema(spec: Spec, around: Surroundings, mentions: Mentions) -> Json:
    document, schema = mentions.document, spec.get("schema")
    if "fields" in spec:
        if schema is not None:
            document.report(spec.at("schema"), "`fields` and `schema` cannot go together; keep one", at_key=True)
        return schema_of_fields(spec.data["fields"], spec.at("fields"), document)
    if schema is None or is_template(schema):
        return schema
    if isinstance(schema, dict):
        return checked(schema, spec.at("schema"), document)
    try:
        path = Path(os.path.realpath(around.folder / schema))
        if path not in around.included:
            around.included[path] = files.read_text(path, schema)
        content = formats.parse(around.included[path], schema)
        validator_for(content)
    except Failure as failure:
        document.report(spec.at("schema"), failure.message)
        return None
    return Verbatim(content)
