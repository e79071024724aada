"""Fits a JSON Schema to the subset that a provider can enforce.

Constraints on values may be dropped, since the caller checks the reply against the whole schema. If the subset cannot
express the schema's structure, no schema is sent: enforcing an approximation could rule out every right answer.
"""

from collections import defaultdict
from itertools import count

from ditto.data import Json, to_json
from ditto.frozen import frozen

_MAX_DEPTH = 10  # also stops a recursive schema
_MAX_SUBSCHEMAS = 5000
_UNSUPPORTED_KEYWORDS = {"allOf", "if", "dependentSchemas", "dependentRequired", "patternProperties", "prefixItems"}
_COMBINATORS = ("anyOf", "oneOf", "allOf")
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_TYPE_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


@frozen
class Subset:
    constraints: tuple[str, ...] = ()  # the keywords on values that the provider enforces
    optional_properties: bool = True
    any_root: bool = False  # the root need not be an object


OPENAI = Subset(("minimum", "maximum", "minItems", "maxItems"), optional_properties=False)
ANTHROPIC = Subset()
GEMINI = Subset(("minimum", "maximum", "minItems", "maxItems"), any_root=True)


class _Inexpressible(Exception):
    pass


def is_object(schema: Json) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "object"


def fitted(schema: Json, subset: Subset) -> Json:
    """The schema within the subset, or None if the subset cannot express it."""
    try:
        result = _Fitter(schema, subset).fit(schema, 0)
    except _Inexpressible:
        return None
    return result if subset.any_root or is_object(result) else None


def openai_format(schema: Json) -> dict[str, Json] | None:
    """OpenAI's `json_schema` format: strict if possible, else non-strict. Both need an object at the root."""
    if strict := fitted(schema, OPENAI):
        return {"name": "output", "schema": strict, "strict": True}
    return {"name": "output", "schema": schema, "strict": False} if is_object(schema) else None


def plain_object(parameters: Json) -> Json:
    """A tool's schema with no combinator at its root, where Anthropic and OpenAI refuse one.

    Every alternative's properties are offered, and the rule itself moves to the description.
    """
    rules = {key: parameters[key] for key in _COMBINATORS if key in parameters} if isinstance(parameters, dict) else {}
    if not rules:
        return parameters
    forms: defaultdict[str, list[Json]] = defaultdict(list)
    for option in (option for options in rules.values() for option in options if isinstance(option, dict)):
        for name, form in (_definition(parameters, option.get("$ref", "")) or option).get("properties", {}).items():
            if form not in forms[name]:
                forms[name].append(form)
    offered = {name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in forms.items()}
    description = f"{parameters.get('description', '')} The arguments must also match {to_json(rules)}".lstrip()
    kept = {key: value for key, value in parameters.items() if key not in rules}
    return kept | {"type": "object", "properties": offered | kept.get("properties", {}), "description": description}


def _definition(root: Json, reference: str) -> Json:
    section, _, name = reference.removeprefix("#/").partition("/")
    return root.get(section, {}).get(name) if section in ("$defs", "definitions") else None


class _Fitter:
    def __init__(self, root: Json, subset: Subset) -> None:
        self._root = root
        self._subset = subset
        self._subschemas = count()

    def fit(self, schema: Json, depth: int) -> dict[str, Json]:
        if not isinstance(schema, dict) or _UNSUPPORTED_KEYWORDS & schema.keys():
            raise _Inexpressible
        if depth > _MAX_DEPTH or next(self._subschemas) > _MAX_SUBSCHEMAS:
            raise _Inexpressible
        description = {"description": schema["description"]} if "description" in schema else {}
        options = schema.get("anyOf") or schema.get("oneOf")
        if ("$ref" in schema or options) and "properties" in schema:
            raise _Inexpressible
        if "$ref" in schema:
            return self.fit(_definition(self._root, schema["$ref"]), depth + 1) | description
        if options:
            return {"anyOf": [self.fit(option, depth + 1) for option in options]} | description
        if "enum" in schema or "const" in schema:
            return _typed_enum(schema["enum"] if "enum" in schema else [schema["const"]]) | description
        return self._typed(schema, depth) | description

    def _typed(self, schema: dict[str, Json], depth: int) -> dict[str, Json]:
        if "type" not in schema:
            raise _Inexpressible
        types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        result = {key: schema[key] for key in ("type", *self._subset.constraints) if key in schema}
        if "string" in types and schema.get("format") in _FORMATS:
            result["format"] = schema["format"]
        if "array" in types:
            result["items"] = self.fit(schema.get("items"), depth + 1)
        if "object" in types:
            properties, required = schema.get("properties", {}), schema.get("required", [])
            is_open = schema.get("additionalProperties", not properties) is not False
            optional = properties.keys() - required
            if is_open or set(required) - properties.keys() or (optional and not self._subset.optional_properties):
                raise _Inexpressible
            result["properties"] = {name: self.fit(inner, depth + 1) for name, inner in properties.items()}
            result |= {"required": required, "additionalProperties": False}
        return result


def _typed_enum(values: list[Json]) -> dict[str, Json]:
    """Providers require each enum to declare a single type, so mixed values become an `anyOf`."""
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
