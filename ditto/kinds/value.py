"""`value`: data computed from templates."""

from ditto.data import Json, pack, unpack
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.workflow.definitions import Value


def render(kind: Value, attempt: Attempt) -> dict[str, Json]:
    return {"value": pack(attempt.masking_renderer().data(kind.value))}


async def perform(kind: Value, rendered: dict[str, Json], attempt: Attempt) -> Result:
    return Result(await conforming(unpack(rendered["value"]), rendered.get("schema")))
