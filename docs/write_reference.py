"""Writes reference/keys.md from the schemas and the command line. A test checks that `make docs` has been run."""

import inspect
import json
import textwrap
from pathlib import Path

import click

from ditto.cli import ditto

DOCS = Path(__file__).parent
SCHEMAS = DOCS.parent / "schemas"
FILES = ("workflow", "settings", "test", "eval")
NAMED_TYPES = {"text": "text", "texts": "list", "duration": "duration", "command": "script or list", "id": "id"}
TYPES = {"string": "text", "array": "list", "object": "mapping"}
# A task has too many keys for one table. Each of these keys starts a new one.
TASK_TOPICS = {
    "id": "Naming a task",
    "prompt": "Asking a model",
    "run": "Running a command",
    "http": "Other kinds of task",
    "dependencies": "Order, conditions and loops",
    "for_each": "Running once for each item",
    "fields": "Results, retries and options",
    "write_scope": "Checking the work",
}
KEYS_HEADER = "| Key | Type | Meaning |\n|---|---|---|"
INTRODUCTION = """# Keys and commands

This page lists every key in ditto's files, and every command. `make docs` generates it from `schemas/` and `--help`.
Write a duration as a number of seconds, or as `90s`, `5m` or `1h30m`. The [glossary](glossary.md) explains the terms.
"""


def link(label, heading):
    return f"[{label}](#{heading.lower().replace(' ', '-').replace('.', '').replace(',', '')})"


def resolved(rule, schema):
    while "$ref" in rule:
        rule = schema["$defs"][rule["$ref"].rpartition("/")[2]] | {k: v for k, v in rule.items() if k != "$ref"}
    return rule


def section_of(rule, schema):
    """The rule, for a key's value or for its entries, that has a title and so gets a table of its own."""
    rule = resolved(rule, schema)
    entries = (rule.get(key) for key in ("items", "additionalProperties"))
    options = [rule, *(resolved(each, schema) for each in entries if isinstance(each, dict))]
    return next((each for each in options if "title" in each), None)


def type_of(rule, schema):
    name, whole = rule.get("$ref", "").rpartition("/")[2], resolved(rule, schema)
    if "enum" in whole:
        return ", ".join(f"`{value}`" for value in whole["enum"])
    types = whole.get("type", ["any"])
    if isinstance(types, str):
        types = [types]
    if name in NAMED_TYPES:
        label = NAMED_TYPES[name]
    elif whole.get("x-as-typed") and "array" not in types:
        label = "text"
    else:
        label = " or ".join(TYPES.get(each, each) for each in types if each != "null")
    if section := section_of(rule, schema):
        return link(label, section["title"])
    return label


def tables(rule, schema, done, heading):
    done.append(rule["title"])
    yield f"\n{heading} {rule['title']}\n"
    if rule is schema:
        yield f"{rule['description']}\n"
    topics = TASK_TOPICS if rule["title"] == "Task" else {}
    if topics:
        yield "A task has an `id` and exactly one of `prompt`, `run`, `http`, `value`, `ask`, `end`, `tasks`,"
        yield "`workflow` and `plan`. That key says what kind of task it is."
    else:
        yield KEYS_HEADER
    for key, inner in rule["properties"].items():
        if key in topics:
            yield f"\n#### {topics[key]}\n\n{KEYS_HEADER}"
        required = " Required." if key in rule.get("required", ()) else ""
        yield f"| `{key}` | {type_of(inner, schema)} | {inner['description']}{required} |"
    for inner in rule["properties"].values():
        if (section := section_of(inner, schema)) and section["title"] not in done:
            yield from tables(section, schema, done, "###")


def commands():
    yield "\n## Commands\n\n| Command | Purpose |\n|---|---|"
    for name, command in sorted(ditto.commands.items()):
        yield f"| {link(f'`{name}`', f'ditto {name}')} | {command.short_help} |"
    for name, command in sorted(ditto.commands.items()):
        yield from command_section(name, command)


def command_section(name, command):
    context = click.Context(command, info_name=f"ditto {name}")
    about, _, examples = inspect.cleandoc(command.help).partition("\b\n")
    yield f"\n### ditto {name}\n\n`ditto {name} {' '.join(command.collect_usage_pieces(context))}`\n\n{about.strip()}"
    if command.epilog:
        yield f"\n{command.epilog}"
    yield "\n```sh\n" + textwrap.dedent(examples.partition("\n")[2]) + "\n```"
    if options := [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]:
        yield "\n| Option | Meaning |\n|---|---|"
        for usage, meaning in options:
            yield "| `{}` | {} |".format(usage.replace("|", "\\|"), meaning.replace("<", "\\<"))


def reference():
    contents, lines = [], []
    for name in FILES:
        schema = json.loads((SCHEMAS / f"{name}.schema.json").read_text("utf-8"))
        titles = []
        lines += tables(schema, schema, titles, "##")
        file, *sections = (link(title, title) for title in titles)
        contents.append(f"- {file}: {', '.join(sections)}")
    contents.append("- [Commands](#commands)")
    return "\n".join([INTRODUCTION, *contents, *lines, *commands()]).rstrip() + "\n"


if __name__ == "__main__":
    (DOCS / "reference/keys.md").write_text(reference(), "utf-8")
