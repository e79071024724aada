"""Applies a workflow's `defaults` to the tasks that they fit."""

from collections.abc import Mapping

from ditto.data import Json
from ditto.formats.yaml_reader import Where
from ditto.specs.keywords import keys_needed_by
from ditto.specs.spec import Spec
from ditto.specs.validation import schema
from ditto.workflow.keys import DEFAULTED, TASK_KEYS


def with_defaults(data: dict[str, Json], where: Where, defaults: Mapping[str, Json], *, planned: bool = False) -> Spec:
    """A task's own keys replace the defaults, except that `env` is merged."""
    fitting = {key: value for key, value in defaults.items() if key not in data and _fits(key, data, planned)}
    if "env" in data:
        data = data | {"env": defaults.get("env", {}) | data["env"]}
    return Spec(fitting | data, where, frozenset(fitting), planned)


def _fits(name: str, task: Mapping[str, Json], planned: bool) -> bool:
    if name not in DEFAULTED:
        return False
    key = TASK_KEYS[name]
    if (planned and key.set_by_leader) or not task.keys().isdisjoint(key.no_default_with):
        return False
    rule = schema("workflow")["$defs"]["taskRules"]["dependentSchemas"].get(name)
    return rule is None or not task.keys().isdisjoint(keys_needed_by(rule))
