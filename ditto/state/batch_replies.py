"""The replies that a run has collected from batches. Each was paid for, so it outlasts the task that asked for it.

A reply has one holder at a time, since tasks may make the same request on purpose, to get different replies.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ditto.state.batched_calls import CachePlace
from ditto.state.events import EffectDeferred, EffectFinished
from ditto.state.task import TaskState


@dataclass(slots=True, eq=False, repr=False)
class CollectedReply:
    seq: int  # of the event whose `result` is the reply
    holder: TaskState | None = None
    key: str = ""  # of the holder's effect
    held_since: int = 0


@dataclass(eq=False, repr=False)
class CollectedReplies:
    by_request: dict[str, tuple[CollectedReply, ...]] = field(default_factory=dict)
    cache_places: dict[str, CachePlace] = field(default_factory=dict)  # by request, until it is answered
    _rejected_at: dict[TaskState, int] = field(default_factory=dict)

    def spare(self, request: str, tasks: Mapping[str, TaskState]) -> CollectedReply | None:
        """A reply to the request that no task is using. `tasks` are the run's, by address."""
        return next((each for each in self.by_request.get(request, ()) if self._is_spare(each, tasks)), None)

    def note_asked(self, deferred: EffectDeferred) -> None:
        if isinstance(deferred.handle, dict) and (place := deferred.handle.get("cached_as")):
            self.cache_places[deferred.handle["request"]] = place

    def note_answered(self, task: TaskState, finished: EffectFinished, seq: int) -> None:
        """For an effect that the task had deferred."""
        handle = task.work.deferred[finished.key].handle
        if "usage" in finished.result and isinstance(handle, dict) and (request := handle.get("request")):
            self.add(request, CollectedReply(seq, task, finished.key, seq))

    def add(self, request: str, reply: CollectedReply) -> None:
        self.by_request[request] = (*self.by_request.get(request, ()), reply)
        self.cache_places.pop(request, None)

    def reject(self, tasks: Iterable[TaskState], seq: int) -> None:
        """The replies that these tasks have had are not used again, as after a failure or --from."""
        if self.by_request:
            self._rejected_at.update(dict.fromkeys(tasks, seq))

    def _is_spare(self, reply: CollectedReply, tasks: Mapping[str, TaskState]) -> bool:
        if not (holder := reply.holder):
            return True
        if self._rejected_at.get(holder, 0) > reply.held_since:
            return False
        has_started_over = holder.basis.since > reply.held_since
        return has_started_over or reply.key not in holder.work.effects or tasks.get(holder.address) is not holder
