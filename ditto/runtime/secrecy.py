"""`secret: true`: the task's output is masked from then on, and lives only in memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from ditto.errors import Code, Failure
from ditto.masking.credentials import SHORTEST_SECRET
from ditto.masking.masker import MASK, Masker
from ditto.state import waiting
from ditto.state.events import TaskBlocked
from ditto.state.task import TaskState
from ditto.state.waiting import Waiting
from ditto.tasks.attempt import Result
from ditto.tasks.commands import TRY_LATER


@contextmanager
def hiding_failures() -> Iterator[None]:
    """Strips a secret task's output from its failures and waits, since that output may be part of the secret."""
    try:
        yield
    except Failure as failure:
        if failure.code == Code.INVALID_OUTPUT:
            message = "the output does not match its schema"
        elif failure.details:  # such as "exit status 1: ", and then the output
            message = failure.message.partition(": ")[0]
        else:
            message = failure.message
        raise Failure(
            failure.code, f"{message} (details are hidden, because the task has `secret: true`)", final=failure.final
        ) from None
    except Waiting as wait:
        if isinstance(wait.event, TaskBlocked) and not wait.event.needs_naming:
            raise waiting.blocked(f"the command exited with status {TRY_LATER}") from None
        raise


def kept_secret(result: Result, state: TaskState, masker: Masker) -> Result:
    """Keeps the real result in memory and masks it from now on. Returns the placeholder to record."""
    if not masker.add_within(f"tasks.{state.address}", result.output):
        raise Failure(Code.INVALID_OUTPUT, f"a secret must have at least {SHORTEST_SECRET} characters")
    state.secret = {"output": result.output, **(result.details or {})}
    return Result(MASK)
