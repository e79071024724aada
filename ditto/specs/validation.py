"""Checks a file against one of ditto's own schemas, in words that suit its author."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import ValidationError

from ditto import limits
from ditto.data import Json, to_json
from ditto.errors import DittoError, Failure
from ditto.files import disk
from ditto.formats.yaml_reader import Document, Where
from ditto.specs import hints
from ditto.specs.keywords import Checker, Rule
from ditto.words import either, shorten, suggest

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
def schema(name: str) -> Rule:
    rules: Rule = json.loads(schema_text(name))
    return rules


def read_source(path: Path, name: str, limit: int = limits.WORKFLOW_BYTES) -> str:
    try:
        return disk.read_text(path, name, limit)
    except Failure as failure:
        raise DittoError(failure.message) from None


def validated(text: str, name: str, schema_name: str) -> Document:
    """Reports invalid values and removes them from the document, so that the rest can still be checked."""
    document = Document(text, name, schema(schema_name))
    faults = set()
    errors = Checker(schema_text(schema_name)).errors(document.data)
    refused_keys = {tuple(error.absolute_path) for error in errors if error.validator == "propertyNames"}
    for error in errors:
        where = tuple(error.absolute_path)
        if error.validator == "type" and where in refused_keys:  # no other value would do either
            continue
        about_a_key = error.validator in ("additionalProperties", "dependentSchemas", "propertyNames")
        is_misused = schema_name == "workflow" and error.validator in ("type", "dependentSchemas")
        advice = hints.for_misused_key(where) if is_misused else None
        document.report(where, _explain(error) + (f"; {advice}" if advice else ""), at_key=about_a_key)
        if error.validator not in ("oneOf", "required"):
            faults.add(where)
    for where in sorted(faults, key=len, reverse=True):
        _discard(document, where)
    return document


def as_list(value: Json) -> list[Json]:
    """A lone value where a list is wanted is a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def seconds(duration: str | float) -> float:
    if isinstance(duration, str) and duration.strip()[-1].isalpha():
        import durationpy

        try:
            return float(durationpy.from_str(duration.lower().replace(" ", "")).total_seconds())
        except OverflowError:
            return float("inf")
    return float(duration)


def _discard(document: Document, where: Where) -> None:
    if not where:  # the whole file is invalid, so nothing is left to check
        document.check()
    holder = document.data
    for step in where[:-1]:
        holder = holder[step]
    if isinstance(holder, dict):
        del holder[where[-1]]
    else:
        holder[where[-1]] = None  # not deleted, so that later entries keep their indexes
    document.discarded.add(where)


def _explain(error: ValidationError) -> str:
    rule: Any = error.schema
    wanted: Any = error.validator_value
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
            hint = "; to send data, use `json`" if subject == "`body`" else hint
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
    if value is None:
        return "empty"
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "a mapping"
    return shorten(repr(value) if isinstance(value, str) else to_json(value), 60)
