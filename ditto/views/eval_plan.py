"""What `ditto plan` says of an eval, in place of its tasks."""

from collections.abc import Iterator

from ditto.evals.kinds import SetupKind
from ditto.evals.results import NOTHING_TO_COMPARE, SETUP, Setup
from ditto.words import count, listing
from ditto.workflow.definitions import Task, Workflow


def setup_of(workflow: Workflow) -> Setup:
    kind = workflow.top.by_id[SETUP].kind
    assert isinstance(kind, SetupKind)
    setup: Setup = kind.value
    return setup


def size(workflow: Workflow) -> str:
    return count(len(setup_of(workflow)["cases"]), "case")


def facts(workflow: Workflow) -> Iterator[tuple[str, str]]:
    variants, by_id = setup_of(workflow)["variants"], workflow.top.by_id
    for name, (trial, *_) in variants.items():
        models = _models(by_id[trial["task"]])
        yield f"Variant {name}", "answers each case" + (f" with {models}" if models else "")
    for name, task_id in next(iter(variants.values()))[0]["scores"].items():
        judge = _models(by_id[task_id])
        yield f"Score {name}", f"{judge} judges each answer" if judge else "checks each answer without a model"
    yield from (("Note", note) for note in setup_of(workflow)["notes"] if note.endswith(NOTHING_TO_COMPARE))


def _models(task: Task) -> str:
    asked = (model for each in task.walk() if each.kind.asks for model in each.kind.asks.models)
    return listing(dict.fromkeys(model or "the default model" for model in asked))
