"""What a task's work must pass, and what the code that a model wrote may reach."""

from collections.abc import Mapping
from dataclasses import field
from typing import TYPE_CHECKING, TypeAlias

from ditto.data import Json
from ditto.frozen import frozen

if TYPE_CHECKING:
    from ditto.workflow.definitions import Prompt, Run


@frozen
class Grant:
    """The `sandbox` key."""

    network: bool = False
    env: Mapping[str, Json] = field(default_factory=dict)
    writable: tuple[str, ...] = ()


@frozen
class Condition:
    that: Json


@frozen
class CommandCheck:
    command: "Run"
    timeout: float
    grant: Grant


Check: TypeAlias = "Condition | CommandCheck | Prompt"  # a prompt is put to a judge


@frozen
class Verification:
    checks: tuple[Check, ...] = ()
    repairs: int = 0
    resets: int = 0
    contract: "Prompt | str | None" = None
