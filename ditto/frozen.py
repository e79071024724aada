"""An immutable dataclass that is quick to define and to make.

`dataclass(frozen=True)` and attrs compile several methods for each class, which for ditto's hundred classes is a tenth
of its start-up time. These classes share one set of methods instead.
"""

from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, dataclass_transform

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[_Class]) -> type[_Class]:
    cls.__doc__ = cls.__doc__ or cls.__name__  # otherwise `dataclass` builds a docstring, which is slow
    declared = fields(dataclass(init=False, eq=False, repr=False)(cls))  # type: ignore[arg-type]
    names = [each.name for each in declared]
    defaults = {each.name: each.default for each in declared if each.default is not MISSING}
    factories = [(each.name, each.default_factory) for each in declared if each.default_factory is not MISSING]

    def initialise(self: object, /, *positional: object, **named: object) -> None:
        values = self.__dict__
        values |= defaults
        for index, value in enumerate(positional):
            values[names[index]] = value
        values |= named
        for name, factory in factories:
            if name not in values:
                values[name] = factory()
        if len(values) != len(names):
            raise TypeError(f"{cls.__name__} takes {', '.join(names)}")

    methods = {"__init__": initialise, "__setattr__": _refuse, "__delattr__": _refuse}
    for name, method in (methods | {"__eq__": _equals, "__hash__": _hash, "__repr__": _repr}).items():
        if name not in vars(cls):
            setattr(cls, name, method)
    return cls


def _refuse(value: object, name: str, *_: object) -> NoReturn:
    raise FrozenInstanceError(f"cannot change {name} of a {type(value).__name__}")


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
        copy, known, names = object.__new__(type(value)), value.__dict__, value.__match_args__
        if len(known) > len(names):  # the rest are cached properties, which may not hold for the copy
            known = {name: known[name] for name in names}
        copy.__dict__.update(known, **changes)
        return copy
