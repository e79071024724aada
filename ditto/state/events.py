"""The journal's vocabulary. docs/results.md lists each event's fields."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import TypeAlias

from ditto.data import Json

ROOT = ""  # the address of the workflow's own list of tasks


class EventType(StrEnum):
    RUN_STARTED = auto()
    RUN_FINISHED = auto()
    GRAPH_OPENED = auto()
    GRAPH_TRIMMED = auto()
    PLAN_MADE = auto()
    PLAN_FAILED = auto()

    TASK_STARTED = auto()
    TASK_RENDERED = auto()
    TASK_RETRYING = auto()
    TASK_HELD = auto()
    TASK_BLOCKED = auto()
    TASK_SUSPENDED = auto()
    TASK_FINISHED = auto()
    TASK_SKIPPED = auto()
    TASK_WITHDRAWN = auto()
    TASK_UNDONE = auto()
    TASK_KEPT = auto()
    CLEANUP_OWED = auto()
    CLEANUP_FINISHED = auto()

    EFFECT_STARTED = auto()
    EFFECT_FINISHED = auto()
    CALL_FAILED = auto()
    REPLY_REJECTED = auto()
    TOOL_REFUSED = auto()
    REPLY_USED = auto()
    EVIDENCE_GIVEN = auto()

    FILE_PUBLISHED = auto()
    FILES_SUPERSEDED = auto()
    FILES_CHANGED = auto()
    SOURCES_ACCEPTED = auto()
    DELIVERY_FINISHED = auto()

    # Decisions, which any process may send to a run.
    APPROVED = auto()
    REJECTED = auto()
    FEEDBACK_GIVEN = auto()
    SKIP_REQUESTED = auto()
    PAUSE_REQUESTED = auto()
    STOP_REQUESTED = auto()


Proposal: TypeAlias = tuple[EventType, str, dict[str, Json]]  # an event yet to be journaled: type, task and data

_INTERNAL_FIELDS = ("source", "included", "definitions", "was")


@dataclass(frozen=True, slots=True)
class Event:
    seq: int
    time: float
    type: EventType
    task: str
    data: dict[str, Json]

    @property
    def is_public(self) -> bool:
        """The runner treats the workflow as one more task, which is of no interest to a reader."""
        return self.task != ROOT or not self.type.startswith("task_")

    def as_json(self) -> dict[str, Json]:
        head = {"seq": self.seq, "time": timestamp(self.time), "type": self.type, "task": self.task or None}
        return head | {key: value for key, value in self.data.items() if key not in _INTERNAL_FIELDS}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
