"""`end`: a value that completes its list. `tasks/ending.py` has what that means for the list's other tasks."""

from ditto.kinds.value import ValueKind
from ditto.specs.loading import LoadContext, LoadedKind
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec


class EndKind(ValueKind):
    keyword = "end"
    ends_list = True

    @classmethod
    def load(cls, spec: Spec, context: LoadContext, references: ReferenceChecker) -> LoadedKind:
        for key in spec.data.keys() & {"for_each", "repeat"}:
            message = f"`end` cannot have `{key}`; to end one item or round, put it in a `tasks` list that has `{key}`"
            references.document.report(spec.at(key), message, at_key=True)
        return super().load(spec, context, references)
