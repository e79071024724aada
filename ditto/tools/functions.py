"""Python functions as tools."""

import inspect
import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeAlias

import msgspec
import trio

from ditto.data import Json, from_json
from ditto.errors import Code, DittoError, Failure
from ditto.tools.parameters import Parameters
from ditto.workflow.tools import Function, is_tool_name

# Runs a coroutine function on the caller's event loop, which may be asyncio's.
Awaiter: TypeAlias = Callable[[Callable[[], Any]], Awaitable[Any]]


def as_tool(name: str, function: Callable[..., Any], awaiter: Awaiter) -> Function:
    if not is_tool_name(name) or not callable(function):
        raise DittoError(f"tool {name!r} must be a function, named with up to 64 letters, digits, _ and -")
    try:
        parameters = Parameters(function)
    except (TypeError, NameError) as error:
        raise DittoError(f"tool {name!r} has a parameter that cannot be given as JSON: {error}") from None

    async def call(arguments: dict[str, Json]) -> Json:
        try:
            bound = partial(function, **parameters.convert(arguments))
            if inspect.iscoroutinefunction(function):
                result = await awaiter(bound)
            else:
                result = await trio.to_thread.run_sync(bound, abandon_on_cancel=True)
            return from_json(json.dumps(result, default=msgspec.to_builtins))  # for dataclasses, Enums and dates
        except Exception as error:  # the model is told of the error, and may try another way
            raise Failure(Code.TASK_EXECUTION_FAILED, f"{type(error).__name__}: {error}") from None

    return Function(name, inspect.getdoc(function) or "", parameters.schema, call)
