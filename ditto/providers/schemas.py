"""Fits a JSON Schema to the subset that a provider can enforce.

Rules on values may be dropped, since the caller checks the reply against the whole schema. A shape that the subset
cannot express is given up, since enforcing a near miss could rule out every right answer.
"""

from collections import defaultdict
from itertools import count

from ditto.data import Json
from ditto.frozen import frozen

_DEEPEST = 10  # which also ends a recursive schema
_MOST_PARTS = 5000
_OTHER_SHAPES = {"allOf", "if", "dependentSchemas", "dependentRequired", "patternProperties", "prefixItems"}
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_TYPE_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


@frozen
class Subset:
    rules: tuple[str, ...] = ()  # the keywords on values that it keeps
    optional_properties: bool = True
    any_root: bool = False


OPENAI = Subset(("minimum", "maximum", "minItems", "maxItems"), optional_properties=False)
ANTHROPIC = Subset()
GEMINI = Subset(("minimum", "maximum", "minItems", "maxItems"), any_root=True)


class _Inexpressible(Exception):
    pass


def is_object(schema: Json) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "object"


def fitted(schema: Json, subset: Subset) -> Json:
    """None if the subset cannot express it."""
    try:
        result = _Fitting(schema, subset).part(schema, 0)
    except _Inexpressible:
        return None
    return result if subset.any_root or is_object(result) else None


def openai_format(schema: Json) -> dict[str, Json] | None:
    """Strict if it can be; else as guidance only, which still needs an object."""
    if strict := fitted(schema, OPENAI):
        return {"name": "output", "schema": strict, "strict": True}
    return {"name": "output", "schema": schema, "strict": False} if is_object(schema) else None


class _Fitting:
    def __init__(self, root: Json, subset: Subset) -> None:
        self._root = root
        self._subset = subset
        self._parts = count()

    def part(self, schema: Json, depth: int) -> dict[str, Json]:
        if not isinstance(schema, dict) or _OTHER_SHAPES & schema.keys():
            raise _Inexpressible
        if depth > _DEEPEST or next(self._parts) > _MOST_PARTS:
            raise _Inexpressible
        note = {"description": schema["description"]} if "description" in schema else {}
        options = schema.get("anyOf") or schema.get("oneOf")
        if ("$ref" in schema or options) and "properties" in schema:
            raise _Inexpressible
        if "$ref" in schema:
            return self.part(self._referent(schema["$ref"]), depth + 1) | note
        if options:
            return {"anyOf": [self.part(option, depth + 1) for option in options]} | note
        if "enum" in schema or "const" in schema:
            return _choices(schema["enum"] if "enum" in schema else [schema["const"]]) | note
        return self._typed(schema, depth) | note

    def _typed(self, schema: dict[str, Json], depth: int) -> dict[str, Json]:
        if "type" not in schema:
            raise _Inexpressible
        types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        result = {key: schema[key] for key in ("type", *self._subset.rules) if key in schema}
        if "string" in types and schema.get("format") in _FORMATS:
            result["format"] = schema["format"]
        if "array" in types:
            result["items"] = self.part(schema.get("items"), depth + 1)
        if "object" in types:
            properties, required = schema.get("properties", {}), schema.get("required", [])
            is_open = schema.get("additionalProperties", not properties) is not False
            optional = properties.keys() - required
            if is_open or set(required) - properties.keys() or (optional and not self._subset.optional_properties):
                raise _Inexpressible
            result["properties"] = {name: self.part(inner, depth + 1) for name, inner in properties.items()}
            result |= {"required": required, "additionalProperties": False}
        return result

    def _referent(self, reference: str) -> Json:
        section, _, name = reference.removeprefix("#/").partition("/")
        return self._root.get(section, {}).get(name) if section in ("$defs", "definitions") else None


def _choices(values: list[Json]) -> dict[str, Json]:
    """Providers want a type beside an enum, and one type to each."""
    by_type: defaultdict[str, list[Json]] = defaultdict(list)
    for value in values:
        if type(value) not in _TYPE_NAMES:
            raise _Inexpressible
        by_type[_TYPE_NAMES[type(value)]].append(value)
    options: list[dict[str, Json]] = [
        {"type": name} if name in ("null", "boolean") else {"type": name, "enum": members}
        for name, members in by_type.items()
    ]
    return options[0] if len(options) == 1 else {"anyOf": options}
