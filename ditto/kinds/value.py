"""`value`: data computed from templates."""

from ditto.data import Json, pack, unpack
from ditto.frozen import frozen
from ditto.specs.loading import LoadContext, LoadedKind
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec
from ditto.state.shapes import Rendered
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.tasks.kind import TaskKind
from ditto.workflow.definitions import Approves
from ditto.workflow.references import Template


class RenderedValue(Rendered):
    value: Json  # packed


@frozen
class ValueKind(TaskKind[RenderedValue]):
    keyword = "value"
    approves = Approves.RESULT
    writes = False
    is_computed = True

    value: Template

    @classmethod
    def load(cls, spec: Spec, context: LoadContext, references: ReferenceChecker) -> LoadedKind:
        value = spec.data[cls.keyword]
        # The order of its keys shows in the output, but a hash of the value itself would ignore that order.
        return LoadedKind(cls(value), references.of(value, spec.at(cls.keyword)), repr(value))

    def render(self, attempt: Attempt) -> RenderedValue:
        return {"value": pack(attempt.masking_renderer().data(self.value))}

    async def perform(self, rendered: RenderedValue, attempt: Attempt) -> Result:
        return Result(await conforming(unpack(rendered["value"]), rendered.get("schema")))
