"""What a leader may arrange."""

from collections.abc import Mapping
from typing import TypeAlias

from ditto.data import Json
from ditto.frozen import frozen
from ditto.workflow.definitions import Task
from ditto.workflow.references import Template

Items: TypeAlias = Mapping[str, Mapping[str, Json]]  # operation → key → item


@frozen
class Operation:
    task: Task
    description: str
    each: Template = None
    key: Template = None
    after: tuple[str, ...] = ()


@frozen
class PlanOptions:
    assignments: Mapping[str, Task]  # by agent: the task that a prompt from the leader becomes
    operations: Mapping[str, Operation]
    max_tasks: int
