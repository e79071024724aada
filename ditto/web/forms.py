"""Forms made from a schema, and the value that a filled-in form stands for. Every field holds text."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Literal, NamedTuple, TypeAlias, TypedDict

from ditto.data import ABSENT, Json, as_text, from_json, to_json
from ditto.errors import DittoError, Failure
from ditto.formats.json_schema import mismatches
from ditto.words import suggest

Control: TypeAlias = Literal["text", "number", "choice", "choices", "lines", "json"]

_JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", dict: "object", list: "array"}
_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "more than",
    "maximum": "at most",
    "exclusiveMaximum": "less than",
}


class FieldError(DittoError):
    """What was typed in one field cannot be used."""

    def __init__(self, slot: "_Slot", problem: str) -> None:
        super().__init__(f"{' / '.join(slot.path) or 'the answer'} {problem}")
        self.field = slot.name


class Option(TypedDict):
    value: str  # as JSON
    label: str


class Field(TypedDict):
    name: str  # a JSON Pointer, which is empty if the field is the whole value
    label: str
    help: str | None
    control: Control
    required: bool
    options: list[Option]
    value: str  # for `choices` and `lines`, one on each line


class _Slot(NamedTuple):
    """A place in the value that has a field of its own."""

    path: tuple[str, ...]
    schema: Mapping[str, Json]
    value: Json
    is_required: bool

    @property
    def name(self) -> str:
        return "".join(f"/{key.replace('~', '~0').replace('/', '~1')}" for key in self.path)

    @property
    def types(self) -> set[str | None]:
        declared = self.schema.get("type") or _JSON_TYPES.get(type(self.value))
        return set(declared) if isinstance(declared, list) else {declared}

    @property
    def options(self) -> list[Json]:
        if self.types - {"null"} == {"boolean"} and "enum" not in self.schema:
            return [True, False, *([None] if "null" in self.types else [])]
        return list(self.schema.get("enum", ()))

    @property
    def element(self) -> "_Slot":
        first = self.value[0] if isinstance(self.value, list) and self.value else ABSENT
        return _Slot((), _keywords(self.schema.get("items")), first, True)

    @property
    def control(self) -> Control:
        types = self.types - {"null"}
        if self.options:
            return "choice"
        if types == {"string"}:
            return "text"
        if types and types <= {"number", "integer"}:
            return "number"
        if types == {"array"} and "enum" in self.element.schema:
            return "choices"
        elements = self.value if isinstance(self.value, list) else ()
        fits_lines = all(isinstance(each, str) and each.splitlines() == [each] for each in elements)
        return "lines" if types == {"array"} and self.element.types == {"string"} and fits_lines else "json"


def fields(schema: Json, value: Json = ABSENT) -> list[Field]:
    """`value` fills the form in. Where the schema says nothing, the value's own types choose the controls."""
    return [
        {
            "name": slot.name,
            "label": slot.schema.get("title") or " / ".join(slot.path),
            "help": " ".join(filter(None, (slot.schema.get("description"), _range(slot)))) or None,
            "control": slot.control,
            "required": slot.is_required,
            "options": [_option(each) for each in (slot.element if slot.control == "choices" else slot).options],
            "value": _as_typed(slot),
        }
        for slot in _slots(schema, value)
    ]


def filled(schema: Json, value: Json, typed: Mapping[str, str]) -> Json:
    """`typed` has the fields that a person changed, by name. The others keep exactly what `value` has."""
    result = _assembled(schema, value, typed)
    if schema is None:
        return result
    with suppress(Failure):  # a field's schema may refer to the rest, and then the decision reports the fault
        if mismatches(result, schema):
            for slot in _slots(schema, result):
                if slot.value is not ABSENT and (faults := mismatches(slot.value, dict(slot.schema))):
                    raise FieldError(slot, f"is not valid: {'; '.join(faults)}")
    return result


