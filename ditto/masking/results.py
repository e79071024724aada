"""Masks what came from outside in an effect's result, and leaves ditto's own keys and values as they are."""

import re
from collections.abc import Mapping

from ditto.data import Json
from ditto.effects.actions import (
    Checks,
    Command,
    Effect,
    FileEdit,
    FileRead,
    FunctionCall,
    HttpRequest,
    McpCall,
    McpListing,
    ModelCall,
)
from ditto.masking.masker import MASK, Masker

_JSON_KEY = re.compile(r'("\w+"\s*:)')
# In a provider's own form of a reply, and in a tool's schema, other values are keywords, ids and signatures.
_FREE_TEXT = frozenset(
    ("text", "thinking", "reasoning", "reasoning_content", "content", "summary", "refusal", "description", "default")
)
_ARGUMENTS = ("input", "args")


def masked_result(effect: Effect, result: Mapping[str, Json], masker: Masker) -> dict[str, Json]:
    """If it hid any secrets, or a worker already had, `masked` lists their names."""
    redaction = _Redaction(masker, set(result.get("masked", ())))
    masked = {**result, **redaction.of(effect, result)}
    return masked | {"masked": sorted(redaction.found)} if redaction.found else masked


class _Redaction:
    def __init__(self, masker: Masker, found: set[str]) -> None:
        self._masker = masker
        self.found = found

    def of(self, effect: Effect, result: Mapping[str, Json]) -> dict[str, Json]:
        """The fields to replace."""
        if "error" in result:
            return self._fields(result, "error")
        match effect:
            case ModelCall():
                return self._reply(effect, result)
            case Command() | FileEdit():
                masked = self._fields(result, "stdout", "stderr")
                if "changes" in result:
                    earlier = effect.working_copy.changes if effect.working_copy else {}
                    masked["changes"] = {
                        self._name(name): change and self._change(name, change, earlier)
                        for name, change in result["changes"].items()
                    }
                return masked
            case Checks():
                return {"results": [done | self._fields(done, "stdout", "stderr") for done in result["results"]]}
            case HttpRequest():
                return self._fields(result, "text", "headers")
            case McpListing():
                return {"tools": self._protocol(result["tools"])}
            case FileRead() | FunctionCall() | McpCall():
                return self._fields(result, "text")
        return {}

    def _fields(self, data: Mapping[str, Json], *keys: str) -> dict[str, Json]:
        return {key: self._masker.mask(data[key], self.found) for key in keys if key in data}

    def _name(self, name: str) -> str:
        return self._masker.mask_name(name, self.found)

    def _reply(self, call: ModelCall, reply: Mapping[str, Json]) -> dict[str, Json]:
        masked = {key: self._protocol(reply[key]) for key in ("tool_calls", "native") if key in reply}
        if call.schema is None:
            return masked | self._fields(reply, "text", "problem")
        return masked | self._fields(reply, "problem") | {"text": self._json_text(reply["text"])}

    def _json_text(self, text: str) -> str:
        """JSON that a model wrote, whose keys are those that it was asked for."""
        if not self._masker.names_in(text):
            return text
        pieces = _JSON_KEY.split(text)
        pieces[0::2] = self._masker.mask(pieces[0::2], self.found)
        return self._name("".join(pieces))

    def _protocol(self, value: Json, key: str = "") -> Json:
        if isinstance(value, list):
            return [self._protocol(inner, key) for inner in value]
        if key in _ARGUMENTS or (key in _FREE_TEXT and isinstance(value, str)):
            return self._masker.mask(value, self.found)
        if isinstance(value, dict):
            return {self._name(name): self._protocol(inner, name) for name, inner in value.items()}
        if isinstance(value, str):
            return self._json_text(value) if key == "arguments" else self._name(value)
        return value

    def _change(self, name: str, change: Json, earlier: Mapping[str, Json]) -> Json:
        """One that could not be applied as it was made gets `secrets`, which names them."""
        held: set[str] = set()
        self._masker.mask_name(name, held)
        masked = dict(change)
        if "text" in change:
            masked["text"] = self._masker.mask(change["text"], held)
        if "link" in change:
            masked["link"] = self._masker.mask_name(change["link"], held)
        masked |= {key: change[key] and self._name(change[key]) for key in ("before", "after")}  # may name a link
        head, mark, hunks = change["diff"].partition("\n@@")
        in_diff: set[str] = set()
        masked["diff"] = self._name(head) + mark + self._masker.mask(hunks, in_diff)
        # A model that was shown the mask, or a copy that was made from the journal, puts it in the secret's place.
        if MASK in change.get("text", ""):
            held.update(earlier.get(name, {}).get("secrets", ()))
            if any(line.startswith("+") and MASK in line for line in hunks.split("\n")):
                held |= in_diff
        self.found |= held | in_diff
        return masked | {"secrets": sorted(held)} if held else masked
