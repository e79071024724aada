"""For our own values: `dataclass(frozen=True)` compiles six methods a class, and would add 45 ms to the start-up."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[_Class]) -> type[_Class]:
    """Compiles only `__init__`. The other methods are shared, and it is mypy that refuses an assignment."""
    for name, shared in {"__eq__": _equals, "__hash__": _hash, "__repr__": _repr}.items():
        setattr(cls, name, shared)
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works one out from the signature
    return dataclass(eq=False, repr=False)(cls)


def _compared(value: Any) -> tuple[object, ...]:
    return tuple(getattr(value, each.name) for each in fields(value) if each.compare)


def _equals(one: object, other: object) -> bool:
    return one is other or (type(one) is type(other) and _compared(one) == _compared(other))


def _hash(value: object) -> int:
    return hash(_compared(value))


def _repr(value: Any) -> str:
    shown = (f"{each.name}={getattr(value, each.name)!r}" for each in fields(value) if each.repr)
    return f"{type(value).__name__}({', '.join(shown)})"