def _assembled(schema: Json, value: Json, typed: Mapping[str, str]) -> Json:
    slots = {slot.name: slot for slot in _slots(schema, value)}
    if unknown := sorted(typed.keys() - slots.keys()):
        raise DittoError(f"the form has no field '{unknown[0]}'{suggest(unknown[0], slots)}")
    result = {} if value is ABSENT else deepcopy(value)
    for name, slot in slots.items():
        if name not in typed and slot.value is not ABSENT:
            continue
        entered = _parsed(slot, typed.get(name, ""))
        if not slot.path:
            return entered
        holder = result
        for key in slot.path[:-1]:
            holder = holder.setdefault(key, {})
        if entered is ABSENT:
            holder.pop(slot.path[-1], None)
        else:
            holder[slot.path[-1]] = entered
    return result


def _keywords(schema: Json) -> Mapping[str, Json]:
    """A schema may also be true, false or missing. Alternatives that one control can hold become one schema."""
    if not isinstance(schema, dict):
        return {}
    branches = [_keywords(each) for each in schema.get("anyOf") or schema.get("oneOf") or ()]
    if branches and all("const" in each for each in branches):
        return schema | {"enum": [each["const"] for each in branches]}
    others = [each for each in branches if each.get("type") != "null"]
    if len(others) == 1 < len(branches) and isinstance(others[0].get("type"), str):
        return {**others[0], **schema, "type": [others[0]["type"], "null"]}
    return schema


def _slots(schema: Json, value: Json, path: tuple[str, ...] = (), is_required: bool = True) -> Iterator[_Slot]:
    slot = _Slot(path, _keywords(schema), value, is_required)
    known, declared = value if isinstance(value, dict) else {}, slot.schema.get("properties", {})
    is_object = isinstance(value, dict) or (value is ABSENT and is_required)
    is_confirmation = not path and "properties" in slot.schema  # a question may have no fields at all
    if not (is_object and (known or declared or is_confirmation)):
        yield slot
        return
    for key in dict.fromkeys([*declared, *known]):
        is_needed = key in slot.schema.get("required", ()) or not declared
        yield from _slots(declared.get(key), known.get(key, ABSENT), (*path, key), is_needed)


def _range(slot: _Slot) -> str | None:
    bounds = [f"{words} {as_text(slot.schema[key])}" for key, words in _BOUNDS.items() if key in slot.schema]
    if slot.control != "number" or not bounds:
        return None
    return f"Enter a {'number' if 'number' in slot.types else 'whole number'} that is {' and '.join(bounds)}."


def _option(value: Json) -> Option:
    return {"value": to_json(value), "label": ("yes" if value else "no") if isinstance(value, bool) else as_text(value)}


def _as_typed(slot: _Slot) -> str:
    if slot.value is ABSENT or (slot.value is None and slot.control not in ("choice", "json")):
        return ""
    if slot.control in ("choices", "lines") and isinstance(slot.value, list):
        return "\n".join(map(to_json if slot.control == "choices" else as_text, slot.value))
    return as_text(slot.value) if slot.control == "text" else to_json(slot.value, indent=2)


def _parsed(slot: _Slot, text: str) -> Json:
    if not text.strip():
        if not slot.is_required:
            return ABSENT
        if "null" in slot.types:
            return None
        may_be_emptied = slot.control == "text" and slot.value is not ABSENT
        if not may_be_emptied and slot.control not in ("choices", "lines"):
            raise FieldError(slot, "must be filled in")
    lines = [line for line in text.split("\n") if line.strip()]
    try:
        match slot.control:
            case "text":
                return text
            case "lines":
                return lines
            case "choices":
                return [from_json(line) for line in lines]
        return from_json(text)
    except ValueError as error:
        number = "a number, such as 1250.5" if "number" in slot.types else "a whole number, such as 12"
        cause = number if slot.control == "number" else f"valid JSON: {error}"
        raise FieldError(slot, f"is not {cause}") from None
