"""Finds other tools' placeholders that ditto would accept and get wrong: Actions' `${{ x }}` and CrewAI's `{x}`.

Both can be meant as they are, in a price or in text about code. So each is refused only where it is probably a mistake.
"""

import re
from collections.abc import Collection, Iterator

from ditto.data import Json
from ditto.formats.yaml_reader import Document, Where
from ditto.specs import hints
from ditto.templates.rendering import strings_in

_DOLLAR = re.compile(r"(?<!\\)\$(?P<template>\{\{\s*(?P<name>\w++)[^{}]*\}\})")
_IN_BOTH_TOOLS = ("inputs", "env", "secrets")
_MONEY = re.compile(r"(?i)price|cost|amount|total|fee(?!d)|budget|balance|salary|revenue|spend|usd|dollar|\.2f")
_BRACES = re.compile(r"(?<!\S)\{(?P<name>[A-Za-z_][\w-]*)\}")


def check_placeholders(source: str, document: Document, inputs: Collection[str]) -> None:
    workflow = document.data
    if "${{" in source:
        templated = {key: value for key, value in workflow.items() if key != "inputs" and not key.startswith("x-")}
        for where, text in strings_in(templated):
            if where[-1] not in ("title", "description"):
                (_check_script if where[-1] == "run" else _check_template)(text, where, document)
    for where, text in _crew_texts(workflow):
        if "endraw" not in text:
            _check_braces(text, where, document, inputs)


def _check_template(text: str, where: Where, document: Document) -> None:
    for match in () if "endraw" in text else _DOLLAR.finditer(text):
        is_suspect = match["name"] in _IN_BOTH_TOOLS or match[0] == text.strip()
        line = text[text.rfind("\n", 0, match.start()) + 1 : match.end()]
        if is_suspect and not _MONEY.search(f"{where[-1]} {line}"):
            message = (
                f"the $ would stay in the text; write {match['template']} without it, "
                "or {{ '$' }} where you want a dollar sign"
            )
            document.report(where, message, near=match[0])


def _check_script(script: str, where: Where, document: Document) -> None:
    if ".github" in script:  # it searches or writes a pipeline
        return
    for match in _DOLLAR.finditer(script):
        if advice := hints.for_template_name(match["name"]):
            message = f"ditto does not fill in {match[0]}; {advice}; a script gets such values through `env`"
            document.report(where, message, near=match[0])


def _check_braces(text: str, where: Where, document: Document, inputs: Collection[str]) -> None:
    for match in _BRACES.finditer(text):
        if (name := match["name"]) not in inputs:  # the check of references reports those that are
            message = (
                f"{match[0]} would stay as it is; declare `{name}` under `inputs` and write {{{{ inputs.{name} }}}}, "
                "or put it in quotes or backticks if you mean the braces"
            )
            document.report(where, message, near=match[0])


def _crew_texts(workflow: Json) -> Iterator[tuple[Where, str]]:
    """The texts that a crew is ported to. Every task of a crew has an `expected_output`."""
    for name, agent in workflow.get("agents", {}).items():
        yield from strings_in({key: agent.get(key) for key in ("role", "goal")}, ("agents", name))
    for index, task in enumerate(workflow.get("tasks", ())):
        if task and "expected_output" in task:
            texts = {key: task.get(key) for key in ("prompt", "expected_output", "write")}
            yield from strings_in(texts, ("tasks", index))
