"""Keeps track of where `***` stands for a secret, so that it is never written or sent in place of real text."""

from collections.abc import Iterator, Sequence

from ditto.data import Json, as_text
from ditto.effects.actions import Apply, Checks, Command, Effect, FileEdit, FunctionCall, HttpRequest, McpCall
from ditto.errors import Code, Failure
from ditto.masking.masker import MASK
from ditto.state.task import TaskState
from ditto.tasks.context import TaskContext
from ditto.tasks.prompt_context import given_to
from ditto.words import listing
from ditto.workflow.references import named

_FROM_SIBLINGS = {("previous",), ("upstream",)}


class MaskedSecret(Failure):
    def __init__(self, names: Sequence[str], destination: str) -> None:
        problem = f"{destination} would get {MASK} in place of the secret {listing(names)}"
        message = (
            f"{problem}, because ditto masks secrets in what tasks read and output. Leave that text out, "
            "read and write it in one command, or set `secret: true` on the task that outputs it"
        )
        super().__init__(Code.MASKED_SECRET, message, final=True)
        # A tool's error is part of later requests, so recordings and cached replies depend on this wording.
        self.for_model = (
            f"{problem}, which was masked on the way. "
            "Leave that text out, have one command both read and write it, or hand it on with `secret: true`"
        )


def has_masked_anything(context: TaskContext) -> bool:
    return bool(context.sources.masked or context.run.has_masked)


def secrets_masked_in(data: Json, context: TaskContext, *, is_result: bool = False) -> tuple[str, ...]:
    """The secrets that `***` may stand for in the task's data. With `is_result`, its children's secrets count too."""
    if not has_masked_anything(context):
        return ()
    names = context.sources.masked.union(
        *(each.work.masked for each in context.state.lineage()),
        *(each.result.masked for each in _suppliers(context, is_result)),
    )
    return tuple(sorted(names)) if names and MASK in as_text(data) else ()


def refuse_masked(data: Json, context: TaskContext, destination: str, *, is_result: bool = False) -> None:
    if names := secrets_masked_in(data, context, is_result=is_result):
        raise MaskedSecret(names, destination)


def refuse_masked_effect(effect: Effect, context: TaskContext) -> None:
    """Fails if the effect would send or write `***` in place of a secret. Only a model may be sent masked text."""
    match effect:
        case Command(is_agent=False):
            refuse_masked([effect.argv, dict(effect.env), effect.stdin], context, "the command")
        case Checks():  # stdin is exempt: checks are meant to see the output as it is recorded
            refuse_masked([(command.argv, dict(command.env)) for command, _, _ in effect.steps], context, "the check")
        case HttpRequest():
            url = effect.url.replace("%2A", "*")
            refuse_masked([url, dict(effect.headers), effect.body], context, "the request")
        case FileEdit():
            refuse_masked(effect.arguments, context, effect.arguments["path"])
        case FunctionCall() | McpCall():
            refuse_masked(effect.arguments, context, "the tool")
        case Apply():
            for name, change in effect.changes.items():
                added = [line for line in change["diff"].split("\n") if line.startswith("+")]
                if "secrets" not in change:  # `files.changes.apply` refuses a change that has `secrets`
                    refuse_masked(added, context, name, is_result=True)


def _suppliers(context: TaskContext, is_result: bool) -> Iterator[TaskState]:
    """The tasks whose results may have gone into this task's data."""
    task, state, namespace = context.task, context.state, context.namespace
    yield from (namespace.find(name) for name in named("results", task.uses))
    yield from given_to(task, state, namespace)
    if is_result:
        yield from state.children
    if not task.uses.isdisjoint(_FROM_SIBLINGS):
        yield from (sibling for each in state.lineage() if each.parent for sibling in each.parent.children)
