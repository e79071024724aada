"""Finds what templates refer to, and checks it before the run."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import field

from ditto.errors import Failure, Problem
from ditto.formats.yaml_reader import Document, Where
from ditto.frozen import frozen, replace
from ditto.specs import hints
from ditto.specs.spec import Spec
from ditto.templates.rendering import compile_template, is_template, strings_in
from ditto.words import either, nearest, suggest
from ditto.workflow.references import COLUMN, Reference, Template, omits_failures

_FUNCTIONS = ("read", "load", "files", "file", "artifact")
_GLOBAL_NAMES = ("inputs", "env", "run", "tasks", "secrets", *_FUNCTIONS)
_ONLY_WITH = {"item": "for_each", "index": "for_each", "report": "deliver", "args": "tools"}
_ONLY_WITH |= {"round": "repeat", "previous": "repeat", "upstream": "after", "candidate": "best_of"}
RESERVED_NAMES = frozenset(
    {
        *_GLOBAL_NAMES,
        *_ONLY_WITH,
        "output",
        "contract",
        "planned_after",
        "model",
        "sandbox",
        "results",
        "details",
        "outputs",
        "successes",
        "usage",
    }
    | {"fail", "range", "dict", "cycler", "joiner", "namespace", "loop", "self", "true", "false", "none"}
) - {"item"}
_RESULT_KEYS = (
    *("output", "status", "error", "usage", "results", "failures", "rows", "table", "joined"),
    *("stdout", "stderr", "exit_code", "http_status", "headers"),
)
# Matches {{ … }} only if it uses one of ditto's names, since a script may hold another tool's template.
_NAME_IN_BRACES = re.compile(
    rf"\{{\{{(?:[^{{}}]*?[^\w.$'\"{{}}/-])?(?P<name>(?:inputs|tasks|secrets|env|args)\s*[.\[]|run\.id|item\b|index\s*(?=[|+}}])"
    rf"|(?:{'|'.join(_FUNCTIONS)})\()[^{{}}]*\}}\}}"
)
_FIRST_NAME = re.compile(r"\{\{\s*+(?P<name>\w++)(?!\()[^{}]*\}\}")
_OPERATOR = re.compile(r"\{\{[^{}]*?(&&|\|\||![(a-z])")  # as GitHub Actions writes them


@frozen
class ReferenceChecker:
    """Checks templates against the names that are visible at one point in a workflow."""

    document: Document
    inputs: Collection[str]
    positions: dict[Reference, Problem] = field(default_factory=dict)  # filled by `note`, and shared by copies
    lists: tuple[Mapping[str, bool], ...] = ()  # each enclosing list of tasks: id → whether it is secret
    extra: frozenset[str] = frozenset()  # names that exist only here, such as `item`
    items: frozenset[str] = frozenset({"item"})  # the names that stand for a fan-out's item
    secrets_are_remote: bool = False  # with an `engine`, only workers know the secrets

    def inside(self, ids: Mapping[str, bool]) -> "ReferenceChecker":
        return replace(self, lists=(ids, *self.lists))

    def adding(self, *names: str) -> "ReferenceChecker":
        return replace(self, extra=self.extra.union(names))

    def adding_item(self, name: str) -> "ReferenceChecker":
        return replace(self.adding(name, "index"), items=self.items | {name})

    def of(self, template: Template, where: Where, *, secrets: bool = False) -> set[Reference]:
        """Reports each mistake, and gives the references in their short form, such as ("tasks", "draft")."""
        found = set()
        for position, text in strings_in(template, where):
            for reference in self._references(text, position):
                near = reference[1] if len(reference) > 1 else reference[0]
                if mistake := self._mistake(reference, text, secrets):
                    self.document.report(position, mistake, near=near)
                elif reference[0] in ("tasks", "inputs", "secrets"):
                    found.add(self.note(reference[:2], position, near))
                    if reference[0] == "tasks":
                        found.update(_parts_used(reference))
                elif reference[0] in self.extra:
                    found.add(reference[:1])
                    if reference[0] in self.items:
                        found.add((COLUMN, reference[0], "".join(reference[1:2])))
        return found

    def condition(self, written: Template, where: Where) -> tuple[Template, set[Reference]]:
        """A condition as a template, and its references. Braces are optional; text outside them is always true."""
        if not isinstance(written, str):
            return written, set()
        template = written.strip() if is_template(written) else f"{{{{ {written.strip()} }}}}"
        known = len(self.document.problems)
        found = self.of(template, where)
        if len(self.document.problems) == known and not compile_template(template).is_expression:
            self.document.report(where, "a condition is one expression: put all of it inside {{ }}, or use no braces")
        return template, found

    def of_items(self, spec: Spec, key: str) -> set[Reference]:
        """The references in `for_each` or `each`, and in the task's `key`."""
        over = spec.data[key]
        lists = over if isinstance(over, dict) else {"": over}
        for name, each in lists.items():
            if not isinstance(each, list) and not is_template(each):
                where = (*spec.at(key), name) if name else spec.at(key)
                self.document.report(where, 'expected a list, or a template that gives one: "{{ … }}"')
        item = spec.get("as", "item")
        keyed = self.adding_item(item).of(spec.get("key"), spec.at("key")) - {(item,), ("index",)}
        return keyed | self.of(over, spec.at(key))

    def of_ids(self, ids: list[str | None], where: Where) -> set[Reference]:
        found: set[Reference] = set()
        for index, name in enumerate(ids):
            if name is not None and (mistake := self._unknown_task(name, "")):
                self.document.report((*where, index), mistake)
            elif name is not None:
                found.add(("tasks", name))
        return found

    def note(self, reference: Reference, where: Where, near: str = "") -> Reference:
        """Records where a reference first appears, for the error if a run finds the input, model or secret missing."""
        if reference[0] != "tasks" and reference not in self.positions:
            self.positions[reference] = self.document.problem(where, "", near=near)
        return reference

    def check_script(self, script: str, where: Where, *, strict: bool) -> None:
        local = (match for match in _FIRST_NAME.finditer(script) if strict and match["name"] in self.extra)
        if "{{" in script and (match := _NAME_IN_BRACES.search(script) or next(local, None)):
            message = (
                "a script is not a template, since data pasted into it could run as code; "
                f'write `env: {{VALUE: "{match[0]}"}}` and use "$VALUE"'
            )
            self.document.report(where, message, near=match[0])

    def _references(self, text: str, where: Where) -> Iterator[Reference]:
        literal = text
        if is_template(text):
            try:
                compiled = compile_template(text)
            except Failure as failure:
                hint = "; write `and`, `or` and `not` for &&, || and !" if _OPERATOR.search(text) else ""
                self.document.report(where, failure.message + hint, near="{")
                return
            literal = "" if "endraw" in text else compiled.literal_text
            yield from compiled.references
        if "{" not in literal:
            return
        for match in re.finditer(r"(?<![$\w\\])\{(?:inputs\.)?([\w-]+)\}", literal):
            if match[1] in self.inputs:
                message = f"{match[0]} would stay as it is; did you mean {{{{ inputs.{match[1]} }}}}?"
                self.document.report(where, message, near=match[0])

    def _mistake(self, reference: Reference, text: str, secrets: bool) -> str | None:
        match reference:
            case ("tasks" | "secrets" | "env" as name,):
                return f"write the name in full, as in {name}.NAME, so that ditto can check it"
            case ("tasks", name, *keys):
                if keys and keys[0] not in _RESULT_KEYS and not self._unknown_task(name, text):
                    meant = nearest(keys[0], _RESULT_KEYS) if len(keys[0]) > 4 else None
                    return f"a task has no `{keys[0]}`; did you mean tasks.{name}.{meant or f'output.{keys[0]}'}?"
                is_secret = next((ids[name] for ids in self.lists if name in ids), False)
                if is_secret and not secrets and keys[:1] not in (["status"], ["error"], ["usage"]):
                    return f"the output of '{name}' is a secret, which only commands, requests and MCP servers may use"
                return self._unknown_task(name, text)
            case ("inputs", name, *_) if name not in self.inputs:
                hint = _hyphen_hint("inputs", name, self.inputs, text) or suggest(name, self.inputs)
                return f"unknown input '{name}'{hint or '; declare it under `inputs`'}"
            case ("secrets", *_) if not secrets:
                return "only commands, HTTP requests and MCP servers may use a secret"
            case ("secrets", *_) if self.secrets_are_remote and compile_template(text).computes_with("secrets"):
                return "only a worker knows a secret, so a template cannot filter or test it; do that in the command"
            case ("run", name, *_) if name != "id":
                return f"`run` has only `id`, not `{name}`"
            case (name, *_) if name not in _GLOBAL_NAMES and name not in self.extra:
                return self._unknown_name(name)
        return None

    def _unknown_name(self, name: str) -> str:
        if name == "item" and (renamed := sorted(self.items - {name})):
            return f"`as` has given the item another name; use {either(renamed)}"
        if name in _ONLY_WITH:
            return f"`{name}` exists only with `{_ONLY_WITH[name]}`"
        if name in self.inputs:
            return f"unknown name '{name}'; did you mean inputs.{name}?"
        if any(name in ids for ids in self.lists):
            return f"unknown name '{name}'; did you mean tasks.{name}.output?"
        if advice := hints.for_template_name(name):
            return f"unknown name '{name}'; {advice}"
        return f"unknown name '{name}'{suggest(name, (*_GLOBAL_NAMES, *self.extra))}"

    def _unknown_task(self, name: str, text: str) -> str | None:
        if any(name in ids for ids in self.lists):
            return None
        if not self.lists:
            return "no task's result can be used here"
        visible = [each for ids in self.lists for each in ids]
        return f"unknown task '{name}'{_hyphen_hint('tasks', name, visible, text) or suggest(name, visible)}"


def _parts_used(reference: Reference) -> Iterator[Reference]:
    """Which parts of a task's result a reference such as ("tasks", "draft", "status") needs."""
    name, key = reference[1], reference[2] if len(reference) > 2 else None
    yield "results", name
    if key == "usage":
        yield "usage", name
    if key == "table":
        yield "as table", name
    if key not in ("status", "error", "usage"):
        yield "outputs", name
    if key not in ("output", "status"):
        yield "details", name
    if omits_failures(reference):
        yield "successes", name


def _hyphen_hint(holder: str, name: str, known: Collection[str], text: str) -> str | None:
    meant = next((each for each in known if each.startswith(f"{name}-") and f"{holder}.{each}" in text), None)
    return meant and f"; a hyphen means minus here, so write {holder}['{meant}']"
