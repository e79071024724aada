"""Keeps track of where `***` stands for a secret, so that it is never written or sent in place of real text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ditto.data import Json, as_text
from ditto.effects.actions import Apply, Checks, Command, Effect, FileEdit, FunctionCall, HttpRequest, McpCall
from ditto.errors import Code, Failure
from ditto.masking.masker import MASK
from ditto.state.task import TaskState
from ditto.tasks import context
from ditto.words import listing
from ditto.workflow.definitions import named

if TYPE_CHECKING:
    from ditto.tasks.attempt import Attempt

_FROM_SIBLINGS = {("previous",), ("upstream",)}


def secrets_masked_in(data: Json, attempt: "Attempt", *, is_result: bool = False) -> list[str]:
    """The secrets that `***` may stand for in data that the task has made. A result may come from tasks inside it."""
    if not (attempt.sources.masked or attempt.log.state.has_masked):
        return []
    names = attempt.sources.masked.union(
        *(each.masked_in_rendered for each in attempt.record.lineage()),
        *(each.masked_in_result for each in _suppliers(attempt, is_result)),
    )
    return sorted(names) if names and MASK in as_text(data) else []


def refuse_masked(data: Json, attempt: "Attempt", destination: str, *, is_result: bool = False) -> None:
    if names := secrets_masked_in(data, attempt, is_result=is_result):
        raise masked_secret(names, destination)


def masked_secret(names: list[str], destination: str) -> Failure:
    message = (
        f"{destination} would get {MASK} in place of the secret {listing(names)}, which was masked on the way. "
        "Leave that text out, have one command both read and write it, or hand it on with `secret: true`"
    )
    return Failure(Code.MASKED_SECRET, message, final=True)


def check_effect(effect: Effect, attempt: "Attempt") -> None:
    """A model is meant to be sent masked text. Nothing else is."""
    match effect:
        case Command(is_agent=False):
            refuse_masked([effect.argv, dict(effect.env), effect.stdin], attempt, "the command")
        case Checks():  # their stdin is the task's output, as it is recorded
            refuse_masked([(command.argv, dict(command.env)) for command, _, _ in effect.steps], attempt, "the check")
        case HttpRequest():
            url = effect.url.replace("%2A", "*")
            refuse_masked([url, dict(effect.headers), effect.body], attempt, "the request")
        case FileEdit():
            refuse_masked(effect.arguments, attempt, effect.arguments["path"])
        case FunctionCall() | McpCall():
            refuse_masked(effect.arguments, attempt, "the tool")
        case Apply():
            for name, change in effect.changes.items():
                added = [line for line in change["diff"].split("\n") if line.startswith("+")]
                if "secrets" not in change:  # applying refuses such a change itself
                    refuse_masked(added, attempt, name, is_result=True)


def _suppliers(attempt: "Attempt", is_result: bool) -> Iterator[TaskState]:
    task, record, scope = attempt.task, attempt.record, attempt.scope
    yield from (scope.find(name) for name in named("results", task.uses))
    yield from context.records_for(task, record, scope)
    if is_result:
        yield from record.children
    if not task.uses.isdisjoint(_FROM_SIBLINGS):
        yield from (sibling for each in record.lineage() if each.parent for sibling in each.parent.children)
