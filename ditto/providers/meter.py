"""How the caller of a model keeps count."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from ditto.core.data import Json


@dataclass(frozen=True)
class Meter:
    each_try: Callable[[], AbstractContextManager[None]]  # raises Failure to forbid the try
    on_fault: Callable[[str, Json], None]  # hears of a try that gave no reply, and what it used
