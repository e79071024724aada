"""Validates a file against one of ditto's schemas, with replacements for some of jsonschema's keywords.

The replacements accept the same files, in a fraction of the time, and their errors point at the key at fault.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, TypeAlias

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator

from ditto.data import Json
from ditto.specs import hints
from ditto.words import either, nearest, shorten, suggest

Rule: TypeAlias = dict[str, Any]  # a JSON Schema, or a part of one

_TYPE_NAMES: dict[type, str] = {str: "string", list: "array", dict: "object"}


def keys_needed_by(rule: Rule) -> list[str]:
    """The keys of which one must be present, under a rule in `dependentSchemas`."""
    return [option["required"][0] for option in rule.get("anyOf", [rule])]


class Checker:
    def __init__(self, schema_text: str) -> None:
        mappings: list[Rule] = []

        def keep(mapping: Rule) -> Rule:
            mappings.append(mapping)
            return mapping

        self._rules = json.loads(schema_text, object_hook=keep)
        for rule in mappings:  # resolving each $ref once is far quicker than at every task
            while "$ref" in rule:
                rule.update(self._rules["$defs"][rule.pop("$ref").rpartition("/")[2]] | rule)
        del self._rules["$schema"]  # or jsonschema would go back to its own keywords
        keywords = {
            "additionalProperties": self._additional_properties,
            "dependentSchemas": _dependent_schemas,
            "items": self._items,
            "oneOf": _one_of,
            "properties": self._properties,
            "propertyNames": self._property_names,
            "required": _required,
            "type": _type,
        }
        self._validator_class = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
        self._validators: dict[int, Validator] = {}  # by the id of the rule
        self._passed: set[tuple[int, type, Json]] = set()  # scalars already found valid, by rule

    def errors(self, value: Json) -> list[ValidationError]:
        return self._errors(self._rules, value, None)

    def _errors(self, rule: Rule, value: Json, step: str | int | None) -> list[ValidationError]:
        """The errors of `value`, with `step`, its key or index in its parent, put at the start of their paths."""
        scalar = None if isinstance(value, dict | list) else (id(rule), type(value), value)
        if scalar in self._passed:
            return []
        if id(rule) not in self._validators:
            self._validators[id(rule)] = self._validator_class(rule)
        errors = list(self._validators[id(rule)].iter_errors(value))
        if scalar and not errors:
            self._passed.add(scalar)
        if step is not None:
            for error in errors:
                error.path.appendleft(step)
        return errors

    def _properties(
        self, validator: Validator, rules: Mapping[str, Rule], value: Json, parent: Rule
    ) -> Iterator[ValidationError]:
        for key in _keys(value):
            if key in rules:
                yield from self._errors(rules[key], value[key], key)

    def _items(self, validator: Validator, rule: Rule, value: Json, parent: Rule) -> Iterator[ValidationError]:
        if isinstance(value, list):
            for index, each in enumerate(value):
                yield from self._errors(rule, each, index)

    def _additional_properties(
        self, validator: Validator, rule: Rule | Literal[False], value: Json, parent: Rule
    ) -> Iterator[ValidationError]:
        known, free = parent.get("properties", {}), parent.get("patternProperties", {})
        for key in _keys(value):
            if key in known or any(re.search(pattern, key) for pattern in free):
                continue
            if rule is False:
                yield ValidationError(self._unknown_key(key, value[key], parent), path=[key])
            else:
                yield from self._errors(rule, value[key], key)

    def _property_names(self, validator: Validator, rule: Rule, value: Json, parent: Rule) -> Iterator[ValidationError]:
        for key in _keys(value):
            if self._errors(rule, key, None):
                yield ValidationError(f"'{key}' {rule.get('x-refusal') or 'must be ' + rule['x-expected']}", path=[key])

    def _unknown_key(self, key: str, value: Json, parent: Rule) -> str:
        known = parent.get("properties", {})
        if advice := hints.for_unknown_key(parent.get("title", ""), key, value, known):
            return f"unknown key '{key}'; {advice}"
        if meant := nearest(key, known):
            return f"unknown key '{key}'; did you mean '{meant}'?"
        if " " in key:
            return f"unknown key '{shorten(key, 60)}'; inside {{ }}, put text that contains a comma in quotes"
        if key in self._rules["$defs"].get("taskKeys", {}).get("properties", ()):
            return f"'{key}' is a key of a task, and means nothing here; check the indentation"
        return f"unknown key '{shorten(key, 60)}'{suggest(key, known)}"


def _keys(value: Json) -> Iterable[str]:
    """A keyword about mappings ignores every other value."""
    return value if isinstance(value, dict) else ()


def _type(validator: Validator, wanted: str | list[str], value: Json, parent: Rule) -> Iterable[ValidationError]:
    name = _TYPE_NAMES.get(type(value))
    matches = name == wanted or (isinstance(wanted, list) and name in wanted)
    return () if matches else Draft202012Validator.VALIDATORS["type"](validator, wanted, value, parent)


def _required(validator: Validator, keys: list[str], value: Json, parent: Rule) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        for key in keys:
            if key not in value:
                yield ValidationError(f"`{key}` is missing")


def _one_of(validator: Validator, options: list[Rule], value: Json, parent: Rule) -> Iterator[ValidationError]:
    kinds = [option["required"][0] for option in options]
    if isinstance(value, dict) and len(present := [f"`{kind}`" for kind in kinds if kind in value]) != 1:
        if present:
            yield ValidationError(f"{' and '.join(present)} cannot go together; keep one")
        else:
            hint = (
                "; the text for a model goes in `prompt`, so rename `description` to that"
                if "description" in value
                else ""
            )
            yield ValidationError(f"this needs one of {either([f'`{kind}`' for kind in kinds])}{hint}")


def _dependent_schemas(
    validator: Validator, rules: Mapping[str, Rule], value: Json, parent: Rule
) -> Iterator[ValidationError]:
    for key in _keys(value):
        if key in rules and value.keys().isdisjoint(needed := keys_needed_by(rules[key])):
            yield ValidationError(f"`{key}` goes only with {either([f'`{each}`' for each in needed])}", path=[key])
