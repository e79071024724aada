"""Stand-ins for some of jsonschema's keywords.

They accept the same files, in a fraction of the time, and point at the key at fault.
"""

import json
import re
from collections.abc import Iterable, Iterator

from jsonschema import Draft202012Validator, ValidationError, validators

from ditto.data import Json
from ditto.words import either, nearest, shorten, suggest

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
    "params": "temperature maxtokens topp reasoning",
    "schema": "outputschema",
    "id": "name referenceid",
    "model": "llm llmconfig",
    "when": "if condition",
    "api_key_env": "apikey key",
}
_TYPE_NAMES: dict[type, str] = {str: "string", list: "array", dict: "object"}


def keys_needed_by(rule: Json) -> list[str]:
    """The keys of which one must be present, under a rule in `dependentSchemas`."""
    return [option["required"][0] for option in rule.get("anyOf", [rule])]


class Checker:
    def __init__(self, schema_text: str) -> None:
        mappings: list[Json] = []

        def keep(mapping: Json) -> Json:
            mappings.append(mapping)
            return mapping

        self._rules = json.loads(schema_text, object_hook=keep)
        for rule in mappings:  # following each $ref once, here, is far quicker than at every task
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
        self._make = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
        self._validators: dict[int, Json] = {}
        self._passed: set[tuple[int, type, Json]] = set()

    def errors(self, value: Json) -> list[ValidationError]:
        return self._under(self._rules, value, None)

    def _under(self, rule: Json, value: Json, step: str | int | None) -> list[ValidationError]:
        known = None if isinstance(value, dict | list) else (id(rule), type(value), value)
        if known in self._passed:
            return []
        if id(rule) not in self._validators:
            self._validators[id(rule)] = self._make(rule)
        errors = list(self._validators[id(rule)].iter_errors(value))
        if known and not errors:
            self._passed.add(known)
        for error in errors if step is not None else ():
            error.path.appendleft(step)
        return errors

    def _properties(self, validator: Json, rules: Json, value: Json, parent: Json) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            if key in rules:
                yield from self._under(rules[key], value[key], key)

    def _items(self, validator: Json, rule: Json, value: Json, parent: Json) -> Iterator[ValidationError]:
        for index, each in enumerate(value if isinstance(value, list) else ()):
            yield from self._under(rule, each, index)

    def _additional_properties(
        self, validator: Json, rule: Json, value: Json, parent: Json
    ) -> Iterator[ValidationError]:
        known, free = parent.get("properties", {}), parent.get("patternProperties", {})
        for key in value if isinstance(value, dict) else ():
            if key in known or any(re.search(pattern, key) for pattern in free):
                continue
            if rule is False:
                yield ValidationError(self._unknown_key(key, known), path=[key])
            else:
                yield from self._under(rule, value[key], key)

    def _property_names(self, validator: Json, rule: Json, value: Json, parent: Json) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            if self._under(rule, key, None):
                yield ValidationError(f"'{key}' {rule.get('x-refusal') or 'must be ' + rule['x-expected']}", path=[key])

    def _unknown_key(self, key: str, known: Json) -> str:
        folded = re.sub(r"[-_ ]", "", key).lower()
        meant = next((ours for ours, theirs in _SYNONYMS.items() if folded in theirs.split() and ours in known), None)
        if meant := meant or nearest(key, known):
            return f"unknown key '{key}'; did you mean '{meant}'?"
        if " " in key:
            return f"unknown key '{shorten(key, 60)}'; inside {{ }}, put text that contains a comma in quotes"
        if key in self._rules["$defs"].get("taskKeys", {}).get("properties", ()):
            return f"'{key}' is a key of a task, and means nothing here; check the indentation"
        return f"unknown key '{shorten(key, 60)}'{suggest(key, known)}"


def _type(validator: Json, wanted: Json, value: Json, parent: Json) -> Iterable[ValidationError]:
    name = _TYPE_NAMES.get(type(value))
    is_plainly_so = name == wanted or (isinstance(wanted, list) and name in wanted)
    return () if is_plainly_so else Draft202012Validator.VALIDATORS["type"](validator, wanted, value, parent)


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
