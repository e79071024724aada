"""A task that fails on reused replies alone would fail in every later run too, so it asks the model again.

The replies stay in the cache until better ones replace them, since the fault may be in a check.
"""

from ditto.errors import Code, Failure
from ditto.state.task import TaskState

_FAULTS_OF_A_REPLY = (
    Code.MODEL_FAILED,
    Code.INVALID_MODEL_OUTPUT,
    Code.INVALID_OUTPUT,
    Code.VERIFICATION_FAILED,
    Code.MAX_ITERATIONS,
    Code.MAX_ROUNDS,
)


def failed_on_reused_replies(task: TaskState, failure: Failure) -> bool:
    if failure.code not in _FAULTS_OF_A_REPLY or failure.inherited or not (task.is_leaf or task.defers_caching):
        return False
    return bool(task.usage.get("cached_calls")) and not (task.usage.get("calls") or task.attempts.bypass_cache)
