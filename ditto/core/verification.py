"""What a task's work must pass, and what the code that a model wrote may reach."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from ditto.core.data import Json

if TYPE_CHECKING:
    from ditto.core.workflow import Prompt, Run


@dataclass(frozen=True)
class Grant:
    """The `sandbox` key."""

    network: bool = False
    env: Mapping[str, Json] = field(default_factory=dict)
    writable: tuple[str, ...] = ()


@dataclass(frozen=True)
class Condition:
    that: Json


@dataclass(frozen=True)
class CommandCheck:
    command: "Run"
    timeout: float
    grant: Grant


Check: TypeAlias = "Condition | CommandCheck | Prompt"  # a prompt is put to a judge


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...] = ()
    repairs: int = 0
    resets: int = 0
    contract: "Prompt | str | None" = None
