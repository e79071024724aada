"""The tools that an agent may be given."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import field
from typing import TypeAlias

from ditto.data import Json
from ditto.effects.models import ToolDescription
from ditto.frozen import frozen
from ditto.workflow.actions import CommandTemplate, RequestTemplate


@frozen
class ToolSpec:
    """A tool as a model sees it."""

    name: str
    description: str
    parameters: Json

    def as_json(self) -> ToolDescription:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


@frozen
class BuiltIn(ToolSpec):
    pass


@frozen
class Declared(ToolSpec):
    """A command or request under `tools:` in the workflow."""

    action: CommandTemplate | RequestTemplate
    timeout: float
    safe: bool


@frozen
class Function(ToolSpec):
    """A Python function that was given to `Team`."""

    call: Callable[[dict[str, Json]], Awaitable[Json]] = field(repr=False)


@frozen
class Mcp:
    server: str
    only: str | None  # None for all of the server's tools


Tool: TypeAlias = BuiltIn | Declared | Function | Mcp


def is_tool_name(name: str) -> bool:
    """Whether every provider accepts the name."""
    return bool(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII))


def _built_in(name: str, description: str, required: int, **fields: tuple[str, str]) -> BuiltIn:
    """Each field is a type and a description. The first `required` fields are required."""
    properties = {key: {"type": kind, "description": about} for key, (kind, about) in fields.items()}
    schema = {"type": "object", "properties": properties, "required": list(fields)[:required]}
    return BuiltIn(name, description, schema | {"additionalProperties": False})


_PATH = ("string", "Relative to the working folder.")
_GLOB = ("string", "Which files, such as src/**/*.py. Default: all.")
BUILT_IN = {
    tool.name: tool
    for tool in (
        _built_in(
            "read_file",
            "Reads a text file.",
            1,
            path=_PATH,
            first_line=("integer", "Where to start, in a long file. Default: 1."),
        ),
        _built_in("list_files", "Lists files.", 0, glob=_GLOB),
        _built_in(
            "search_files",
            "Finds the lines that contain some text.",
            1,
            text=("string", "Plain text, not a pattern. Case is ignored."),
            glob=_GLOB,
        ),
        _built_in("write_file", "Creates or replaces a file.", 2, path=_PATH, content=("string", "All of its text.")),
        _built_in(
            "edit_file",
            "Replaces one passage of a file.",
            3,
            path=_PATH,
            old=("string", "Text that is in it exactly once."),
            new=("string", "What takes its place."),
        ),
        _built_in(
            "shell",
            "Runs a bash script in the working folder.",
            1,
            command=("string", "The script."),
            timeout=("integer", "Seconds. Default: 120."),
        ),
        _built_in("fetch", "Gets a web address.", 1, url=("string", "It starts with https:// or http://.")),
        BuiltIn(
            "ask",
            "Asks the person in charge a question, and gives their answer. Ask what only they can know or decide.",
            {
                "type": "object",
                "properties": {
                    "question": {"type": "string", "description": "With all that they need to know to answer it."},
                    "choices": {"type": "array", "items": {"type": "string"}, "description": "If only these will do."},
                },
                "required": ["question"],
                "additionalProperties": False,
            },
        ),
        _built_in(
            "block",
            "Puts the task on hold, when it cannot go on until something outside changes.",
            1,
            reason=("string", "What has to happen first."),
        ),
    )
}
