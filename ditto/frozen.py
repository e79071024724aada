"""An immutable dataclass that is quick to define, since ditto defines about a hundred each time that it starts."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[_Class]) -> type[_Class]:
    """As `dataclass(frozen=True)`, but shares three methods between classes rather than compile them for each."""
    for name, shared in {"__eq__": _equals, "__hash__": _hash, "__repr__": _repr}.items():
        setattr(cls, name, shared)
    cls.__doc__ = cls.__doc__ or cls.__name__  # otherwise `dataclass` builds a docstring, which is slow
    return dataclass(frozen=True, eq=False, repr=False)(cls)


def _compared(value: Any) -> tuple[object, ...]:
    return tuple(getattr(value, each.name) for each in fields(value) if each.compare)


def _equals(one: object, other: object) -> bool:
    return one is other or (type(one) is type(other) and _compared(one) == _compared(other))


def _hash(value: object) -> int:
    return hash(_compared(value))


def _repr(value: Any) -> str:
    shown = (f"{each.name}={getattr(value, each.name)!r}" for each in fields(value) if each.repr)
    return f"{type(value).__name__}({', '.join(shown)})"


if TYPE_CHECKING:  # mypy checks keyword arguments only for the standard function
    from dataclasses import replace as replace
else:

    def replace(value, /, **changes):
        """As `dataclasses.replace` for a frozen class, in a fifth of the time, which shows in a run of many items."""
        copy, known = object.__new__(type(value)), vars(value)
        vars(copy).update({name: known[name] for name in value.__match_args__}, **changes)
        return copy
