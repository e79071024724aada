"""Replacements for the keywords that jsonschema checks loosely, or in a way that cannot be interrupted.

The messages keep jsonschema's wording, because they go into prompts and so into the keys of cached replies.
A `validator` is `Any` because jsonschema's `Validator` protocol lacks `descend`.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from typing import Any, TypeAlias

from jsonschema import ValidationError, validators
from jsonschema.protocols import Validator

from ditto.data import Json
from ditto.errors import Code, Failure
from ditto.templates.deadline import check_deadline, leave_event_loop
from ditto.words import shorten, suggest

_Errors: TypeAlias = Iterator[ValidationError]
_Keyword: TypeAlias = Callable[[Any, Json, Json, Json], Iterable[ValidationError] | None]

_FORMATS = (
    *("date-time", "date", "time", "duration", "email", "idn-email", "hostname", "idn-hostname", "ipv4", "ipv6"),
    *("uri", "uri-reference", "iri", "iri-reference", "uri-template", "uuid", "json-pointer", "relative-json-pointer"),
    "regex",
)
_LONG_LIST = 1000


@cache
def extended(draft: type[Validator]) -> type[Validator]:
    """The draft's validator with our keywords, and with a check of the deadline before every keyword."""
    ours: dict[str, _Keyword] = {
        "additionalProperties": _additional_properties,
        "format": _format,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "unevaluatedProperties": _unevaluated_properties,
        "uniqueItems": _unique_items,
    }
    keywords = {name: _interruptible(name, ours.get(name) or theirs) for name, theirs in draft.VALIDATORS.items()}
    validator: type[Validator] = validators.extend(draft, keywords)  # type: ignore[no-untyped-call]
    return validator


def _interruptible(name: str, keyword: _Keyword) -> _Keyword:
    def check(validator: Any, rule: Json, value: Json, schema: Json) -> Iterable[ValidationError] | None:
        check_deadline()
        if name == "unevaluatedItems" and isinstance(value, list) and len(value) > _LONG_LIST:
            leave_event_loop()  # this keyword takes quadratic time
        return keyword(validator, rule, value, schema)

    return check


@cache
def format_checker(name: str) -> Callable[[str], bool]:
    """jsonschema's own checkers need libraries that it would import at every start, used or not."""
    if name not in _FORMATS:
        hint = suggest(name, _FORMATS)
        raise Failure(Code.TEMPLATE_ERROR, f"the format '{shorten(name, 40)}' cannot be checked{hint}")
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator({"format": name}, validate_formats=True).is_valid


def _format(validator: Any, name: str, value: Json, schema: Json) -> _Errors:
    if isinstance(value, str):
        try:
            fits = format_checker(name)(value)
        except UnicodeEncodeError:  # a lone surrogate
            fits = False
        if not fits:
            yield ValidationError(f"{value!r} is not a {name!r}")


def matches(pattern: str, text: str) -> bool:
    """Fails if the pattern is invalid."""
    from ditto.templates.patterns import ecma_pattern

    try:
        return ecma_pattern(pattern).search(text) is not None
    except ValueError as error:
        message = f"not a valid JSON Schema: '{shorten(pattern, 80)}' is not a 'regex' ({error})"
        raise Failure(Code.TEMPLATE_ERROR, message) from None


def _pattern(validator: Any, pattern: str, value: Json, schema: Json) -> _Errors:
    if isinstance(value, str) and not matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, rules: Json, value: Json, schema: Json) -> _Errors:
    if not isinstance(value, dict):
        return
    for pattern, rule in rules.items():
        for key in value:
            if matches(pattern, key):
                yield from validator.descend(value[key], rule, path=key, schema_path=pattern)


def _is_declared(key: str, schema: Json) -> bool:
    return key in schema.get("properties", ()) or any(
        matches(pattern, key) for pattern in schema.get("patternProperties", ())
    )


def _additional_properties(validator: Any, rule: Json, value: Json, schema: Json) -> _Errors:
    extras = [key for key in value if not _is_declared(key, schema)] if isinstance(value, dict) else []
    if isinstance(rule, dict):
        for key in extras:
            yield from validator.descend(value[key], rule, path=key)
    elif extras and not rule and "patternProperties" in schema:
        verb = "does" if len(extras) == 1 else "do"
        patterns = _quoted(sorted(schema["patternProperties"]))
        yield ValidationError(f"{_quoted(sorted(extras))} {verb} not match any of the regexes: {patterns}")
    elif extras and not rule:
        yield ValidationError(f"Additional properties are not allowed ({_were(sorted(extras))} unexpected)")


def _unevaluated_properties(validator: Any, rule: Json, value: Json, schema: Json) -> _Errors:
    if not isinstance(value, dict):
        return
    evaluated = set(_evaluated_keys(validator, value, schema))
    extras = [key for key in value if key not in evaluated]
    if extras and rule is False:
        yield ValidationError(f"Unevaluated properties are not allowed ({_were(sorted(extras))} unexpected)")
    elif extras:
        yield ValidationError(
            f"Unevaluated properties are not valid under the given schema ({_were(extras)} unevaluated and invalid)"
        )


def _evaluated_keys(validator: Any, value: dict[str, Json], schema: Json) -> Iterator[str]:
    """The keys that this schema accounts for, itself or through the schemas that it applies to the same value."""
    if not isinstance(schema, dict):
        return
    check_deadline()

    def fits(part: Json, rule: Json) -> bool:
        return next(validator.descend(part, rule), None) is None

    others = [schema[name] for name in ("additionalProperties", "unevaluatedProperties") if name in schema]
    yield from (key for key in value if _is_declared(key, schema) or any(fits(value[key], rule) for rule in others))
    for name in schema.keys() & {"$ref", "$dynamicRef", "$recursiveRef"}:
        target = validator._resolver.lookup(schema[name])  # jsonschema has no public way to follow a reference
        inside = validator.evolve(schema=target.contents, _resolver=target.resolver)
        yield from _evaluated_keys(inside, value, target.contents)
    applied = [rule for key, rule in schema.get("dependentSchemas", {}).items() if key in value]
    applied += [rule for name in ("allOf", "anyOf", "oneOf") for rule in schema.get(name, ()) if fits(value, rule)]
    if "if" in schema:
        applied += [schema["if"], schema.get("then")] if fits(value, schema["if"]) else [schema.get("else")]
    for rule in applied:
        yield from _evaluated_keys(validator, value, rule)


def _unique_items(validator: Any, unique: bool, value: Json, schema: Json) -> _Errors:
    if unique and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
        yield ValidationError(f"{value!r} has non-unique elements")


def _hashable(value: Json) -> Hashable:
    """A key that follows JSON's equality: 1 equals 1.0, but not true."""
    check_deadline()
    if isinstance(value, dict):
        return frozenset((key, _hashable(inner)) for key, inner in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else (isinstance(value, bool), value)


def _quoted(names: list[str]) -> str:
    return ", ".join(map(repr, names))


def _were(names: list[str]) -> str:
    return f"{_quoted(names)} {'was' if len(names) == 1 else 'were'}"
