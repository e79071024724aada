"""Masks what came from outside in an effect's result, and leaves ditto's own keys and values as they are."""

import re
from typing import Literal, TypeVar, cast

from ditto.data import Json
from ditto.effects.actions import (
    Checks,
    Command,
    Effect,
    FileRead,
    FunctionCall,
    HttpRequest,
    McpCall,
    McpListing,
    ModelCall,
)
from ditto.effects.changes import Changes, FileChange
from ditto.effects.models import ToolDescription
from ditto.effects.results import AnyResult, CheckOutput, EffectResult, McpQuestion
from ditto.masking.masker import MASK, Masker

R = TypeVar("R", bound=EffectResult)

_NoteField = Literal["undone", "too_large", "ignored", "denials"]
_TextField = Literal["error", "stdout", "stderr", "text", "headers", "problem"] | _NoteField
_JSON_KEY = re.compile(r'("\w+"\s*:)')
# The keys that hold free text in a provider's reply or a tool's schema. Others hold keywords, ids and signatures.
_FREE_TEXT = frozenset(
    ("text", "thinking", "reasoning", "reasoning_content", "content", "summary", "refusal", "description", "default")
)
_ARGUMENTS = ("input", "args")  # the keys under which providers put a tool call's arguments


class _Result(AnyResult, total=False):
    """Every field that may need masking, in a result of any kind."""

    results: list[CheckOutput]
    headers: dict[str, str]
    tools: list[ToolDescription]
    question: McpQuestion


def masked_result(effect: Effect, result: R, masker: Masker) -> R:
    """A masked copy of the result. Its `masked` names the secrets that were hidden, here or earlier by a worker."""
    copy = result.copy()
    fields = cast(_Result, copy)
    masking = _ResultMasker(masker, set(fields.get("masked", ())))
    masking.mask_in_place(effect, fields)
    if masking.found:
        fields["masked"] = sorted(masking.found)
    return copy


class _ResultMasker:
    def __init__(self, masker: Masker, found: set[str]) -> None:
        self._masker = masker
        self.found = found  # the names of the secrets that have been hidden

    def mask_in_place(self, effect: Effect, result: _Result) -> None:
        """Replaces the result's fields, but never alters the values that they held."""
        self._mask_fields(result, "undone", "too_large", "ignored", "denials")
        if "changes" in result:
            copy = getattr(effect, "working_copy", None)
            result["changes"] = {
                self._name(name): self._change(name, change, copy.changes if copy else {}) if change else None
                for name, change in result["changes"].items()
            }
        if "error" in result:
            self._mask_fields(result, "error")
            return
        match effect:
            case ModelCall():
                self._mask_reply(effect, result)
            case Command():
                self._mask_fields(result, "stdout", "stderr")
            case Checks():
                result["results"] = [
                    {**check, "stdout": self._text(check["stdout"]), "stderr": self._text(check["stderr"])}
                    for check in result["results"]
                ]
            case HttpRequest():
                self._mask_fields(result, "text", "headers")
            case McpListing():
                result["tools"] = self._protocol_data(result["tools"])
            case FileRead() | FunctionCall() | McpCall():
                self._mask_fields(result, "text")
                if "question" in result:
                    result["question"] = self._protocol_data(result["question"])

    def _mask_fields(self, result: _Result, *keys: _TextField) -> None:
        for key in keys:
            if key in result:
                result[key] = self._masker.mask(result[key], self.found)

    def _mask_reply(self, call: ModelCall, reply: _Result) -> None:
        if "tool_calls" in reply:
            reply["tool_calls"] = self._protocol_data(reply["tool_calls"])
        if "native" in reply:
            reply["native"] = self._protocol_data(reply["native"])
        self._mask_fields(reply, "problem")
        if call.schema is None:
            self._mask_fields(reply, "text")
        else:
            reply["text"] = self._json_text(reply["text"])

    def _text(self, text: str) -> str:
        masked: str = self._masker.mask(text, self.found)
        return masked

    def _name(self, name: str) -> str:
        return self._masker.mask_name(name, self.found)

    def _json_text(self, text: str) -> str:
        """Masks JSON that a model wrote. Its keys are masked as names, so that they still match the schema."""
        if not self._masker.names_in(text):
            return text
        pieces = _JSON_KEY.split(text)
        pieces[0::2] = self._masker.mask(pieces[0::2], self.found)
        return self._name("".join(pieces))

    def _protocol_data(self, value: Json, key: str = "") -> Json:
        """Masks data in a provider's or an MCP server's format: free text in full, and everything else as names."""
        if isinstance(value, list):
            return [self._protocol_data(inner, key) for inner in value]
        if key in _ARGUMENTS or (key in _FREE_TEXT and isinstance(value, str)):
            return self._masker.mask(value, self.found)
        if isinstance(value, dict):
            return {self._name(name): self._protocol_data(inner, name) for name, inner in value.items()}
        if isinstance(value, str):
            return self._json_text(value) if key == "arguments" else self._name(value)
        return value

    def _change(self, name: str, change: FileChange, earlier: Changes) -> FileChange:
        """If applying the masked change would write the mask in place of secrets, its `secrets` names them."""
        in_file: set[str] = set()
        self._masker.mask_name(name, in_file)
        masked = change.copy()
        if "text" in change:
            masked["text"] = self._masker.mask(change["text"], in_file)
        if "link" in change:
            masked["link"] = self._masker.mask_name(change["link"], in_file)
        for key in ("before", "after"):  # for a symbolic link, these hold its target
            if fingerprint := change[key]:
                masked[key] = self._name(fingerprint)
        head, separator, hunks = change["diff"].partition("\n@@")
        in_diff: set[str] = set()
        masked["diff"] = self._name(head) + separator + self._masker.mask(hunks, in_diff)
        # The file may hold the mask itself where a secret was: a model copied it from what it was shown, or the working
        # copy was rebuilt from the masked journal.
        if MASK in change.get("text", ""):
            if name in earlier:
                in_file.update(earlier[name].get("secrets", ()))
            if any(line.startswith("+") and MASK in line for line in hunks.split("\n")):
                in_file |= in_diff
        self.found |= in_file | in_diff
        if in_file:
            masked["secrets"] = sorted(in_file)
        return masked
