"""Model calls that fail for what they hold. Each is recorded as a reply with a `problem`, since the task may go on."""

import re

from ditto.effects.actions import ModelCall
from ditto.errors import Code, Failure

TOO_LONG = "the conversation does not fit in the model's context window"

_ABOUT_FILES = re.compile(r"image|vision|modal|\bpdf|\bfiles?\b|content\b.*\bstring", re.IGNORECASE)


def is_refusal(call: ModelCall, failure: Failure) -> bool:
    """A failure is not final if some fallback only had an outage, and so may yet take the conversation."""
    is_too_long = failure.final and TOO_LONG in failure.message
    return failure.code == Code.MODEL_FAILED and (is_too_long or refuses_tools_files(call, failure.message))


def refuses_tools_files(call: ModelCall, fault: str) -> bool:
    """Whether the fault is that the model cannot see an image or a PDF that a tool gave."""
    return _ABOUT_FILES.search(fault.replace(call.model, "")) is not None and any(
        before["role"] == "tool" and "attachments" in message
        for before, message in zip(call.messages, call.messages[1:], strict=False)
    )
