"""What a task remembers of a model call that goes by batch. It is the handle of the deferred effect."""

from collections.abc import Iterator
from typing import NotRequired, TypedDict

from ditto.state.events import EffectDeferred
from ditto.state.task import TaskState
from ditto.statuses import Status


class FailedTry(TypedDict):
    model: str
    message: str
    transient: bool  # the call may go in another batch
    final: bool  # retrying the task would not help
    refused: bool  # for what the request holds, rather than for what became of its batch


class CachePlace(TypedDict):
    """As in `CacheKey`."""

    task: str
    key: str
    request_key: str
    server: str


class BatchedCall(TypedDict):
    request: str | None  # the hash that a batch lists; None from a failed try until the task asks again
    failed: NotRequired[list[FailedTry]]
    step: NotRequired[str]
    cached_as: NotRequired[CachePlace]


def awaited_calls(task: TaskState) -> Iterator[tuple[str, EffectDeferred]]:
    """Each request that the task awaits a reply to, whether or not it has been sent yet."""
    if not task.status.has_ended:
        for deferred in task.work.deferred.values():
            if isinstance(deferred.handle, dict) and (request := deferred.handle.get("request")):
                yield request, deferred


def is_in_batch(task: TaskState) -> bool:
    return task.status is Status.WAITING and any(awaited_calls(task))
