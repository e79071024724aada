"""An event with its number, time and task, and the form in which it is stored.

An event is stored under its class's name in snake case. A field that has its default value is not stored.
"""

import re
from datetime import UTC, datetime
from typing import NamedTuple, get_args

from ditto.data import ABSENT, Json
from ditto.state.events import ROOT, Body

_TYPE_NAMES: dict[type, str] = {each: re.sub(r"\B(?=[A-Z])", "_", each.__name__).lower() for each in get_args(Body)}
_CLASSES: dict[str, type[Body]] = {name: each for each, name in _TYPE_NAMES.items()}
# Fields that were renamed after the stored format was fixed.
_STORED_KEYS = {
    "input_hash": "stamp",
    "definition_hash": "definition",
    "step": "place",
    "candidate": "entry",
    "starts_over": "fresh",
    "replaces_others": "alone",
}
_FIELDS = {name: {_STORED_KEYS.get(field, field): field for field in each._fields} for name, each in _CLASSES.items()}
_RENAMED = {name: [(key, field) for key, field in fields.items() if key != field] for name, fields in _FIELDS.items()}
_KEYS_AND_DEFAULTS: dict[type, list[tuple[str, object]]] = {
    each: [(key, each._field_defaults.get(field, ABSENT)) for key, field in _FIELDS[name].items()]
    for name, each in _CLASSES.items()
}
# Left out of the JSON that users see.
_INTERNAL_KEYS = (
    "source",
    "included",
    "definitions",
    "kinds",
    "nonce",
    "elapsed",
    "was",
    "requests",
    "outlines",
    "positions",
    "conversation",
    "template",
)


class Event(NamedTuple):
    seq: int
    time: float
    type: str
    task: str  # an address
    data: dict[str, Json]  # the fields as they are stored
    body: Body  # the same fields, typed

    @classmethod
    def of(cls, seq: int, time: float, task: str, body: Body) -> "Event":
        return cls(seq, time, _TYPE_NAMES[type(body)], task, stored_fields(body), body)

    @classmethod
    def from_stored(cls, seq: int, time: float, name: str, task: str, data: dict[str, Json]) -> "Event":
        fields = data.copy()
        fields.pop("decision", None)
        for key, field in _RENAMED[name]:
            if key in fields:
                fields[field] = fields.pop(key)
        return cls(seq, time, name, task, data, _CLASSES[name](**fields))

    def __reduce__(self) -> tuple[object, ...]:
        """A body's default values cannot be pickled, so a copy is made from the stored form."""
        return Event.from_stored, self[:-1]

    @property
    def decision(self) -> int | None:
        """The event's number in the journal's table of decisions, or None if the event is not a decision."""
        return self.data.get("decision")

    @property
    def is_public(self) -> bool:
        """False for heartbeats, and for the root's task events, which only show that the workflow is run as a task."""
        return self.task != ROOT or not self.type.startswith(("task_", "runner_"))

    def as_json(self) -> dict[str, Json]:
        head = {"seq": self.seq, "time": timestamp(self.time), "type": self.type, "task": self.task or None}
        return head | {key: value for key, value in self.data.items() if key not in _INTERNAL_KEYS}


def stored_fields(body: Body) -> dict[str, Json]:
    fields = zip(_KEYS_AND_DEFAULTS[type(body)], body, strict=True)
    return {key: value for (key, default), value in fields if value != default}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
