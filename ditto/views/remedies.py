"""The commands that help after a run's failures.

The journal keeps only a failure's code and message, so causes that share a code are told apart by the message.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ditto.errors import Code, TaskError
from ditto.state.run import RunState
from ditto.statuses import Status

_MOST_NAMED = 5
_FIX = "Fix the cause, then"
# A plain resume would fail in the same way after these.
_FIRST_STEPS: dict[str, str] = {
    Code.BUDGET_EXCEEDED: "Change the budget, then",
    Code.MAX_ITERATIONS: "Raise max_iterations, then",
    Code.NOT_SAFE: _FIX,
    Code.SOURCE_NOT_FOUND: _FIX,
    Code.EMPTY_SOURCE: _FIX,
    Code.INVALID_SOURCE: _FIX,
    Code.INVALID_INPUT: _FIX,
    Code.OUTSIDE_WORKDIR: _FIX,
    Code.TEMPLATE_ERROR: _FIX,
    Code.LIMIT_EXCEEDED: _FIX,
    Code.ARTIFACT_CONFLICT: _FIX,
    Code.WRITE_FAILED: _FIX,
    Code.WRITE_SCOPE_VIOLATION: _FIX,
    Code.HOST_NOT_ALLOWED: _FIX,
    Code.NOT_SHARED: _FIX,
    Code.MASKED_SECRET: _FIX,
}
_EDIT_OPTIONS = {"--keep-edits": "Keep your edits", "--overwrite": "Discard your edits"}


class Remedy(NamedTuple):
    """A `ditto resume` command, and what it is for."""

    label: str
    run_id: str
    options: tuple[str, ...] = ()


def remedies_for(failures: list[TaskError], state: RunState) -> Iterator[Remedy]:
    """Each resume of this run deals with all of the failures. If there are several, the person chooses one."""
    failures = [each for each in failures if each["code"] != Code.REJECTED]
    for other in _found(r"run (\S+) already has", Code.ALREADY_SENT, failures):
        yield Remedy("Resume the run that has the calls", other)
    if not (failures := [each for each in failures if each["code"] != Code.ALREADY_SENT]):
        return

    options = ["--record"] if any(each["code"] == Code.REPLAY_MISS for each in failures) else []
    first_steps = (_FIRST_STEPS[each["code"]] for each in failures if each["code"] in _FIRST_STEPS)
    label = next(first_steps, "Record what is missing" if options else "Retry")
    readers = _found(r"changed after (.+) read it, so", Code.WRITE_CONFLICT, failures)
    named = [each for each in readers if each in state.tasks and state.tasks[each].ended_as is Status.COMPLETED]
    acted = list(dict.fromkeys(address for each in failures for address in _unrepeatable(each, state)))
    if acted:
        if any(not _unrepeatable(each, state) for each in failures) and label == "Retry" and not named:
            yield Remedy("Retry only what is safe to repeat", state.id)
        label = "Check what it already did, then"
    options += (word for address in list(dict.fromkeys(named + acted))[:_MOST_NAMED] for word in ("--from", address))

    choices = _found(r"with (--keep-edits|--overwrite)\b", Code.WRITE_CONFLICT, failures)
    for option in choices:
        caution = ", and repeat what it did" if acted else ""
        yield Remedy(_EDIT_OPTIONS[option] + caution, state.id, (*options, option))
    if "--keep-edits" not in choices:  # without that choice, the message says how to keep the edits by hand
        yield Remedy(_FIX if choices and not acted else label, state.id, tuple(options))


def _found(pattern: str, code: Code, failures: list[TaskError]) -> list[str]:
    messages = (each["message"] for each in failures if each["code"] == code)
    return list(dict.fromkeys(found for message in messages for found in re.findall(pattern, message)))


def _unrepeatable(failure: TaskError, state: RunState) -> list[str]:
    """The tasks with `recoverable: false` that a retry would block, unless --from names them."""
    task = state.tasks.get(failure["task"] or "")
    if not task or not task.own_error or failure["code"] == Code.CLEANUP_FAILED:
        return []
    redoes_inner_work = failure["code"] in (Code.MAX_ROUNDS, Code.INVALID_OUTPUT)
    repeated = task.walk() if redoes_inner_work else [task]
    return [each.address for each in repeated if each.is_leaf and each.footprint.unrecoverable_effects]
