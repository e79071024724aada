"""A Python function's parameters: their JSON Schema, and the conversion of a model's arguments to their types."""

import dataclasses
import enum
import inspect
import types
import typing
from collections.abc import Callable
from typing import Annotated, Literal, get_args, get_origin

import msgspec

from ditto.data import Json

_JSON_TYPES: dict[object, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}


class Parameters:
    """msgspec describes and converts the parameters that involve a dataclass, an Enum or a TypedDict."""

    def __init__(self, function: Callable[..., object]) -> None:
        """Raises TypeError or NameError if msgspec cannot handle such a parameter."""
        parameters = _named_parameters(function)
        self._converted = {each.name: each.annotation for each in parameters if _needs_conversion(each.annotation)}
        schemas, definitions = msgspec.json.schema_components(self._converted.values())
        generated = dict(zip(self._converted, schemas, strict=True))
        self.schema: Json = {
            "type": "object",
            "properties": {
                each.name: generated[each.name] | _description(each.annotation)
                if each.name in generated
                else _plain_schema(each.annotation)
                for each in parameters
            },
            "required": [each.name for each in parameters if each.default is each.empty],
            "additionalProperties": False,
        }
        if definitions:
            self.schema["$defs"] = definitions

    def convert(self, arguments: dict[str, Json]) -> dict[str, object]:
        return {
            name: msgspec.convert(value, self._converted[name]) if name in self._converted else value
            for name, value in arguments.items()
        }


def _named_parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:  # an annotation that exists only for type checkers
        signature = inspect.signature(function)
    return [
        each for each in signature.parameters.values() if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    ]


def _needs_conversion(annotation: object) -> bool:
    cls = get_origin(annotation) or annotation
    # `typing.is_typeddict` does not recognise the TypedDict of typing_extensions.
    if isinstance(cls, type) and (
        dataclasses.is_dataclass(cls) or issubclass(cls, enum.Enum) or hasattr(cls, "__total__")
    ):
        return True
    return any(map(_needs_conversion, get_args(annotation)))


def _plain_schema(annotation: object) -> dict[str, Json]:
    """These schemas are part of the keys of recorded replies, so they must not change with a library's version."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _plain_schema(arguments[0]) | _description(annotation)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_plain_schema(each) for each in arguments]}
    if origin is list and arguments:
        return {"type": "array", "items": _plain_schema(arguments[0])}
    json_type = _JSON_TYPES.get(origin or annotation)
    return {"type": json_type} if json_type else {}


def _description(annotation: object) -> dict[str, str]:
    if get_origin(annotation) is Annotated and isinstance(text := get_args(annotation)[1], str):
        return {"description": text}
    return {}
