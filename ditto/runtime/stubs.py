"""Results that a test puts in the place of tasks."""

from ditto.data import Json, as_text
from ditto.errors import Code, Failure
from ditto.runtime.dry_run import DryRun, closest
from ditto.tasks.attempt import Attempt, Result
from ditto.tasks.conformance import conforming
from ditto.workflow.definitions import FanOut, Repeat, Run


def stub_for(attempt: Attempt, rehearsal: DryRun | None) -> Json:
    """A fan-out, or a task that repeats, goes ahead: the stub is for each item or round."""
    if not rehearsal or isinstance(attempt.task.kind, FanOut | Repeat):
        return None
    return rehearsal.stubs.get(closest(rehearsal.stubs, attempt.record) or "")


async def result_of(stub: Json, attempt: Attempt, schema: Json) -> Result:
    if error := stub.get("error"):
        given = error if isinstance(error, dict) else {"message": error}
        raise Failure(given.get("code", Code.TASK_EXECUTION_FAILED), given["message"], final=True)
    output = await conforming(stub["output"], schema)
    printed = {"stdout": as_text(output) + "\n", "stderr": "", "exit_code": 0}
    return Result(output, printed if isinstance(attempt.task.kind, Run) else {})
