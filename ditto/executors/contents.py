"""From a task's result to the bytes that `write` puts in a file."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

import yaml

from ditto.data import Json
from ditto.errors import Code, Failure
from ditto.formats import data_files
from ditto.state.task import TaskState

_OPENING_FENCE = re.compile(r"(`{3,}|~{3,})[ \t]*([^\s`]*)[^\n`]*\n")
_MARKDOWN = (".md", ".markdown", ".mdx")


def content_for(task: TaskState, value: Json, name: str) -> bytes:
    """Raises Failure if the value does not fit the format that the file's name promises."""
    if isinstance(value, str):
        inner = inside_fence(value, is_markdown=PurePath(name).suffix.lower() in _MARKDOWN)
        if inner is not None and _is_a_reply(task, value):
            value = inner
        if fault := fault_in_text(value, name):
            raise Failure(Code.INVALID_OUTPUT, f"the text for {name} is not valid {fault}")
    return data_files.serialize(value, name)


def is_csv_data(value: Json, name: str) -> bool:
    """Whether ditto chooses the file's separator. Text is written as it is."""
    return not isinstance(value, str) and PurePath(name).suffix.lower() == ".csv"


def saved_contents(task: TaskState, name: str) -> Iterator[bytes]:
    """What a completed task may have saved in a file: its output, or else what its command printed."""
    for value in (task.output, task.details.get("stdout")):
        with suppress(Failure):  # the value does not fit the file's format
            yield data_files.serialize(value, name)
            yield content_for(task, value, name)


def fault_in_text(text: str, name: str) -> str | None:
    """Checks only the syntax, since the file is for another program, which may allow tags or several documents."""
    suffix = PurePath(name).suffix.lower()
    try:
        if suffix == ".json":
            json.loads(text.removeprefix("\ufeff"), parse_int=str)
        elif suffix in (".yaml", ".yml"):
            list(yaml.compose_all(text, Loader=yaml.CBaseLoader))
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        return f"{'JSON' if suffix == '.json' else 'YAML'}: {cause}"
    return None


def _is_a_reply(task: TaskState, text: str) -> bool:
    """Whether a model said just this: in the task itself, or in a round, candidate or task inside it."""
    return task.traits.is_model_answer or any(
        each.traits.is_model_answer and each.output == text for each in task.walk()
    )


def inside_fence(reply: str, *, is_markdown: bool) -> str | None:
    """What is inside the fence, if the reply is one fenced block. Models nest blocks without lengthening the fence."""
    if not (opening := _OPENING_FENCE.match(text := reply.strip())):
        return None
    if is_markdown and opening[2].lower() not in ("markdown", "md"):
        return None
    fences = re.compile(rf"^[ \t]*{opening[1]}{opening[1][0]}*[ \t]*([^\s`]*)[^\n`]*$", re.MULTILINE)
    marks = list(fences.finditer(text, opening.end()))
    if not marks or marks[-1].end() != len(text) or marks[-1][1]:
        return None
    # Inner blocks come in pairs of marks. A tag on the second of a pair opens a block after the first has closed.
    inner = marks[:-1]
    if len(inner) % 2 or any(each[1] for each in inner[1::2]) or (inner and not (is_markdown or inner[0][1])):
        return None
    return text[opening.end() : marks[-1].start()]
