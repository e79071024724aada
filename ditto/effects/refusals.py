"""Tells why a provider refused a call, where the task can do something about it."""

import re

from ditto.effects.actions import ModelCall

TOO_LONG = "the conversation does not fit in the model's context window"

_ABOUT_FILES = re.compile(r"image|vision|modal|\bpdf|\bfiles?\b|content\b.*\bstring", re.IGNORECASE)


def refuses_tools_files(call: ModelCall, fault: str) -> bool:
    """Whether the fault is that the model cannot see an image or a PDF that a tool gave."""
    return _ABOUT_FILES.search(fault.replace(call.model, "")) is not None and any(
        before["role"] == "tool" and "attachments" in message
        for before, message in zip(call.messages, call.messages[1:], strict=False)
    )
