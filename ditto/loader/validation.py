"""Checks a file against one of ditto's own schemas, in words that suit its author."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator

from ditto.core import limits
from ditto.core.data import Json, to_json
from ditto.core.errors import DittoError, Failure
from ditto.core.words import either, nearest, shorten, suggest
from ditto.system import files
from ditto.system.yaml_reader import Document

# What other tools call our keys, folded to lower case with no separators.
_SYNONYMS = {
    "dependencies": "dependson depends deps needs requires",
    "parallel": "allowparallelexecution asyncexecution async",
    "background": "backstory instructions system systemprompt",
    "approval": "externalvalidationrequired humaninput approve requiresapproval requireapproval",
    "for_each": "foreach loop matrix withitems items",
    "run": "command cmd script shell",
    "tasks": "steps jobs",
    "retries": "retry maxretries",
    "concurrency": "maxconcurrency maxparallel",
    "schema": "outputschema",
    "id": "name referenceid",
    "model": "llm llmconfig",
    "when": "if condition",
    "api_key_env": "apikey key",
}
_NOUNS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
}


@cache
def schema_text(name: str) -> str:
    return (Path(__file__).parents[1] / "schemas" / f"{name}.schema.json").read_text("utf-8")


@cache
def schema(name: str) -> Json:
    return json.loads(schema_text(name))


def read_source(path: Path, name: str) -> str:
    try:
        return files.read_text(path, name, limits.WORKFLOW_BYTES)
    except Failure as failure:
        raise DittoError(failure.message) from None


def validated(text: str, name: str, schema_name: str) -> Document:
    """Values at fault are reported and taken out, so that the rest can still be checked."""
    document = Document(text, name, schema(schema_name))
    faults = set()
    for error in _validator(schema_name).iter_errors(document.data):
        where = tuple(error.absolute_path)
        about_a_key = error.validator in ("additionalProperties", "dependentSchemas", "propertyNames")
        document.report(where, _explain(error), at_key=about_a_key)
        if error.validator not in ("oneOf", "required"):
            faults.add(where)
    for where in sorted(faults, key=len, reverse=True):
        _discard(document, where)
    return document


def as_list(value: Json) -> list[Json]:
    """A lone value where a list is wanted is a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def seconds(duration: str | float) -> float:
    if isinstance(duration, str) and duration.strip()[-1].isalpha():
        import durationpy

        try:
            return float(durationpy.from_str(duration.lower().replace(" ", "")).total_seconds())
        except OverflowError:
            return float("inf")
    return float(duration)


def keys_needed_by(rule: Json) -> list[str]:
    """The keys of which one must be present, under a rule in `dependentSchemas`."""
    return [option["required"][0] for option in rule.get("anyOf", [rule])]


def _discard(document: Document, where: tuple[str | int, ...]) -> None:
    if not where:
        document.check()
    holder = document.data
    for step in where[:-1]:
        holder = holder[step]
    if isinstance(holder, dict):
        del holder[where[-1]]
    else:
        holder[where[-1]] = None  # the positions of the others must hold
    document.discarded.add(where)


def _explain(error: ValidationError) -> str:
    rule: Json = error.schema
    wanted: Json = error.validator_value
    subject = next((f"`{step}`" for step in reversed(error.absolute_path) if isinstance(step, str)), "the file")
    if error.absolute_path and isinstance(error.absolute_path[-1], int):
        subject = f"each entry of {subject}"
    found = _describe(error.instance)
    match error.validator:
        case "type" | "pattern" if "x-expected" in rule:
            return f"{subject} must be {rule['x-expected']}, not {found}"
        case "type":
            types = ["string"] if rule.get("x-as-typed") else as_list(wanted)
            hint = "; put it in quotes" if "string" in types and isinstance(error.instance, dict | list) else ""
            return f"{subject} must be {either([_NOUNS[t] for t in types if t in _NOUNS])}, not {found}{hint}"
        case "enum":
            return f"{subject} cannot be {found}{suggest(str(error.instance), wanted)}"
        case "minimum":
            return f"{subject} must be at least {wanted}"
        case "maximum":
            return f"{subject} must be at most {wanted}"
        case "exclusiveMinimum":
            return f"{subject} must be more than {wanted}"
        case "minLength" | "minItems" | "minProperties":
            return f"{subject} must not be empty"
    return error.message


