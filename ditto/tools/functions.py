"""Python functions as tools."""

import inspect
import types
import typing
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeAlias

import trio

from ditto.data import Json, from_json, to_json
from ditto.errors import Blocked, Code, DittoError, Failure
from ditto.workflow.tools import Function, is_tool_name

Awaiter: TypeAlias = Callable[[Callable[[], Any]], Awaitable[Any]]  # runs a coroutine function on the loop it suits

_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}


def as_tool(name: str, function: Callable[..., Any], awaiter: Awaiter) -> Function:
    if not is_tool_name(name) or not callable(function):
        raise DittoError(f"tool {name!r} must be a function, named with up to 64 letters, digits, _ and -")

    async def call(arguments: dict[str, Json]) -> Json:
        bound = partial(function, **arguments)
        try:
            if inspect.iscoroutinefunction(function):
                return from_json(to_json(await awaiter(bound)))
            return from_json(to_json(await trio.to_thread.run_sync(bound, abandon_on_cancel=True)))
        except Blocked:
            raise
        except Exception as error:  # the model hears of it, and may try another way
            raise Failure(Code.TASK_EXECUTION_FAILED, f"{type(error).__name__}: {error}") from None

    return Function(name, inspect.getdoc(function) or "", _parameters(function), call)


def _parameters(function: Callable[..., Any]) -> Json:
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:  # an annotation that exists only for type checkers
        signature = inspect.signature(function)
    named = [
        each for each in signature.parameters.values() if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    ]
    return {
        "type": "object",
        "properties": {each.name: _schema_of(each.annotation) for each in named},
        "required": [each.name for each in named if each.default is each.empty],
        "additionalProperties": False,
    }


def _schema_of(annotation: Any) -> Json:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _schema_of(arguments[0]) | ({"description": arguments[1]} if isinstance(arguments[1], str) else {})
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_schema_of(each) for each in arguments]}
    if origin is list:
        return {"type": "array", "items": _schema_of(arguments[0])}
    return {"type": _TYPES[origin or annotation]} if (origin or annotation) in _TYPES else {}
