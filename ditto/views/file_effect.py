"""What approving a result would do to the project's files."""

from enum import StrEnum, auto

from ditto.state.events import TaskHeld
from ditto.views.text import one_line


class FileEffect(StrEnum):
    NEW = auto()
    CHANGED = auto()
    UNCHANGED = auto()


_VERBS = {FileEffect.NEW: "create", FileEffect.CHANGED: "replace", FileEffect.UNCHANGED: "make no change to"}


def file_effect(held: TaskHeld | None) -> FileEffect | None:
    """None if nothing awaits approval, or if it has no file of its own to be compared with."""
    if held and held.changes:
        return FileEffect.CHANGED
    return _effect_on_target(held) if held and held.target else None


def target_note(held: TaskHeld) -> str:
    """A sentence about the file that the task's `write` names."""
    assert held.target
    return f"This will {_VERBS[_effect_on_target(held)]} {one_line(held.target[0], 1000)}."


def _effect_on_target(held: TaskHeld) -> FileEffect:
    assert held.target
    if not held.target[1]:
        return FileEffect.NEW
    # With no diff at all, the two could not be compared.
    return FileEffect.UNCHANGED if held.diff == "" else FileEffect.CHANGED
