"""Holds an output to its task's `fields` or `schema`."""

from ditto.data import Json, from_json
from ditto.errors import Code, Details, Failure
from ditto.formats.json_schema import mismatches
from ditto.templates.interruptible import interruptible
from ditto.words import shorten


async def conforming(output: Json, schema: Json) -> Json:
    if schema is not None and (faults := await interruptible(mismatches, output, schema)):
        raise Failure(Code.INVALID_OUTPUT, f"the output does not match its schema: {'; '.join(faults)}")
    return output


def parsed(text: str, details: Details) -> Json:
    try:
        return from_json(text.removeprefix("\ufeff"))
    except ValueError as error:
        raise Failure(
            Code.INVALID_OUTPUT, f"expected JSON ({error}), not {shorten(text, 80)!r}", details=details
        ) from None
