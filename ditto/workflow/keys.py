"""How ditto treats each key of a task. The schema says which values a key takes, and which keys it needs beside it.

Every task key in the schema has a row here, except the keyword of a kind in `kinds.registry`. Such a keyword is
hashed and compared, and cannot have a default.
"""

from typing import NamedTuple


class Key(NamedTuple):
    # The value, as written, goes into the definition hash, so editing it reruns the task. False for a key that cannot
    # change the result, and for one that the loader hashes in another form: `model` once resolved, `when` in its layer.
    # Changing this for an existing key makes stored runs repeat finished work.
    hashed: bool = True
    # The tasks inside get the value too, through the `LoadContext` field of the same name.
    inherited: bool = False
    # The key may be set under `defaults`. A task takes the default if the schema allows the key on that task,
    # and the task has none of the keys in `no_default_with`.
    defaulted: bool = True
    no_default_with: tuple[str, ...] = ()
    # In a `plan` the leader decides this, so planned tasks take no default for it.
    set_by_leader: bool = False
    # A `for_each`, `repeat` or `best_of` layer copies the `Task` field of the same name from the task that it wraps.
    carried: bool = False
    # The key applies only to the last round of a `repeat`, or to the winner of a `best_of`.
    final_result_only: bool = False
    # The key causes the output to be stored, so it cannot go with `secret`.
    stores_output: bool = False
    # `plan --against` compares the `Task` field of the same name, if there is one.
    compared: bool = True


# The kinds that hold a list of tasks. Some defaults skip them, or they would apply to the list and to each task in it.
_LISTS = ("tasks", "workflow", "plan")

TASK_KEYS = {
    # Names
    "id": Key(hashed=False, defaulted=False),
    "title": Key(hashed=False, carried=True, compared=False),
    "description": Key(hashed=False, compared=False),
    # For `prompt`
    "agent": Key(hashed=False),
    "model": Key(hashed=False),
    "escalate": Key(hashed=False),
    "expected_output": Key(),
    "context": Key(no_default_with=("plan",), set_by_leader=True),
    "attachments": Key(),
    "continue": Key(defaulted=False),
    # For `run`
    "env": Key(),
    "stdin": Key(),
    "exit": Key(),
    # For `ask`
    "choices": Key(no_default_with=("fields", "schema")),
    # The kinds that hold a list, and their keys
    "tasks": Key(hashed=False, defaulted=False),
    "output": Key(),
    "workflow": Key(defaulted=False),
    "with": Key(),
    "plan": Key(hashed=False, defaulted=False),
    "each": Key(hashed=False, defaulted=False),
    "after": Key(defaulted=False),
    # Order and conditions
    "dependencies": Key(hashed=False, set_by_leader=True),
    "parallel": Key(hashed=False),
    "join": Key(carried=True),
    "when": Key(hashed=False),
    "optional": Key(hashed=False),
    "repeat": Key(hashed=False, no_default_with=(*_LISTS, "end"), stores_output=True),
    "cleanup": Key(hashed=False, no_default_with=_LISTS),
    # Fan-out
    "for_each": Key(hashed=False, defaulted=False, stores_output=True),
    "as": Key(defaulted=False),
    "key": Key(hashed=False),
    "concurrency": Key(hashed=False),
    "on_failure": Key(hashed=False, inherited=True),
    "min_success": Key(hashed=False),
    # The output
    "fields": Key(no_default_with=(*_LISTS, "schema", "ask", "end")),
    "schema": Key(no_default_with=(*_LISTS, "fields", "ask", "end")),
    "artifact": Key(no_default_with=_LISTS, final_result_only=True, stores_output=True),
    "write": Key(no_default_with=_LISTS, final_result_only=True, stores_output=True),
    "overwrite": Key(hashed=False, inherited=True, carried=True),
    "secret": Key(),
    # How the task runs
    "retries": Key(hashed=False, no_default_with=_LISTS),
    "timeout": Key(hashed=False, no_default_with=_LISTS),
    "approval": Key(no_default_with=_LISTS),
    "recoverable": Key(hashed=False, inherited=True),
    "queue": Key(hashed=False, inherited=True, carried=True),
    "cache": Key(hashed=False, inherited=True, carried=True),
    "batch": Key(hashed=False, inherited=True, carried=True),
    "safe": Key(hashed=False, inherited=True, carried=True),
    "write_scope": Key(no_default_with=_LISTS),
    # Verification
    "verify": Key(stores_output=True),
    "contract": Key(),
    "repairs": Key(),
    "resets": Key(),
    "best_of": Key(stores_output=True),
}

NOT_HASHED = frozenset(name for name, key in TASK_KEYS.items() if not key.hashed)
INHERITED = tuple(name for name, key in TASK_KEYS.items() if key.inherited)
DEFAULTED = frozenset(name for name, key in TASK_KEYS.items() if key.defaulted)
CARRIED = tuple(name for name, key in TASK_KEYS.items() if key.carried)
FINAL_RESULT_ONLY = tuple(name for name, key in TASK_KEYS.items() if key.final_result_only)
STORES_OUTPUT = tuple(name for name, key in TASK_KEYS.items() if key.stores_output)
NOT_COMPARED = frozenset(name for name, key in TASK_KEYS.items() if not key.compared)
