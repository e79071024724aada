"""Patterns of addresses, by which stubs, approvals and answers name their tasks."""

import re
from collections.abc import Collection

from ditto.state.task import TaskState


def closest(patterns: Collection[str], task: TaskState) -> str | None:
    """The longest pattern that matches the task's address. A pattern may leave out a `[key]` to match every key."""
    if not patterns:
        return None
    steps = [(each.name, each.is_bracketed) for each in task.lineage() if each.parent][::-1]
    address = "".join(
        f"(\\[{re.escape(name)}\\])?" if bracketed else f"\\.{re.escape(name)}" for name, bracketed in steps
    )
    return max((each for each in patterns if re.fullmatch(address, f".{each}")), key=len, default=None)
