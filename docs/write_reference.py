"""Writes reference/keys.md from the schemas and the command line. A test checks that `make docs` has been run."""

import json
from pathlib import Path

import click

from ditto.cli import ditto

DOCS = Path(__file__).parent
SCHEMAS = DOCS.parent / "schemas"
FILES = ("workflow", "settings", "test", "eval")
NAMED_TYPES = {"text": "text", "texts": "list", "duration": "duration", "command": "script or list", "id": "id"}
TYPES = {"string": "text", "array": "list", "object": "mapping"}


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
        return f"[{label}](#{section['title'].lower().replace(' ', '-')})"
    return label


def tables(rule, schema, done, heading):
    done.add(rule["title"])
    yield f"\n{heading} {rule['title']}\n"
    if rule is schema:
        yield f"{rule['description']}\n"
    yield "| Key | Type | Meaning |\n|---|---|---|"
    for key, inner in rule["properties"].items():
        required = " Required." if key in rule.get("required", ()) else ""
        yield f"| `{key}` | {type_of(inner, schema)} | {inner['description']}{required} |"
    for inner in rule["properties"].values():
        if (section := section_of(inner, schema)) and section["title"] not in done:
            yield from tables(section, schema, done, "###")


def commands():
    yield "\n## Commands"
    for name, command in sorted(ditto.commands.items()):
        context = click.Context(command, info_name=f"ditto {name}")
        about = " ".join(command.help.split())
        yield f"\n### {name}\n\n`ditto {name} {' '.join(command.collect_usage_pieces(context))}`\n\n{about}\n"
        options = filter(
            None, (each.get_help_record(context) for each in command.params if isinstance(each, click.Option))
        )
        yield from (f"- `{usage}`: {meaning}" for usage, meaning in options)


def reference():
    lines = [
        "# Keys and commands\n",
        "Generated from `schemas/` and the command line by `make docs`. A duration is `90`, `90s`, `5m` or `1h30m`.",
    ]
    for name in FILES:
        schema = json.loads((SCHEMAS / f"{name}.schema.json").read_text("utf-8"))
        lines += tables(schema, schema, set(), "##")
    return "\n".join([*lines, *commands()]).rstrip() + "\n"


if __name__ == "__main__":
    (DOCS / "reference/keys.md").write_text(reference(), "utf-8")
