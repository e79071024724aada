"""Keeps an eval's labels from the workflow, and finds those that no answer could equal."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from ditto.data import Json, to_json
from ditto.errors import Failure
from ditto.evals.cases import Mention, as_spelled, columns_in, mentions, narrowed, spelling_in
from ditto.evals.scores import Score
from ditto.formats.yaml_reader import Document, Where
from ditto.templates.expectations import as_written
from ditto.templates.rendering import Renderer, compile_template, has_templates
from ditto.words import count, listing, shorten

_TYPES: dict[str, tuple[str, type | tuple[type, ...]]] = {
    "string": ("text", str),
    "integer": ("a number", (int, float)),
    "number": ("a number", (int, float)),
    "boolean": ("true or false", int),
    "array": ("a list", list),
    "object": ("a mapping", dict),
}


class Labels(NamedTuple):
    compared: set[str]  # the columns that a score compares an answer with
    mentioned: set[str] | None  # all that any score mentions; None if one uses the case as a whole

    @classmethod
    def of(cls, scores: Iterable[Score]) -> "Labels":
        scores = list(scores)
        compared = (each for score in scores if score.sides for each in mentions("case", score.sides[0], ()))
        mentioned = columns_in(each for score in scores for each in score.mentions)
        return cls({each.column for each in compared if each.column}, mentioned)

    def hidden_from(
        self, used: list[Mention], cases: Mapping[str, dict[str, Json]], who: str, document: Document, where: Where
    ) -> dict[str, dict[str, Json]]:
        """Templates get the columns that they name. Those that use a case as a whole get all but the labels."""
        if (only := columns_in(used)) is not None:
            return narrowed(cases, only)
        named = as_spelled([each.column for each in used if each.column], cases.values())
        compared, mentioned = (as_spelled(each or (), cases.values()) for each in (self.compared, self.mentioned))
        rest = {column for case in cases.values() for column in case} - (compared - named)
        doubtful = rest if self.mentioned is None else (mentioned & rest - named) | (compared & rest)
        if doubtful := doubtful - as_spelled(["id"], cases.values()):
            message = f"{who}, so it would see {listing(sorted(doubtful))}, which a score may read; "
            key = "text" if where[0] == "inputs" or "inputs" in where[2:] else "item"
            document.report(where, f'{message}say what it gets, such as `{key}: "{{{{ case.text }}}}"`')
        return {key: {name: value for name, value in case.items() if name in rest} for key, case in cases.items()}


def check_labels(
    scores: Mapping[str, Score], cases: Mapping[str, dict[str, Json]], schemas: list[Json], document: Document
) -> None:
    """Reports the labels that are blank, or that no variant's schema lets an answer equal."""
    for name, score in scores.items():
        if not score.sides:
            continue
        label, answer = score.sides
        objections = [_objection(answer, schema) for schema in schemas]
        faults: dict[str, list[str]] = {}
        for key, value in _labels(label, cases).items():
            if fault := _fault(value, label, objections):
                faults.setdefault(fault, []).append(key)
        for fault, (first, *others) in list(faults.items())[:3]:
            more = f" (and of {count(len(others), 'other case')})" if others else ""
            document.report(("scores", name), f"the label of case {shorten(first, 80)}{more} {fault}")


def _labels(template: str, cases: Mapping[str, Json]) -> dict[str, Json]:
    found = {}
    for key, case in cases.items():
        with suppress(Failure):  # it needs more than the case, or the score will say what is wrong
            found[key] = _rendered(template, case=case)
    return found


def _fault(value: Json, template: str, objections: list[Callable[[Json], str | None] | None]) -> str | None:
    if value is None or (isinstance(value, str) and not value.strip()):
        if any(each.is_optional for each in mentions("case", template, ())):
            return None
        return "is blank; fill it in or remove the case, or add `| default('')` if a blank is the right answer"
    said = [objection and objection(value) for objection in objections]
    return f"is {shorten(to_json(value), 60)}, but {said[-1]}" if all(said) else None


def _objection(answer: str, schema: Json) -> Callable[[Json], str | None] | None:
    """A function that says why the answer can never equal a label. None if the schema does not show it."""
    (root, *path), *others = compile_template(answer).references
    for key in path:
        fields = schema.get("properties", {}) if isinstance(schema, dict) else {}
        schema = fields.get(spelling_in(fields, key))
    if others or root != "output" or not isinstance(schema, dict) or has_templates(schema):
        return None
    written = as_written(answer)
    if "enum" in schema:
        try:
            possible = [_rendered(answer, output=_nested(path, each)) for each in schema["enum"]]
        except Failure:
            return None
        message = f"{written} can only be {listing([to_json(each) for each in possible])}"
        return lambda label: None if label in possible else message
    if written == ".".join((root, *path)) and (found := _TYPES.get(str(schema.get("type")))):
        noun, types = found
        hint = "name one of its fields" if types is dict else "convert one side, as with `| float` or `| string`"
        return lambda label: None if isinstance(label, types) else f"{written} is {noun}; {hint}"
    return None


def _nested(path: list[str], value: Json) -> Json:
    return {path[0]: _nested(path[1:], value)} if path else value


def _rendered(template: str, **names: Json) -> Json:
    return Renderer(names, lambda *_: "").data(template)
