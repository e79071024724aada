"""The schema, the table of task keys and the registry of kinds agree."""

from dataclasses import fields

from ditto.kinds.registry import KINDS
from ditto.specs.keywords import keys_needed_by
from ditto.specs.loading import LoadContext
from ditto.specs.validation import schema
from ditto.workflow.definitions import Task
from ditto.workflow.keys import CARRIED, DEFAULTED, INHERITED, TASK_KEYS

SCHEMA = schema("workflow")
IN_SCHEMA = set(SCHEMA["$defs"]["taskKeys"]["properties"])
REGISTERED = {kind.keyword for kind in KINDS}


def test_every_task_key_has_a_row_or_is_a_registered_kind():
    assert TASK_KEYS.keys() | REGISTERED == IN_SCHEMA
    assert not TASK_KEYS.keys() & REGISTERED


def test_a_task_needs_one_of_the_kinds():
    options = {option["required"][0] for option in SCHEMA["$defs"]["taskRules"]["oneOf"]}
    assert options == REGISTERED | {"tasks", "workflow", "plan"}


def test_the_schema_refuses_a_default_for_each_key_that_cannot_have_one():
    refused = SCHEMA["properties"]["defaults"]["propertyNames"]["not"]["enum"]
    assert set(refused) == IN_SCHEMA - DEFAULTED


def test_rules_name_only_real_keys():
    rules = SCHEMA["$defs"]["taskRules"]["dependentSchemas"]
    assert {*rules, *(name for rule in rules.values() for name in keys_needed_by(rule))} <= IN_SCHEMA
    assert {name for key in TASK_KEYS.values() for name in key.no_default_with} <= IN_SCHEMA


def test_inherited_and_carried_keys_have_fields():
    assert set(INHERITED) <= {each.name for each in fields(LoadContext)}
    assert set(CARRIED) <= {each.name for each in fields(Task)}