def _describe(value: Json) -> str:
    if value is None or isinstance(value, dict | list):
        return "empty" if value is None else "a list" if isinstance(value, list) else "a mapping"
    return shorten(repr(value) if isinstance(value, str) else to_json(value), 60)


def _unknown_key(key: str, known: Json) -> str:
    folded = re.sub(r"[-_ ]", "", key).lower()
    meant = next((ours for ours, theirs in _SYNONYMS.items() if folded in theirs.split() and ours in known), None)
    if meant := meant or nearest(key, known):
        return f"unknown key '{key}'; did you mean '{meant}'?"
    if " " in key:
        return f"unknown key '{shorten(key, 60)}'; inside {{ }}, put text that contains a comma in quotes"
    if key in schema("workflow")["$defs"]["taskKeys"]["properties"]:
        return f"'{key}' is a key of a task, and means nothing here; check the indentation"
    return f"unknown key '{shorten(key, 60)}'{suggest(key, known)}"


# These stand in for jsonschema's own keywords. They accept the same files, in a fraction of the time,
# and point at the key at fault.


def _additional_properties(validator: Json, rule: Json, value: Json, parent: Json) -> Iterator[ValidationError]:
    known, free = parent.get("properties", {}), parent.get("patternProperties", {})
    for key in value if isinstance(value, dict) else ():
        if key in known or any(re.search(pattern, key) for pattern in free):
            continue
        if rule is False:
            yield ValidationError(_unknown_key(key, known), path=[key])
        else:
            yield from validator.descend(value[key], rule, path=key)


def _property_names(validator: Json, rule: Json, value: Json, parent: Json) -> Iterator[ValidationError]:
    for key in value if isinstance(value, dict) else ():
        for error in validator.descend(key, rule):
            refusal = rule.get("x-refusal") or f"must be {error.schema['x-expected']}"
            yield ValidationError(f"'{key}' {refusal}", path=[key])


def _required(validator: Json, keys: Json, value: Json, parent: Json) -> Iterator[ValidationError]:
    for key in keys if isinstance(value, dict) else ():
        if key not in value:
            yield ValidationError(f"`{key}` is missing")


def _one_of(validator: Json, options: Json, value: Json, parent: Json) -> Iterator[ValidationError]:
    kinds = [option["required"][0] for option in options]
    if isinstance(value, dict) and len(present := [f"`{kind}`" for kind in kinds if kind in value]) != 1:
        if present:
            yield ValidationError(f"{' and '.join(present)} cannot go together; keep one")
        else:
            hint = "; the text for a model goes in `prompt`" if "description" in value else ""
            yield ValidationError(f"this needs one of {either([f'`{kind}`' for kind in kinds])}{hint}")


def _dependent_schemas(validator: Json, rules: Json, value: Json, parent: Json) -> Iterator[ValidationError]:
    for key in value if isinstance(value, dict) else ():
        if key in rules and value.keys().isdisjoint(needed := keys_needed_by(rules[key])):
            yield ValidationError(f"`{key}` goes only with {either([f'`{each}`' for each in needed])}", path=[key])


@cache
def _validator(name: str) -> Validator:
    mappings: list[Json] = []
    rules = json.loads(schema_text(name), object_hook=lambda rule: mappings.append(rule) or rule)  # type: ignore[func-returns-value]
    for rule in mappings:  # following each $ref once, here, is far quicker than at every task
        while "$ref" in rule:
            rule.update(rules["$defs"][rule.pop("$ref").rpartition("/")[2]] | rule)
    keywords = {
        "additionalProperties": _additional_properties,
        "dependentSchemas": _dependent_schemas,
        "oneOf": _one_of,
        "propertyNames": _property_names,
        "required": _required,
    }
    del rules["$schema"]  # or jsonschema would go back to its own keywords
    validator: Validator = validators.extend(Draft202012Validator, keywords)(rules)  # type: ignore[no-untyped-call]
    return validator
