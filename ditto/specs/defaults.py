"""Applies a workflow's `defaults` to the tasks that they fit."""

from collections.abc import Mapping

from ditto.data import Json
from ditto.formats.yaml_reader import Where
from ditto.specs.keywords import keys_needed_by
from ditto.specs.spec import Spec
from ditto.specs.validation import schema

# A default for these would otherwise apply twice: to a nested list, and to each task in it.
_OF_LEAVES = (
    "retries",
    "timeout",
    "approval",
    "fields",
    "schema",
    "artifact",
    "write",
    "repeat",
    "cleanup",
    "write_scope",
)


def with_defaults(data: Json, where: Where, defaults: Mapping[str, Json]) -> Spec:
    rules = schema("workflow")["$defs"]["taskRules"]["dependentSchemas"]
    fitting = {
        key: value
        for key, value in defaults.items()
        if key not in data
        and (key not in rules or not data.keys().isdisjoint(keys_needed_by(rules[key])))
        and not (key in _OF_LEAVES and data.keys() & {"tasks", "workflow", "plan"})
        and not (key == "context" and "plan" in data)  # the default is for prompts; a leader names its own
        and not (key in ("fields", "schema") and data.keys() & {"fields", "schema"})
    }
    if "env" in data:
        data = data | {"env": defaults.get("env", {}) | data["env"]}
    return Spec(fitting | data, where, frozenset(fitting))
