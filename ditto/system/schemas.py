"""The JSON Schemas that authors write, for inputs and outputs."""

import json
from functools import lru_cache
from itertools import islice

from jsonschema import Draft202012Validator, SchemaError, validators
from jsonschema.protocols import Validator
from referencing import Registry
from referencing.exceptions import Unresolvable

from ditto.core.data import Json
from ditto.core.errors import Code, Failure
from ditto.core.words import shorten


def mismatches(value: Json, schema: Json) -> list[str]:
    try:
        errors = list(islice(validator_for(schema).iter_errors(value), 10))
    except (Unresolvable, RecursionError) as error:
        raise Failure(Code.TEMPLATE_ERROR, f"a $ref in the schema leads nowhere: {shorten(str(error))}") from None
    return [f"{_place(error.json_path)}{_abridge(error.message)}" for error in errors]


def validator_for(schema: Json) -> Validator:
    """Fails if the schema is itself invalid."""
    return _validator(json.dumps(schema))


@lru_cache(maxsize=256)
def _validator(text: str) -> Validator:
    schema = json.loads(text)
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise Failure(Code.TEMPLATE_ERROR, "not a JSON Schema: expected a mapping")
    draft = validators.validator_for(schema, default=Draft202012Validator)
    try:
        draft.check_schema(schema)
    except SchemaError as error:
        message = f"not a valid JSON Schema: {_place(error.json_path)}{_abridge(error.message)}"
        raise Failure(Code.TEMPLATE_ERROR, message) from None
    # An empty registry, or a remote $ref would be fetched.
    validator: Validator = draft(schema, registry=Registry(), format_checker=draft.FORMAT_CHECKER)
    return validator


def _place(json_path: str) -> str:
    return f"{json_path.removeprefix('$').removeprefix('.')}: " if json_path != "$" else ""


def _abridge(message: str) -> str:
    """Messages begin with the whole value, and end with the point."""
    return message if len(message) < 300 else f"{message[:100]} … {message[-150:]}"
