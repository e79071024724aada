"""The JSON Schemas that authors write, for inputs and outputs."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from jsonschema import Draft202012Validator, SchemaError, validators
from jsonschema.protocols import Validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from ditto.data import Json
from ditto.errors import Code, Failure
from ditto.formats.schema_keywords import extended, format_checker, matches
from ditto.words import shorten


def mismatches(value: Json, schema: Json) -> list[str]:
    """Up to ten messages that say how the value fails the schema."""
    try:
        errors = list(islice(validator_for(schema).iter_errors(value), 10))
    except (Unresolvable, RecursionError) as error:
        raise Failure(Code.TEMPLATE_ERROR, f"a $ref in the schema leads nowhere: {shorten(str(error))}") from None
    return [f"{_path_prefix(error.json_path)}{_abridge(error.message)}" for error in errors]


def validator_for(schema: Json) -> Validator:
    """Fails if the schema is itself invalid."""
    return _validator(json.dumps(schema))


@lru_cache(maxsize=256)
def _validator(text: str) -> Validator:
    schema = json.loads(text)
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise Failure(Code.TEMPLATE_ERROR, "not a JSON Schema: expected a mapping")
    draft = validators.validator_for(schema, default=Draft202012Validator)
    _check(schema, draft)
    for part in list(_subschemas(schema, draft)):
        part.pop("$schema", None)  # jsonschema would switch back to its stock validator here
        if "format" in part:
            format_checker(part["format"])  # raises for an unknown format
        for pattern in part.get("patternProperties", ()):
            matches(pattern, "")  # raises for an invalid pattern
        if "pattern" in part:
            matches(part["pattern"], "")
    return extended(draft)(schema, registry=Registry())  # an empty registry, or a remote $ref would be fetched


def _check(schema: Json, draft: type[Validator]) -> None:
    try:
        # No format checker, which would require patterns to follow Python's syntax and not ECMAScript's.
        draft.check_schema(schema, format_checker=None)  # type: ignore[call-arg]
    except SchemaError as error:
        message = f"not a valid JSON Schema: {_path_prefix(error.json_path)}{_abridge(error.message)}"
        raise Failure(Code.TEMPLATE_ERROR, message) from None


def _subschemas(schema: Json, draft: type[Validator]) -> Iterator[Json]:
    """The schema and those inside it, without mistaking a property that is named `format` for the keyword."""
    specification = specification_with(draft.META_SCHEMA["$schema"])
    root = Registry().resolver_with_root(specification.create_resource(schema))
    waiting, seen = [schema], set()
    while waiting:
        part = waiting.pop()
        if not isinstance(part, dict) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        waiting += specification.subresources_of(part)
        if str(part.get("$ref")).startswith("#/"):  # the target may be under any key, such as `components`
            try:
                target = root.lookup(part["$ref"]).contents
            except Unresolvable:
                continue  # the $ref may be relative to an inner $id; if not, validation reports it
            except (TypeError, ValueError):
                raise Failure(Code.TEMPLATE_ERROR, f"a $ref in the schema leads nowhere: {part['$ref']}") from None
            if isinstance(target, dict) and id(target) not in seen:
                _check(target, draft)
                waiting.append(target)


def _path_prefix(json_path: str) -> str:
    return f"{json_path.removeprefix('$').removeprefix('.')}: " if json_path != "$" else ""


def _abridge(message: str) -> str:
    """Cuts the middle, since jsonschema's messages start with the whole value and end with the reason."""
    return message if len(message) < 300 else f"{message[:100]} … {message[-150:]}"
