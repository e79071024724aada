"""`secret: true`: the task's output is masked from then on, and lives only in memory."""

from collections.abc import Awaitable

from ditto.errors import Blocked, Code, Failure
from ditto.masking.credentials import SHORTEST_SECRET
from ditto.masking.masker import MASK, Masker
from ditto.state.task import TaskState
from ditto.tasks.attempt import Result


async def kept_secret(work: Awaitable[Result], record: TaskState, masker: Masker) -> Result:
    try:
        result = await work
    except Failure as failure:
        # Its message quotes what came back, which may be part of the secret.
        said = failure.message.partition(": ")[0] if failure.details else failure.message
        said = "the output does not match its schema" if failure.code == Code.INVALID_OUTPUT else said
        raise Failure(failure.code, f"{said} (what a secret task says is not shown)", final=failure.final) from None
    except Blocked:
        raise Blocked("the command exited with status 75") from None
    if not masker.add_within(f"tasks.{record.address}", result.output):
        raise Failure(Code.INVALID_OUTPUT, f"a secret must have at least {SHORTEST_SECRET} characters")
    record.secret = {"output": result.output, **result.details}
    return Result(MASK)
