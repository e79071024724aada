"""A run that leaves no trace, and does nothing that has not been called safe."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import field
from pathlib import Path

from ditto.data import Json
from ditto.effects.actions import ModelCall
from ditto.frozen import frozen
from ditto.state.task import TaskState


@frozen
class DryRun:
    folder: Path  # temporary, for its journal and its copy of the workdir
    stubs: Mapping[str, Json] = field(default_factory=dict)
    approved: Collection[str] | None = None  # None for every task
    recordings: tuple[Path, ...] = ()  # besides the workflow's own
    is_forecast: bool = False  # it has no copy, writes nothing, and stops at whatever is not already known
    unanswered: list[tuple[str, ModelCall]] = field(default_factory=list)  # a forecast's, by top-level task

    def approves(self, record: TaskState) -> bool:
        return self.approved is None or closest(self.approved, record) is not None


def closest(patterns: Iterable[str], record: TaskState) -> str | None:
    """The most particular pattern for the record. One that leaves out a `[…]` matches whatever is in it."""
    steps = [(each.name, each.is_bracketed) for each in record.lineage() if each.parent][::-1]
    spelt = "".join(
        f"(\\[{re.escape(name)}\\])?" if bracketed else f"\\.{re.escape(name)}" for name, bracketed in steps
    )
    return max((each for each in patterns if re.fullmatch(spelt, f".{each}")), key=len, default=None)
