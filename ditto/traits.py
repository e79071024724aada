"""What a run's state knows of a kind of task. The journal records it, so reading a run needs no kind's code."""

from enum import StrEnum, auto
from typing import NamedTuple


class Children(StrEnum):
    """What the tasks inside a task are."""

    NONE = auto()
    LISTED = auto()  # written in a file, each under its id
    PLANNED = auto()  # listed by a model
    ITEMS = auto()  # the same work on each of several values
    ROUNDS = auto()  # the same work again, after the round before
    CANDIDATES = auto()  # the same work side by side, of which one result is kept


class Traits(NamedTuple):
    keyword: str
    children: Children = Children.NONE
    asks_model: bool = False

    @property
    def is_model_answer(self) -> bool:
        """Whether the task's result is what a model said."""
        return self.asks_model and self.children is Children.NONE
