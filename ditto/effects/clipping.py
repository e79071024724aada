"""A model is shown only the start of a long tool result."""

from ditto.data import well_formed
from ditto.effects.results import AnyResult

LONGEST_RESULT = 50_000  # characters


def clipped(result: AnyResult) -> AnyResult:
    """Drops the text that no model will see, so that it is not stored. Mask it first, or a secret could be split."""
    if len(text := result.get("text", "")) <= LONGEST_RESULT:
        return result
    return {**result, "text": text[:LONGEST_RESULT], "length": len(text)}


def cut(text: str, length: int | None = None) -> str:
    """The text as a model sees it. `length` is that of the whole text, if it has been clipped."""
    shown, length = well_formed(text[:LONGEST_RESULT]) or "(nothing)", length or len(text)
    if length <= LONGEST_RESULT:
        return shown
    lines = shown.count("\n")
    return f"{shown}\n[Cut after {lines:,} lines, at {LONGEST_RESULT:,} of {length:,} characters.]"
