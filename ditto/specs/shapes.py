"""The short ways to write a JSON Schema: `string?`, `[string]` and `fields`."""

from collections.abc import Collection

from ditto.data import Json
from ditto.errors import Failure
from ditto.formats.json_schema import validator_for
from ditto.formats.yaml_reader import Document, Where
from ditto.specs import hints
from ditto.templates.rendering import has_templates, is_template
from ditto.words import suggest

_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_OTHER_NAMES = {
    "str": "string",
    "text": "string",
    "int": "integer",
    "float": "number",
    "list": "array",
    "dict": "object",
}
# A mapping with none of these is probably a set of nested fields, not a schema.
_KEYWORDS = {
    "type",
    "enum",
    "const",
    "anyOf",
    "oneOf",
    "allOf",
    "$ref",
    "properties",
    "items",
    "default",
    "description",
}
# Keywords that are valid, although a validator has no function for them.
_ANNOTATIONS = (
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "definitions"),
    *("then", "else", "minContains", "maxContains", "contentEncoding", "contentMediaType", "contentSchema"),
)


def schema_of_fields(fields: Json, where: Where, document: Document) -> Json:
    properties = {name: schema_of(shape, (*where, name), document) for name, shape in fields.items()}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def schema_of(shape: Json, where: Where, document: Document) -> Json:
    if is_template(shape):
        return shape
    if isinstance(shape, str):
        name = shape.removesuffix("?")
        if name not in _TYPES:
            advice = hints.for_unknown_key("Input", "type", name, ())
            hint = f"; {advice}" if advice else suggest(_OTHER_NAMES.get(name, name), _TYPES)
            document.report(where, f"unknown type '{name}'{hint}")
            return {}
        return {"type": name if name == shape else [name, "null"]}
    if isinstance(shape, list) and len(shape) == 1:
        return {"type": "array", "items": schema_of(shape[0], (*where, 0), document)}
    if not isinstance(shape, dict):
        document.report(where, "write [TYPE] for a list, or {enum: […]} for a choice of values")
        return {}
    if isinstance(shape.get("required"), bool):
        document.report(
            (*where, "required"),
            "leave this out: it is required unless it has a `default`, or its type ends in ?",
            at_key=True,
        )
        return {}
    if _KEYWORDS.isdisjoint(shape):
        document.report(
            where, "a mapping here is a JSON Schema; for nested fields, use `type: object` and `properties`"
        )
    if isinstance(shape.get("type"), str) and not is_template(shape["type"]):
        shape = {key: value for key, value in shape.items() if key != "type"} | schema_of(
            shape["type"], (*where, "type"), document
        )
    return checked(shape, where, document)


def checked(schema: Json, where: Where, document: Document) -> Json:
    """The schema, or {} after reporting that it is invalid. A schema with templates is checked later, once rendered."""
    try:
        if not has_templates(schema):
            _check_keywords(schema, validator_for(schema).VALIDATORS, where, document)
    except Failure as failure:
        document.report(where, failure.message)
        return {}
    return schema


def _check_keywords(schema: Json, known: Collection[str], where: Where, document: Document) -> None:
    """JSON Schema ignores a misspelt keyword, and with it the rule that the author meant."""
    if not isinstance(schema, dict):
        return
    for key, value in schema.items():
        if key == "properties":
            for name, inner in value.items():
                _check_keywords(inner, known, (*where, key, name), document)
        elif key == "items":
            _check_keywords(value, known, (*where, key), document)
        elif key not in known and key not in _ANNOTATIONS and not key.startswith(("x-", "$")):
            hint = suggest(f"{key}imum" if key in ("min", "max") else key, (*known, *_ANNOTATIONS))
            if advice := hints.for_unknown_key("Input", key, value, ()):
                hint = f"; {advice}"
            document.report((*where, key), f"unknown JSON Schema keyword '{key}'{hint}", at_key=True)
