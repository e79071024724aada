"""Reads an eval's cases, and works out which of their columns a template uses."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ditto.data import Json
from ditto.errors import Failure
from ditto.files import disk
from ditto.formats import data_files
from ditto.formats.yaml_reader import Document, Where
from ditto.templates.comparisons import optional_keys
from ditto.templates.rendering import Renderer, compile_template, is_template, strings_in
from ditto.words import shorten, suggest
from ditto.workflow.items import default_keys
from ditto.workflow.references import Template

_CONDITIONS = ("when", "until", "that")  # whose braces are optional


class Mention(NamedTuple):
    column: str | None  # None for the case as a whole
    where: Where
    is_optional: bool


def read_cases(document: Document, folder: Path) -> list[dict[str, Json]]:
    """Raises InvalidFile unless there is a case."""
    cases = name = document.data["cases"]
    if isinstance(name, str):
        try:
            cases = data_files.load(disk.read_bytes(folder / name, name), name)
        except Failure as failure:
            document.report(("cases",), failure.message)
        else:
            if not cases:
                document.report(("cases",), f"{name} has no cases")
            elif not isinstance(cases, list) or not all(isinstance(each, dict) for each in cases):
                document.report(("cases",), f"{name} must be a table, or a list of mappings")
    document.check()
    return list(cases)


def by_key(cases: list[dict[str, Json]], key: str | None, name: str, document: Document) -> dict[str, dict[str, Json]]:
    """`key` is a template that calls the case `name`. Raises InvalidFile unless each case has its own key."""
    keys: list[str] = []
    try:
        if key is None:
            keys = default_keys(cases, is_product=False)
        else:
            keys = [Renderer({name: case, "index": n}, lambda *_: "").text(key) for n, case in enumerate(cases)]
    except Failure as failure:
        document.report(("key",) if "key" in document.data else ("cases",), failure.message)
    for repeated, times in Counter(keys).most_common(1):
        if times > 1:
            document.report(("cases",), f"{times} cases have the key {shorten(repeated)!r}; each needs its own")
    document.check()
    return dict(zip(keys, cases, strict=True))


def mentions(name: str, template: Template, where: Where) -> list[Mention]:
    """Each use of `name` in a valid template."""
    found = []
    for position, text in strings_in(template, where):
        if is_template(text):
            optional = optional_keys(text)
            for reference in sorted(compile_template(text).references):
                if reference[0] == name:
                    found.append(Mention(reference[1] if reference[1:] else None, position, reference[:2] in optional))
    return found


def mentions_in_task(name: str, spec: Json, where: Where) -> Iterator[Mention]:
    """Each use of a fan-out's item in the keys of its task, short of any inner fan-out that takes over the name."""
    for key, value in spec.items() if isinstance(spec, dict) else enumerate(spec):
        at = (*where, key)
        if (
            isinstance(value, dict)
            and (over := value.keys() & {"for_each", "each"})
            and value.get("as", "item") == name
        ):
            yield from mentions(name, {each: value[each] for each in over}, at)
        elif isinstance(value, dict | list):
            yield from mentions_in_task(name, value, at)
        elif isinstance(value, str) and key not in ("run", "title", "description"):  # these are not templates
            try:
                yield from mentions(
                    name, f"{{{{ {value} }}}}" if key in _CONDITIONS and not is_template(value) else value, at
                )
            except Failure:  # data that only looks like a template; the loader has checked all that are
                continue


def spelling_in(keys: Collection[str], name: str) -> str | None:
    """The key that a template finds by this name: the same one, or else the only one that differs in letter case."""
    if name in keys:
        return name
    alike = [key for key in keys if key.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def as_spelled(names: Collection[str], cases: Iterable[Mapping[str, Json]]) -> set[str]:
    """The columns that these names find in any of the cases."""
    headers = {tuple(case) for case in cases}
    return {column for header in headers for name in names if (column := spelling_in(header, name)) is not None}


def check_columns(used: Iterable[Mention], cases: Mapping[str, Mapping[str, Json]], document: Document) -> None:
    for column, where, is_optional in used:
        if column is None or is_optional:
            continue
        if not (lacking := [key for key, case in cases.items() if spelling_in(case, column) is None]):
            continue
        message = f"case {shorten(lacking[0], 80)} has no `{column}`; add it, or use `| default(…)`"
        if len(lacking) == len(cases):
            message = f"the cases have no column `{column}`{suggest(column, cases[lacking[0]])}"
        document.report(where, message, near=column)


def columns_in(used: Iterable[Mention]) -> set[str] | None:
    """None if the case is used as a whole."""
    columns = {each.column for each in used}
    return None if None in columns else set(filter(None, columns))


def narrowed(cases: Mapping[str, dict[str, Json]], columns: set[str] | None) -> dict[str, dict[str, Json]]:
    if columns is None:
        return dict(cases)
    kept = as_spelled(columns, cases.values())
    return {key: {name: value for name, value in case.items() if name in kept} for key, case in cases.items()}
