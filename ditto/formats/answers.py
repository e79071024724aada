"""Holds a person's answer to its question's schema, reading what was typed as the schema suggests."""

from contextlib import suppress

from ditto.data import Json, as_text, from_json
from ditto.errors import DittoError, Failure
from ditto.formats.json_schema import mismatches
from ditto.formats.yaml_reader import Document
from ditto.state.question_events import TEXT
from ditto.words import listing, shorten

_TRUTHS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}


class Misfit(DittoError):
    """An answer does not fit its question. The message says why."""


def choices_in(schema: Json) -> list[Json]:
    return list(schema.get("enum", ())) if isinstance(schema, dict) else []


def fitted(answer: Json, schema: Json) -> Json:
    """The answer as the schema wants it. Text may spell a choice in any case, a number, yes or no, JSON or YAML."""
    if schema == TEXT and isinstance(answer, str) and not answer.strip():
        raise Misfit("it is empty")
    try:
        if isinstance(answer, str) and mismatches(answer, schema):
            answer = _read(answer, schema)
        faults = mismatches(answer, schema)
    except Failure as failure:
        raise Misfit(failure.message) from None
    if faults and (choices := choices_in(schema)) and answer not in choices:
        raise Misfit(f"{shorten(as_text(answer), 80)!r} is not one of: {listing(list(map(as_text, choices)), 20)}")
    if faults:
        raise Misfit("; ".join(faults))
    return answer


def _read(text: str, schema: Json) -> Json:
    typed = text.strip()
    if not typed:
        raise Misfit("it is empty")
    if choices := choices_in(schema):
        for spelling in (str, str.casefold):
            if len(found := [each for each in choices if spelling(as_text(each)) == spelling(typed)]) == 1:
                return found[0]
    wanted = schema.get("type") if isinstance(schema, dict) else None
    if wanted == "string":
        return text
    if typed.lower() in _TRUTHS and not mismatches(_TRUTHS[typed.lower()], schema):
        return _TRUTHS[typed.lower()]
    with suppress(ValueError):
        return from_json(typed)
    if choices:
        return text
    try:
        document = Document(text, "the answer", schema if isinstance(schema, dict) else {})
        document.check()
    except DittoError as error:
        raise Misfit(f"it is neither JSON nor YAML: {str(error).splitlines()[0]}") from None
    if document.data is None:  # only a comment
        raise Misfit("it is empty")
    return document.data
