"""Tells why a provider refused a call, where the task can do something about it."""

import re

from ditto.effects.actions import ModelCall

TOO_LONG = "the conversation does not fit in the model's context window"

_MODERATED = re.compile(r"content.(filter|policy|management)|usage polic|flagged|moderation|safety", re.IGNORECASE)
_ABOUT_FILES = re.compile(r"image|vision|modal|\bpdf|\bfiles?\b|content\b.*\bstring", re.IGNORECASE)


def is_about_the_text(problem: str) -> bool:
    """Whether each model refused, or cut off, what it was asked. Any other HTTP error may be a wrong setting."""
    faults = problem.split("; then ")
    return all("HTTP " not in each or TOO_LONG in each or _MODERATED.search(each) for each in faults)


def refuses_tools_files(call: ModelCall, fault: str) -> bool:
    """Whether the fault is that the model cannot see an image or a PDF that a tool gave."""
    return _ABOUT_FILES.search(fault.replace(call.model, "")) is not None and any(
        before["role"] == "tool" and "attachments" in message
        for before, message in zip(call.messages, call.messages[1:], strict=False)
    )
