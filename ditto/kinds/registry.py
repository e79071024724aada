"""The kinds of task that do work themselves, and load themselves. The loader builds those that hold other tasks."""

from ditto.kinds.ask import AskKind
from ditto.kinds.end import EndKind
from ditto.kinds.http import HttpKind
from ditto.kinds.prompt import PromptKind
from ditto.kinds.run import RunKind
from ditto.kinds.value import ValueKind
from ditto.specs.loading import LoadContext, LoadedKind
from ditto.specs.references import ReferenceChecker
from ditto.specs.spec import Spec

KINDS = (
    PromptKind,
    RunKind,
    HttpKind,
    ValueKind,
    AskKind,
    EndKind,
)


def load_kind(spec: Spec, context: LoadContext, references: ReferenceChecker) -> LoadedKind | None:
    """None if the spec has no such kind, which the schema has reported."""
    return next((kind.load(spec, context, references) for kind in KINDS if kind.keyword in spec), None)
